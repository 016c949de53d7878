//! What the tables of events share: texts by their ids, times, arguments and warnings.

use rustc_hash::FxHashMap;
use tracescape_core::builder::Builder;
use tracescape_core::input::Source;
use tracescape_core::model::ArgsId;
use tracescape_core::{LabelId, Nanos};

use super::places::Places;
use crate::import::arguments::Arguments;
use crate::import::database::{Database, Row};
use crate::import::format::Fault;
use crate::import::lines::name;

pub(super) struct Reader<'a> {
    database: &'a Database<'a>,
    pub builder: &'a mut Builder,
    pub places: Places,
    strings: FxHashMap<i64, String>,
    labels: FxHashMap<(i64, &'static str), LabelId>,
    arguments: Arguments,
}

impl<'a> Reader<'a> {
    pub fn new(database: &'a Database, builder: &'a mut Builder) -> Self {
        let (strings, labels) = Default::default();
        let mut reader = Self {
            database,
            builder,
            places: Places::default(),
            strings,
            labels,
            arguments: Arguments::default(),
        };
        reader.each_fact("StringIds", &["id", "value"], |reader, row| {
            reader.strings.insert(row.whole(0)?, name(row.text(1)?));
            Some(())
        });
        reader
    }

    pub fn each_event(
        &mut self,
        table: &str,
        columns: &[&str],
        mut read: impl FnMut(&mut Self, &Row) -> Result<(), Fault>,
    ) {
        let warnings = self.database.each_event(table, columns, |row| read(self, row));
        self.builder.warnings.absorb(warnings);
    }

    /// For a table that only names things, and whose rows may have gaps.
    pub fn each_fact(
        &mut self,
        table: &str,
        columns: &[&str],
        mut read: impl FnMut(&mut Self, &Row) -> Option<()>,
    ) {
        self.each_event(table, columns, |reader, row| {
            read(reader, row);
            Ok(())
        });
    }

    pub fn string(&mut self, id: i64) -> String {
        self.strings.get(&id).cloned().unwrap_or_else(|| {
            self.builder
                .warnings
                .count("Names are missing from StringIds, and are shown by their ids", || id.to_string());
            format!("#{id}")
        })
    }

    /// `shorten` gives the part of the string that is the name.
    pub fn label(&mut self, id: Option<i64>, category: &'static str, shorten: fn(&str) -> &str) -> LabelId {
        let id = id.unwrap_or(-1);
        self.labels.get(&(id, category)).copied().unwrap_or_else(|| {
            let name = self.string(id);
            *self.labels.entry((id, category)).or_insert(self.builder.label(shorten(&name), category))
        })
    }

    /// The values from column `first` on, under `keys`.
    pub fn arguments(&mut self, row: &Row, first: usize, keys: &[&str]) -> ArgsId {
        self.arguments_of((first..).zip(keys).filter_map(|(column, &key)| Some((key, row.json(column)?))))
    }

    pub fn arguments_of<'k>(&mut self, values: impl Iterator<Item = (&'k str, serde_json::Value)>) -> ArgsId {
        self.arguments.clear();
        values.for_each(|(key, value)| self.arguments.add(key, &value));
        self.builder.args(self.arguments.json())
    }

    /// Returns the clock reading that the file's times count from.
    pub fn finish(mut self, source: &Source) -> Nanos {
        Places::name_all(&mut self, source);
        let mut start = 0;
        self.each_fact("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], |_, row| {
            row.whole(0).map(|utc| start = utc)
        });
        // `--ts-normalize` has added it already.
        self.each_fact("META_DATA_EXPORT", &["name", "value"], |_, row| {
            (row.text(0)? == b"EXPORT_PARAM_TIME_NORMALIZE" && row.text(1)? == b"true").then(|| start = 0)
        });
        // The profiler's own log.
        self.each_fact("DIAGNOSTIC_EVENT", &[""], |_, _| None);
        for (table, count) in self.database.unread_events() {
            self.builder.leave_out(&format!("rows of {table}"), count);
        }
        start
    }
}
