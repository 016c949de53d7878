//! Walks a structure in Thrift's compact protocol, to see its sizes before the crate acts on them.
//! It recurses into a schema of any depth, and allocates the up to 2 GiB that a page's header claims.
//! A stack that overflows or an allocation that fails aborts the program, past any guard.

use std::io::{self, Read};

// The ids of the fields that lead to a number, from `parquet.thrift`.
pub(super) const COLUMN_TYPE: &[i64] = &[2, 1];
pub(super) const CHILD_COUNT: &[i64] = &[2, 5];
pub(super) const PAGE_LEN: &[i64] = &[2];

const MAX_NESTING: usize = 16;
const STRUCT: u8 = 12;

/// Calls `visit` with each integer and the fields that lead to it. Fails unless every list and string
/// is as long as it claims.
pub(super) fn walk(mut stream: impl Read, mut visit: impl FnMut(&[i64], i64)) -> io::Result<()> {
    value(&mut stream, STRUCT, &mut Vec::new(), 0, &mut visit)
}

fn value(
    stream: &mut impl Read,
    kind: u8,
    path: &mut Vec<i64>,
    nesting: usize,
    visit: &mut impl FnMut(&[i64], i64),
) -> io::Result<()> {
    match kind {
        _ if nesting > MAX_NESTING => return Err(malformed()),
        // A byte, or a list's truth value.
        1..=3 => skip(stream, 1)?,
        4..=6 => visit(path, zigzag(stream)?),
        7 => skip(stream, 8)?,
        8 => varint(stream).and_then(|len| skip(stream, len))?,
        9 | 10 => {
            let header = byte(stream)?;
            let len = if header >> 4 == 15 { varint(stream)? } else { (header >> 4).into() };
            (0..len).try_for_each(|_| value(stream, header & 15, path, nesting + 1, visit))?;
        }
        STRUCT => {
            let mut id: i64 = 0;
            while let header @ 1.. = byte(stream)? {
                id = if header >> 4 == 0 { zigzag(stream)? } else { id.wrapping_add((header >> 4).into()) };
                // A field's truth value is in its header.
                if !matches!(header & 15, 1 | 2) {
                    path.push(i16::try_from(id).map_err(|_| malformed())?.into());
                    value(stream, header & 15, path, nesting + 1, visit)?;
                    path.pop();
                }
            }
        }
        _ => return Err(malformed()),
    }
    Ok(())
}

fn malformed() -> io::Error {
    io::Error::other("a header is malformed")
}

fn byte(stream: &mut impl Read) -> io::Result<u8> {
    let mut byte = [0];
    stream.read_exact(&mut byte).map_err(|_| malformed())?;
    Ok(byte[0])
}

fn skip(stream: &mut impl Read, len: u64) -> io::Result<()> {
    if io::copy(&mut stream.take(len), &mut io::sink())? == len { Ok(()) } else { Err(malformed()) }
}

pub(super) fn varint(stream: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = byte(stream)?;
        number |= u64::from(byte & 127) << shift;
        if byte < 128 {
            return Ok(number);
        }
    }
    Err(malformed())
}

fn zigzag(stream: &mut impl Read) -> io::Result<i64> {
    varint(stream).map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
}
