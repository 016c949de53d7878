use tracescape_runtime_macros::function;

#[function]
fn writes(x: &mut [f32]) -> f32 {
    0.0
}

#[function]
fn generic<T>(x: f32) -> f32 {
    x
}

#[function]
fn nothing(x: f32) {}

#[derive(tracescape_runtime_macros::Element)]
enum Either {
    Left,
}

fn main() {
    tracescape_runtime_macros::lambda!(|x| -> f32 { x });
    tracescape_runtime_macros::lambda!(|x: f32| x);
}
