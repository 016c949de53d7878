//! A result as paragraphs and tables, which a terminal or a page shows, or as JSON.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use tracescape_core::text;

use crate::sheet::{Column, Sheet, Value};
use crate::short_names::ShortNames;

/// How many rows a table shows, unless it is told otherwise.
pub const LISTED: usize = 40;

/// Paragraphs of facts and tables, in the order in which they are added.
#[derive(Default)]
pub struct Report {
    pub parts: Vec<Part>,
}

/// Its text is printable.
pub enum Part {
    /// Of what comes next.
    Heading(String),
    /// It goes on with the last paragraph.
    Line(String),
    /// A paragraph of its own.
    Note(String),
    Facts(Vec<Vec<String>>),
    /// Its titles come first, unless it has no rows. The columns that have `figures` stand to the right.
    Table {
        rows: Vec<Vec<String>>,
        figures: Vec<bool>,
    },
    /// So many were left out of the last part.
    Rest(usize),
}

impl Report {
    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    pub fn line(self, line: impl AsRef<str>) -> Self {
        self.with(Part::Line(text::printable(line.as_ref())))
    }

    pub fn heading(self, title: impl AsRef<str>) -> Self {
        self.with(Part::Heading(text::printable(title.as_ref())))
    }

    pub fn facts<'a>(self, facts: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        self.with(Part::Facts(
            facts.into_iter().map(|(name, value)| vec![name.to_owned(), text::printable(&value)]).collect(),
        ))
    }

    /// Of the first [`LISTED`] rows.
    pub fn table<const N: usize>(
        self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [Value; N], IntoIter: ExactSizeIterator>,
    ) -> Self {
        self.table_of(LISTED, titles, rows)
    }

    pub fn table_of<const N: usize>(
        self,
        most: usize,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [Value; N], IntoIter: ExactSizeIterator>,
    ) -> Self {
        let (mut rows, columns) = (rows.into_iter(), titles.map(|title| Column::new(title, "")).into());
        let listed = Sheet { columns, rows: rows.by_ref().take(most).map(Vec::from).collect() };
        self.sheet(most, &listed).rest(rows.len())
    }

    /// The figures come first, since names are of any length. Without rows, it is left out.
    pub fn sheet(self, most: usize, Sheet { columns, rows }: &Sheet) -> Self {
        let Some(first) = rows.first() else {
            return self.with(Part::Table { rows: Vec::new(), figures: Vec::new() });
        };
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&at| first[at].words().map(|_| !columns[at].is_narrow));
        let titles = order.iter().map(|&at| text::printable(&columns[at].title)).collect();
        let names =
            ShortNames::among(rows.iter().take(most).flatten().filter_map(Value::name).map(|name| (name, 1)));
        let cell = |value: &Value| value.name().map_or_else(|| value.text(), |name| names.get(name));
        let listed = rows.iter().take(most).map(|row| order.iter().map(|&at| cell(&row[at])).collect());
        let figures = order.iter().map(|&at| first[at].words().is_none()).collect();
        self.with(Part::Table { rows: [titles].into_iter().chain(listed).collect(), figures })
            .rest(rows.len().saturating_sub(most))
    }

    /// Says how many were left out, if any.
    pub fn rest(self, more: usize) -> Self {
        if more == 0 { self } else { self.with(Part::Rest(more)) }
    }

    pub fn notes(self, notes: &[impl AsRef<str>]) -> Self {
        notes.iter().fold(self, |report, note| report.with(Part::Note(text::printable(note.as_ref()))))
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let (mut all, mut has_heading) = (String::new(), false);
        for part in &self.parts {
            let follows_heading = std::mem::replace(&mut has_heading, matches!(part, Part::Heading(_)));
            let (is_paragraph, words) = match part {
                Part::Heading(words) | Part::Note(words) => (true, words.clone()),
                Part::Line(words) => (false, words.clone()),
                Part::Facts(rows) => (true, aligned(rows, &[])),
                Part::Table { rows, .. } if rows.is_empty() => continue,
                Part::Table { rows, figures } => (true, aligned(rows, figures)),
                Part::Rest(more) => {
                    (false, format!("and {} more, which --json lists", text::count(*more as u64)))
                }
            };
            all.extend([
                if is_paragraph && !follows_heading && !all.is_empty() { "\n" } else { "" },
                &words,
                "\n",
            ]);
        }
        all
    }
}

fn aligned(rows: &[Vec<String>], figures: &[bool]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if figures.get(at) == Some(&true) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.trim_fmt()
}

/// JSON lets DEL and the C1 controls stand as they are, and a terminal obeys some of those.
struct WithoutControls;

impl serde_json::ser::Formatter for WithoutControls {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        out.write_all(text::escaped(fragment).as_bytes())
    }
}

pub fn write_json(result: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    result.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, WithoutControls))?;
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_stand_before_names_of_any_width_and_what_is_cut_is_counted() {
        let rows = [("行列", 1_500), ("a\u{1b}b", 7), ("c", 1)]
            .map(|(name, count)| [Value::Text(name.into()), Value::Count(count)]);
        let report = Report::default().facts([("a", "1".into()), ("long", "2".into())]).table_of(
            2,
            ["name", "count"],
            rows,
        );
        let escaped = text::printable("a\u{1b}b");
        assert_eq!(
            report.text(),
            format!(
                "a     1\nlong  2\n\ncount  name\n1,500  行列\n    7  {escaped}\nand 1 more, which --json lists\n"
            )
        );
    }
}
