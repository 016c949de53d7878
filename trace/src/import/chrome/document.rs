//! Walks the file's outer structure one event at a time, and finds its feet again after damage.

use super::events::Events;
use super::json::{Scanner, Stop};
use super::record::{EVENTS_KEY, Record};
use crate::import::Input;

/// The longest single event or top-level value.
const MAX_VALUE_LEN: usize = 256 << 20;
/// How far to look for the next sound event.
const MAX_DAMAGE_LEN: u64 = 64 << 20;
const DAMAGED: &str = "Damaged events (not valid JSON) were skipped";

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
        match scan(input, |scanner, input| step(scanner, within, input, events)) {
            Ok((next, len)) => {
                input.consume(len);
                within = next;
            }
            Err(Halt::TooLong) => return too_long(input, events),
            Err(halt) => {
                // Finding the line costs a scan of the window, and only the first is reported.
                let place = if std::mem::replace(&mut damaged, true) { String::new() } else { input.place() };
                let may_close = within == Within::WrappedArray && matches!(halt, Halt::Malformed);
                let next = recover(input, within, may_close, events, &place);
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
    events
        .warnings()
        .note(format!("The file is cut off at {}; all whole events before that are read", input.place()));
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
            Err(Stop::Incomplete) => input.fill((2 * len + 1).min(MAX_VALUE_LEN)),
        };
        if input.bytes().len() == len {
            return Err(Halt::Ended);
        }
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
            events.header(key, scanner.value()?);
            return Ok(Wrapper);
        }
        _ => {
            let Some(record) = Record::scan(scanner)? else {
                scanner.position = 1;
                return Ok(Wrapper);
            };
            events.event(&record, input);
            // Taking the comma here saves a round for each event.
            let _ = scanner.take(b',');
            return Ok(within);
        }
    };
    scanner.position += 1;
    Ok(next)
}

/// Moves past damage, to the next sound event or, if `may_close`, to the end of the events' array.
fn recover(
    input: &mut Input,
    within: Within,
    may_close: bool,
    events: &mut Events,
    place: &str,
) -> Option<Within> {
    let limit = input.offset() + MAX_DAMAGE_LEN;
    let among_events = if within == Within::Wrapper { Within::WrappedArray } else { within };
    let mut follows_object = false;
    input.consume(1);
    while input.seek(|bytes| memchr::memchr3(b'{', b'}', b'[', bytes), 1, limit) {
        let bracket = input.bytes()[0];
        match bracket {
            b'{' => match scan(input, |scanner, _| {
                Record::scan(scanner).map(|record| record.map(|record| record.phase.is_absent()))
            }) {
                Ok((Some(false) | None, _)) => return Some(among_events),
                Err(Halt::Malformed) if follows_object => {
                    events.warnings().count(DAMAGED, || place.to_owned())
                }
                Err(Halt::TooLong) => return None,
                _ => {}
            },
            b'}' if may_close && scan(input, |scanner, _| ends_events(scanner)).is_ok() => {
                input.consume(1);
                return Some(within);
            }
            _ => {}
        }
        follows_object = scan(input, |scanner, _| precedes_object(scanner)).is_ok();
        input.consume(1);
    }
    None
}

fn precedes_object(scanner: &mut Scanner) -> Result<(), Stop> {
    scanner.expect(b'}')?;
    scanner.take(b',')?;
    scanner.expect(b'{')
}

/// Matches the close of the last event and its array, then the wrapper's last members and the
/// file's end. Anything less could as well lie within the damaged event's arguments.
fn ends_events(scanner: &mut Scanner) -> Result<(), Stop> {
    scanner.expect(b'}')?;
    scanner.expect(b']')?;
    while scanner.take(b',')? {
        scanner.key()?;
        scanner.value()?;
    }
    scanner.expect(b'}')?;
    if scanner.peek().is_err() { Ok(()) } else { Err(Stop::Malformed) }
}
