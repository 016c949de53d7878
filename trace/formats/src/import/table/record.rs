//! The rows of a CSV file, each with its place, and with how it ends.

use std::io::{self, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};
use tracescape_core::input::{Input, newlines};

use super::MAX_COLUMNS;

const MAX_ROW_LEN: usize = 64 << 20;
/// The parser keeps eight bytes for each field, however short.
const MAX_DELIMITERS: usize = 8 << 20;

/// Why there is no further row, though the file goes on.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(in crate::import) enum Stop {
    #[error("is longer than the limit of 64 MiB, or has a quote that is never closed")]
    TooLong,
    #[error("has millions of fields, or a quote that is never closed")]
    TooWide,
    /// By a fault of its compression.
    #[error("is cut off")]
    Cut,
    #[error("has a quote that is never closed")]
    OpenQuote,
}

pub(in crate::import) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Lets the parser read ahead, while the input stays at the start of the row.
struct Feed<'i, 'a> {
    input: &'i mut Input<'a>,
    line: u64,
    /// The bytes that the parser has got, and those of them that the input has moved past.
    given: u64,
    passed: u64,
    delimiter: u8,
    /// In what the parser has asked for since this row began.
    delimiters: usize,
    has_added_break: bool,
    stop: Option<Stop>,
}

impl Feed<'_, '_> {
    fn ahead(&self) -> usize {
        (self.given - self.passed) as usize
    }

    fn pass(&mut self, len: usize) {
        self.line += newlines(&self.input.bytes()[..len]);
        self.input.consume(len);
        self.passed += len as u64;
    }

    fn pass_empty_lines(&mut self) {
        self.pass(self.input.bytes()[..self.ahead()].iter().take_while(|byte| is_line_end(byte)).count());
    }
}

impl Read for Feed<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.pass_empty_lines();
        let ahead = self.ahead();
        self.stop = match self.input.fill(ahead + 1) {
            _ if ahead > MAX_ROW_LEN => Some(Stop::TooLong),
            _ if self.delimiters > MAX_DELIMITERS => Some(Stop::TooWide),
            true => {
                let len = (&self.input.bytes()[ahead..]).read(buffer)?;
                self.delimiters += memchr::memchr_iter(self.delimiter, &buffer[..len]).count();
                self.given += len as u64;
                return Ok(len);
            }
            false if ahead > 0 && self.input.fault().is_some() => Some(Stop::Cut),
            // The last row needs no line break of its own. If one does not end it, a quote is open.
            false if ahead > 0 && !self.has_added_break => {
                self.has_added_break = true;
                return (&b"\n"[..]).read(buffer);
            }
            false => (ahead > 0).then_some(Stop::OpenQuote),
        };
        Ok(0)
    }
}

/// The row at whose start the input stands.
pub(in crate::import) struct Record<'i, 'a> {
    reader: Reader<Feed<'i, 'a>>,
    fields: ByteRecord,
}

impl<'i, 'a> Record<'i, 'a> {
    pub fn new(input: &'i mut Input<'a>, delimiter: u8) -> Self {
        let feed = Feed {
            line: input.line(),
            input,
            given: 0,
            passed: 0,
            delimiter,
            delimiters: 0,
            has_added_break: false,
            stop: None,
        };
        let reader =
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(feed);
        Self { reader, fields: ByteRecord::new() }
    }

    /// Goes to the next row, and tells whether there is one.
    pub fn advance(&mut self) -> Result<bool, Stop> {
        let (parsed, feed) = (self.reader.position().byte(), self.reader.get_mut());
        feed.pass((parsed.saturating_sub(feed.passed) as usize).min(feed.ahead()));
        feed.delimiters = 0;
        let has_row = self.reader.read_byte_record(&mut self.fields).unwrap_or(false);
        let feed = self.reader.get_mut();
        feed.pass_empty_lines();
        feed.stop.map_or(Ok(has_row), Err)
    }

    pub fn input(&self) -> &Input<'a> {
        self.reader.get_ref().input
    }

    pub fn line(&self) -> u64 {
        self.reader.get_ref().line
    }

    /// It is the file's last and has no line break, so it may be cut.
    pub fn is_unended(&self) -> bool {
        self.reader.get_ref().has_added_break
    }

    /// At most one more than any header may have.
    pub fn field_count(&self) -> usize {
        self.fields.len().min(MAX_COLUMNS + 1)
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        self.fields.iter().take(MAX_COLUMNS + 1).map(|field| match field {
            // After a space, the parser takes quotes for text.
            [b' ', spaced @ ..] if let [b'"', text @ .., b'"'] = spaced.trim_ascii() => text,
            field => field.trim_ascii(),
        })
    }

    /// Whether the open quote is a stray one, and not that of a text in which the file was cut.
    pub fn has_swallowed_rows(&self, field_count: usize) -> bool {
        let mut lines = self.fields.iter().next_back().unwrap_or_default().split(is_line_end).skip(1);
        lines.any(|line| line.split(|&byte| byte == self.reader.get_ref().delimiter).count() >= field_count)
    }
}
