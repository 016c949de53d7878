//! Makes valid JSON of arguments as producers really write them. They are kept as they came, and
//! mended when they are read, so that an import does not pay for it.

use std::fmt::Write;

use serde::de::IgnoredAny;
use serde_json::{Number, Value, json};

/// Gives the text of a JSON object, or nothing for nothing.
pub fn valid(json: Vec<u8>) -> Vec<u8> {
    if is_valid(&json) { json } else { repaired(&String::from_utf8_lossy(&json)).into_bytes() }
}

pub(super) fn is_valid(json: &[u8]) -> bool {
    // The grammar allows half a surrogate pair, which most parsers refuse.
    let has_surrogate = |text: &str| {
        memchr::memchr_iter(b'\\', text.as_bytes())
            .any(|at| matches!(text.as_bytes()[at..], [_, b'u', b'd' | b'D', ..]))
    };
    json.is_empty() || str::from_utf8(json).is_ok_and(|text| is_object(text) && !has_surrogate(text))
}

fn is_object(text: &str) -> bool {
    text.starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// What is past mending becomes one string.
pub(super) fn repaired(text: &str) -> String {
    let (mut out, mut brackets, mut rest) = (String::new(), Vec::new(), text.trim_ascii());
    while let Some(&first) = rest.as_bytes().first() {
        let len = match first {
            b'"' => string_len(rest.as_bytes()),
            b'{' | b'[' | b'}' | b']' | b',' | b':' => 1,
            _ => word_len(rest.as_bytes(), brackets.last() == Some(&b'{')),
        };
        let (token, after) = rest.split_at(len);
        rest = after.trim_ascii_start();
        match first {
            b'{' | b'[' => brackets.push(first),
            b'}' | b']' => drop(brackets.pop()),
            _ => {}
        }
        let _ = match first {
            b',' if rest.starts_with(['}', ']']) => Ok(()),
            b'{' | b'[' | b'}' | b']' | b',' | b':' => out.write_str(token),
            b'"' => write!(out, "{}", Value::from(string(token))),
            _ => out.write_str(&word(token)),
        };
    }
    if is_object(&out) { out } else { json!({ "args": text }).to_string() }
}

fn string_len(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

/// In an object a key must follow a comma, so a comma between digits is part of a number.
fn word_len(text: &[u8], is_in_object: bool) -> usize {
    let ends = |&at: &usize| match text[at - 1..] {
        [b'0'..=b'9', b',', b'0'..=b'9', ..] => !is_in_object,
        _ => text[at].is_ascii_whitespace() || b"{}[],:\"".contains(&text[at]),
    };
    (1..text.len()).find(ends).unwrap_or(text.len())
}

/// One with a bad escape, such as a Windows path, is taken as it stands.
fn string(token: &str) -> String {
    let inside = token[1..].strip_suffix('"').unwrap_or(&token[1..]);
    unescaped(inside).unwrap_or_else(|| inside.replace("\\\"", "\""))
}

fn unescaped(mut text: &str) -> Option<String> {
    let mut units: Vec<u16> = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (unit, len) = match *escape.as_bytes().first()? {
            b'u' => (u16::from_str_radix(escape.get(1..5)?, 16).ok()?, 5),
            letter => (b"\"\\/\x08\x0c\n\r\t"[memchr::memchr(letter, b"\"\\/bfnrt")?].into(), 1),
        };
        units.push(unit);
        text = &escape[len..];
    }
    Some(String::from_utf16_lossy(&units) + text)
}

/// A number if it is one in any spelling, and otherwise a string, such as `"NaN"`.
fn word(token: &str) -> String {
    let pointed = token.replacen(',', ".", 1);
    if serde_json::from_str::<Value>(&pointed).is_ok() {
        return pointed;
    }
    let whole = pointed.parse::<i64>().ok().map(Number::from);
    let number = whole.or_else(|| Number::from_f64(pointed.parse().ok()?));
    number.map_or_else(|| Value::from(token), Value::from).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_producers_write_becomes_what_they_meant() {
        for (written, meant) in [
            (&b"{\"a\": \"one\ntwo\t\\\"\x01\"}"[..], json!({"a": "one\ntwo\t\"\u{1}"})),
            (
                b"{\"a\xff\": [1, 2,], \"b\": {\"c\": null,},\n}",
                json!({"a\u{fffd}": [1, 2], "b": {"c": null}}),
            ),
            (
                br#"{"a": 2,500000, "b": [4,1], "c": [{"d":-1,5e3}]}"#,
                json!({"a": 2.5, "b": [4, 1], "c": [{"d": -1500.0}]}),
            ),
            (br#"{"a": 1,234,567, "b": NaN, "c": -inf}"#, json!({"a": "1,234,567", "b": "NaN", "c": "-inf"})),
            (br#"{"a": +1, "b": .5, "c": 007, "d": 0x1f}"#, json!({"a": 1, "b": 0.5, "c": 7, "d": "0x1f"})),
            (br#"{"a": "C:\new\cuda", "b": "\n"}"#, json!({"a": r"C:\new\cuda", "b": "\n"})),
            (br#"{"a": "\ud83d\ude00 \ud83d"}"#, json!({"a": "😀 \u{fffd}"})),
            (b"{'a': 1}", json!({"'a'": 1})),
            (b"{a b}", json!({"args": "{a b}"})),
        ] {
            assert_eq!(serde_json::from_slice::<Value>(&valid(written.to_vec())).unwrap(), meant);
        }
    }

    #[test]
    fn any_bytes_become_an_object_that_then_stays_as_it_is() {
        let mut rng = fastrand::Rng::with_seed(1);
        let parts =
            ["{", "}", "[", "]", "\"", "\\", ",", ":", "\"a\":", "1", "å", "\n", "\\ud800", "\\u", " "];
        for _ in 0..20_000 {
            let inside = String::from_iter((0..rng.usize(..9)).map(|_| rng.choice(parts).unwrap()));
            let mended = valid(format!("{{{inside}}}").into_bytes());
            let value: Value = serde_json::from_slice(&mended).unwrap();
            assert!(value.is_object(), "{inside}");
            assert_eq!(serde_json::from_slice::<Value>(&valid(mended)).unwrap(), value);
        }
    }
}
