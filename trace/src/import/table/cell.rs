//! One value of a table. Its column's type is the writer's choice, so any type serves anywhere.

use std::borrow::Cow;

use chrono::{DateTime, NaiveDateTime};

use super::layout::Role;
use crate::import::json::scaled;
use crate::import::lines::number;

/// What programs write for a number that is not there.
const NO_NUMBER: [&[u8]; 4] = [b"null", b"na", b"nan", b"\\n"];

#[derive(Clone, Copy, PartialEq)]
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
    pub fn parse(field: &'a [u8], role: Option<Role>) -> Self {
        let field = field.trim_ascii();
        let is_no_number = || NO_NUMBER.iter().any(|word| word.eq_ignore_ascii_case(field));
        // Only what reads back the same is a number: `007` and `1.10` stay text.
        let fraction = || {
            number::<f64>(field).filter(|float| role.is_none() && format!("{float:?}").as_bytes() == field)
        };
        match field {
            [] => Self::Null,
            _ if role.is_some_and(Role::is_number) && is_no_number() => Self::Null,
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
            Self::Text(text) => String::from_utf8_lossy(text),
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

    /// The number × 10^`shift`, rounded. `shift` is that of a time unit.
    pub fn scaled(self, shift: i64) -> Option<i64> {
        match self {
            Self::Time(_) => self.moment(),
            Self::Whole(number) => i64::try_from(number).ok()?.checked_mul(10_i64.pow(shift as u32)),
            Self::Text(text) => scaled(text, shift).or_else(|| self.moment()),
            // By its digits, so that 0.1 s is 100 ms exactly.
            _ => scaled(self.text()?.as_bytes(), shift),
        }
    }

    /// The nanoseconds of a time that needs no unit. One in ISO 8601 without a zone is taken as UTC.
    pub fn moment(self) -> Option<i64> {
        match self {
            Self::Time(nanos) => nanos.try_into().ok(),
            Self::Text(text) => {
                let text = str::from_utf8(text).ok()?.replacen('T', " ", 1);
                let zoned = DateTime::parse_from_str(&text, "%F %T%.f%#z").map(|time| time.naive_utc());
                let time = zoned.or_else(|_| NaiveDateTime::parse_from_str(&text, "%F %T%.f")).ok()?;
                time.and_utc().timestamp_nanos_opt()
            }
            _ => None,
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
