//! tar, from front to back.

use std::io::{self, Read};

use tar::{Archive, EntryType, Header};
use tracescape_core::input::Input;

use super::scratch::{Scratch, quoted};

const BLOCK_LEN: usize = 512;

pub(super) fn recognises(head: &[u8]) -> bool {
    let header = head.get(..BLOCK_LEN).map(Header::from_byte_slice);
    header.is_some_and(|header| header.as_ustar().is_some() || header.as_gnu().is_some())
}

pub(super) fn unpack(input: &mut Input, scratch: &mut Scratch) -> Result<(), String> {
    let early_end = members(input, scratch)?;
    if early_end.is_none() {
        // The checksum of its compression comes last.
        _ = io::copy(&mut Rest(input), &mut io::sink());
    }
    let fault = input.fault().map(|fault| format!("The rest of the archive cannot be read: {fault}"));
    early_end.into_iter().chain(fault).for_each(|line| scratch.warnings.note(line));
    Ok(())
}

/// Gives a warning if the archive lacks its end.
fn members(input: &mut Input, scratch: &mut Scratch) -> Result<Option<String>, String> {
    let (mut archive, mut last) = (Archive::new(Rest(input)), Vec::new());
    let mut is_whole = true;
    for member in archive.entries().map_err(|cause| cause.to_string())? {
        let Some(member) = member.ok().filter(|_| !scratch.is_stopped()) else {
            is_whole = false;
            break;
        };
        last = member.path_bytes().into_owned();
        match member.header().entry_type() {
            kind @ (EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse) => {
                // The holes of a sparse file are a compression of its own.
                let (len, meter) = (member.size(), scratch.meter.clone());
                let written = match kind {
                    EntryType::GNUSparse => scratch.add(&last, meter.plain(member, true))?,
                    _ => scratch.add(&last, member)?,
                };
                if written.ok() != Some(len) {
                    return Ok(Some(format!("The archive is cut off within {}", quoted(&last))));
                }
            }
            EntryType::Link | EntryType::Symlink => scratch.skip_link(&last),
            _ => {}
        }
    }
    // Two blocks of zeros end it, and the crate has taken the first.
    let Rest(input) = archive.into_inner();
    let is_whole = is_whole && input.fill(BLOCK_LEN);
    Ok((!is_whole).then(|| format!("The archive is cut off or damaged after {}", quoted(&last))))
}

/// It ends at a fault, which the input then tells.
struct Rest<'i, 'a>(&'i mut Input<'a>);

impl Read for Rest<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.fill(1);
        let len = self.0.bytes().read(buffer)?;
        self.0.consume(len);
        Ok(len)
    }
}
