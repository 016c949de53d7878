//! Reads the rows of plain tables, and lets nothing in the file make SQLite do more than that.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Result};
use tracescape_core::Progress;
use tracescape_core::builder::Refusal;
use tracescape_core::input::refuse_bomb;

use crate::import::seekable::Seekable;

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

impl<'a> Database<'a> {
    pub fn open(file: &Seekable, progress: &'a Progress, refusal: Refusal) -> Result<Self> {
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

    /// A missing table has no rows, and a missing column no values: both come and go with the versions.
    pub fn each_row(&self, table: &str, columns: &[&str], mut read: impl FnMut(Row)) -> Result<()> {
        self.unread.borrow_mut().remove(table);
        if !self.has_table(table) {
            return Ok(());
        }
        let present = self.columns(table)?;
        let pick = |&name: &&str| {
            if present.iter().any(|own| own == name) { quoted(name) } else { "NULL".to_owned() }
        };
        let picked = Vec::from_iter(columns.iter().map(pick)).join(", ");
        let mut statement =
            self.connection.prepare(&format!("SELECT {picked} FROM {} NOT INDEXED", quoted(table)))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()?.filter(|_| !self.progress.is_cancelled() && !self.refusal.is_set())
        {
            read(Row(row, self));
        }
        Ok(())
    }

    /// The tables that have times and were not asked for, with their numbers of rows.
    pub fn unread_events(&self) -> Vec<(String, u64)> {
        let has_times = |table: &String| {
            self.columns(table)
                .is_ok_and(|names| names.iter().any(|name| name == "start" || name == "timestamp"))
        };
        let counted = self.unread.take().into_iter().filter(has_times).map(|table| {
            let mut count = 0;
            // Damage only makes the count smaller.
            _ = self.each_row(&table, &[""], |_| count += 1);
            (table, count)
        });
        counted.filter(|&(_, count)| count > 0).collect()
    }
}
