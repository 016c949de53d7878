//! Heat spreading on a torus, as a stencil.

use std::f64::consts::TAU;

use clap::Parser;
use tracescape_examples::{Size, larger, record};
use tracescape_runtime::{Edge, MapOverlap, Matrix, Reduce, Window, function, iteration, region};

#[derive(Parser)]
struct Options {
    /// Take over a million small steps, which on rayon records over 10 million events
    #[arg(long)]
    long: bool,
    #[command(flatten)]
    size: Size,
}

#[function]
fn diffuse(near: Window<f32>, rate: f32) -> f32 {
    let around = near.at(-1, 0) + near.at(1, 0) + near.at(0, -1) + near.at(0, 1);
    near.at(0, 0) + rate * (around - 4.0 * near.at(0, 0))
}

fn main() -> anyhow::Result<()> {
    let Options { long, size } = Options::parse();
    let (side, rounds, steps, rate) =
        if long { (24, 170, 10_000, 1e-5) } else { (size.of([32, 256, 1024]), 10, 40, 0.2) };
    let _recording = record("heat")?;
    let wave = |index: usize| (TAU * (index % side) as f64 / side as f64).cos() as f32;
    let mut now = Matrix::from_fn([side, side], wave).named("even");
    let mut next = Matrix::zeros([side, side]).named("odd");

    let mut peak = 1.0;
    for round in 0..rounds {
        let _round = iteration("round", round);
        for _ in 0..steps {
            let _step = region("step");
            MapOverlap::new(diffuse, Edge::Cyclic).run(&mut next, &now, (rate,))?;
            std::mem::swap(&mut now, &mut next);
        }
        peak = Reduce::new(larger, f32::MIN).label("peak").run(&now)?.get();
    }

    // A cosine keeps its shape, and shrinks by the same factor at each step.
    let factor = 1.0 - 2.0 * f64::from(rate) * (1.0 - (TAU / side as f64).cos());
    let expected = factor.powi((rounds * steps) as i32);
    println!("peak = {peak:.4}");
    anyhow::ensure!(
        (f64::from(peak) - expected).abs() < 0.02 * (1.0 - expected),
        "it should be {expected:.4}"
    );
    Ok(())
}
