//! The SQLite export of NVIDIA Nsight Systems, by its "SQLite Schema Reference".

mod cuda;
mod mpi;
mod nvtx;
mod places;
mod reader;

use tracescape_core::Nanos;

use super::database::{self, Database};
use super::format::{Format, Import};
use reader::Reader;

pub(super) const FORMAT: Format = Format::new("nsight", database::recognises, import);

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let (database, file) = Database::open(input, source, builder)?;
    if !database.has_table("StringIds") && !database.has_table(nvtx::TABLE) {
        return Err("byte 0 marks it as an SQLite database, but it has none of the tables of Nsight Systems"
            .to_owned());
    }
    let mut reader = Reader::new(&database, builder);
    let mut launched = cuda::read_streams(&mut reader);
    file.advance(input.progress(), 1.0 / 3.0)?;
    // Of two with the same times, the range is around the call.
    nvtx::read(&mut reader);
    file.advance(input.progress(), 1.0 / 3.0)?;
    mpi::read(&mut reader);
    cuda::read_calls(&mut reader, &mut launched);
    file.advance(input.progress(), 1.0 / 3.0)?;
    Ok(reader.finish(source))
}
