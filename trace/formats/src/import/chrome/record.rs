use super::times::Times;
use crate::import::TimeUnit;
use crate::import::json::{After, Joints, Raw, Scanner, Stop};

pub(super) const EVENTS_KEY: &[u8] = b"traceEvents";

#[derive(Clone, Copy)]
pub(super) enum Field {
    Phase,
    Name,
    Category,
    Pid,
    Tid,
    Ts,
    Dur,
    Args,
    Id,
    Id2,
    Scope,
    BindingPoint,
    BindId,
    FlowIn,
    FlowOut,
    Own,
}

const FIELD_COUNT: usize = Field::Own as usize + 1;

#[derive(Clone, Copy)]
pub(super) enum Key {
    Field(Field),
    Events,
    Other,
}

impl Key {
    fn of(key: &[u8]) -> Self {
        Self::Field(match key {
            b"ph" => Field::Phase,
            b"name" => Field::Name,
            b"cat" => Field::Category,
            b"pid" => Field::Pid,
            b"tid" => Field::Tid,
            b"ts" => Field::Ts,
            b"dur" => Field::Dur,
            b"args" => Field::Args,
            b"id" => Field::Id,
            b"id2" => Field::Id2,
            b"scope" => Field::Scope,
            b"bp" => Field::BindingPoint,
            b"bind_id" => Field::BindId,
            b"flow_in" => Field::FlowIn,
            b"flow_out" => Field::FlowOut,
            b"tscape" => Field::Own,
            EVENTS_KEY => return Self::Events,
            _ => return Self::Other,
        })
    }
}

/// Where in an event's text its fields lie, and what can be made of them without the events before.
#[derive(Default)]
pub(super) struct Layout {
    spans: [(u32, u32); FIELD_COUNT],
    pub has_fields: bool,
    /// None unless it is one letter, perhaps repeated.
    pub phase: Option<u8>,
    /// Within a scanned piece, events with the same pid and tid have the same number, and so have
    /// those with the same name and category. This spares the one thread that takes all events
    /// their text, which is no longer in its cache.
    pub thread_number: Option<u32>,
    pub label_number: Option<u32>,
    pub times: Times,
}

impl Layout {
    /// Scans an object into an empty layout. Gives `false` as soon as it proves to be the one that
    /// holds `traceEvents`.
    #[inline(always)]
    pub fn scan(
        &mut self,
        scanner: &mut Scanner,
        joints: Option<&Joints<Key>>,
        unit: TimeUnit,
    ) -> Result<bool, Stop> {
        let mut after = After::START;
        while let Some(key) = scanner.member(&mut after, joints, Key::of)? {
            if let Key::Events = key {
                return Ok(false);
            }
            self.has_fields = true;
            let len = scanner.value()?.0.len();
            if let Key::Field(field) = key {
                self.spans[field as usize] = ((scanner.position - len) as u32, scanner.position as u32);
            }
        }
        let [ts, dur, phase] =
            [Field::Ts, Field::Dur, Field::Phase].map(|field| Raw(&scanner.bytes[self.span(field)]).bare());
        self.times = Times::read(ts, dur, unit);
        self.phase = phase.first().copied().filter(|first| phase[1..].iter().all(|other| other == first));
        if self.span(Field::Tid).is_empty() {
            // A process's main thread has its id.
            self.spans[Field::Tid as usize] = self.spans[Field::Pid as usize];
        }
        Ok(true)
    }

    /// `text` begins where the scanner's did.
    pub fn of<'a>(&'a self, text: &'a [u8]) -> Record<'a> {
        Record { layout: self, text }
    }

    pub fn span(&self, field: Field) -> std::ops::Range<usize> {
        let (start, end) = self.spans[field as usize];
        start as usize..end as usize
    }
}

/// The fields of one event, still as text.
pub(super) struct Record<'a> {
    pub layout: &'a Layout,
    text: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    pub fn get(&self, field: Field) -> Raw<'a> {
        Raw(&self.text[self.layout.span(field)])
    }

    /// Only slices and instants have any in a trace.
    fn args(&self) -> &'a [u8] {
        let has_args = matches!(
            self.layout.phase,
            Some(b'X' | b'B' | b'E' | b'b' | b'e' | b'S' | b'F' | b'i' | b'I' | b'R' | b'n' | b'T' | b'p')
        );
        if has_args { self.get(Field::Args).0 } else { &[] }
    }

    /// The arguments that the trace keeps, or nothing.
    pub fn kept_args(&self) -> &'a [u8] {
        Some(self.args()).filter(|args| args.starts_with(b"{")).unwrap_or_default()
    }

    pub fn has_args_that_are_no_object(&self) -> bool {
        self.args().len() > 2 && !self.args().starts_with(b"{") && self.args() != b"null"
    }
}
