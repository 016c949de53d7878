//! zip and tar archives. They are unpacked to a scratch folder, since OTF2, Projections and Parquet need files.

mod scratch;
mod tar;
mod zip;

use std::path::Path;

use tracescape_core::input::Input;

pub(super) use scratch::Scratch;

use super::foreign;

pub(super) fn recognises(head: &[u8]) -> bool {
    zip::recognises(head) && !foreign::is_office_document(head) || tar::recognises(head)
}

/// `path` is none for a stream.
pub(super) fn unpack<'a>(input: &mut Input<'a>, path: Option<&Path>) -> Result<Scratch<'a>, String> {
    let mut scratch = Scratch::new(input.meter().clone())?;
    if tar::recognises(input.bytes()) {
        tar::unpack(input, &mut scratch)?;
    } else {
        zip::unpack(input, path, &mut scratch)?;
    }
    Ok(scratch)
}
