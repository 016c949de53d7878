//! Which column of a table is which.

use std::borrow::Cow;

use tracescape_core::input::Source;

use super::cell::{Cell, Place, Site};
use super::heading::Heading;
use super::unit::Unit;
use super::{MAX_COLUMNS, partition};
use crate::import::TimeUnit;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Name,
    Start,
    Duration,
    End,
    Kind,
    Category,
    Args,
    Role,
    Async,
    Host,
    Device,
    Queue,
    Depth,
    Value,
    Nth,
    ToHost,
    ToDevice,
    ToQueue,
    ToDepth,
    ToNth,
}

pub(super) const PURPOSES: [(&str, Purpose); 20] = [
    ("name", Purpose::Name),
    ("start", Purpose::Start),
    ("duration", Purpose::Duration),
    ("end", Purpose::End),
    ("kind", Purpose::Kind),
    ("category", Purpose::Category),
    ("args", Purpose::Args),
    ("role", Purpose::Role),
    ("async", Purpose::Async),
    ("host", Purpose::Host),
    ("device", Purpose::Device),
    ("queue", Purpose::Queue),
    ("depth", Purpose::Depth),
    ("value", Purpose::Value),
    ("nth", Purpose::Nth),
    ("to_host", Purpose::ToHost),
    ("to_device", Purpose::ToDevice),
    ("to_queue", Purpose::ToQueue),
    ("to_depth", Purpose::ToDepth),
    ("to_nth", Purpose::ToNth),
];

impl Purpose {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Start | Self::Duration | Self::End)
    }

    pub fn is_number(self) -> bool {
        self.is_time() || matches!(self, Self::Value | Self::Depth | Self::ToDepth | Self::Nth | Self::ToNth)
    }

    pub fn is_of_flows(self) -> bool {
        matches!(
            self,
            Self::Nth | Self::ToHost | Self::ToDevice | Self::ToQueue | Self::ToDepth | Self::ToNth
        )
    }
}

pub(super) struct Column {
    /// Its name, as a key of a JSON object.
    pub key: String,
    /// None for an argument, even if it names the track too.
    pub purpose: Option<Purpose>,
}

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// For each purpose, its column.
    by_purpose: [Option<(usize, Heading)>; PURPOSES.len()],
    /// The user's, for times whose column names none.
    unit: Option<Unit>,
    /// The values that the file's folders give its last columns.
    constants: Vec<Vec<u8>>,
}

impl Layout {
    pub fn new(mut names: Vec<String>, source: &Source, unit: Option<TimeUnit>) -> Result<Self, String> {
        let constants = partition::add_columns(source.path, &mut names);
        if names.len() > MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns"));
        }
        let column = |(index, name): (usize, &String)| {
            let key = match name.trim() {
                "" => format!("\"column {}\"", index + 1),
                name => serde_json::json!(name).to_string(),
            };
            Column { key, purpose: None }
        };
        let columns = names.iter().enumerate().map(column).collect();
        let mut layout =
            Self { columns, by_purpose: Default::default(), unit: unit.map(Unit::from), constants };
        let headings = names.iter().enumerate().filter_map(|(index, name)| Some((index, Heading::of(name)?)));
        let mut headings = Vec::from_iter(headings);
        headings.sort_by_key(|(_, heading)| (!heading.is_exact, heading.unit.is_none()));
        for (index, heading) in headings {
            let earlier = layout.index(heading.purpose).filter(|_| heading.purpose.is_time());
            if earlier.is_some_and(|earlier| names[earlier].trim().eq_ignore_ascii_case(names[index].trim()))
            {
                return Err(format!(
                    "it has two columns {}. Rename the one that is not meant",
                    layout.columns[index].key
                ));
            }
            if !layout.has(heading.purpose) {
                layout.by_purpose[heading.purpose as usize] = Some((index, heading));
                layout.columns[index].purpose = heading.noun.is_none().then_some(heading.purpose);
            }
        }
        let has_ends = [Purpose::Duration, Purpose::End, Purpose::Kind].iter().any(|&end| layout.has(end));
        let required = [
            (layout.has(Purpose::Name), "\"name\""),
            (layout.has(Purpose::Start), "\"start_ns\""),
            (has_ends, "\"duration_ns\" or \"end_ns\""),
        ];
        let missing: Vec<&str> = required.iter().filter(|column| !column.0).map(|column| column.1).collect();
        if missing.is_empty() {
            return Ok(layout);
        }
        let found: Vec<&str> = layout.columns.iter().map(|column| column.key.as_str()).collect();
        let found: String = found.join(", ").chars().take(400).collect();
        Err(format!("the table has no column {}. It has {found}", missing.join(", and no column ")))
    }

    fn has(&self, purpose: Purpose) -> bool {
        self.by_purpose[purpose as usize].is_some()
    }

    /// The cells that follow the file's own in each row.
    pub fn constants(&self) -> impl Iterator<Item = Cell<'_>> {
        let columns = &self.columns[self.columns.len() - self.constants.len()..];
        self.constants.iter().zip(columns).map(|(value, column)| Cell::parse(value, column.purpose))
    }

    pub fn index(&self, purpose: Purpose) -> Option<usize> {
        self.by_purpose[purpose as usize].map(|(index, _)| index)
    }

    /// That of the bare numbers in a time's column.
    pub fn unit(&self, purpose: Purpose) -> Option<Unit> {
        self.by_purpose[purpose as usize].and_then(|(_, heading)| heading.unit).or(self.unit)
    }

    pub fn cell<'a>(&self, row: &[Cell<'a>], purpose: Purpose) -> Cell<'a> {
        self.index(purpose).map_or(Cell::Null, |index| row[index])
    }

    pub fn site<'a>(&'a self, row: &[Cell<'a>], purpose: Purpose, place: Place) -> Site<'a> {
        let column = self.index(purpose).map_or("\"\"", |index| &self.columns[index].key);
        Site { cell: self.cell(row, purpose), column, place }
    }

    /// The name of a host, a device or a queue.
    pub fn track<'a>(&self, row: &[Cell<'a>], purpose: Purpose) -> Option<Cow<'a, str>> {
        let (index, heading) = self.by_purpose[purpose as usize]?;
        match (heading.noun, row[index].text()?) {
            (Some(noun), name) if row[index].whole().is_some() => Some(format!("{noun} {name}").into()),
            (_, name) => Some(name),
        }
    }
}
