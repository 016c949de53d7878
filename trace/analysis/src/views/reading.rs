//! From a view file's text to its views, or to an error at a line and column.

use std::collections::BTreeMap;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use ron::error::Position;
use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::{Deserialize, Deserializer};
use tracescape_core::text;

use super::format::{Need, VERSION, View, ViewFile};
use crate::filter::Query;

pub const LARGEST_FILE: usize = 64 << 10;
const MAX_VIEWS: usize = 64;
/// With the room for each pattern, this bounds the memory that a stranger's file can ask for.
const MAX_WORDS: usize = 256;
const PATTERN_ROOM: usize = 256 << 10;
/// As RON's reader counts it. Groups nested eight deep fit.
const DEEPEST: usize = 64;
/// Of a long line, this many letters are shown on either side of a fault.
const CONTEXT: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ViewError {
    /// Both count from 1, the column in letters.
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// The line at fault, and below it a line of carets.
    pub excerpt: String,
}

/// A query in a view. It is filled in once the view around it has been read.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct Filter {
    pub text: String,
    pub query: Query,
    /// The address and length of its string in the text that is being read. Serde tells no positions.
    #[borsh(skip)]
    written: Option<(usize, usize)>,
}

impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let literal = <&RawValue>::deserialize(from)?.trim().get_ron();
        Ok(Self { written: Some((literal.as_ptr().addr(), literal.len())), ..Self::default() })
    }
}

/// What every version has.
#[derive(Deserialize)]
#[serde(rename = "Views")]
struct Head<'a> {
    #[serde(borrow)]
    version: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename = "Views", deny_unknown_fields)]
struct Written<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    needs: Vec<Need>,
    #[serde(borrow)]
    views: Vec<&'a RawValue>,
}

/// The fields that [`View::fault`] can name.
#[derive(Deserialize)]
#[serde(rename = "View")]
struct Fields<'a> {
    #[serde(borrow)]
    title: &'a RawValue,
    group: &'a RawValue,
    measure: &'a RawValue,
    mark: &'a RawValue,
    top: Option<&'a RawValue>,
}

impl ViewFile {
    pub fn parse(text: &str) -> Result<Self, ViewError> {
        let text = text.trim_start_matches('\u{feff}');
        let mut reader = Reader { text, words: 0 };
        if text.len() > LARGEST_FILE {
            return Err(reader.error(0..0, format!("a view file has {} KiB at most", LARGEST_FILE >> 10)));
        }
        let version = reader.value::<Head>(text)?.version.trim().get_ron();
        let number: u32 = reader.value(version)?;
        if number != VERSION {
            let message =
                format!("these views are of version {number}, and this Tracescape reads version {VERSION}");
            return Err(reader.error(reader.place(version), message));
        }
        let Written { kind, mut needs, views, .. } = reader.value(text)?;
        if let Some(extra) = views.get(MAX_VIEWS) {
            let place = reader.place(extra.trim().get_ron());
            return Err(reader.error(place, format!("a file has {MAX_VIEWS} views at most")));
        }
        needs.iter_mut().filter_map(Need::filter).try_for_each(|filter| reader.compile(filter))?;
        let views = views.into_iter().map(|view| reader.view(view.trim().get_ron(), &needs));
        Ok(Self { kind, views: views.collect::<Result<_, _>>()? })
    }
}

/// Every `part` is a part of its text.
struct Reader<'a> {
    text: &'a str,
    words: usize,
}

impl<'a> Reader<'a> {
    fn view(&mut self, part: &'a str, shared: &[Need]) -> Result<View, ViewError> {
        let mut view: View = self.value(part)?;
        view.filters().try_for_each(|filter| self.compile(filter))?;
        view.needs.splice(..0, shared.iter().cloned());
        let Some((field, message)) = view.fault() else { return Ok(view) };
        let Fields { title, group, measure, mark, top } = self.value(part)?;
        let fields =
            BTreeMap::from([("title", title), ("group", group), ("measure", measure), ("mark", mark)]);
        let at_fault = fields.get(field).copied().or(top).map_or(part, |value| value.trim().get_ron());
        Err(self.error(self.place(at_fault), message))
    }

