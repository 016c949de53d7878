//! Reads the rows of plain tables, and lets nothing in the file make SQLite do more than that.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Result, Statement};
use tracescape_core::builder::{Builder, Refusal, Warnings};
use tracescape_core::input::{Input, Source, refuse_bomb};
use tracescape_core::model::CLOCK_RANGE;
use tracescape_core::{Nanos, Progress};

use super::format::Fault;
use super::seekable::Seekable;

const MAGIC: &[u8] = b"SQLite format 3\0";
const LONGEST_VALUE: i32 = 64 << 20;
/// Damaged pages can form a ring. Sound ones take about one of SQLite's steps for each byte.
const STEPS_A_BYTE: u64 = 16;
const STEPS_BETWEEN_CHECKS: i32 = 1 << 12;

pub(super) struct Database<'a> {
    connection: Connection,
    progress: &'a Progress,
    refusal: Refusal,
    len: u64,
    /// Rows can share one long text.
    text_len: Cell<u64>,
    tables: BTreeSet<String>,
    unread: RefCell<BTreeSet<String>>,
}

pub(super) struct Row<'a>(&'a rusqlite::Row<'a>, &'a Database<'a>);

impl Row<'_> {
    fn value(&self, column: usize) -> ValueRef<'_> {
        self.0.get_ref(column).unwrap_or(ValueRef::Null)
    }

    pub fn whole(&self, column: usize) -> Option<i64> {
        self.value(column).as_i64().ok()
    }

    pub fn text(&self, column: usize) -> Option<&[u8]> {
        let (text, Database { text_len, refusal, len, .. }) = (self.value(column).as_bytes().ok()?, self.1);
        text_len.set(text_len.get() + text.len() as u64);
        refuse_bomb(refusal, *len, text_len.get(), "");
        Some(text)
    }

    /// Empty if there is none.
    pub fn name(&self, column: usize) -> String {
        self.text(column).map(super::lines::name).unwrap_or_default()
    }

    pub fn json(&self, column: usize) -> Option<serde_json::Value> {
        match self.value(column) {
            ValueRef::Integer(number) => Some(number.into()),
            ValueRef::Real(number) => Some(number.into()),
            _ => self.text(column).map(|text| String::from_utf8_lossy(text).into()),
        }
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// Finds a table's rows by one column.
pub(super) struct Lookup<'a>(Option<Statement<'a>>, &'a Database<'a>);

impl Lookup<'_> {
    /// None if the row is missing or cannot be read.
    pub fn get<T>(&mut self, key: Option<i64>, read: impl FnOnce(&Row) -> Option<T>) -> Option<T> {
        let mut rows = self.0.as_mut()?.query([key?]).ok()?;
        read(&Row(rows.next().ok()??, self.1))
    }
}

impl<'a> Database<'a> {
    /// The file must outlive it.
    pub fn open(
        input: &mut Input<'a>,
        source: &Source,
        builder: &mut Builder,
    ) -> Result<(Self, Seekable), String> {
        let whole_len = promised_len(input.bytes());
        let file = Seekable::new(input, source.path, MAGIC)?;
        let database =
            Self::connect(&file, input.progress(), builder.refusal().clone()).map_err(|cause| {
                format!("SQLite cannot read the list of tables in its {} bytes: {cause}", file.len)
            })?;
        if let Some(whole_len) = whole_len.filter(|&len| len > file.len) {
            builder.warnings.note(format!("The file is cut off at byte {} of {whole_len}", file.len));
        }
        Ok((database, file))
    }

