//! Walks a file's outer structure one event at a time, and finds its feet again after damage.

use tracescape_core::builder::Warnings;
use tracescape_core::input::Input;

use super::{Scanner, Stop};

/// The longest single event or top-level value.
const MAX_VALUE_LEN: usize = 256 << 20;
/// How far to look for the next sound event.
const MAX_DAMAGE_LEN: u64 = 64 << 20;
const DAMAGED: &str = "Damaged events or values (not valid JSON) were skipped";

/// The length of the longest key that a document resumes at, with its quotes and colon.
const LONGEST_KEY: usize = 22;

/// One format's outer structure, and what takes its events.
pub(crate) trait Document {
    /// Where in that structure the walk stands. It begins at the default.
    type Within: Copy + Default;

    fn warnings(&mut self) -> &mut Warnings;
    /// Whether a file that ends here is cut off.
    fn must_close(within: Self::Within) -> bool;
    /// May consume events that it has scanned ahead, and tells whether it did.
    fn take_scanned(&mut self, _within: Self::Within, _input: &mut Input) -> bool {
        false
    }
    /// Scans one event, member or bracket. It is tried again if the bytes run out.
    fn step(
        &mut self,
        scanner: &mut Scanner,
        within: Self::Within,
        input: &Input,
    ) -> Result<Self::Within, Stop>;
    /// Where the walk stands if it can go on at the object that comes next.
    fn resume_at_object(within: Self::Within, scanner: &mut Scanner) -> Result<Option<Self::Within>, Stop>;
    /// The same for the key that `bytes` may begin with.
    fn resume_at_key(within: Self::Within, bytes: &[u8]) -> Option<Self::Within>;
}

pub(crate) enum Halt {
    Malformed,
    Ended,
    TooLong,
}

pub(crate) fn walk<D: Document>(input: &mut Input, document: &mut D) {
    let mut within = D::Within::default();
    let mut damaged = false;
    loop {
        match scan(input, |scanner, _| scanner.peek().map(drop)) {
            Ok(((), blank)) => input.consume(blank),
            Err(Halt::TooLong) => return too_long(input, document),
            Err(_) => {
                input.consume(input.bytes().len());
                if D::must_close(within) {
                    cut_off(input, document);
                }
                return;
            }
        }
        if document.take_scanned(within, input) {
            continue;
        }
        match scan(input, |scanner, input| document.step(scanner, within, input)) {
            Ok((next, len)) => {
                input.consume(len);
                within = next;
            }
            Err(Halt::TooLong) => return too_long(input, document),
            Err(halt) => {
                // Finding the line costs a scan of the window, and only the first is reported.
                let place = if std::mem::replace(&mut damaged, true) { String::new() } else { input.place() };
                let next = recover(input, within, document, &place);
                match (next, halt) {
                    (None, Halt::Ended) => return cut_off(input, document),
                    _ => document.warnings().count(DAMAGED, || place),
                }
                match next {
                    Some(next) => within = next,
                    None if input.fill(1) => {
                        return document.warnings().note(format!(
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

fn cut_off(input: &Input, document: &mut impl Document) {
    document.warnings().note(format!("The file is cut off at {}", input.place()));
}

fn too_long(input: &Input, document: &mut impl Document) {
    document.warnings().note(format!(
        "A value is longer than the limit of 256 MiB: nothing after {} is read",
        input.place()
    ));
}

/// Runs `attempt` at the input's position, reading more until it has enough.
/// Gives its result and how many bytes it scanned, and consumes none.
#[inline]
pub(super) fn scan<T>(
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

/// Moves past damage, to the next sound event or the next of the header's keys that matter.
fn recover<D: Document>(
    input: &mut Input,
    within: D::Within,
    document: &mut D,
    place: &str,
) -> Option<D::Within> {
    let limit = input.offset() + MAX_DAMAGE_LEN;
    let mut event_at = None;
    input.consume(1);
    while input.seek(|bytes| bytes.iter().position(|byte| b"{}\"\n".contains(byte)), 1, limit) {
        let (first, offset) = (input.bytes()[0], input.offset());
        match first {
            b'{' => match scan(input, |scanner, _| D::resume_at_object(within, scanner)) {
                Ok((Some(next), _)) => return Some(next),
                Err(Halt::Malformed) if event_at == Some(offset) => {
                    document.warnings().count(DAMAGED, || place.to_owned())
                }
                Err(Halt::TooLong) => return None,
                _ => {}
            },
            b'"' => {
                if input.fill(LONGEST_KEY)
                    && let Some(next) = D::resume_at_key(within, input.bytes())
                {
                    return Some(next);
                }
            }
            // An object that follows another, or begins a line, is most likely an event.
            _ => {
                event_at =
                    scan(input, |scanner, _| next_object(scanner)).ok().map(|(_, len)| offset + len as u64);
                // Each further blank line would scan them all again.
                let is_blank = |byte: &&u8| b" \t\r\n".contains(byte);
                input.consume(input.bytes()[1..].iter().take_while(is_blank).count());
            }
        }
        input.consume(1);
    }
    None
}

fn next_object(scanner: &mut Scanner) -> Result<(), Stop> {
    if scanner.take(b'}')? {
        scanner.take(b',')?;
    }
    if scanner.peek()? == b'{' { Ok(()) } else { Err(Stop::Malformed) }
}
