//! The potential and the field of charged atoms on a grid: structs, sums in `f64`, and two outputs from one call.

use tracescape_examples::{Size, record};
use tracescape_runtime::{
    Axis, Element, Map, MapReduce, Matrix, Vector, function, iteration, lambda, together,
};

const LAYERS: usize = 8;

#[derive(Clone, Copy, Debug, Element)]
struct Atom {
    place: [f32; 3],
    charge: f32,
}

/// The potential, and the field upwards.
#[function]
fn probe(row: u32, column: u32, spacing: f32, height: f64, atoms: &[Atom]) -> (f64, f32) {
    let (mut potential, mut field) = (0.0, 0.0);
    for nth in 0..atoms.len() {
        let Atom { place: [x, y, z], charge } = atoms[nth];
        let (across, along) = ((column as f32 * spacing - x) as f64, (row as f32 * spacing - y) as f64);
        let up = height - z as f64;
        let closeness = (across * across + along * along + up * up).sqrt().recip();
        potential += charge as f64 * closeness;
        field += charge as f64 * up * closeness * closeness * closeness;
    }
    (potential, field as f32)
}

fn main() -> anyhow::Result<()> {
    let (side, count) = Size::given().of([(12, 16), (48, 100), (256, 600)]);
    let (mut rng, _recording) = (fastrand::Rng::with_seed(1), record("coulomb")?);
    let atom = |_| Atom { place: [rng.f32(), rng.f32(), -0.1 * rng.f32()], charge: 2.0 * rng.f32() - 1.0 };
    let (atoms, spacing) = (Vector::from_fn([count], atom).named("atoms"), 1.0 / side as f32);
    let (mut potential, mut field) =
        (Matrix::zeros([side; 2]).named("potential"), Matrix::zeros([side; 2]).named("field"));
    let (sum, larger) =
        (lambda!(|a: f64, b: f64| -> f64 { a + b }), lambda!(|a: f32, b: f32| -> f32 { a.max(b) }));

    for layer in 0..LAYERS {
        let (_layer, height) = (iteration("layer", layer), 0.05 * (1 + layer) as f64);
        Map::new(probe)
            .run_into((&mut potential, &mut field), (Axis(0), Axis(1), spacing, height, &atoms))?;
        let summary = MapReduce::new(together(), (sum, larger), (0.0, f32::MIN)).label("summary");
        let (total, strongest) = summary.run((&potential, &field))?.get();
        potential.snapshot("potential", |own| own);
        println!(
            "at {height:.2}: mean potential {:.4}, strongest field {strongest:.2}",
            total / potential.len() as f64
        );

        // The field is the potential's slope.
        let [below, above] =
            [-1e-5, 1e-5].map(|step| probe(1, 2, spacing, height + step, atoms.as_slice()).0);
        let (slope, found) = ((below - above) / 2e-5, f64::from(field.as_slice()[side + 2]));
        anyhow::ensure!(
            (slope - found).abs() < 1e-4 * found.abs().max(1.0),
            "the field should be {slope}, not {found}"
        );
    }
    Ok(())
}