    fn value<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, ViewError> {
        let options = ron::Options::default()
            .with_default_extension(Extensions::IMPLICIT_SOME)
            .with_recursion_limit(DEEPEST);
        options.from_str(part).map_err(|error| {
            let [start, end] =
                [error.span.start, error.span.end].map(|at| self.place(part).start + offset(part, at));
            // RON's span is what it read last, which is at fault only if it is a word.
            let blank = self.text[start..end].len() - self.text[start..end].trim_start().len();
            let is_word = matches!(
                error.code,
                ron::Error::NoSuchEnumVariant { .. }
                    | ron::Error::NoSuchStructField { .. }
                    | ron::Error::DuplicateStructField { .. }
                    | ron::Error::ExpectedDifferentStructName { .. }
                    | ron::Error::Message(_)
            );
            let message = match error.code {
                ron::Error::ExceededRecursionLimit => "this is nested too deeply".to_owned(),
                code => code.to_string(),
            };
            self.error(if is_word { start + blank } else { end }..end, message)
        })
    }

    fn compile(&mut self, filter: &mut Filter) -> Result<(), ViewError> {
        let Some((address, length)) = filter.written else { return Ok(()) };
        let start = address - self.text.as_ptr().addr();
        filter.text = self.value(&self.text[start..start + length])?;
        // Terms need no space between them if they end in a quote.
        self.words += filter.text.split_whitespace().count() + filter.text.matches('"').count() / 2;
        if self.words > MAX_WORDS {
            return Err(self.error(start..start, format!("a file's queries have {MAX_WORDS} words at most")));
        }
        filter.query = Query::parse_within(&filter.text, PATTERN_ROOM).map_err(|error| {
            let [from, to] =
                [error.place.start, error.place.end].map(|at| start + within(&self.text[start..], at));
            self.error(from..to, error.message)
        })?;
        match filter.query.sql().next() {
            Some(_) => Err(self.error(start..start + length, "a view's query takes no sql=".to_owned())),
            None => Ok(()),
        }
    }

    fn place(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn error(&self, place: Range<usize>, message: String) -> ViewError {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(place.start));
        let (head, tail) =
            (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default());
        let column = head.chars().count();
        let shown: String = head.chars().skip(column.saturating_sub(CONTEXT)).collect();
        let (shown, tail): (_, String) = (shown.trim_start(), tail.chars().take(CONTEXT).collect());
        let carets = tail.char_indices().take_while(|&(at, _)| at < place.len()).count().max(1);
        let (line, indent) = (text::printable(&format!("{shown}{tail}")), " ".repeat(shown.chars().count()));
        ViewError {
            line: before.matches('\n').count() + 1,
            column: column + 1,
            message: text::printable(&message),
            excerpt: format!("{line}\n{indent}{}", "^".repeat(carets)),
        }
    }
}

fn offset(text: &str, at: Position) -> usize {
    let line: usize = text.split_inclusive('\n').take(at.line.saturating_sub(1)).map(str::len).sum();
    line + text[line..].chars().take(at.col.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
}

/// Where byte `at` of a string's value is written. `literal` begins with the string.
fn within(literal: &str, at: usize) -> usize {
    let mut written = literal.find('"').map_or(0, |quote| quote + 1);
    if literal.starts_with('r') {
        return written + at;
    }
    let mut read = 0;
    while let Some(rest) = literal.get(written..).filter(|rest| read < at && !rest.is_empty()) {
        let (length, value) = match rest.as_bytes() {
            [b'\\', b'u', ..] => {
                let length = rest.find('}').map_or(2, |end| end + 1);
                let code = rest.get(3..length - 1).and_then(|digits| u32::from_str_radix(digits, 16).ok());
                (length, code.and_then(char::from_u32).map_or(1, char::len_utf8))
            }
            [b'\\', b'x', ..] => (4, 1),
            [b'\\', b'\n' | b'\r', ..] => (rest.len() - rest[1..].trim_start().len(), 0),
            [b'\\', ..] => (2, 1),
            _ => rest.chars().next().map_or((1, 1), |letter| (letter.len_utf8(), letter.len_utf8())),
        };
        (written, read) = (written + length, read + value);
    }
    written
}
