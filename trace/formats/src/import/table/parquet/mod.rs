//! Parquet, a batch of rows at a time. The `parquet` crate trusts a file's sizes, so they are checked
//! before it sees them.

mod arrow;
mod column;
mod guard;
mod pages;
mod thrift;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use tracescape_core::Nanos;
use tracescape_core::builder::Builder;
use tracescape_core::input::{Source, refuse_bomb};

use super::cell::Place;
use super::layout::Layout;
use super::reader::TableReader;
use super::rows::Rows;
use super::{MAX_COLUMNS, Tables, refuse};
use crate::annex::Annex;
use crate::import::format::{Format, Import};
use crate::import::seekable::Seekable;
use column::{Batch, Column};
use guard::guarded;

pub(in crate::import) const FORMAT: Format = super::table_format(NAME, recognises, import);

const NAME: &str = "parquet";

const MAGIC: &[u8; 4] = b"PAR1";
const ENCRYPTED: &[u8; 4] = b"PARE";
/// The footer's length, and the magic again.
const TAIL_LEN: u64 = 8;
const MAX_FOOTER_LEN: u64 = 256 << 20;
/// The crate recurses into the groups of a schema.
const MAX_GROUPS: usize = 512;
/// The most regular tables have a few hundred.
const MAX_ROWS_A_BYTE: u64 = 10_000;
const BATCH_LEN: u64 = 1024;
/// In the measure of [`refuse_bomb`]. A counter's sample takes about as much memory.
const ROW_WEIGHT: u64 = 48;
const LONGEST_BATCH: u64 = 256 << 20;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || head.starts_with(ENCRYPTED)
}

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let unit = state.time_unit;
    let tables = state.shared::<Tables>();
    if input.bytes().starts_with(ENCRYPTED) {
        return Err("byte 0 marks it as encrypted Parquet, which is not read".to_owned());
    }
    let seekable = Seekable::new(input, source.path, MAGIC)?;
    let file = Arc::new(File::open(&seekable.path).map_err(|cause| cause.to_string())?);
    let footer = footer(&file)?;

    let schema = footer.file_metadata().schema_descr().columns();
    let (flat, lists): (Vec<usize>, Vec<usize>) =
        (0..schema.len()).partition(|&at| schema[at].max_rep_level() == 0);
    let names: Vec<String> = flat.iter().map(|&at| schema[at].path().string()).collect();
    let durations = entry(&footer, arrow::KEY).and_then(arrow::durations).unwrap_or_default();
    let flat =
        Vec::from_iter(flat.into_iter().zip(&names).map(|(at, name)| (at, durations.get(name).copied())));
    let layout = Layout::new(names, source, unit)?;
    builder.warnings.count_many("Columns of lists or maps were left out", lists.len() as u64, || {
        format!("\"{}\"", schema[lists[0]].path().string())
    });
    let default_host = read_annex(&footer, source, builder, tables);

    let mut rows = Rows::new(builder, &mut tables.tracks, &layout, source, NAME);
    rows.default_host = default_host;
    let mut reader = TableReader::of_types(rows);
    let (mut first, mut weight, refusal) = (0, 0, reader.rows.builder.refusal().clone());
    for group in footer.row_groups() {
        let (len, mut done) = (group.num_rows() as u64, 0);
        let outcome = columns(&file, group, &flat).and_then(|mut columns| {
            let (mut batch, mut spent) = (decode(&mut columns, BATCH_LEN.min(len))?, Vec::new());
            while done < len && !input.progress().is_cancelled() && !refusal.is_set() {
                let (batch_len, mut next) = (BATCH_LEN.min(len - done), Ok(Vec::new()));
                // Another thread frees the last batch, and decodes the next.
                weight += rayon::in_place_scope(|scope| {
                    scope.spawn(|_| {
                        spent.clear();
                        next = decode(&mut columns, BATCH_LEN.min(len - done - batch_len));
                    });
                    read_batch(&batch, batch_len, first + done, &mut reader)
                })?;
                refuse_bomb(&refusal, file.len(), weight, "");
                done += batch_len;
                spent = std::mem::replace(&mut batch, next?);
            }
            Ok(())
        });
        if let Err(cause) = outcome {
            let place = || format!("row {} ({cause})", first + done + 1);
            reader.rows.builder.warnings.count_many("Rows that are damaged were skipped", len - done, place);
        }
        first += len;
        seekable.advance(input.progress(), 1.0 / footer.num_row_groups() as f64)?;
    }
    let kept = reader.finish().map_err(|cause| refuse(builder, cause))?;
    tables.end_file(source, kept, first, file.len())
}

/// Whether Tracescape wrote the file.
pub(in crate::import) fn is_export(path: &Path) -> bool {
    let footer = File::open(path).ok().and_then(|file| footer(&file).ok());
    footer.is_some_and(|footer| entry(&footer, Annex::KEY).is_some())
}

