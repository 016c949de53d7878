//! Which column of a table is which.

use std::borrow::Cow;

use super::cell::{Cell, Place, Site};
use super::heading::Heading;
use super::unit::Unit;
use super::{MAX_COLUMNS, partition};
use crate::import::{Source, TimeUnit};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Name,
    Start,
    Duration,
    End,
    Kind,
    Category,
    Args,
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

pub(super) const ROLES: [(&str, Role); 19] = [
    ("name", Role::Name),
    ("start", Role::Start),
    ("duration", Role::Duration),
    ("end", Role::End),
    ("kind", Role::Kind),
    ("category", Role::Category),
    ("args", Role::Args),
    ("async", Role::Async),
    ("host", Role::Host),
    ("device", Role::Device),
    ("queue", Role::Queue),
    ("depth", Role::Depth),
    ("value", Role::Value),
    ("nth", Role::Nth),
    ("to_host", Role::ToHost),
    ("to_device", Role::ToDevice),
    ("to_queue", Role::ToQueue),
    ("to_depth", Role::ToDepth),
    ("to_nth", Role::ToNth),
];

impl Role {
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
    pub role: Option<Role>,
}

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// For each role, its column.
    by_role: [Option<(usize, Heading)>; ROLES.len()],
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
            Column { key, role: None }
        };
        let columns = names.iter().enumerate().map(column).collect();
        let mut layout = Self { columns, by_role: Default::default(), unit: unit.map(Unit::from), constants };
        let headings = names.iter().enumerate().filter_map(|(index, name)| Some((index, Heading::of(name)?)));
        let mut headings = Vec::from_iter(headings);
        headings.sort_by_key(|(_, heading)| (!heading.is_exact, heading.unit.is_none()));
        for (index, heading) in headings {
            if !layout.has(heading.role) {
                layout.by_role[heading.role as usize] = Some((index, heading));
                layout.columns[index].role = heading.noun.is_none().then_some(heading.role);
            }
        }
        let required = [
            (layout.has(Role::Name), "\"name\""),
            (layout.has(Role::Start), "\"start_ns\""),
            (
                [Role::Duration, Role::End, Role::Kind].iter().any(|&role| layout.has(role)),
                "\"duration_ns\" or \"end_ns\"",
            ),
        ];
        let missing: Vec<&str> = required.iter().filter(|column| !column.0).map(|column| column.1).collect();
        if missing.is_empty() {
            return Ok(layout);
        }
        let found: Vec<&str> = layout.columns.iter().map(|column| column.key.as_str()).collect();
        let found: String = found.join(", ").chars().take(400).collect();
        Err(format!("the table has no column {}. It has {found}", missing.join(", and no column ")))
    }

    fn has(&self, role: Role) -> bool {
        self.by_role[role as usize].is_some()
    }

    /// The cells that follow the file's own in each row.
    pub fn constants(&self) -> impl Iterator<Item = Cell<'_>> {
        let columns = &self.columns[self.columns.len() - self.constants.len()..];
        self.constants.iter().zip(columns).map(|(value, column)| Cell::parse(value, column.role))
    }

    pub fn index(&self, role: Role) -> Option<usize> {
        self.by_role[role as usize].map(|(index, _)| index)
    }

    /// That of the bare numbers in a time's column.
    pub fn unit(&self, role: Role) -> Option<Unit> {
        self.by_role[role as usize].and_then(|(_, heading)| heading.unit).or(self.unit)
    }

    pub fn cell<'a>(&self, row: &[Cell<'a>], role: Role) -> Cell<'a> {
        self.index(role).map_or(Cell::Null, |index| row[index])
    }

    pub fn site<'a>(&'a self, row: &[Cell<'a>], role: Role, place: Place) -> Site<'a> {
        let column = self.index(role).map_or("\"\"", |index| &self.columns[index].key);
        Site { cell: self.cell(row, role), column, place }
    }

    /// The name of a host, a device or a queue.
    pub fn track<'a>(&self, row: &[Cell<'a>], role: Role) -> Option<Cow<'a, str>> {
        let (index, heading) = self.by_role[role as usize]?;
        match (heading.noun, row[index].text()?) {
            (Some(noun), name) if row[index].whole().is_some() => Some(format!("{noun} {name}").into()),
            (_, name) => Some(name),
        }
    }
}
