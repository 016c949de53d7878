use tracescape_runtime_macros::function;

#[function]
fn prints(x: f32) -> f32 {
    println!("{x}");
    x
}

#[function]
fn matches(x: f32) -> f32 {
    match x as i32 {
        _ => x,
    }
}

#[function]
fn closure(x: f32) -> f32 {
    let twice = |y| y + y;
    twice(x)
}

#[function]
fn method(x: f32) -> f32 {
    x.to_degrees()
}

#[function]
fn narrow(x: f32) -> f32 {
    (x as u8) as f32
}

#[function]
fn literal(x: f32) -> f32 {
    x * 2u8
}

#[function]
fn recursive(x: f32) -> f32 {
    recursive(x)
}

#[function]
fn iterator(x: f32) -> f32 {
    for _ in (0..3).rev() {}
    x
}

#[function]
fn labelled(x: f32) -> f32 {
    'outer: loop {}
}

#[function]
fn skips(x: f32) -> f32 {
    let (a, ..) = (x, x);
    a
}

#[function]
fn stores(x: f32) -> f32 {
    TABLE[0] = 1.0;
    0.0
}

fn main() {}
