//! Hive's partitions, as DuckDB and Spark write them: a folder `device=GPU%200` holds the rows with that
//! value, and the files in it lack the column.

use std::ffi::OsStr;
use std::path::Path;

use percent_encoding::percent_decode_str;

const NULLS: [&str; 2] = ["__HIVE_DEFAULT_PARTITION__", "NULL"];

fn column_of(folder: &OsStr) -> Option<(String, Vec<u8>)> {
    let (name, value) = folder.to_str()?.split_once('=')?;
    let value = if NULLS.contains(&value) { Vec::new() } else { percent_decode_str(value).collect() };
    Some((percent_decode_str(name).decode_utf8_lossy().into_owned(), value))
}

pub(super) fn is_partition(folder: &OsStr) -> bool {
    column_of(folder).is_some()
}

/// Adds the columns that a file's folders stand for to `names`, and gives their values.
pub(super) fn add_columns(file: Option<&Path>, names: &mut Vec<String>) -> Vec<Vec<u8>> {
    let folders = file.and_then(Path::parent).into_iter().flat_map(|folder| folder.iter().rev());
    let columns = folders.map_while(column_of).filter(|(name, _)| !names.contains(name));
    let (further, values): (Vec<String>, _) = columns.unzip();
    names.extend(further);
    values
}
