//! Lengths of time that name their units: `12.5 ms`, `1m 30s`, `PT0.5S`, `0 days 00:00:00.5`.

use tracescape_core::Nanos;

use super::number::{MARKS, is_digits, plain};
use super::unit::Unit;
use crate::import::json::scaled;

pub(super) const SECOND: Nanos = 1_000_000_000;
const HOUR: Nanos = 3_600 * SECOND;

/// `mark` is the decimal mark of its numbers.
pub(super) fn duration(text: &str, mark: char) -> Option<Nanos> {
    match text.strip_prefix('P') {
        Some(iso) => {
            let (days, time) = iso.split_once('T').unwrap_or((iso, ""));
            // An M among the days is a month, which has no fixed length.
            terms(&format!("{days}{}", time.to_ascii_lowercase()), mark)
        }
        None => terms(text, mark),
    }
}

fn terms(mut text: &str, mark: char) -> Option<Nanos> {
    let (mut sum, is_negative): (Nanos, _) = (0, text.starts_with('-'));
    loop {
        let (number, rest) = text.split_at(word_start(text));
        if number.contains(':') {
            // Python's days may be negative, and the time after them is not.
            let signed = match text.strip_prefix('-') {
                Some(text) => -stopwatch(text)?,
                None => stopwatch(text.strip_prefix('+').unwrap_or(text))?,
            };
            return sum.checked_add(signed);
        }
        let (word, rest) = rest.split_at(rest.find(|c| !is_letter(c)).unwrap_or(rest.len()));
        let unit = if word == "m" { Unit::MINUTE } else { Unit::named(word)? };
        let term = unit.times(plain(number.trim_end(), mark)?.as_bytes())?;
        sum = sum.checked_add(if is_negative { -term.checked_abs()? } else { term })?;
        text = rest.strip_prefix(',').unwrap_or(rest).trim_start();
        if text.is_empty() {
            return Some(sum);
        }
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == char::REPLACEMENT_CHARACTER
}

/// No unit begins with an `e`, as an exponent does.
fn word_start(text: &str) -> usize {
    text.find(|c| is_letter(c) && !matches!(c, 'e' | 'E')).unwrap_or(text.len())
}

/// Whether it is like `05:30`, which may be hours and minutes or minutes and seconds.
pub(super) fn has_two_fields(text: &str) -> bool {
    text.split_once(':').is_some_and(|(first, second)| is_digits(first) && is_digits(second))
}

fn stopwatch(text: &str) -> Option<Nanos> {
    match text.split_once(':')? {
        _ if has_two_fields(text) => None,
        // Only seconds have a fraction.
        (minutes, rest) if !rest.contains(':') && rest.contains(MARKS) => {
            count(minutes)?.checked_mul(60 * SECOND)?.checked_add(seconds(rest)?)
        }
        _ => clock(text),
    }
}

/// `25:00`, `0:00:00,5` or `1:05:30 PM`.
pub(super) fn clock(text: &str) -> Option<Nanos> {
    let (digits, half) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let mut fields = digits.trim_end().splitn(3, ':');
    let (hours, minutes) = (count(fields.next()?)?, count(fields.next()?).filter(|&minutes| minutes < 60)?);
    let hours = match half {
        "" => hours,
        "AM" | "am" if hours <= 12 => hours % 12,
        "PM" | "pm" if hours <= 12 => hours % 12 + 12,
        _ => return None,
    };
    hours.checked_mul(HOUR)?.checked_add(minutes * 60 * SECOND + fields.next().map_or(Some(0), seconds)?)
}

pub(super) fn count(digits: &str) -> Option<i64> {
    digits.parse().ok().filter(|_| is_digits(digits))
}

fn seconds(text: &str) -> Option<Nanos> {
    let (whole, fraction) = text.split_once(MARKS).unwrap_or((text, ""));
    let fraction = match fraction {
        "" => 0,
        _ => scaled(fraction.as_bytes(), 9 - fraction.len() as i64).filter(|_| is_digits(fraction))?,
    };
    // The 60th is a leap second.
    Some(count(whole).filter(|&whole| whole <= 60)? * SECOND + fraction)
}
