//! The language of the find box and of a view's `select`: terms that must all hold.
//!
//! ```text
//! conv cat=kernel dur>=1ms -track:python arg.stream=7 ~"^nccl.*Reduce"
//! ```

use std::cmp::Ordering;
use std::io;
use std::ops::{Range, RangeInclusive};

use borsh::{BorshDeserialize, BorshSerialize};
use regex::{Regex, RegexBuilder};
use tracescape_core::{Nanos, Role, text};

const LONGEST_QUERY: usize = 64 << 10;
const PATTERN_ROOM: usize = 10 << 20;
const OPERATORS: [&str; 7] = ["<=", ">=", "<", ">", "=", "~", ":"];

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// It crosses the line as this.
    text: String,
    pub(super) terms: Vec<Term>,
}

impl BorshSerialize for Query {
    fn serialize<W: io::Write>(&self, out: &mut W) -> io::Result<()> {
        self.text.serialize(out)
    }
}

impl BorshDeserialize for Query {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        Self::parse(&String::deserialize_reader(reader)?).map_err(io::Error::other)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct QueryError {
    /// The bytes of the query that are at fault.
    pub place: Range<usize>,
    pub message: String,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub field: Field,
    pub test: Test,
    pub is_negated: bool,
}

impl Term {
    pub fn sql(&self) -> Option<&str> {
        if let Self { field: Field::Sql, test: Test::Equals(sql), .. } = self { Some(sql) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Name,
    Category,
    Role,
    /// Its host, its device or its queue.
    Track,
    Device,
    Depth,
    Duration,
    /// Of that key, or of any.
    Argument(Option<String>),
    /// The slices whose ids a query in SQL gives.
    Sql,
}

impl Field {
    pub fn is_of_label(&self) -> bool {
        matches!(self, Self::Name | Self::Category | Self::Role)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Any,
    Matches(Regex),
    Equals(String),
    /// The same for an argument, with the whole number that is written so.
    SameText(String, Option<i64>),
    /// The same text, or the same number however it is written.
    SameValue(String, Option<i128>, Option<f64>),
    /// Whether a lesser, an equal and a greater value pass.
    Whole([bool; 3], Nanos),
    Number([bool; 3], f64),
}

impl Test {
    pub fn passes(&self, value: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Matches(pattern) => pattern.is_match(value),
            Self::Equals(wanted) | Self::SameText(wanted, _) => value == wanted,
            // As floats, ids of 64 bits would run together.
            Self::SameValue(text, whole, number) => match (value.parse::<i128>(), whole) {
                (Ok(value), Some(wanted)) => value == *wanted,
                _ => value == text || value.parse().is_ok_and(|value: f64| *number == Some(value)),
            },
            Self::Whole(..) => value.parse().is_ok_and(|value| self.passes_whole(value)),
            Self::Number(passing, bound) => {
                let order = value.parse().ok().and_then(|value: f64| value.partial_cmp(bound));
                order.is_some_and(|order| passing[position(order)])
            }
        }
    }

    #[inline]
    pub fn passes_whole(&self, value: i64) -> bool {
        match self {
            Self::Whole(passing, bound) => passing[position(value.cmp(bound))],
            Self::Number(passing, bound) => {
                (value as f64).partial_cmp(bound).is_some_and(|order| passing[position(order)])
            }
            Self::SameText(_, wanted) => Some(value) == *wanted,
            Self::SameValue(_, Some(wanted), _) => i128::from(value) == *wanted,
            Self::SameValue(_, _, number) => *number == Some(value as f64),
            Self::Any => true,
            _ => self.passes_as_text(value),
        }
    }

    #[cold]
    fn passes_as_text(&self, value: i64) -> bool {
        self.passes(&value.to_string())
    }

    /// False only if none of those whole numbers gives that `outcome`.
    pub fn may_give(&self, outcome: bool, values: RangeInclusive<i64>) -> bool {
        let bound = match *self {
            Self::Whole(_, bound) | Self::SameText(_, Some(bound)) => bound,
            Self::SameValue(_, Some(wanted), _) => wanted.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
            Self::Number(_, bound) | Self::SameValue(_, _, Some(bound)) => bound as i64,
            Self::SameValue(..) | Self::SameText(..) => 0,
            _ => return true,
        };
        let (least, greatest) = values.into_inner();
        [least, bound.min(greatest).max(least), greatest]
            .into_iter()
            .any(|value| self.passes_whole(value) == outcome)
    }
}

fn position(order: Ordering) -> usize {
    (order as isize + 1) as usize
}

impl Query {
    pub fn parse(text: &str) -> Result<Self, QueryError> {
        // All its regular expressions share the room.
        Self::parse_within(text, PATTERN_ROOM / text.matches('~').count().max(1))
    }

    /// `pattern_room` is the most bytes that one regular expression may compile to.
    pub(crate) fn parse_within(text: &str, pattern_room: usize) -> Result<Self, QueryError> {
        if text.len() > LONGEST_QUERY {
            let message = format!("a query has {} at most", text::counted(LONGEST_QUERY as u64, "byte"));
            return Err(QueryError { place: text.floor_char_boundary(LONGEST_QUERY)..text.len(), message });
        }
        let (mut reader, mut terms) = (Reader { text, rest: text.trim_start() }, Vec::new());
        while !reader.rest.is_empty() {
            terms.push(reader.term(pattern_room)?);
            reader.rest = reader.rest.trim_start();
        }
        Ok(Self { text: text.to_owned(), terms })
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn and(mut self, more: &Self) -> Self {
        self.terms.extend_from_slice(&more.terms);
        self.text.extend([" ", &more.text]);
        self
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// For SQL, in which `7` is not `7.0`. Without a value, any will do. It has no text.
    pub fn of_argument(key: &str, value: Option<&str>) -> Self {
        let whole = |text: &str| text.parse().ok().filter(|whole: &i64| whole.to_string() == text);
        let test = value.map_or(Test::Any, |text| Test::SameText(text.to_owned(), whole(text)));
        let term = Term { field: Field::Argument(Some(key.to_owned())), test, is_negated: false };
        Self { text: String::new(), terms: vec![term] }
    }

    /// The SQL of its `sql=` terms.
    pub fn sql(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(Term::sql)
    }

    /// The term for exactly that value of a field, such as `name` or `arg.stream`.
    pub fn exactly(field: &str, value: &str) -> String {
        let field = field.strip_prefix("arg.").map_or(field.to_owned(), |key| format!("arg.{}", quoted(key)));
        format!("{field}={}", quoted(value))
    }

    /// The name, if that is all that it asks for.
    pub fn only_name(&self) -> Option<&str> {
        match &self.terms[..] {
            [Term { field: Field::Name, test: Test::Equals(name), is_negated: false }] => Some(name),
            _ => None,
        }
    }

    /// The term for the names that hold this text, whatever its letters.
    pub fn holding(text: &str) -> String {
        format!("name:{}", quoted(text))
    }

    /// The terms for those durations.
    pub fn lasting(durations: &Range<Nanos>) -> String {
        let time = |nanos: Nanos| text::exact(nanos.max(0), 1).replace([' ', ','], "");
        format!("dur>={} dur<{}", time(durations.start), time(durations.end))
    }
}

fn quoted(value: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
    if !value.is_empty() && value.chars().all(is_plain) {
        value.to_owned()
    } else {
        format!("\"{}\"", value.replace('"', "\"\""))
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn at(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn term(&mut self, pattern_room: usize) -> Result<Term, QueryError> {
        let begins_term = |letter: char| letter.is_alphanumeric() || "_\"~".contains(letter);
        let is_negated =
            self.rest.get(1..).is_some_and(|rest| rest.starts_with(begins_term)) && self.take("-");
        let start = self.at();
        let (field, operator) = self.head()?.unwrap_or_else(|| {
            self.rest = &self.text[start..];
            (Field::Name, if self.take("~") { "~" } else { ":" })
        });
        let value_start = self.at();
        let value = self.value(char::is_whitespace)?;
        if self.at() == value_start {
            let message = format!("expected a value after {}", &self.text[start..value_start]);
            return Err(QueryError { place: start..value_start, message });
        }
        let test = test(&field, operator, value, pattern_room)
            .map_err(|message| QueryError { place: value_start..self.at(), message })?;
        Ok(Term { field, test, is_negated })
    }

    /// None for a word of a name, such as `aten::add`, `track::open` or `vector<int>`.
    fn head(&mut self) -> Result<Option<(Field, &'static str)>, QueryError> {
        let ends_key = |letter: char| letter.is_whitespace() || "<>=~:".contains(letter);
        let field = if self.take("arg.") {
            Field::Argument(Some(self.value(ends_key)?))
        } else {
            let (key, rest) = self.rest.split_at(self.rest.find(ends_key).unwrap_or(self.rest.len()));
            self.rest = rest;
            match key {
                "name" => Field::Name,
                "cat" | "category" => Field::Category,
                "role" => Field::Role,
                "track" => Field::Track,
                "device" => Field::Device,
                "depth" => Field::Depth,
                "dur" | "duration" => Field::Duration,
                "arg" => Field::Argument(None),
                "sql" if rest.starts_with('=') => Field::Sql,
                _ => return Ok(None),
            }
        };
        let is_path = self.rest.starts_with("::");
        Ok(OPERATORS
            .into_iter()
            .find(|operator| !is_path && self.take(operator))
            .map(|operator| (field, operator)))
    }

    /// Within quotes, two quotes stand for one. Backslashes are left to regular expressions.
    fn value(&mut self, ends: impl Fn(char) -> bool) -> Result<String, QueryError> {
        let start = self.at();
        if !self.take("\"") {
            let (value, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
            self.rest = rest;
            return Ok(value.to_owned());
        }
        let mut value = String::new();
        while let Some((part, rest)) = self.rest.split_once('"') {
            value.push_str(part);
            self.rest = rest;
            if !self.take("\"") {
                return Ok(value);
            }
            value.push('"');
        }
        Err(QueryError { place: start..self.text.len(), message: "this quote is never closed".to_owned() })
    }
}

fn test(field: &Field, operator: &str, value: String, pattern_room: usize) -> Result<Test, String> {
    let passing = ['<', '=', '>'].map(|sign| operator.contains(sign));
    let is_comparison = passing[0] || passing[2];
    match (field, operator) {
        (Field::Duration | Field::Depth, ":" | "~") => Err("compare it with <, <=, =, >= or >".to_owned()),
        (Field::Duration, _) => Ok(Test::Whole(passing, text::parse_time(&value)?)),
        (Field::Depth, _) => {
            Ok(Test::Whole(passing, value.parse().map_err(|_| "expected a depth, 0 being outermost")?))
        }
        (Field::Argument(_), _) if is_comparison => match value.parse() {
            Ok(bound) => Ok(Test::Number(passing, bound)),
            Err(_) => Err("expected a number".to_owned()),
        },
        _ if is_comparison => Err("text takes : (holds), = (is) or ~ (matches)".to_owned()),
        (Field::Argument(_), "=") => {
            Ok(Test::SameValue(value.clone(), value.parse().ok(), value.parse().ok()))
        }
        (Field::Role, "=") => Ok(Test::Equals(value.parse::<Role>()?.to_string())),
        (_, "=") => Ok(Test::Equals(value)),
        _ => {
            let pattern = if operator == "~" { value } else { regex::escape(&value) };
            // The last line of its message says what is wrong; the others repeat the pattern.
            let why = |error: regex::Error| {
                error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
            };
            RegexBuilder::new(&pattern)
                .case_insensitive(true)
                .size_limit(pattern_room)
                .build()
                .map(Test::Matches)
                .map_err(why)
        }
    }
}
