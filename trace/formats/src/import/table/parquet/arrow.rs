//! The units of Arrow's durations, which pandas and Polars write as plain integers. The footer has Arrow's
//! schema as a FlatBuffer, of the tables in Arrow's `Message.fbs` and `Schema.fbs`.

use rustc_hash::FxHashMap;
use tracescape_core::builder::LONGEST_NAME;

use crate::import::lines::text;
use crate::import::table::MAX_COLUMNS;

pub(super) const KEY: &str = "ARROW:schema";

/// The positions of members in their tables.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_NAME: usize = 0;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_TYPE: usize = 3;
const DURATION_UNIT: usize = 0;

const DURATION_TAG: u8 = 18;
const UNITS: [i128; 4] = [1_000_000_000, 1_000_000, 1_000, 1];
const DEFAULT_UNIT: u16 = 1;

/// The nanoseconds of each duration column's unit, by the column's name.
pub(super) fn durations(base64: &str) -> Option<FxHashMap<String, i128>> {
    let bytes = data_encoding::BASE64.decode(base64.as_bytes()).ok()?;
    // The message's length comes first, and since Arrow 0.15 a marker before that.
    let buffer = Buffer(bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?);
    let schema = buffer.child(buffer.follow(0)?, MESSAGE_HEADER)?;
    let fields = buffer.child(schema, SCHEMA_FIELDS)?;
    let duration = |index: usize| {
        let field = buffer.follow(fields + 4 * (1 + index))?;
        buffer.bytes(buffer.member(field, FIELD_TYPE_TAG)?).filter(|tag| *tag == [DURATION_TAG])?;
        let unit = buffer.member(buffer.child(field, FIELD_TYPE)?, DURATION_UNIT);
        let unit = unit.map_or(Some(DEFAULT_UNIT), |at| buffer.bytes(at).map(u16::from_le_bytes))?;
        let name = buffer.child(field, FIELD_NAME)?;
        let name = buffer.0.get(name + 4..)?.get(..buffer.number(name)?.min(LONGEST_NAME))?;
        Some((text(name), *UNITS.get(usize::from(unit))?))
    };
    Some((0..buffer.number(fields)?.min(MAX_COLUMNS)).filter_map(duration).collect())
}

struct Buffer<'a>(&'a [u8]);

impl Buffer<'_> {
    fn bytes<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.0.get(at..)?.first_chunk().copied()
    }

    fn number(&self, at: usize) -> Option<usize> {
        u32::from_le_bytes(self.bytes(at)?).try_into().ok()
    }

    fn follow(&self, at: usize) -> Option<usize> {
        at.checked_add(self.number(at)?).filter(|&target| target < self.0.len())
    }

    /// Where a table has a member. One that has its default value is left out.
    fn member(&self, table: usize, position: usize) -> Option<usize> {
        let offsets = table.checked_add_signed(-(i32::from_le_bytes(self.bytes(table)?) as isize))?;
        let offset = |at: usize| self.bytes(offsets + at).map(|bytes| usize::from(u16::from_le_bytes(bytes)));
        let (len, slot) = (offset(0)?, 4 + 2 * position);
        offset(slot).filter(|&offset| slot < len && offset > 0).map(|offset| table + offset)
    }

    fn child(&self, table: usize, position: usize) -> Option<usize> {
        self.follow(self.member(table, position)?)
    }
}
