//! Solves Poisson's equation by conjugate gradients. Step lengths stay where they are computed,
//! so on a GPU only the convergence test waits.

use tracescape_examples::{Size, add, multiply, record};
use tracescape_runtime::{Edge, InPlace, Map, MapOverlap, MapReduce, Matrix, Window, function, iteration};

#[function]
fn laplacian(near: Window<f32>) -> f32 {
    4.0 * near.at(0, 0) - near.at(-1, 0) - near.at(1, 0) - near.at(0, -1) - near.at(0, 1)
}

#[function]
fn add_scaled(base: f32, value: f32, sign: f32, numerator: f32, denominator: f32) -> f32 {
    base + sign * numerator / denominator * value
}

fn main() -> anyhow::Result<()> {
    let shape = [Size::given().of([16, 96, 448]); 2];
    let _recording = record("conjugate_gradient")?;
    let (apply, dot, update) = (
        MapOverlap::new(laplacian, Edge::Pad(0.0)),
        MapReduce::new(multiply, add, 0.0),
        Map::new(add_scaled),
    );
    let mut rng = fastrand::Rng::with_seed(1);
    let answer = Matrix::from_fn(shape, |_| rng.f32()).named("answer");
    let [mut x, mut residual, mut direction, mut applied] =
        ["x", "residual", "direction", "applied"].map(|name| Matrix::zeros(shape).named(name));
    apply.run(&mut residual, &answer, ())?;
    apply.run(&mut direction, &answer, ())?;

    let mut size = dot.label("residual²").run((&residual, &residual))?;
    for step in 0..3_000 {
        let _step = iteration("step", step);
        apply.run(&mut applied, &direction, ())?;
        let curvature = dot.label("curvature").run((&direction, &applied))?;
        update.label("update x").run(&mut x, (InPlace, &direction, 1.0, &size, &curvature))?;
        update.label("update residual").run(&mut residual, (InPlace, &applied, -1.0, &size, &curvature))?;
        let new_size = dot.label("residual²").run((&residual, &residual))?;
        update.label("update direction").run(&mut direction, (&residual, InPlace, 1.0, &new_size, &size))?;
        size = new_size;
        if step % 10 == 0 && size.get() < 1e-8 {
            break;
        }
    }

    let error = x
        .as_slice()
        .iter()
        .zip(answer.as_slice())
        .map(|(found, wanted)| (found - wanted).abs())
        .fold(0.0, f32::max);
    println!("greatest error = {error:.1e}");
    anyhow::ensure!(size.get() < 1e-8 && error < 1e-2, "it should have converged");
    Ok(())
}
