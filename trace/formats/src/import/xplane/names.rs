//! A plane's tables: the names of its events and of its stats.

use rustc_hash::FxHashMap;
use tracescape_core::LabelId;

use super::events::Use;
use super::{LINE, NAME};
use crate::import::arguments::Arguments;
use crate::import::lines::name;
use crate::import::protobuf::{Field, Messages, Part, Value, fields, nested};

const EVENT_METADATA: u32 = 4;
const STAT_METADATA: u32 = 5;

/// What a stat tells beyond its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    None,
    Correlation,
    Copy,
    Fill,
    Step,
    /// The type or the id of a context, as it is made or taken up.
    Context {
        is_id: bool,
        is_taken: bool,
    },
    /// It is for the profiler's own use.
    Hidden,
}

pub(super) struct Stat {
    pub name: String,
    pub sign: Sign,
}

/// What the events of one id share.
#[derive(Default)]
pub(super) struct EventType {
    pub name: String,
    pub arguments: Arguments,
    pub hlo_category: String,
}

#[derive(Default)]
pub(super) struct Names {
    stats: FxHashMap<u64, Stat>,
    pub events: FxHashMap<u64, EventType>,
    pub labels: FxHashMap<(u64, Use), LabelId>,
}

fn sign(name: &str) -> Sign {
    match name {
        "correlation_id" => Sign::Correlation,
        "memcpy_details" => Sign::Copy,
        "Memset_details" => Sign::Fill,
        "step_num" => Sign::Step,
        "_pt" | "_p" | "_ct" | "_c" => {
            Sign::Context { is_id: !name.ends_with('t'), is_taken: name.starts_with("_c") }
        }
        "_r" | "_a" => Sign::Hidden,
        _ => Sign::None,
    }
}

/// A map's entry.
fn entry(bytes: &[u8]) -> (u64, &[u8]) {
    let key =
        fields(bytes).find_map(|field| if let (1, Value::Number(key)) = field { Some(key) } else { None });
    (key.unwrap_or(0), nested(bytes, &[2]).unwrap_or_default())
}

impl Names {
    /// With the plane's own name.
    pub fn of_plane(file: &mut Messages, mut plane: Part) -> (Self, String) {
        let (mut names, mut own, mut events, mut has_lines) =
            (Self::default(), String::new(), Vec::new(), false);
        while let Some((number, field)) = file.next(&mut plane) {
            let Field::Part(part) = field else { continue };
            match number {
                NAME => own = file.text(&part),
                LINE => has_lines = true,
                EVENT_METADATA => events.push(part),
                STAT_METADATA if let Some((id, stat)) = file.read(&part).map(entry) => {
                    let name = name(nested(stat, &[2]).unwrap_or_default());
                    names.stats.insert(id, Stat { sign: sign(&name), name });
                }
                _ => {}
            }
        }
        // A plane without lines holds whole programs there.
        for part in events.iter().filter(|_| has_lines) {
            if let Some((id, metadata)) = file.read(part).map(entry) {
                names.events.insert(id, names.event_type(metadata));
            }
        }
        (names, own)
    }

    fn event_type(&self, metadata: &[u8]) -> EventType {
        let [long, shown] = [2, 4].map(|number| name(nested(metadata, &[number]).unwrap_or_default()));
        let mut own =
            EventType { name: if shown.is_empty() { long.clone() } else { shown }, ..EventType::default() };
        if own.name != long {
            own.arguments.add("long_name", &long);
        }
        for (_, stat) in fields(metadata).filter(|field| field.0 == 5) {
            if let Value::Bytes(stat) = stat
                && let Some((stat, value)) = self.stat(stat)
            {
                self.add(stat, value, &mut own.arguments);
                if stat.name == "hlo_category" {
                    own.hlo_category = name(self.text(value).unwrap_or_default());
                }
            }
        }
        own
    }

    /// With its value's field.
    #[inline]
    pub fn stat<'s>(&self, stat: &'s [u8]) -> Option<(&Stat, (u32, Value<'s>))> {
        let (mut id, mut value) = (0, None);
        fields(stat).for_each(|field| {
            if let (1, Value::Number(own)) = field { id = own } else { value = Some(field) }
        });
        self.stats.get(&id).zip(value)
    }

    fn text<'s>(&'s self, value: (u32, Value<'s>)) -> Option<&'s [u8]> {
        match value {
            (5, Value::Bytes(text)) => Some(text),
            (7, Value::Number(id)) => Some(self.stats.get(&id)?.name.as_bytes()),
            _ => None,
        }
    }

    /// Bytes, which are whole messages, are left out.
    #[inline]
    pub fn add(&self, Stat { name, .. }: &Stat, value: (u32, Value), arguments: &mut Arguments) {
        match value {
            (2, Value::Number(bits)) => arguments.add(name, &f64::from_bits(bits)),
            (3, Value::Number(number)) => arguments.add(name, &number),
            (4, Value::Number(number)) => arguments.add(name, &(number as i64)),
            _ => self.text(value).into_iter().for_each(|text| arguments.add_text(name, text)),
        }
    }
}
