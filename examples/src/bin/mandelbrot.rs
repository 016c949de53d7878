//! The area of the Mandelbrot set. Rows differ in cost, which shows on the workers' tracks.

use tracescape_examples::{Size, add, record};
use tracescape_runtime::{Axis, Map, MapReduce, Matrix, function};

const STEPS: u32 = 400;

#[function]
fn escape_time(row: u32, column: u32, pixel: f32) -> u32 {
    let cx = (column as f32 + 0.5) * pixel - 2.25;
    let cy = (row as f32 + 0.5) * pixel - 1.5;
    let mut x = 0.0;
    let mut y = 0.0;
    for step in 0..STEPS {
        if x * x + y * y > 4.0 {
            return step;
        }
        let next_x = x * x - y * y + cx;
        y = 2.0 * x * y + cy;
        x = next_x;
    }
    STEPS
}

#[function]
fn is_inside(steps: u32) -> f32 {
    if steps == STEPS { 1.0 } else { 0.0 }
}

fn main() -> anyhow::Result<()> {
    let side = Size::given().of([96, 768, 3072]);
    let (pixel, _recording) = (3.0 / side as f32, record("mandelbrot")?);
    let mut picture = Matrix::zeros([side, side]).named("picture");

    Map::new(escape_time).run(&mut picture, (Axis(0), Axis(1), pixel))?;
    let area = MapReduce::new(is_inside, add, 0.0).run((&picture,))?.get() * pixel * pixel;

    println!("area = {area:.3}");
    anyhow::ensure!((area - 1.507).abs() < 0.03 + pixel, "it should be near 1.507");
    Ok(())
}
