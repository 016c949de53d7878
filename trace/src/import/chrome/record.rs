use super::decimal::scaled;
use super::json::{Raw, Scanner, Stop};
use crate::model::Nanos;

pub(super) const EVENTS_KEY: &[u8] = b"traceEvents";
const MICROS_TO_NANOS: i64 = 3;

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
}

const FIELD_COUNT: usize = Field::FlowOut as usize + 1;

/// Where in an event's text its fields lie, and its times. It needs nothing of the events before.
#[derive(Default)]
pub(super) struct Layout {
    spans: [(u32, u32); FIELD_COUNT],
    pub has_fields: bool,
    pub ts: Option<Nanos>,
    pub dur: Option<Nanos>,
}

impl Layout {
    /// Scans an object. Gives `None` as soon as it proves to be the one that holds `traceEvents`.
    #[inline(always)]
    pub fn scan(scanner: &mut Scanner) -> Result<Option<Self>, Stop> {
        let mut layout = Self::default();
        let mut has_more = scanner.open(b'{', b'}')?;
        layout.has_fields = has_more;
        while has_more {
            let field = match scanner.key()?.bare() {
                b"ph" => Some(Field::Phase),
                b"name" => Some(Field::Name),
                b"cat" => Some(Field::Category),
                b"pid" => Some(Field::Pid),
                b"tid" => Some(Field::Tid),
                b"ts" => Some(Field::Ts),
                b"dur" => Some(Field::Dur),
                b"args" => Some(Field::Args),
                b"id" => Some(Field::Id),
                b"id2" => Some(Field::Id2),
                b"scope" => Some(Field::Scope),
                b"bp" => Some(Field::BindingPoint),
                b"bind_id" => Some(Field::BindId),
                b"flow_in" => Some(Field::FlowIn),
                b"flow_out" => Some(Field::FlowOut),
                EVENTS_KEY => return Ok(None),
                _ => None,
            };
            let len = scanner.value()?.0.len();
            if let Some(field) = field {
                layout.spans[field as usize] = ((scanner.position - len) as u32, scanner.position as u32);
            }
            has_more = scanner.has_more(b'}')?;
        }
        let nanos = |field| scaled(layout.of(scanner.bytes).get(field).bare(), MICROS_TO_NANOS);
        (layout.ts, layout.dur) = (nanos(Field::Ts), nanos(Field::Dur));
        Ok(Some(layout))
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

    /// The arguments of a slice's or an instant's event, which the trace keeps. Otherwise nothing.
    pub fn kept_args(&self) -> &'a [u8] {
        match (self.get(Field::Phase).bare(), self.get(Field::Args).0) {
            (
                [b'X' | b'B' | b'E' | b'b' | b'e' | b'S' | b'F' | b'i' | b'I' | b'n' | b'R'],
                args @ [b'{', ..],
            ) => args,
            _ => &[],
        }
    }
}
