//! The dot product of two vectors, as one MapReduce.

use tracescape_examples::{add, multiply, record};
use tracescape_runtime::{MapReduce, Vector};

const LEN: usize = 1 << 20;

fn main() -> anyhow::Result<()> {
    let _recording = record("dot_product")?;
    let x = Vector::from_fn([LEN], |index| (index % 4) as f32).named("x");
    let y = Vector::from_fn([LEN], |index| (index % 2) as f32).named("y");

    let dot = MapReduce::new(multiply, add, 0.0).label("dot").run((&x, &y))?.get();

    println!("x · y = {dot}");
    // Each four elements add 1 × 1 + 3 × 1.
    anyhow::ensure!(dot == LEN as f32, "it should be {LEN}");
    Ok(())
}
