//! A table as plain data, which a panel shows and CSV holds.

use std::cmp::Ordering;
use std::io::{self, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::text;

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Column {
    pub title: String,
    pub tooltip: String,
    /// Its words are as short as figures.
    pub is_narrow: bool,
}

impl Column {
    pub fn new(title: impl Into<String>, tooltip: impl Into<String>) -> Self {
        Self { title: title.into(), tooltip: tooltip.into(), is_narrow: false }
    }
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Value {
    None,
    /// Of slices: it is shortened, and has their colour.
    Name(String),
    Text(String),
    /// It stands among the numbers, and is written out already.
    Figure(String),
    Count(u64),
    /// With every digit and no separators, as an id is.
    Whole(i128),
    Number(f64),
    Bytes(f64),
    /// From 0 to 1.
    Share(f64),
    Factor(f64),
    Nanos(i128),
    /// It has a sign, and sorts by its size.
    NanosMore(i128),
    /// A time on the trace's clock, with every digit.
    Moment(i64),
}

impl Value {
    pub fn time(nanos: impl TryInto<i128>) -> Self {
        nanos.try_into().map_or(Self::None, Self::Nanos)
    }

    pub fn words(&self) -> Option<&str> {
        if let Self::Name(words) | Self::Text(words) = self { Some(words) } else { None }
    }

    pub fn size(&self) -> Option<f64> {
        match *self {
            Self::Count(count) => Some(count as f64),
            Self::Number(number) | Self::Bytes(number) | Self::Share(number) | Self::Factor(number) => {
                Some(number)
            }
            Self::Nanos(whole) | Self::Whole(whole) => Some(whole as f64),
            Self::Moment(nanos) => Some(nanos as f64),
            Self::NanosMore(nanos) => Some(nanos.unsigned_abs() as f64),
            Self::Figure(ref figure) => figure.parse().ok(),
            Self::None | Self::Name(_) | Self::Text(_) => None,
        }
    }

    pub fn order(&self, other: &Self) -> Ordering {
        let size = |value: &Self| value.size().unwrap_or(f64::NEG_INFINITY);
        match (self, other) {
            (Self::Whole(own), Self::Whole(other)) => own.cmp(other),
            _ => size(self).total_cmp(&size(other)).then_with(|| self.words().cmp(&other.words())),
        }
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// For reading.
    pub fn text(&self) -> String {
        match self {
            Self::None => String::new(),
            Self::Name(name) => text::short_name(name),
            Self::Text(words) | Self::Figure(words) => text::printable(words),
            Self::Count(count) => text::count(*count),
            Self::Whole(whole) => whole.to_string(),
            Self::Number(number) => text::number(*number),
            Self::Bytes(bytes) => text::bytes(*bytes),
            Self::Share(share) => text::percent(*share),
            Self::Factor(factor) => format!("{factor:.2}×"),
            Self::Moment(nanos) => text::exact(*nanos, 1),
            Self::NanosMore(nanos @ 1..) => format!("+{}", text::duration(*nanos as f64)),
            Self::Nanos(nanos) | Self::NanosMore(nanos) => text::duration(*nanos as f64),
        }
    }

    /// With every digit.
    fn field(&self) -> String {
        match self {
            Self::None => String::new(),
            Self::Moment(nanos) => nanos.to_string(),
            Self::Figure(figure) if figure.parse().is_ok_and(f64::is_finite) => figure.clone(),
            Self::Name(words) | Self::Text(words) | Self::Figure(words) => inert(words),
            Self::Count(count) => count.to_string(),
            Self::Number(number) | Self::Bytes(number) | Self::Share(number) | Self::Factor(number) => {
                number.to_string()
            }
            Self::Nanos(whole) | Self::NanosMore(whole) | Self::Whole(whole) => whole.to_string(),
        }
    }
}

/// A spreadsheet would run a field that begins like a formula, unless an apostrophe comes first.
/// A terminal would obey its control characters.
fn inert(words: &str) -> String {
    let is_formula = words.starts_with(['\t', '\r']) || words.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, text::escaped(words))
}

impl Sheet {
    /// Times are in nanoseconds, and their columns say so.
    pub fn write_csv(&self, order: impl Iterator<Item = usize>, out: &mut dyn Write) -> io::Result<()> {
        self.write_csv_part(true, order, out)
    }

    pub fn write_csv_part(
        &self,
        has_titles: bool,
        order: impl Iterator<Item = usize>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let title = |(at, column): (usize, &Column)| {
            let is_time = |row: &Vec<Value>| {
                matches!(row[at], Value::Nanos(_) | Value::NanosMore(_) | Value::Moment(_))
            };
            inert(&column.title) + if self.rows.iter().any(is_time) { " (ns)" } else { "" }
        };
        // Where a spreadsheet takes a semicolon or a tab for the delimiter, quotes keep the text in one field.
        let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
        let rows = order.map(|row| self.rows[row].iter().map(Value::field).collect());
        let titles: Option<Vec<String>> =
            has_titles.then(|| self.columns.iter().enumerate().map(title).collect());
        for record in titles.into_iter().chain(rows) {
            // Its own conversion would hide the kind of the error, and a closed pipe is no failure.
            writer.write_record(record).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })?;
        }
        writer.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_keeps_every_digit_and_no_name_becomes_a_formula() {
        let names = ["=cmd()", " @a", "a,\"b\"\nc", "x;=1", "-1"];
        let sheet = Sheet {
            columns: vec![Column::new("+name", ""), Column::new("change", "")],
            rows: names.map(|name| vec![Value::Name(name.into()), Value::NanosMore(-(1 << 60) - 1)]).into(),
        };
        let mut csv = Vec::new();
        sheet.write_csv((0..names.len()).rev(), &mut csv).unwrap();
        let rows = ["\"'-1\"", "\"x;=1\"", "\"a,\"\"b\"\"\\u000ac\"", "\"' @a\"", "\"'=cmd()\""]
            .map(|name| format!("{name},-1152921504606846977\n"));
        assert_eq!(String::from_utf8(csv).unwrap(), format!("\"'+name\",\"change (ns)\"\n{}", rows.concat()));
    }
}
