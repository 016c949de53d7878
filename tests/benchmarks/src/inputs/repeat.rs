//! Makes a long trace of a real one: its events over and over, with their text left as it is but
//! for timestamps and flow ids.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use regex::bytes::Regex;
use serde::Deserialize;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    dur: f64,
}

/// The whole part of a `ts` or an `id`. A fraction stays in the text, and so keeps every digit.
struct Number {
    start: usize,
    end: usize,
    value: u64,
    is_time: bool,
}

pub fn read(file: &Path) -> Result<String> {
    let bytes = fs::read(file)?;
    Ok(match bytes.starts_with(&GZIP_MAGIC) {
        true => io::read_to_string(MultiGzDecoder::new(&bytes[..]))?,
        false => String::from_utf8(bytes)?,
    })
}

/// Writes as many whole copies as come nearest to `bytes`, and at least one.
pub fn write(trace: &str, bytes: u64, out: &mut dyn Write) -> Result<()> {
    let key = Regex::new(r#"(?-u)"traceEvents"\s*:\s*\["#)?.find(trace.as_bytes());
    let first = key.context("it has no traceEvents")?.end();
    let mut array = serde_json::Deserializer::from_str(&trace[first - 1..]).into_iter::<Vec<Event>>();
    let longest =
        array.next().expect("a bracket is there")?.iter().map(|event| event.dur).fold(0.0, f64::max);
    let events = trace[first..first + array.byte_offset() - 2].trim_end();

    let numbers = numbers_in(events)?;
    let values = |is_time: bool| numbers.iter().filter(move |n| n.is_time == is_time).map(|n| n.value);
    ensure!(values(true).next().is_some(), "it has no timestamps");
    let span = |is_time: bool| values(is_time).max().unwrap_or(0) - values(is_time).min().unwrap_or(0) + 1;
    let (time_step, id_step) = (span(true) + longest.ceil() as u64, span(false));

    out.write_all(&trace.as_bytes()[..first])?;
    for copy in 0..(bytes as f64 / events.len() as f64).round().max(1.0) as u64 {
        out.write_all(if copy == 0 { b"" } else { b"," })?;
        let mut written = 0;
        for number in &numbers {
            let step = if number.is_time { time_step } else { id_step };
            let shifted = u128::from(number.value) + u128::from(copy) * u128::from(step);
            write!(out, "{}{shifted}", &events[written..number.start])?;
            written = number.end;
        }
        out.write_all(&events.as_bytes()[written..])?;
    }
    Ok(out.write_all(&trace.as_bytes()[first + events.len()..])?)
}

fn numbers_in(events: &str) -> Result<Vec<Number>> {
    Regex::new(r#"(?-u)"(ts|id)"\s*:\s*(\d+)"#)?
        .captures_iter(events.as_bytes())
        .map(|found| {
            let digits = found.get(2).expect("the group is not optional");
            let value = events[digits.range()].parse()?;
            Ok(Number { start: digits.start(), end: digits.end(), value, is_time: &found[1] == b"ts" })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRACE: &str = r#"{"devices": [{"id": 0}], "traceEvents": [
  {"ph": "X", "name": "a]", "ts": 100.125, "dur": 20,
   "args": {"External id": 7}},
  {"ph": "s", "id": 7, "ts":109}
 ], "traceName": "t"}"#;

    fn repeated(trace: &str, bytes: u64) -> Result<String> {
        let mut out = Vec::new();
        write(trace, bytes, &mut out)?;
        Ok(String::from_utf8(out)?)
    }

    #[test]
    fn copies_keep_their_layout_and_share_no_time_or_flow() {
        let twice = r#"{"devices": [{"id": 0}], "traceEvents": [
  {"ph": "X", "name": "a]", "ts": 100.125, "dur": 20,
   "args": {"External id": 7}},
  {"ph": "s", "id": 7, "ts":109},
  {"ph": "X", "name": "a]", "ts": 130.125, "dur": 20,
   "args": {"External id": 7}},
  {"ph": "s", "id": 8, "ts":139}
 ], "traceName": "t"}"#;
        assert_eq!(repeated(TRACE, 250).unwrap(), twice);
        assert_eq!(repeated(TRACE, 1).unwrap(), TRACE);
    }

    #[test]
    fn a_file_without_whole_events_is_refused() {
        for trace in ["[]", r#"{"traceEvents": []}"#, &TRACE[..80]] {
            assert!(repeated(trace, 250).is_err(), "{trace}");
        }
    }
}
