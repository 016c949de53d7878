//! Walks the file's outer structure one event at a time, and finds its feet again after damage.

use super::events::Events;
use super::json::{Scanner, Stop};
use super::pieces::Pieces;
use super::record::{EVENTS_KEY, Field, Layout};
use crate::import::Input;

/// The longest single event or top-level value.
const MAX_VALUE_LEN: usize = 256 << 20;
/// How far to look for the next sound event.
const MAX_DAMAGE_LEN: u64 = 64 << 20;
const DAMAGED: &str = "Damaged events or values (not valid JSON) were skipped";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    /// Between documents, or between the events of a file with one a line.
    Nothing,
    BareArray,
    Wrapper,
    WrappedArray,
}

enum Halt {
    Malformed,
    Ended,
    TooLong,
}

pub(super) fn walk(input: &mut Input, events: &mut Events) {
    let mut within = Within::Nothing;
    let mut damaged = false;
    let mut pieces = Pieces::default();
    loop {
        match scan(input, |scanner, _| scanner.peek().map(drop)) {
            Ok(((), blank)) => input.consume(blank),
            Err(Halt::TooLong) => return too_long(input, events),
            Err(_) => {
                input.consume(input.bytes().len());
                // The format lets a bare array go unclosed.
                if matches!(within, Within::Wrapper | Within::WrappedArray) {
                    cut_off(input, events);
                }
                return;
            }
        }
        if pieces.advance(input) {
            events.offer_preview();
        }
        if within != Within::Wrapper && pieces.report(input, events) {
            continue;
        }
        match scan(input, |scanner, input| step(scanner, within, input, events)) {
            Ok((next, len)) => {
                input.consume(len);
                within = next;
            }
            Err(Halt::TooLong) => return too_long(input, events),
            Err(halt) => {
                // Finding the line costs a scan of the window, and only the first is reported.
                let place = if std::mem::replace(&mut damaged, true) { String::new() } else { input.place() };
                let next = recover(input, within, events, &place);
                match (next, halt) {
                    (None, Halt::Ended) => return cut_off(input, events),
                    _ => events.warnings().count(DAMAGED, || place),
                }
                match next {
                    Some(next) => within = next,
                    None if input.fill(1) => {
                        return events.warnings().note(format!(
                            "No sound event for 64 MiB: nothing after {} is read",
                            input.place()
                        ));
                    }
                    None => return,
                }
            }
        }
    }
}

fn cut_off(input: &Input, events: &mut Events) {
    events.warnings().note(format!("The file is cut off at {}", input.place()));
}

fn too_long(input: &Input, events: &mut Events) {
    events.warnings().note(format!(
        "A value is longer than the limit of 256 MiB: nothing after {} is read",
        input.place()
    ));
}

/// Runs `attempt` at the input's position, reading more until it has enough.
/// Gives its result and how many bytes it scanned, and consumes none.
fn scan<T>(
    input: &mut Input,
    mut attempt: impl FnMut(&mut Scanner, &Input) -> Result<T, Stop>,
) -> Result<(T, usize), Halt> {
    loop {
        let len = input.bytes().len();
        let mut scanner = Scanner::new(input.bytes());
        match attempt(&mut scanner, input) {
            Ok(value) => return Ok((value, scanner.position)),
            Err(Stop::Malformed) => return Err(Halt::Malformed),
            Err(Stop::Incomplete) if len >= MAX_VALUE_LEN => return Err(Halt::TooLong),
            Err(Stop::Incomplete) if input.is_whole() => return Err(Halt::Ended),
            Err(Stop::Incomplete) => input.fill((2 * len + 1).min(MAX_VALUE_LEN)),
        };
    }
}

/// Scans one event, member or bracket.
fn step(scanner: &mut Scanner, within: Within, input: &Input, events: &mut Events) -> Result<Within, Stop> {
    use Within::{BareArray, Nothing, WrappedArray, Wrapper};
    let next = match (within, scanner.peek()?) {
        (_, b',') => within,
        (Nothing, b'[') => BareArray,
        (Nothing | BareArray, b']') | (Wrapper, b'}') => Nothing,
        (WrappedArray, b']') => Wrapper,
        (Wrapper, _) => {
            let key = scanner.key()?;
            if key.bare() == EVENTS_KEY && scanner.take(b'[')? {
                return Ok(WrappedArray);
            }
            let value = scanner.value()?;
            match scanner.peek() {
                Ok(b',' | b'}') => {}
                // A string that ends in a bare backslash has swallowed the next key's quote.
                Ok(_) => return Err(Stop::Malformed),
                Err(_) if input.is_whole() => {}
                Err(stop) => return Err(stop),
            }
            events.header(key, value);
            return Ok(Wrapper);
        }
        _ => {
            let mut layout = Layout::default();
            if !layout.scan(scanner, None)? {
                scanner.position = 1;
                return Ok(Wrapper);
            }
            let record = layout.of(scanner.bytes);
            let args = events.builder.args(record.kept_args());
            events.event(&record, args, input);
            // Taking the comma here saves a round for each event.
            let _ = scanner.take(b',');
            return Ok(within);
        }
    };
    scanner.position += 1;
    Ok(next)
}

/// Moves past damage, to the next sound event or the next of the header's keys that matter.
fn recover(input: &mut Input, within: Within, events: &mut Events, place: &str) -> Option<Within> {
    let limit = input.offset() + MAX_DAMAGE_LEN;
    let among_events = if within == Within::Wrapper { Within::WrappedArray } else { within };
    let mut event_at = None;
    input.consume(1);
    while input.seek(|bytes| bytes.iter().position(|byte| b"{}\"\n".contains(byte)), 1, limit) {
        let (first, offset) = (input.bytes()[0], input.offset());
        match first {
            b'{' => match scan(input, |scanner, _| is_event_or_wrapper(scanner)) {
                Ok((true, _)) => return Some(among_events),
                Err(Halt::Malformed) if event_at == Some(offset) => {
                    events.warnings().count(DAMAGED, || place.to_owned())
                }
                Err(Halt::TooLong) => return None,
                _ => {}
            },
            b'"' if input.fill(LONGEST_KEY + 3) && is_header_key(input.bytes()) => {
                return Some(Within::Wrapper);
            }
            b'"' => {}
            // An object that follows another, or begins a line, is most likely an event.
            _ => {
                event_at =
                    scan(input, |scanner, _| next_object(scanner)).ok().map(|(_, len)| offset + len as u64)
            }
        }
        input.consume(1);
    }
    None
}

const HEADER_KEYS: [&[u8]; 3] = [EVENTS_KEY, b"baseTimeNanoseconds", b"distributedInfo"];
const LONGEST_KEY: usize = 19;

fn is_header_key(bytes: &[u8]) -> bool {
    HEADER_KEYS.iter().any(|key| bytes[1..].strip_prefix(*key).is_some_and(|rest| rest.starts_with(b"\"")))
}

fn is_event_or_wrapper(scanner: &mut Scanner) -> Result<bool, Stop> {
    let mut layout = Layout::default();
    Ok(!layout.scan(scanner, None)? || !layout.of(scanner.bytes).get(Field::Phase).is_absent())
}

fn next_object(scanner: &mut Scanner) -> Result<(), Stop> {
    if scanner.take(b'}')? {
        scanner.take(b',')?;
    }
    if scanner.peek()? == b'{' { Ok(()) } else { Err(Stop::Malformed) }
}
