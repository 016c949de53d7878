//! One value of a table. Its column's type is the writer's choice, so any type serves anywhere.

use std::borrow::Cow;

use crate::import::json::scaled;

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
    Text(&'a [u8]),
}

impl<'a> Cell<'a> {
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Null => return None,
            Self::Text(text) => String::from_utf8_lossy(text),
            Self::Bool(truth) => truth.to_string().into(),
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
            Self::Time(nanos) => nanos.try_into().ok(),
            Self::Whole(number) => i64::try_from(number).ok()?.checked_mul(10_i64.pow(shift as u32)),
            Self::Text(text) => scaled(text, shift),
            // By its digits, so that 0.1 s is 100 ms exactly.
            _ => scaled(self.text()?.as_bytes(), shift),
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
            Self::Text(_) | Self::Float(_) => serde_json::json!(text).to_string().into(),
            _ => text,
        }
    }
}
