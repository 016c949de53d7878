//! zip, by the directory at its end. One that is cut off has only the header before each member.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder};
use tracescape_core::input::Input;

use super::scratch::{Scratch, quoted};
use crate::import::seekable::Seekable;

const MAGIC: &[u8] = b"PK\x03\x04";
const HEADER_LEN: usize = 30;
const ENCRYPTED: u16 = 1;
/// The member's sizes follow its content, in so many bytes at most.
const SIZES_FOLLOW: u16 = 1 << 3;
const LONGEST_SIZES: usize = 24;

pub(super) fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

struct Member {
    name: Vec<u8>,
    flags: u16,
    method: CompressionMethod,
}

impl Member {
    fn content<'a>(&self, packed: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>, String> {
        let refuse = |how: &str| Err(format!("{} in it is {how}. Unpack it first", quoted(&self.name)));
        match self.method {
            _ if self.flags & ENCRYPTED != 0 => refuse("encrypted"),
            CompressionMethod::STORE => Ok(Box::new(packed)),
            CompressionMethod::DEFLATE => Ok(Box::new(flate2::bufread::DeflateDecoder::new(packed))),
            CompressionMethod::ZSTD => Ok(Box::new(
                zstd::Decoder::with_buffer(packed).map_err(|cause| cause.to_string())?.single_frame(),
            )),
            other => refuse(&format!("compressed with {}", other.name().unwrap_or("an unknown method"))),
        }
    }

    fn is_folder(&self) -> bool {
        matches!(self.name.last(), Some(b'/' | b'\\'))
    }
}

struct Listed {
    member: Member,
    content: ZipArchiveEntryWayfinder,
    is_link: bool,
}

pub(super) fn unpack(input: &mut Input, path: Option<&Path>, scratch: &mut Scratch) -> Result<(), String> {
    let seekable = Seekable::new(input, path, MAGIC)?;
    let open = || File::open(&seekable.path).map_err(|cause| cause.to_string());
    scratch.meter.rewind();
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(open()?, &mut buffer).ok();
    let Some((listed, archive)) = archive.and_then(|archive| Some((directory(&archive)?, archive))) else {
        return salvage(open()?, seekable.len, scratch);
    };
    let mut lengths = listed.iter().map(|listed| listed.content.compressed_size_hint());
    if lengths.try_fold(seekable.len, u64::checked_sub).is_none() {
        return Err(format!(
            "its directory at byte {} lists more than the file holds",
            archive.directory_offset()
        ));
    }
    for Listed { member, content, is_link } in listed {
        if scratch.is_stopped() {
            break;
        } else if is_link {
            scratch.skip_link(&member.name);
            continue;
        }
        let written = match archive.get_entry(content) {
            Ok(entry) => {
                let content = member.content(BufReader::new(scratch.meter.packed(entry.reader())))?;
                scratch.add(&member.name, scratch.meter.plain(entry.verifying_reader(content), true))?
            }
            Err(cause) => Err(io::Error::other(cause)),
        };
        if let Err(cause) = written {
            scratch
                .warnings
                .count("Files in the archive are damaged", || format!("{} ({cause})", quoted(&member.name)));
        }
    }
    Ok(())
}

/// None if it is damaged, or is that of an archive within one that is cut off.
fn directory(archive: &ZipArchive<rawzip::FileReader>) -> Option<Vec<Listed>> {
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let (mut entries, mut listed, mut has_first) = (archive.entries(&mut buffer), Vec::new(), false);
    while let Some(entry) = entries.next_entry().ok()? {
        has_first |= entry.local_header_offset() == 0;
        let name = entry.file_path().as_ref().to_vec();
        let member = Member { name, flags: entry.flags().bits(), method: entry.compression_method() };
        if !member.is_folder() {
            listed.push(Listed { member, content: entry.wayfinder(), is_link: entry.mode().is_symlink() });
        }
    }
    has_first.then_some(listed)
}

fn salvage(file: File, len: u64, scratch: &mut Scratch) -> Result<(), String> {
    let (mut file, mut last) = (BufReader::new(scratch.meter.packed(file)), Vec::new());
    while let Some((member, packed_len)) = next_header(&mut file).filter(|_| !scratch.is_stopped()) {
        // A compressed stream tells its own end.
        let limit = match packed_len {
            None if member.method == CompressionMethod::STORE && !member.is_folder() => break,
            None if member.method == CompressionMethod::STORE => 0,
            known => known.unwrap_or(u64::MAX),
        };
        let mut content = scratch.meter.plain(member.content(file.by_ref().take(limit))?, true);
        let written = if member.is_folder() {
            io::copy(&mut content, &mut io::sink())
        } else {
            scratch.add(&member.name, content)?
        };
        last = member.name;
        if written.is_err() {
            break;
        }
    }
    let reach =
        if last.is_empty() { String::new() } else { format!(", and was read as far as {}", quoted(&last)) };
    scratch.warnings.note(format!("The archive is cut off or damaged before byte {len}{reach}"));
    Ok(())
}

/// With the length of its content, if the header has that.
fn next_header(file: &mut impl Read) -> Option<(Member, Option<u64>)> {
    let mut take = |len: usize| {
        let mut bytes = vec![0; len];
        file.read_exact(&mut bytes).ok().map(|()| bytes)
    };
    let mut before = Vec::new();
    while !before.ends_with(MAGIC) {
        before.extend(take(1).filter(|_| before.len() < LONGEST_SIZES + MAGIC.len())?);
    }
    let header = [MAGIC, &take(HEADER_LEN - MAGIC.len())?].concat();
    let word = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
    let (flags, method, packed_len) = (word(6), word(8), u32::from(word(20)) << 16 | u32::from(word(18)));
    let (name, _extra) = (take(word(26).into())?, take(word(28).into())?);
    let is_known = packed_len != u32::MAX && (flags & SIZES_FOLLOW == 0 || packed_len > 0 && method == 0);
    Some((
        Member { name, flags, method: CompressionMethod::new(method) },
        is_known.then_some(packed_len.into()),
    ))
}
