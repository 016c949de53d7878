//! The file's outer structure: an array of events, or `{data, header}` in either order.

use tracescape_core::builder::Warnings;
use tracescape_core::input::Input;

use super::events::Events;
use super::fields::{Field, Fields};
use crate::import::format::HEAD_LEN;
use crate::import::json::{Document, Scanner, Stop};

const SECTIONS: [&[u8]; 4] = [b"files", b"instances", b"clock", b"mpi"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Within {
    #[default]
    Nothing,
    BareArray,
    Wrapper,
    Data,
    Header,
    /// A library makes an instance for each call, so these too are taken one at a time.
    Instances,
}

pub(super) fn recognises(head: &[u8]) -> bool {
    recognise(&mut Scanner::new(head)).unwrap_or(false)
}

fn recognise(scanner: &mut Scanner) -> Result<bool, Stop> {
    let mut is_first = true;
    while !scanner.take(b'[')? {
        let Some(key) = scanner.joint(std::mem::take(&mut is_first))? else { return Ok(false) };
        let value = &scanner.bytes[scanner.position..];
        match key.bare() {
            b"traceEvents" | b"ph" => return Ok(false),
            b"data" if value.starts_with(b"[") => {}
            key => {
                if scanner.value().is_err() {
                    // A header may be longer than the head.
                    let section = Scanner::new(value).joint(true)?;
                    return Ok(key == b"header" && section.is_some_and(|key| SECTIONS.contains(&key.bare())));
                }
            }
        }
    }
    Ok(has_only_its_events(&scanner.bytes[scanner.position..]))
}

/// Whether some object is SkePU's event and none is Chrome's. The first may be damaged, or new.
fn has_only_its_events(text: &[u8]) -> bool {
    let (mut text, mut found) = (&text[..text.len().min(HEAD_LEN)], false);
    while let Some(at) = memchr::memchr(b'{', text) {
        let mut scanner = Scanner::new(&text[at..]);
        let len = match Fields::scan(&mut scanner) {
            Ok(fields) if fields.all.iter().any(|member| member.key.bare() == b"ph") => return false,
            Ok(fields) => {
                found |= fields.kind().is_some() && fields.times().is_some();
                scanner.position
            }
            Err(_) => 1,
        };
        text = &text[at + len..];
    }
    found
}

impl Document for Events<'_> {
    type Within = Within;

    fn warnings(&mut self) -> &mut Warnings {
        &mut self.builder.warnings
    }

    fn must_close(within: Within) -> bool {
        within != Within::Nothing
    }

    fn step(&mut self, scanner: &mut Scanner, within: Within, input: &Input) -> Result<Within, Stop> {
        use Within::{BareArray, Data, Header, Instances, Nothing, Wrapper};
        let next = match (within, scanner.peek()?) {
            (_, b',') => within,
            (Nothing, b'[') => BareArray,
            (Nothing, b'{') | (Data, b']') | (Header, b'}') => Wrapper,
            (BareArray, b']') | (Wrapper, b'}') => Nothing,
            (Instances, b'}') => Header,
            (Nothing, _) => return Err(Stop::Malformed),
            (BareArray | Data, _) => {
                self.event(&Fields::scan(scanner)?, input);
                return Ok(within);
            }
            (Wrapper | Header | Instances, _) => {
                let key = scanner.key()?;
                match (within, key.bare(), scanner.peek()?) {
                    (Wrapper, b"data", b'[') => Data,
                    (Wrapper, b"header", b'{') => Header,
                    (Header, b"instances", b'{') => Instances,
                    // A stray bracket has ended the array, and this is an event.
                    (Wrapper, b"type", _) => return Err(Stop::Malformed),
                    _ => {
                        let value = scanner.value()?;
                        match within {
                            Instances => self.file.header.instance(key, value),
                            Header => self.file.header.section(key, value, &mut self.builder.warnings),
                            _ => self
                                .warnings()
                                .count("Members beside \"data\" and \"header\" were skipped", || {
                                    input.place()
                                }),
                        }
                        return Ok(within);
                    }
                }
            }
        };
        scanner.position += 1;
        Ok(next)
    }

    fn resume_at_object(within: Within, scanner: &mut Scanner) -> Result<Option<Within>, Stop> {
        let is_bare = matches!(within, Within::Nothing | Within::BareArray);
        let is_event = !Fields::scan(scanner)?.get(Field::Type).is_absent();
        Ok(is_event.then_some(if is_bare { Within::BareArray } else { Within::Data }))
    }

    fn resume_at_key(within: Within, bytes: &[u8]) -> Option<Within> {
        match (within, Scanner::new(&bytes[..bytes.len().min(16)]).key().ok()?.bare()) {
            (_, b"data" | b"header") => Some(Within::Wrapper),
            (Within::Header | Within::Instances, key) if SECTIONS.contains(&key) => Some(Within::Header),
            _ => None,
        }
    }
}
