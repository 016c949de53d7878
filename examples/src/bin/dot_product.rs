//! The dot product of two vectors, as one MapReduce.

use tracescape_examples::{Size, add, multiply, record};
use tracescape_runtime::{MapReduce, Vector};

fn main() -> anyhow::Result<()> {
    let len = Size::given().of([1 << 10, 1 << 20, 1 << 24]);
    let _recording = record("dot_product")?;

    let x = Vector::from_fn([len], |index| (index % 4) as f32).named("x");
    let y = Vector::from_fn([len], |index| (index % 2) as f32).named("y");

    let dot = MapReduce::new(multiply, add, 0.0).label("dot").run((&x, &y))?.get();

    println!("x · y = {dot}");
    // Each four elements add 1 × 1 + 3 × 1.
    anyhow::ensure!(dot == len as f32, "it should be {len}");
    Ok(())
}