    fn connect(file: &Seekable, progress: &'a Progress, refusal: Refusal) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&file.path, flags)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, LONGEST_VALUE)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        // Without it, SQLite refuses the whole of a file that is cut off.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        let mut checks = 0..256 + file.len * STEPS_A_BYTE / STEPS_BETWEEN_CHECKS as u64;
        connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || checks.next().is_none()))?;
        let tables: BTreeSet<String> = connection
            .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE 'CREATE TABLE%'")?
            .query_map([], |row| Ok(row.get(0).unwrap_or_default()))?
            .collect::<Result<_>>()?;
        let unread = RefCell::new(tables.clone());
        Ok(Self { connection, progress, refusal, len: file.len, text_len: Cell::new(0), tables, unread })
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.tables.contains(table)
    }

    /// Generated columns are not among them, so that no expression of the file's is evaluated.
    fn columns(&self, table: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.connection.pragma(None, "table_info", table, |row| row.get(1).map(|name| names.push(name)))?;
        Ok(names)
    }

    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(String::as_str)
    }

    /// A missing table has no rows, and a missing column no values: both come and go with the versions.
    fn select(&self, table: &str, columns: &[&str], clause: &str) -> Result<Option<Statement<'_>>> {
        self.unread.borrow_mut().remove(table);
        if !self.has_table(table) {
            return Ok(None);
        }
        let present = self.columns(table)?;
        let pick = |&name: &&str| {
            if present.iter().any(|own| own == name) { quoted(name) } else { "NULL".to_owned() }
        };
        let picked = Vec::from_iter(columns.iter().map(pick)).join(", ");
        self.connection.prepare(&format!("SELECT {picked} FROM {} {clause}", quoted(table))).map(Some)
    }

    /// `key` is the table's primary key.
    pub fn lookup(&self, table: &str, key: &str, columns: &[&str]) -> Lookup<'_> {
        Lookup(self.select(table, columns, &format!("WHERE {key} = ?")).ok().flatten(), self)
    }

    /// Gives what was skipped, and why.
    pub fn each_event(
        &self,
        table: &str,
        columns: &[&str],
        mut read: impl FnMut(&Row) -> Result<(), Fault>,
    ) -> Warnings {
        let (mut warnings, mut count) = (Warnings::default(), 0);
        let outcome = self.each_row(table, columns, |row| {
            count += 1;
            if let Err(skipped) = read(&row) {
                warnings.count(skipped, || format!("row {count} of {table}"));
            }
        });
        if let Err(cause) = outcome {
            warnings.note(format!("{table} cannot be read beyond row {count}: {cause}"));
        }
        warnings
    }

    fn each_row(&self, table: &str, columns: &[&str], mut read: impl FnMut(Row)) -> Result<()> {
        let Some(mut statement) = self.select(table, columns, "NOT INDEXED")? else { return Ok(()) };
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()?.filter(|_| !self.progress.is_cancelled() && !self.refusal.is_set())
        {
            read(Row(row, self));
        }
        Ok(())
    }

    /// Damage only makes it smaller.
    pub fn row_count(&self, table: &str) -> u64 {
        let mut count = 0;
        _ = self.each_row(table, &[""], |_| count += 1);
        count
    }

    /// The tables that have times and were not asked for, with their numbers of rows.
    pub fn unread_events(&self) -> Vec<(String, u64)> {
        let has_times = |table: &String| {
            self.columns(table)
                .is_ok_and(|names| names.iter().any(|name| name == "start" || name == "timestamp"))
        };
        let counted = self
            .unread
            .take()
            .into_iter()
            .filter(has_times)
            .map(|table| (table.clone(), self.row_count(&table)));
        counted.filter(|&(_, count)| count > 0).collect()
    }
}

/// From a row's first two columns. What was still going on when the recording stopped has no end.
pub(super) fn times(row: &Row) -> Result<(Nanos, Option<Nanos>), Fault> {
    let (start, end) = (row.whole(0).filter(|start| CLOCK_RANGE.contains(start)), row.whole(1));
    let is_sound = |&start: &Nanos| {
        end.map_or_else(|| row.json(1).is_none(), |end| (start..CLOCK_RANGE.end).contains(&end))
    };
    let start = start.filter(is_sound);
    Ok((start.ok_or("Rows with a missing or unusable start or end were skipped")?, end))
}

/// The header has the size of a page, with 1 for 65,536, and the number of pages.
fn promised_len(head: &[u8]) -> Option<u64> {
    let page_len = u16::from_be_bytes(*head.get(16..)?.first_chunk()?);
    let pages = u32::from_be_bytes(*head.get(28..)?.first_chunk()?);
    Some(u64::from(pages) * if page_len == 1 { 1 << 16 } else { u64::from(page_len) })
}
