//! Heat leaving a cube whose faces are held at zero: a stencil in three dimensions, with snapshots of one plane.

use std::f64::consts::PI;

use tracescape_examples::{Size, larger, record};
use tracescape_runtime::{
    Edge, Map, MapOverlap, Matrix, Reduce, Tensor3, Window, function, iteration, lambda,
};

const RATE: f32 = 0.125;
const ROUNDS: usize = 16;
const STEPS: usize = 10;

#[function]
fn diffuse(near: Window<f32>) -> f32 {
    let around = near.at3(-1, 0, 0)
        + near.at3(1, 0, 0)
        + near.at(-1, 0)
        + near.at(1, 0)
        + near.beside(-1)
        + near.beside(1);
    near.at(0, 0) + RATE * (around - 6.0 * near.at(0, 0))
}

fn main() -> anyhow::Result<()> {
    let (side, _recording) = (Size::given().of([13_usize, 41, 161]), record("heat_3d")?);
    let angle = |at: usize, waves: f64| waves * PI * at as f64 / (side - 1) as f64;
    // A slow mode, and a ripple that dies sooner.
    let start = |index: usize| {
        let mode = |waves: f64| {
            [index / side / side, index / side % side, index % side].map(|at| angle(at, waves).sin())
        };
        (mode(1.0).iter().product::<f64>() + mode(5.0).iter().product::<f64>()) as f32
    };
    let mut now = Tensor3::from_fn([side; 3], start).named("even");
    let (mut next, mut plane) =
        (Tensor3::zeros([side; 3]).named("odd"), Matrix::zeros([side; 2]).named("plane"));

    for round in 0..ROUNDS {
        let _round = iteration("round", round);
        for _ in 0..STEPS {
            MapOverlap::new(diffuse, Edge::Skip(1)).run(&mut next, &now, ())?;
            std::mem::swap(&mut now, &mut next);
        }
        let middle = now.strided(side / 2 * plane.len(), 1).take(plane.len());
        Map::new(lambda!(|heat: f32| -> f32 { heat })).label("cut").run(&mut plane, (middle,))?;
        plane.snapshot("middle plane", f64::from);
    }
    let peak = Reduce::new(larger, f32::MIN).label("peak").run(&plane)?.get();

    // Each mode shrinks by a factor of its own at each step, and both peak in the centre.
    let left = |waves: f64| {
        (1.0 - 6.0 * f64::from(RATE) * (1.0 - angle(1, waves).cos())).powi((ROUNDS * STEPS) as i32)
    };
    let expected = left(1.0) + left(5.0);
    println!("peak = {peak:.4}");
    anyhow::ensure!((f64::from(peak) / expected - 1.0).abs() < 1e-3, "it should be {expected:.4}");
    Ok(())
}
