//! The file's outer structure.

use tracescape_core::builder::Warnings;
use tracescape_core::input::Input;

use super::events::Events;
use super::pieces::Pieces;
use super::record::{EVENTS_KEY, Field, Layout};
use crate::import::TimeUnit;
use crate::import::json::{self, Document, Scanner, Stop};

const HEADER_KEYS: [&[u8]; 5] =
    [EVENTS_KEY, b"baseTimeNanoseconds", b"beginningOfTime", b"distributedInfo", b"viztracer_metadata"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Within {
    /// Between documents, or between the events of a file with one a line.
    #[default]
    Nothing,
    BareArray,
    Wrapper,
    WrappedArray,
}

struct Chrome<'e, 'b> {
    events: &'e mut Events<'b>,
    pieces: Pieces,
}

pub(super) fn walk(input: &mut Input, events: &mut Events) {
    json::walk(input, &mut Chrome { events, pieces: Pieces::default() });
}

impl Document for Chrome<'_, '_> {
    type Within = Within;

    fn warnings(&mut self) -> &mut Warnings {
        &mut self.events.builder.warnings
    }

    /// The format lets a bare array go unclosed.
    fn must_close(within: Within) -> bool {
        matches!(within, Within::Wrapper | Within::WrappedArray)
    }

    fn take_scanned(&mut self, within: Within, input: &mut Input) -> bool {
        if self.pieces.advance(input, self.events.unit) {
            self.events.offer_preview();
        }
        within != Within::Wrapper && self.pieces.report(input, self.events)
    }

    fn step(&mut self, scanner: &mut Scanner, within: Within, input: &Input) -> Result<Within, Stop> {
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
                self.events.header(key, value);
                return Ok(Wrapper);
            }
            _ => {
                let mut layout = Layout::default();
                if !layout.scan(scanner, None, self.events.unit)? {
                    scanner.position = 1;
                    return Ok(Wrapper);
                }
                let record = layout.of(scanner.bytes);
                let args = self.events.builder.args(record.kept_args());
                self.events.event(&record, args, input);
                // Taking the comma here saves a round for each event.
                let _ = scanner.take(b',');
                return Ok(within);
            }
        };
        scanner.position += 1;
        Ok(next)
    }

    fn resume_at_object(within: Within, scanner: &mut Scanner) -> Result<Option<Within>, Stop> {
        let mut layout = Layout::default();
        let is_event_or_wrapper = !layout.scan(scanner, None, TimeUnit::Microseconds)?
            || !layout.of(scanner.bytes).get(Field::Phase).is_absent();
        Ok(is_event_or_wrapper.then_some(if within == Within::Wrapper {
            Within::WrappedArray
        } else {
            within
        }))
    }

    fn resume_at_key(_: Within, bytes: &[u8]) -> Option<Within> {
        let is_next = |key: &[u8]| bytes[1..].strip_prefix(key).is_some_and(|rest| rest.starts_with(b"\""));
        HEADER_KEYS.into_iter().any(is_next).then_some(Within::Wrapper)
    }
}
