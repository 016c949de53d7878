//! The `%EventDef` blocks, which say what each kind of line means and which fields it has.

use std::borrow::Cow;
use std::io::Write;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::Fault;
use crate::import::lines::{self, number, text, words};

/// Of one kind of line. Each such line goes through them all.
const MAX_COLUMNS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    ContainerType,
    StateType,
    OtherType,
    LinkType,
    EntityValue,
    CreateContainer,
    DestroyContainer,
    SetState,
    PushState,
    PopState,
    ResetState,
    NewEvent,
    SetVariable,
    AddVariable,
    SubVariable,
    StartLink,
    EndLink,
    Unknown,
}

impl Kind {
    fn of(name: &[u8]) -> Self {
        match name {
            b"PajeDefineContainerType" => Self::ContainerType,
            b"PajeDefineStateType" => Self::StateType,
            b"PajeDefineEventType" | b"PajeDefineVariableType" => Self::OtherType,
            b"PajeDefineLinkType" => Self::LinkType,
            b"PajeDefineEntityValue" => Self::EntityValue,
            b"PajeCreateContainer" => Self::CreateContainer,
            b"PajeDestroyContainer" => Self::DestroyContainer,
            b"PajeSetState" => Self::SetState,
            b"PajePushState" => Self::PushState,
            b"PajePopState" => Self::PopState,
            b"PajeResetState" => Self::ResetState,
            b"PajeNewEvent" => Self::NewEvent,
            b"PajeSetVariable" => Self::SetVariable,
            b"PajeAddVariable" => Self::AddVariable,
            b"PajeSubVariable" => Self::SubVariable,
            b"PajeStartLink" => Self::StartLink,
            b"PajeEndLink" => Self::EndLink,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Time,
    Alias,
    Name,
    Type,
    Container,
    Value,
    Key,
    /// The container at this end of a link.
    Peer,
    StartType,
    EndType,
    Color,
}

const FIELD_COUNT: usize = Field::Color as usize + 1;

impl Field {
    /// Also by the names of the format's first version.
    fn of(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"Time" => Self::Time,
            b"Alias" => Self::Alias,
            b"Name" => Self::Name,
            b"Type" | b"ContainerType" | b"EntityType" => Self::Type,
            b"Container" => Self::Container,
            b"Value" => Self::Value,
            b"Key" => Self::Key,
            b"StartContainer" | b"EndContainer" | b"SourceContainer" | b"DestContainer" => Self::Peer,
            b"StartContainerType" | b"SourceContainerType" => Self::StartType,
            b"EndContainerType" | b"DestContainerType" => Self::EndType,
            b"Color" => Self::Color,
            _ => return None,
        })
    }
}

enum Column {
    Known(Field),
    /// A field of the producer's own, by its name as a JSON string.
    Extra(String),
}

struct Definition {
    kind: Kind,
    columns: Vec<Column>,
}

#[derive(Default)]
pub(super) struct Header {
    definitions: FxHashMap<Box<[u8]>, Definition>,
    unfinished: Option<(Box<[u8]>, Definition)>,
}

impl Header {
    /// `line` is what follows the `%`.
    pub fn read(&mut self, line: &[u8]) -> Result<(), Fault> {
        const UNUSABLE: Fault = "Header lines that define nothing were skipped";
        let mut words = words(line);
        match words.next() {
            None => {}
            Some(b"EndEventDef") => self.definitions.extend(self.unfinished.take()),
            Some(b"EventDef") => {
                self.definitions.extend(self.unfinished.take());
                let (name, id) = words.next().zip(words.next()).ok_or(UNUSABLE)?;
                self.unfinished = Some((id.into(), Definition { kind: Kind::of(name), columns: Vec::new() }));
            }
            Some(name) => {
                let extra = || Column::Extra(json!(lines::name(name)).to_string());
                let (_, definition) = self.unfinished.as_mut().ok_or(UNUSABLE)?;
                if definition.columns.len() == MAX_COLUMNS {
                    return Err("Fields past the limit of 256 for one kind of line are not read");
                }
                definition.columns.push(Field::of(name).map_or_else(extra, Column::Known));
            }
        }
        Ok(())
    }

    pub fn record<'a>(&'a self, line: &'a [u8]) -> Result<Record<'a>, Fault> {
        let mut words = words(line);
        let definition = words.next().and_then(|id| self.definitions.get(id));
        let definition = definition.ok_or("Lines of a kind that the header does not define were skipped")?;
        let last =
            if let Some(&Column::Known(field)) = definition.columns.last() { Some(field) } else { None };
        let mut record =
            Record { kind: definition.kind, last, fields: [&[]; FIELD_COUNT], extras: Vec::new() };
        for column in &definition.columns {
            match (column, words.next()) {
                (Column::Known(field), Some(word)) => record.fields[*field as usize] = word,
                // SimGrid leaves out a size that it does not know, or writes NA.
                (Column::Extra(_), None | Some(b"NA" | b"")) | (Column::Known(Field::Color), None) => {}
                (Column::Extra(name), Some(word)) => record.extras.push((name, word)),
                (Column::Known(_), None) => return Err("Lines with too few fields were skipped"),
            }
        }
        Ok(record)
    }
}

pub(super) struct Record<'a> {
    pub kind: Kind,
    /// None if the line ends in a field of the producer's own.
    pub last: Option<Field>,
    fields: [&'a [u8]; FIELD_COUNT],
    extras: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Record<'a> {
    /// Empty if the line has no such field.
    pub fn get(&self, field: Field) -> &'a [u8] {
        self.fields[field as usize]
    }

    /// With a point, where the writer's locale has a comma. `printf` parts no thousands.
    pub fn decimal(&self, field: Field) -> Cow<'a, [u8]> {
        let mut number = Cow::from(self.get(field));
        if let Some(comma) = number.iter().position(|&byte| byte == b',') {
            number.to_mut()[comma] = b'.';
        }
        number
    }

    pub fn size(&self) -> Option<u64> {
        let (_, size) = self.extras.iter().find(|(name, _)| *name == "\"Size\"")?;
        number::<f64>(size).filter(|size| *size >= 0.0).map(|size| size as u64)
    }

    /// The producer's own fields as a JSON object, or nothing.
    pub fn arguments(&self) -> Vec<u8> {
        let mut object = Vec::new();
        for (name, word) in &self.extras {
            let lead = if object.is_empty() { '{' } else { ',' };
            // Only decimals are numbers: StarPU's hashes, such as 617e5, merely look so.
            let is_decimal = word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
            let _ = match number::<serde_json::Number>(word).filter(|_| is_decimal) {
                Some(number) => write!(object, "{lead}{name}:{number}"),
                None => write!(object, "{lead}{name}:{}", json!(text(word))),
            };
        }
        if !object.is_empty() {
            object.push(b'}');
        }
        object
    }
}
