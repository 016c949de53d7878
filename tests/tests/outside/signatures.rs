use tracescape_runtime_macros::function;

#[function]
fn wide(x: f64) -> f32 {
    0.0
}

#[function]
fn writes(x: &mut [f32]) -> f32 {
    0.0
}

#[function]
fn pair(x: f32) -> (f32, f32) {
    (x, x)
}

#[function]
fn generic<T>(x: f32) -> f32 {
    x
}

#[function]
fn nothing(x: f32) {}

fn main() {}
