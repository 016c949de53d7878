//! Reads a snapshot: from the runtime's arguments, or from SkePU's file. That has a line with the number of
//! dimensions and the extents, and then the elements.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use tracescape_common::sources;
use tracescape_core::model::internals;
use tracescape_core::snapshot::Snapshot;
use tracescape_core::{SliceId, Trace};

const LARGEST_FILE: u64 = 256 << 20;
/// Along each side.
const MAX_CELLS: usize = 128;

#[derive(serde::Deserialize)]
struct Arguments {
    snapshot: Option<Snapshot>,
    #[serde(default)]
    data_file: String,
}

pub fn load(trace: &Trace, id: SliceId, folder: Option<&Path>) -> Result<Snapshot> {
    let Arguments { snapshot, data_file } =
        serde_json::from_slice(&internals::own_args(trace, &trace.slice(id)))?;
    if let Some(own) = snapshot {
        ensure!(
            own.columns > 0 && !own.cells.is_empty() && own.cells.len().is_multiple_of(own.columns),
            "Its cells are no grid"
        );
        return Ok(own);
    }
    let folder = folder.context("Its elements are in a file of their own")?;
    let path = sources::locate(folder, &data_file).context("The chosen folder does not hold it")?;
    ensure!(path.metadata()?.len() <= LARGEST_FILE, "It is over the limit of {} MiB", LARGEST_FILE >> 20);
    parse(&tracescape_core::text_file::decode(&std::fs::read(path)?))
}

fn parse(text: &str) -> Result<Snapshot> {
    let (head, body) = text.split_once('\n').unwrap_or((text, ""));
    let head: Vec<usize> =
        head.split_whitespace().map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
    let extents = head.get(1..).filter(|extents| extents.len() == head[0]).unwrap_or_default().to_vec();
    let len = extents.iter().try_fold(1_usize, |all, &extent| all.checked_mul(extent));
    let len = len.filter(|&len| len > 0 && !extents.is_empty()).context("Line 1 gives no extents")?;
    let found = body.split_whitespace().count();
    ensure!(found == len, "Line 1 promises {len} elements, and {found} follow");
    let mut read = 0;
    let values = body.split_whitespace().map_while(|word| word.parse().ok()).inspect(|_| read += 1);
    let snapshot = Snapshot::new(extents, values, MAX_CELLS);
    ensure!(read == len, "Element {read} is no number");
    Ok(snapshot)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_matrix_is_averaged_and_a_damaged_file_names_its_fault() {
        let elements: String = (0..512).map(|value| format!("{value} ")).collect();
        let wide = parse(&format!("2 2 256\r\n{}", elements.replacen("0 ", "-nan ", 1))).unwrap();
        assert_eq!(
            (wide.columns, wide.cells.len(), wide.bounds, wide.not_finite),
            (128, 256, Some([1.0, 511.0]), 1)
        );
        assert_eq!([0, 1, 128, 255].map(|cell| wide.cells[cell]), [1.0, 2.5, 256.5, 510.5].map(Some));
        for (text, fault) in [
            ("", "Line 1 gives no extents"),
            ("2 3\n1 2 3", "Line 1 gives no extents"),
            ("2 99999999999 99999999999\n1", "Line 1 gives no extents"),
            ("1 3\n1 2", "Line 1 promises 3 elements, and 2 follow"),
            ("1 2\n1 x", "Element 1 is no number"),
        ] {
            assert_eq!(parse(text).unwrap_err().to_string(), fault);
        }
    }
}
