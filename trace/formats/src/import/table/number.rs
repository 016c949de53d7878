//! Numbers as a locale writes them.

use std::borrow::Cow;

/// The decimal marks. Each may part thousands where the other is the mark.
pub(super) const MARKS: [char; 2] = ['.', ','];
const OTHER_SEPARATORS: [char; 7] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’', '_'];

pub(super) fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `-1234.5` for `-1.234,5`. None unless `text` is a number whose decimal mark, if it has one, is `mark`.
pub(super) fn plain(text: &str, mark: char) -> Option<Cow<'_, str>> {
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let is_sound = is_digits(fraction)
        && (exponent.is_empty() || exponent[1..].parse::<i32>().is_ok())
        && if is_digits(whole) {
            whole.len() + fraction.len() > 0
        } else {
            exponent.is_empty() && is_grouped(whole, mark)
        };
    if !is_sound {
        return None;
    }
    if text.bytes().all(|byte| byte.is_ascii_digit() || char::from(byte) == mark && mark == '.') {
        return Some(text.into());
    }
    let (whole, point) =
        (whole.matches(|c: char| c.is_ascii_digit()), if fraction.is_empty() { "" } else { "." });
    Some(String::from_iter([sign].into_iter().chain(whole).chain([point, fraction, exponent])).into())
}

/// In threes, or as India does in twos before the last three.
fn is_grouped(whole: &str, mark: char) -> bool {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return false };
    let Some((first, rest)) = whole.split_once(separator) else { return false };
    let (middle, last) =
        rest.rsplit_once(separator).map_or((None, rest), |(middle, last)| (Some(middle), last));
    let is_in = |len: usize| {
        middle
            .is_none_or(|middle| middle.split(separator).all(|group| group.len() == len && is_digits(group)))
            && (1..=len).contains(&first.len())
    };
    (OTHER_SEPARATORS.contains(&separator) || MARKS.contains(&separator) && separator != mark)
        && !first.starts_with('0')
        && last.len() == 3
        && is_digits(last)
        && (is_in(3) || is_in(2))
}

/// A spreadsheet saves a number of twelve digits or more as it shows it, such as `1.76723E+18`.
pub(super) fn is_rounded_for_display(text: &[u8]) -> bool {
    matches!(text, [mantissa @ .., b'E', b'+', tens, ones] if mantissa.len() <= 7 && [*tens, *ones] >= *b"11")
}
