//! Reads what SkePU saved of a container: a line with the number of dimensions and the extents, and
//! then the elements.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::sources;

const LARGEST_FILE: u64 = 256 << 20;
/// Along each side.
const MAX_CELLS: usize = 128;

#[derive(Debug, PartialEq)]
pub struct Snapshot {
    pub extents: Vec<usize>,
    pub columns: usize,
    /// Row by row, the mean of the finite elements that each covers, or NaN. The last extent runs across.
    pub cells: Vec<f64>,
    /// Of the finite elements.
    pub bounds: [f64; 2],
    pub not_finite: usize,
}

impl Snapshot {
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let path = sources::locate(folder, name).context("The chosen folder does not hold it")?;
        ensure!(path.metadata()?.len() <= LARGEST_FILE, "It is over the limit of {} MiB", LARGEST_FILE >> 20);
        Self::parse(&tracescape_core::text_file::decode(&std::fs::read(path)?))
    }

    fn parse(text: &str) -> Result<Self> {
        let (head, body) = text.split_once('\n').unwrap_or((text, ""));
        let head: Vec<usize> =
            head.split_whitespace().map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
        let extents = head.get(1..).filter(|extents| extents.len() == head[0]).unwrap_or_default().to_vec();
        let len =
            extents.iter().try_fold(1_usize, |all, &extent| all.checked_mul(extent)).filter(|&len| len > 0);
        let (len, &width) = len.zip(extents.last()).context("Line 1 gives no extents")?;
        let found = body.split_whitespace().count();
        ensure!(found == len, "Line 1 promises {len} elements, and {found} follow");

        let height = len / width;
        let (columns, rows) = (width.min(MAX_CELLS), height.min(MAX_CELLS));
        let (mut sums, mut bounds) = (vec![(0.0, 0.0); columns * rows], [f64::INFINITY, f64::NEG_INFINITY]);
        let mut not_finite = 0;
        for (nth, word) in body.split_whitespace().enumerate() {
            let value: f64 = word.parse().ok().with_context(|| format!("Element {nth} is no number"))?;
            let sum = &mut sums[nth / width * rows / height * columns + nth % width * columns / width];
            if value.is_finite() {
                (*sum, bounds) = ((sum.0 + value, sum.1 + 1.0), [bounds[0].min(value), bounds[1].max(value)]);
            } else {
                not_finite += 1;
            }
        }
        let cells = sums.into_iter().map(|(sum, count)| sum / count).collect();
        Ok(Self { extents, columns, cells, bounds, not_finite })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_matrix_is_averaged_and_a_damaged_file_names_its_fault() {
        let elements: String = (0..512).map(|value| format!("{value} ")).collect();
        let wide = Snapshot::parse(&format!("2 2 256\r\n{}", elements.replacen("0 ", "-nan ", 1))).unwrap();
        assert_eq!(
            (wide.columns, wide.cells.len(), wide.bounds, wide.not_finite),
            (128, 256, [1.0, 511.0], 1)
        );
        assert_eq!([0, 1, 128, 255].map(|cell| wide.cells[cell]), [1.0, 2.5, 256.5, 510.5]);
        for (text, fault) in [
            ("", "Line 1 gives no extents"),
            ("2 3\n1 2 3", "Line 1 gives no extents"),
            ("2 99999999999 99999999999\n1", "Line 1 gives no extents"),
            ("1 3\n1 2", "Line 1 promises 3 elements, and 2 follow"),
            ("1 2\n1 x", "Element 1 is no number"),
        ] {
            assert_eq!(Snapshot::parse(text).unwrap_err().to_string(), fault);
        }
    }
}
