//! One value of a table. Its column's type is the writer's choice, so any type serves anywhere.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::layout::Purpose;
use crate::import::json::scaled;
use crate::import::lines::number;

/// What programs write for a number that is not there.
const NO_NUMBER: [&[u8]; 8] = [b"null", b"na", b"nan", b"\\n", b"nat", b"none", b"<na>", b"n/a"];
/// Of a cell that a message quotes.
const QUOTED_LEN: usize = 40;

/// Where a row is.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) enum Place {
    Line { line: u64, byte: u64 },
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line { line, byte } => write!(out, "line {line}, byte {byte}"),
            Self::Row(row) => write!(out, "row {row}"),
        }
    }
}

/// A cell, as a message names it.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub cell: Cell<'a>,
    /// In quotes.
    pub column: &'a str,
    pub place: Place,
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.cell.text() {
            Some(text) => write!(out, "{:?}", &text[..text.floor_char_boundary(QUOTED_LEN)])?,
            None => write!(out, "the cell without a value")?,
        }
        write!(out, " in column {} ({})", self.column, self.place)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(super) enum Cell<'a> {
    Null,
    Bool(bool),
    Whole(i128),
    /// Digits, and how many of them follow the point.
    Decimal(i128, u8),
    Float(f64),
    /// Nanoseconds, from a type that has a unit of its own.
    Time(i128),
    Uuid(u128),
    Text(&'a [u8]),
}

impl<'a> Cell<'a> {
    /// From text without a type.
    pub fn parse(field: &'a [u8], purpose: Option<Purpose>) -> Self {
        let field = field.trim_ascii();
        let is_no_number = || NO_NUMBER.iter().any(|word| word.eq_ignore_ascii_case(field));
        // Only what reads back the same is a number: `007` and `1.10` stay text.
        let fraction = || {
            number::<f64>(field).filter(|float| purpose.is_none() && format!("{float:?}").as_bytes() == field)
        };
        match field {
            [] => Self::Null,
            _ if purpose.is_some_and(Purpose::is_number) && is_no_number() => Self::Null,
            [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]
                if let Some(whole) = number::<i64>(field) =>
            {
                Self::Whole(whole.into())
            }
            _ => fraction().map_or(Self::Text(field), Self::Float),
        }
    }

    /// About the bytes of a trace that take as long to make.
    pub fn weight(self) -> u64 {
        if let Self::Text(text) = self { text.len() as u64 / 8 } else { 0 }
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Null => return None,
            Self::Text(text) => str::from_utf8(text).map_or_else(|_| spelt_out(text).into(), Cow::from),
            Self::Bool(truth) => truth.to_string().into(),
            Self::Uuid(bits) => format!("{bits:032x}").into(),
            Self::Whole(number) | Self::Time(number) | Self::Decimal(number, 0) => number.to_string().into(),
            Self::Float(number) => number.to_string().into(),
            Self::Decimal(digits, places) => {
                let (sign, places) = (if digits < 0 { "-" } else { "" }, usize::from(places));
                let mut text = format!("{sign}{:0len$}", digits.unsigned_abs(), len = places + 1);
                text.insert(text.len() - places, '.');
                text.into()
            }
        })
    }

    /// Rounded, since pandas makes floats of whole numbers with gaps.
    pub fn whole(self) -> Option<i64> {
        match self {
            Self::Whole(number) => number.try_into().ok(),
            _ => scaled(self.text()?.as_bytes(), 0),
        }
    }

    pub fn float(self) -> Option<f64> {
        let number = match self {
            Self::Float(number) => number,
            Self::Bool(truth) => truth.into(),
            _ => self.text()?.trim().parse().ok()?,
        };
        Some(number).filter(|number| number.is_finite())
    }

    pub fn is_true(self) -> bool {
        match self {
            Self::Null => false,
            Self::Text(text) => text.trim_ascii().eq_ignore_ascii_case(b"true"),
            _ => self.float().is_some_and(|number| number != 0.0),
        }
    }

    pub fn json(self) -> Cow<'a, str> {
        let text = self.text().unwrap_or("null".into());
        match self {
            Self::Float(number) if number.is_finite() => text,
            Self::Text(_) | Self::Float(_) | Self::Uuid(_) => serde_json::json!(text).to_string().into(),
            _ => text,
        }
    }
}

/// `Gr\xf6\xdfe`, so that names in another encoding stay apart.
fn spelt_out(text: &[u8]) -> String {
    text.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
