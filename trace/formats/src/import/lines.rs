//! Formats of one record a line.

use tracescape_core::builder::LONGEST_NAME;
use tracescape_core::input::Input;

const MAX_LINE_LEN: usize = 64 << 20;

/// Calls `read` with each line that is not blank, trimmed, while the input stands at its start.
/// Gives a warning if the last line has no end: it is not read, since its last field may be cut.
pub(super) fn each_line(input: &mut Input, mut read: impl FnMut(&[u8], &Input)) -> Option<String> {
    loop {
        let held = input.bytes().len();
        if let Some(end) = line_end(input.bytes()) {
            match input.bytes()[..end].trim_ascii() {
                [] => {}
                line => read(line, input),
            }
            input.consume(end + 1);
        } else if held >= MAX_LINE_LEN {
            return Some(format!("Reading stopped at a line of over 64 MiB, at {}", input.place()));
        } else if !input.fill(2 * held + 1) && input.bytes().len() == held {
            let is_cut = !input.bytes().trim_ascii().is_empty();
            return is_cut.then(|| format!("The file is cut off within its last line, at {}. That has no line break, and is not read", input.place()));
        }
    }
}

/// The line at whose start the input stands, with any spaces at its ends.
pub(super) fn untrimmed<'i>(input: &'i Input) -> &'i [u8] {
    let bytes = input.bytes();
    &bytes[..line_end(bytes).unwrap_or(bytes.len())]
}

fn line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', bytes)
}

/// The words of a line. Those in double quotes may hold white space, and come without the quotes.
pub(super) fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (text, end) = match line.trim_ascii_start() {
            [] => return None,
            [b'"', text @ ..] => (text, memchr::memchr(b'"', text)),
            text => (text, text.iter().position(u8::is_ascii_whitespace)),
        };
        line = end.map_or(&[], |end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

pub(super) fn number<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// Quicker than [`number`], for formats that are nearly all numbers.
#[inline]
pub(super) fn integer(word: &[u8]) -> Option<i64> {
    if !(1..=18).contains(&word.len()) || word[0] == b'-' {
        return number(word);
    }
    word.iter().try_fold(0, |sum, &digit| digit.is_ascii_digit().then(|| 10 * sum + i64::from(digit - b'0')))
}

/// For a text that is copied for each use. It stays just long enough for the builder to cut it and warn.
pub(super) fn name(word: &[u8]) -> String {
    text(&word[..word.len().min(LONGEST_NAME + 1)])
}

pub(super) fn text(word: &[u8]) -> String {
    String::from_utf8_lossy(word).into_owned()
}
