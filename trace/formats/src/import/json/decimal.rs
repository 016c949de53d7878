//! Exact decimal numbers: an epoch timestamp has more digits than an `f64`.

use std::iter::{repeat, repeat_n};

/// `text` × 10^`shift`, rounded to the nearest integer (halves away from zero).
pub(crate) fn scaled(text: &[u8], shift: i64) -> Option<i64> {
    plainly_scaled(text, shift).or_else(|| {
        let (sign, whole, mut fraction) = split(text, shift)?;
        Some(sign * whole.checked_add(i64::from(fraction.next()? >= 5))?)
    })
}

pub(crate) const FINE_DIGITS: u32 = 9;

/// As [`scaled`], with so many further digits, for a sum that is rounded later.
pub(crate) fn finely_scaled(text: &[u8], shift: i64) -> Option<i128> {
    let (sign, whole, fraction) = split(text, shift)?;
    let fraction = fraction.take(FINE_DIGITS as usize).fold(0, |value, digit| 10 * value + digit);
    Some(i128::from(sign) * (i128::from(whole) * 10_i128.pow(FINE_DIGITS) + i128::from(fraction)))
}

/// The usual case: digits, and perhaps a point, with nothing to round.
#[inline]
pub(crate) fn plainly_scaled(text: &[u8], shift: i64) -> Option<i64> {
    /// So many fit in a `u64`.
    const MAX_DIGITS: usize = 19;
    let (whole, rest) = append_digits(0, text);
    let whole_len = text.len() - rest.len();
    let fraction = if rest.is_empty() { rest } else { rest.strip_prefix(b".")? };
    let (digits, []) = append_digits(whole, fraction) else { return None };
    if !(1..=MAX_DIGITS).contains(&(whole_len + fraction.len())) {
        return None;
    }
    let scale = *[1, 10, 100, 1_000].get(usize::try_from(shift - fraction.len() as i64).ok()?)?;
    digits.checked_mul(scale)?.try_into().ok()
}

#[inline]
fn append_digits(mut value: u64, mut text: &[u8]) -> (u64, &[u8]) {
    while let Some((eight, rest)) = text.split_first_chunk()
        && let Some(digits) = eight_digits(*eight)
    {
        (value, text) = (value.wrapping_mul(100_000_000).wrapping_add(digits), rest);
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (value, text) = (value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')), rest);
    }
    (value, text)
}

/// Works on all eight at once: joins neighbours into pairs, those into fours, and those into one.
#[inline]
fn eight_digits(text: [u8; 8]) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let ones = u64::from_le_bytes(text) ^ (EACH * b'0' as u64);
    if (ones | ones.wrapping_add(EACH * 6)) & (EACH * 0xf0) != 0 {
        return None;
    }
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours * 10_000 + (fours >> 32)) & 0xffff_ffff)
}

/// The sign, the whole part, and the digits after it without end.
fn split(text: &[u8], shift: i64) -> Option<(i64, i64, impl Iterator<Item = i64>)> {
    let (negative, text) = match text.trim_ascii() {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let (whole, rest) = leading_digits(text);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), leading_digits);
    let exponent = match rest {
        [] => 0,
        [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse::<i32>().ok()?,
        _ => return None,
    };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut places = whole.len() as i64 + i64::from(exponent) + shift;
    let (mut value, mut digits) = (0_i64, whole.iter().chain(fraction).map(|digit| i64::from(digit - b'0')));
    while places > 0
        && let Some(digit) = digits.next()
    {
        value = value.checked_mul(10)?.checked_add(digit)?;
        places -= 1;
    }
    if value != 0 && places > 0 {
        value = value.checked_mul(10_i64.checked_pow(places.try_into().ok()?)?)?;
    }
    let zeros = repeat_n(0, (-places).clamp(0, FINE_DIGITS.into()) as usize);
    Some((if negative { -1 } else { 1 }, value, zeros.chain(digits).chain(repeat(0))))
}

fn leading_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn microseconds_become_exact_nanoseconds() {
        for (text, nanos) in [
            ("1766000000123456.789", Some(1_766_000_000_123_456_789)),
            ("1.766000000123456789e15", Some(1_766_000_000_123_456_789)),
            ("0.5e1", Some(5_000)),
            ("12", Some(12_000)),
            ("-1.0005", Some(-1_001)),
            ("0.00049999", Some(0)),
            ("5E-4", Some(1)),
            ("9e-5", Some(0)),
            ("0e300", Some(0)),
            ("1e300", None),
            ("9223372036854776", None),
            ("", None),
            (".", None),
            ("null", None),
            ("1,5", None),
            ("1.", Some(1_000)),
            (".25", Some(250)),
            ("1.2.3", None),
            ("99999999", Some(99_999_999_000)),
            ("1234567:", None),
            ("/2345678", None),
            ("18446744073709551.617", None),
        ] {
            assert_eq!(scaled(text.as_bytes(), 3), nanos, "{text}");
        }
    }
}
