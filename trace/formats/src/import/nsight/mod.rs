//! The SQLite export of NVIDIA Nsight Systems, by its "SQLite Schema Reference".

mod cuda;
mod database;
mod mpi;
mod nvtx;
mod places;
mod reader;

use tracescape_core::Nanos;

use super::format::{Format, Import};
use super::seekable::Seekable;
use database::Database;
use reader::Reader;

pub(super) const FORMAT: Format = Format::new("nsight", recognises, import);

const MAGIC: &[u8] = b"SQLite format 3\0";

fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let whole_len = promised_len(input.bytes());
    let file = Seekable::new(input, source.path, MAGIC)?;
    let database = Database::open(&file, input.progress(), builder.refusal().clone()).map_err(|cause| {
        format!("SQLite cannot read the list of tables in its {} bytes: {cause}", file.len)
    })?;
    if !database.has_table("StringIds") && !database.has_table(nvtx::TABLE) {
        return Err("byte 0 marks it as an SQLite database, but it has none of the tables of Nsight Systems"
            .to_owned());
    }
    if let Some(whole_len) = whole_len.filter(|&len| len > file.len) {
        builder.warnings.note(format!("The file is cut off at byte {} of {whole_len}", file.len));
    }
    let mut reader = Reader::new(&database, builder);
    let mut launched = cuda::read_streams(&mut reader);
    file.advance(input, 3)?;
    // Of two with the same times, the range is around the call.
    nvtx::read(&mut reader);
    file.advance(input, 3)?;
    mpi::read(&mut reader);
    cuda::read_calls(&mut reader, &mut launched);
    file.advance(input, 3)?;
    Ok(reader.finish(source))
}

/// The header has the size of a page, with 1 for 65,536, and the number of pages.
fn promised_len(head: &[u8]) -> Option<u64> {
    let page_len = u16::from_be_bytes(*head.get(16..)?.first_chunk()?);
    let pages = u32::from_be_bytes(*head.get(28..)?.first_chunk()?);
    Some(u64::from(pages) * if page_len == 1 { 1 << 16 } else { u64::from(page_len) })
}
