//! What the name of a column says: `start_ns`, `Start (ns)`, `Start Ms` or `startTime`.

use super::layout::{PURPOSES, Purpose};
use super::unit::Unit;

/// Words that add nothing to a time's name. `nsys stats` has had `Start:ts_ns` and `Duration:dur_ns`.
const FILLERS: [&str; 4] = ["time", "in", "ts", "dur"];
/// What other programs call a track, and the word that goes before its number.
const SYNONYMS: [(&str, Purpose, &str); 7] = [
    ("stream", Purpose::Queue, "stream"),
    ("strm", Purpose::Queue, "stream"),
    ("thread", Purpose::Queue, "thread"),
    ("tid", Purpose::Queue, "thread"),
    ("rank", Purpose::Device, "rank"),
    ("process", Purpose::Device, "process"),
    ("pid", Purpose::Device, "process"),
];

#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub purpose: Purpose,
    pub unit: Option<Unit>,
    /// Set for a synonym, whose column is an argument too.
    pub noun: Option<&'static str>,
    /// It is the documented name, which goes before any other.
    pub is_exact: bool,
}

impl Heading {
    pub fn of(column: &str) -> Option<Self> {
        let lower = column.trim().to_lowercase();
        let named = |name: &str| PURPOSES.iter().find(|purpose| purpose.0 == name).map(|purpose| purpose.1);
        if let Some(purpose) = named(&lower) {
            return Some(Self { purpose, unit: None, noun: None, is_exact: true });
        }
        if let Some(&(_, purpose, noun)) = SYNONYMS.iter().find(|synonym| synonym.0 == lower) {
            return Some(Self { purpose, unit: None, noun: Some(noun), is_exact: false });
        }
        let mut times = PURPOSES.iter().filter(|(_, purpose)| purpose.is_time());
        let (purpose, rest) =
            times.find_map(|&(name, purpose)| Some((purpose, lower.strip_prefix(name)?)))?;
        // `starts` and `ends` are no times, as `Start(s)` and `startMs` are.
        let is_parted = !column.trim().get(lower.len() - rest.len()..)?.starts_with(char::is_lowercase);
        let words = rest.strip_prefix("time").unwrap_or(rest).split(is_separator);
        let mut words = words.filter(|word| !word.is_empty() && !FILLERS.contains(word));
        let unit = match (words.next(), words.next()) {
            (None, _) => None,
            (Some(word), None) if is_parted || word.len() > 1 => Some(Unit::named(word)?),
            _ => return None,
        };
        let is_exact = matches!(rest, "_s" | "_ms" | "_us" | "_µs" | "_ns");
        Some(Self { purpose, unit, noun: None, is_exact })
    }
}

pub(super) fn is_separator(c: char) -> bool {
    c.is_whitespace() || "_-.,:/()[]（）".contains(c)
}