fn entry<'a>(footer: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    footer.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

fn footer(file: &File) -> Result<ParquetMetaData, String> {
    let len = file.len();
    let tail = file.get_bytes(len.saturating_sub(TAIL_LEN), TAIL_LEN as usize).unwrap_or_default();
    let Some(footer_len) = tail.strip_suffix(MAGIC).and_then(<[u8]>::first_chunk) else {
        return Err(format!("it is cut off at byte {len}, and Parquet cannot be read without its footer"));
    };
    let footer_len = u64::from(u32::from_le_bytes(*footer_len));
    let Some(start) = (len - TAIL_LEN).checked_sub(footer_len).filter(|_| footer_len <= MAX_FOOTER_LEN)
    else {
        return Err(format!("byte {} gives a footer longer than the file, or than 256 MiB", len - TAIL_LEN));
    };
    let footer = guarded(|| {
        let bytes = file.get_bytes(start, footer_len as usize)?;
        let (mut columns, mut groups) = (0, 0);
        thrift::walk(&bytes[..], |path, number| match path {
            thrift::COLUMN_TYPE => columns += 1,
            thrift::CHILD_COUNT if number != 0 => groups += 1,
            _ => {}
        })?;
        if columns > MAX_COLUMNS || groups > MAX_GROUPS {
            return guard::refuse(format!("more than {MAX_COLUMNS} columns or {MAX_GROUPS} groups of them"));
        }
        ParquetMetaDataReader::decode_metadata(&bytes)
    });
    let footer = footer.map_err(|cause| format!("its footer at byte {start} cannot be read: {cause}"))?;
    let mut groups = footer.row_groups().iter();
    let rows = groups.try_fold(0_u64, |sum, group| sum.checked_add(group.num_rows().try_into().ok()?));
    if rows.is_none_or(|rows| rows / MAX_ROWS_A_BYTE > len) {
        return Err(format!("its footer at byte {start} counts more rows than the file can hold"));
    }
    let mut chunks = footer.row_groups().iter().flat_map(RowGroupMetaData::columns);
    if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
        return Err("it is compressed with Brotli or LZO. Write it with snappy, zstd, gzip or lz4".to_owned());
    }
    Ok(footer)
}

/// Takes what Tracescape keeps beside the rows, and gives the host of those that name none. A file
/// that has an annex is a whole trace, whose nameless host is not that of another file.
fn read_annex<'a>(
    footer: &ParquetMetaData,
    source: &Source<'a>,
    builder: &mut Builder,
    tables: &mut Tables,
) -> &'a str {
    let Some(text) = entry(footer, Annex::KEY) else { return "" };
    let read = serde_json::from_str(text).ok().and_then(|annex: Annex| {
        annex.restore(builder);
        tables.tracks.list(builder, &annex.places, &annex.async_stacks, source.fallback_host)
    });
    if read.is_none() {
        builder.warnings.note("The footer's order of tracks, source files and views are damaged");
    }
    source.fallback_host
}

/// Each that is `wanted` comes with the nanoseconds of its unit, if Arrow calls it a duration.
fn columns(
    file: &Arc<File>,
    group: &RowGroupMetaData,
    wanted: &[(usize, Option<i128>)],
) -> Result<Vec<Column>, String> {
    let held = Arc::default();
    let open = |&(at, unit): &(usize, Option<i128>)| {
        let chunk = group.column(at);
        let pages = pages::open(file, chunk, group.num_rows() as u64, &held)?;
        Ok(Column::new(chunk.column_descr_ptr(), unit, pages))
    };
    guarded(|| wanted.iter().map(open).collect())
}

fn decode(columns: &mut [Column], len: u64) -> Result<Vec<Batch>, String> {
    let read = |column: &mut Column| {
        guarded(|| column.read(len as usize))
            .map_err(|cause| format!("column \"{}\": {cause}", column.name()))
    };
    columns.iter_mut().filter(|_| len > 0).map(read).collect()
}

/// `first` rows of the file come before it. Gives the bytes that it counts as.
fn read_batch(batch: &[Batch], len: u64, first: u64, reader: &mut TableReader) -> Result<u64, String> {
    let mut columns: Vec<_> = batch.iter().map(Batch::cells).collect();
    let (layout, mut row, mut weight) = (reader.rows.layout, Vec::new(), 0);
    for number in first + 1..=first + len {
        row.clear();
        row.extend(columns.iter_mut().map(|cells| cells()));
        row.extend(layout.constants());
        weight += ROW_WEIGHT + row.iter().map(|cell| 1 + cell.weight()).sum::<u64>();
        // A dictionary can give every row one huge text.
        if weight > LONGEST_BATCH {
            return Err("1,024 rows have over 2 GiB of text".to_owned());
        }
        if let Err(refused) = reader.push(&mut row, Place::Row(number)) {
            return Err(refuse(reader.rows.builder, refused.cause));
        }
    }
    Ok(weight)
}
