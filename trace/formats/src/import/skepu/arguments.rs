//! An event's own arguments. What its label shares is left to `sites`.

use std::io::Write;

use super::fields::{Field, Fields, Kind, Member, integer};
use crate::export::REGION_SUFFIX;
use crate::import::json::Raw;

enum Becomes {
    Nothing,
    Itself,
    Value(&'static str),
    RegionName,
    Id(&'static str),
    Integers(&'static str),
}

fn becomes(kind: Kind, field: Field) -> Becomes {
    use Becomes::{Id, Integers, Itself, Nothing, RegionName, Value};
    match (kind, field) {
        (_, Field::Type | Field::Time | Field::Start | Field::End | Field::RegionEnd) => Nothing,
        (_, Field::File | Field::Line | Field::Pattern | Field::Backend | Field::Direction) => Nothing,
        (Kind::Call | Kind::External | Kind::Region | Kind::Compile, Field::Label) => Nothing,
        (_, Field::Label) => Value("name"),
        (Kind::Call | Kind::Compile, Field::Object) => Id("instance"),
        (Kind::Copy | Kind::ElementAccess, Field::Object) | (_, Field::Outputs) => Integers("writes"),
        (Kind::Snapshot, Field::Object) | (_, Field::Proxies) => Integers("reads_at_random"),
        (_, Field::Object) => Id("container"),
        (Kind::Copy | Kind::ElementAccess, Field::Source) | (_, Field::Elementwise) => Integers("reads"),
        (_, Field::Scalars) => Integers("scalars"),
        (_, Field::Objects) => Integers("containers"),
        (Kind::Call, Field::Elements) => Integers("extents"),
        (_, Field::Region) => RegionName,
        _ => Itself,
    }
}

// Writing to a `Vec` cannot fail.

/// Leaves the object open. Tells whether all ids and extents were numbers; the others are left out.
pub(super) fn write(kind: Kind, fields: &Fields, order: u64, out: &mut Vec<u8>) -> bool {
    let mut are_numbers = true;
    out.clear();
    out.extend_from_slice(br#"{"order":"#);
    write_integer(order, out);
    for &Member { field, key, value } in fields.all.iter().filter(|member| !member.value.is_absent()) {
        match becomes(kind, field) {
            Becomes::Nothing => {}
            Becomes::Itself => {
                out.push(b',');
                write_value(key, out);
                out.push(b':');
                write_value(value, out);
            }
            Becomes::Value(key) => {
                write_key(key, out);
                write_value(value, out);
            }
            Becomes::RegionName => {
                write_key("region", out);
                match value.bare().strip_suffix(REGION_SUFFIX.as_bytes()) {
                    Some(name) => write_value(Raw(&[b"\"", name, b"\""].concat()), out),
                    None => write_value(value, out),
                }
            }
            Becomes::Id(key) => match integer(value) {
                Some(id) => {
                    write_key(key, out);
                    write_integer(id, out);
                }
                None => are_numbers = false,
            },
            Becomes::Integers(key) => are_numbers &= write_integers(key, value, out),
        }
    }
    if let Some(window) = window(fields.get(Field::Parameters)) {
        let _ = write!(out, r#","window":{window}"#);
    }
    are_numbers
}

/// As in the runtime's traces, an empty list is left out unless it is `writes`.
fn write_integers(key: &str, list: Raw, out: &mut Vec<u8>) -> bool {
    let (before, mut are_numbers) = (out.len(), true);
    write_key(key, out);
    out.push(b'[');
    list.items(|item| match integer(item) {
        Some(number) => {
            write_integer(number, out);
            out.push(b',');
        }
        None => are_numbers = false,
    });
    if out.pop_if(|last| *last == b',').is_some() || key == "writes" {
        out.push(b']');
    } else {
        out.truncate(before);
    }
    are_numbers
}

fn write_key(key: &str, out: &mut Vec<u8>) {
    [",\"", key, "\":"].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
}

fn write_integer(number: impl serde::Serialize, out: &mut Vec<u8>) {
    let _ = serde_json::to_writer(out, &number);
}

/// What the scanner lets pass and JSON does not, such as a bare `nan`, becomes a string, so that it
/// spoils no other argument.
fn write_value(value: Raw, out: &mut Vec<u8>) {
    let is_plain_text = value.0.starts_with(b"\"")
        && value.0.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'\\');
    let is_json = |text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    if is_plain_text || str::from_utf8(value.0).is_ok_and(is_json) {
        out.extend_from_slice(value.0);
    } else {
        let _ = serde_json::to_writer(out, &value.text());
    }
}

/// How many input elements one output element of a MapPool or MapOverlap reads.
fn window(parameters: Raw) -> Option<i64> {
    let (mut sides, mut are_radii) = (parameters.member("pool_size"), false);
    if sides.is_absent() {
        (sides, are_radii) = (parameters.member("overlap"), true);
    }
    let mut area = (!sides.is_absent()).then_some(1_i64);
    sides.items(|side| {
        let side = integer(side)
            .and_then(|side| if are_radii { side.checked_mul(2)?.checked_add(1) } else { Some(side) });
        area = area.zip(side).and_then(|(area, side)| area.checked_mul(side)).filter(|&area| area > 0);
    });
    area
}
