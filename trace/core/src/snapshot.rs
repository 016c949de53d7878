//! A container's elements at one moment, averaged into a grid of cells. The runtime records one as an argument.

use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub extents: Vec<usize>,
    pub columns: usize,
    /// Row by row, the mean of the finite elements that each covers. The last extent runs across.
    pub cells: Vec<Option<f32>>,
    /// Of the finite elements.
    pub bounds: Option<[f64; 2]>,
    pub not_finite: usize,
}

impl Snapshot {
    /// No extent is 0, and there are as many `values` as they hold.
    pub fn new(extents: Vec<usize>, values: impl Iterator<Item = f64>, most_a_side: usize) -> Self {
        let width = extents.last().copied().unwrap_or(1);
        let height = extents.iter().product::<usize>() / width;
        let (columns, rows) = (width.min(most_a_side), height.min(most_a_side));
        let (mut sums, mut bounds, mut not_finite) = (vec![(0.0, 0.0); columns * rows], None, 0);
        for (nth, value) in values.enumerate() {
            let sum = &mut sums[nth / width * rows / height * columns + nth % width * columns / width];
            if value.is_finite() {
                let [least, greatest]: [f64; 2] = bounds.unwrap_or([value; 2]);
                (*sum, bounds) =
                    ((sum.0 + value, sum.1 + 1.0), Some([least.min(value), greatest.max(value)]));
            } else {
                not_finite += 1;
            }
        }
        let mean = |(sum, count): (f64, f64)| {
            Some(((sum / count) as f32).clamp(f32::MIN, f32::MAX)).filter(|_| count > 0.0)
        };
        Self { extents, columns, cells: sums.into_iter().map(mean).collect(), bounds, not_finite }
    }
}
