//! What the name of a column says: `start_ns`, `Start (ns)`, `Start Ms` or `startTime`.

use super::layout::{ROLES, Role};
use super::unit::Unit;

/// Words that add nothing to a time's name. `nsys stats` has had `Start:ts_ns` and `Duration:dur_ns`.
const FILLERS: [&str; 4] = ["time", "in", "ts", "dur"];
/// What other programs call a track, and the word that goes before its number.
const SYNONYMS: [(&str, Role, &str); 7] = [
    ("stream", Role::Queue, "stream"),
    ("strm", Role::Queue, "stream"),
    ("thread", Role::Queue, "thread"),
    ("tid", Role::Queue, "thread"),
    ("rank", Role::Device, "rank"),
    ("process", Role::Device, "process"),
    ("pid", Role::Device, "process"),
];

#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub role: Role,
    pub unit: Option<Unit>,
    /// Set for a synonym, whose column is an argument too.
    pub noun: Option<&'static str>,
    /// It is the documented name, which goes before any other.
    pub is_exact: bool,
}

impl Heading {
    pub fn of(column: &str) -> Option<Self> {
        let lower = column.trim().to_lowercase();
        let named = |name: &str| ROLES.iter().find(|role| role.0 == name).map(|role| role.1);
        if let Some(role) = named(&lower) {
            return Some(Self { role, unit: None, noun: None, is_exact: true });
        }
        if let Some(&(_, role, noun)) = SYNONYMS.iter().find(|synonym| synonym.0 == lower) {
            return Some(Self { role, unit: None, noun: Some(noun), is_exact: false });
        }
        let mut times = ROLES.iter().filter(|(_, role)| role.is_time());
        let (role, rest) = times.find_map(|&(name, role)| Some((role, lower.strip_prefix(name)?)))?;
        // `starts` and `ends` are no times, as `Start(s)` and `startMs` are.
        let is_parted = !column.trim().get(lower.len() - rest.len()..)?.starts_with(char::is_lowercase);
        let words = rest.strip_prefix("time").unwrap_or(rest).split(is_separator);
        let mut words = words.filter(|word| !word.is_empty() && !FILLERS.contains(word));
        let unit = match (words.next(), words.next()) {
            (None, _) => None,
            (Some(word), None) if is_parted || word.len() > 1 => Some(Unit::named(word)?),
            _ => return None,
        };
        Some(Self { role, unit, noun: None, is_exact: matches!(rest, "_s" | "_ms" | "_us" | "_µs" | "_ns") })
    }
}

pub(super) fn is_separator(c: char) -> bool {
    c.is_whitespace() || "_-.,:/()[]（）".contains(c)
}
