//! Which column of a table is which.

use super::cell::Cell;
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

const ROLES: [(&str, Role); 19] = [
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
    /// With the unit, if the name of a time's column ends in one.
    pub fn of(column: &str) -> Option<(Self, Option<TimeUnit>)> {
        let column = column.trim().to_ascii_lowercase();
        let named = |name: &str| ROLES.iter().find(|role| role.0 == name).map(|role| role.1);
        named(&column).map(|role| (role, None)).or_else(|| {
            let (name, unit) = column.rsplit_once('_')?;
            Some((named(name).filter(|role| role.is_time())?, Some(unit.parse().ok()?)))
        })
    }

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
    pub role: Option<Role>,
}

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// For each role, its column and the power of ten that makes nanoseconds of a time.
    by_role: [Option<(usize, i64)>; ROLES.len()],
    /// The columns of times that neither their names nor the user give a unit.
    unitless: Vec<usize>,
    /// The values that the file's folders give its last columns.
    constants: Vec<Vec<u8>>,
}

impl Layout {
    /// `unit` is that of times whose column names none.
    pub fn new(mut names: Vec<String>, source: &Source, unit: Option<TimeUnit>) -> Result<Self, String> {
        let constants = partition::add_columns(source.path, &mut names);
        if names.len() > MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns"));
        }
        let mut layout =
            Self { columns: Vec::new(), by_role: Default::default(), unitless: Vec::new(), constants };
        for (index, name) in names.iter().enumerate() {
            let role = Role::of(name).filter(|(role, _)| !layout.has(*role));
            if let Some((role, own_unit)) = role {
                let unit = own_unit.or(unit).filter(|_| role.is_time());
                layout.unitless.extend((role.is_time() && unit.is_none()).then_some(index));
                layout.by_role[role as usize] = Some((index, unit.map_or(0, TimeUnit::exponent)));
            }
            let key = match name.trim() {
                "" => format!("\"column {}\"", index + 1),
                name => serde_json::json!(name).to_string(),
            };
            layout.columns.push(Column { key, role: role.map(|(role, _)| role) });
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

    /// The key of a column whose unit had to be assumed for this row.
    pub fn without_unit(&self, row: &[Cell]) -> Option<&str> {
        let bare =
            self.unitless.iter().find(|&&index| !row[index].is_null() && row[index].moment().is_none());
        bare.map(|&index| self.columns[index].key.as_str())
    }

    pub fn cell<'a>(&self, row: &[Cell<'a>], role: Role) -> Cell<'a> {
        self.by_role[role as usize].map_or(Cell::Null, |(index, _)| row[index])
    }

    /// A count, or a time in nanoseconds. Fails with `fault` on what is neither a number nor null.
    pub fn number<E>(&self, row: &[Cell], role: Role, fault: E) -> Result<Option<i64>, E> {
        let present = self.by_role[role as usize].filter(|(index, _)| !row[*index].is_null());
        present.map(|(index, shift)| row[index].scaled(shift).ok_or(fault)).transpose()
    }
}
