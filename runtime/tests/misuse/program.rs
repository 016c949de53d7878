use tracescape_runtime::*;

#[derive(Clone, Copy, Debug, Element)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy, Debug, Element)]
struct Named {
    name: &'static str, // is no element
}

#[derive(Clone, Copy, Debug)]
struct Plain(f32);

#[function]
fn twice(x: f32) -> f32 {
    2.0 * x
}

#[function]
fn both(x: f32) -> (f32, u32) {
    (x, 1)
}

#[function]
fn draw(mut random: Random) -> f32 {
    random.f32()
}

#[function]
fn is_same(a: (f32, f32), b: (f32, f32)) -> bool {
    a == b // has no operators
}

#[function]
fn height(point: Point) -> f32 {
    point.z // no field
}

fn holds_a_plain_struct() {
    Vector::from_fn([3], |_| Plain(1.0)); // Plain
}

fn gives_too_few_outputs(x: &Vector<f32>, out: &mut Vector<f32>) {
    Map::new(both).run_into((out,), (x,)); // cannot take results
}

fn passes_another_type(x: &Vector<f64>, out: &mut Vector<f32>) {
    Map::new(twice).run(out, (x,)); // f64
}

fn fuses_another_type(x: &Vector<f32>, out: &mut Vector<f32>) {
    Map::new(twice).run(out, (Fused(both, (x,)),)); // both
}

fn passes_no_stream(out: &mut Vector<f32>) {
    Map::new(draw).run(out, (7_u32,)); // Random
}

fn captures(gain: f32, x: &Vector<f32>, out: &mut Vector<f32>) {
    Map::new(lambda!(|x: f32| -> f32 { gain * x })).run(out, (x,)); // capture
}
