//! CSV with a header, as query engines and spreadsheets save it.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::cell::Cell;
use super::layout::{Layout, Role};
use super::rows::Rows;
use super::{MAX_COLUMNS, Tables};
use crate::builder::Builder;
use crate::import::lines::text;
use crate::import::{HEAD_LEN, Input, Source, TimeUnit};
use crate::model::Nanos;

pub const NAME: &str = "csv";

const DELIMITERS: [u8; 3] = *b"\t;,";
const MAX_TITLE_LINES: usize = 100;
const MAX_ROW_LEN: usize = 64 << 20;

pub fn recognises(head: &[u8]) -> bool {
    dialect(head).is_some()
}

/// Where the header begins, and its delimiter.
fn dialect(head: &[u8]) -> Option<(usize, u8)> {
    let head = &head[..head.len().min(HEAD_LEN)];
    let mut next = 0;
    let lines = head.split_inclusive(is_line_end).map(|line| {
        next += line.len();
        (next - line.len(), line.trim_ascii())
    });
    let lines = lines.filter(|(_, line)| !is_filler(line));
    let lines = lines.take_while(|(_, line)| !is_of_another_format(line)).take(MAX_TITLE_LINES + 1);
    let headers: Vec<_> = lines.map(|(start, line)| (start, known_columns(line))).collect();
    let whole = headers.iter().find(|(_, (_, known))| *known >= 2);
    // A first line with one known column is told which others it lacks.
    let (start, (delimiter, _)) = whole.or(headers.first().filter(|(_, (_, known))| *known > 0))?;
    Some((*start, *delimiter))
}

/// The delimiter that finds the most columns of names and times in `line`, and how many it finds.
fn known_columns(line: &[u8]) -> (u8, usize) {
    let known = |delimiter: u8| {
        let roles = line
            .split(|&byte| byte == delimiter)
            .filter_map(|name| Role::of(text(name).trim().trim_matches('"')));
        (delimiter, roles.filter(|(role, _)| role.is_time() || *role == Role::Name).count())
    };
    let delimiters = DELIMITERS.into_iter().filter(|delimiter| line.contains(delimiter));
    delimiters.map(known).max_by_key(|(_, count)| *count).unwrap_or_default()
}

/// An empty row, or the line from which Excel takes the delimiter.
fn is_filler(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.strip_prefix(b"sep=").unwrap_or(line).iter().all(|byte| DELIMITERS.contains(byte))
}

fn is_of_another_format(line: &[u8]) -> bool {
    matches!(line, [b'[' | b'{', ..]) || line.iter().any(|byte| byte.is_ascii_control() && *byte != b'\t')
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub(in crate::import) fn import(
    input: &mut Input,
    source: &Source,
    builder: &mut Builder,
    tables: &mut Tables,
    unit: Option<TimeUnit>,
) -> Result<Nanos, String> {
    let (start, delimiter) = dialect(input.bytes()).ok_or("it has no header")?;
    let has_title = !input.bytes()[..start].split(is_line_end).all(is_filler);
    input.consume(start);
    if has_title {
        builder.warnings.note(format!("The text above the header, at {}, was skipped", input.place()));
    }
    let mut record = Record::new(delimiter);
    record.advance(input)?;
    let names: Vec<String> = record.fields().map(text).collect();
    let field_count = names.len();
    let layout =
        Layout::new(names, source, unit).map_err(|cause| format!("{cause}, at {}", input.place()))?;
    let mut rows = Rows::new(builder, &mut tables.tracks, &layout, source, NAME);
    let mut count = 0;
    loop {
        match record.advance(input) {
            Ok(true) if record.fields().all(|field| field.trim_ascii().is_empty()) => continue,
            Ok(true) => count += 1,
            Ok(false) => break,
            Err(cause) => {
                rows.builder.warnings.note(format!("Reading stopped at {cause}"));
                count += 1;
                break;
            }
        }
        if record.field_count != field_count {
            let fault = "Rows with more or fewer fields than the header were skipped";
            rows.builder.warnings.count(fault, || input.place());
            continue;
        }
        if record.fields().any(|field| str::from_utf8(field).is_err()) {
            rows.builder
                .warnings
                .count("Rows are not UTF-8, and lose the letters that are not", || input.place());
        }
        if delimiter == b';' {
            record.replace_decimal_commas(&layout);
        }
        let cells =
            record.fields().zip(&layout.columns).map(|(field, column)| Cell::parse(field, column.role));
        rows.read(&cells.chain(layout.constants()).collect::<Vec<_>>(), || input.place());
    }
    let kept = rows.kept;
    tables.end_file(source, kept, count, input.offset())
}

/// The row at whose start the input stands.
struct Record {
    reader: Reader,
    /// The fields end to end, without their quotes.
    text: Vec<u8>,
    ends: Vec<usize>,
    field_count: usize,
    len_in_file: usize,
}

impl Record {
    fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { reader, text: vec![0; 1024], ends: vec![0; MAX_COLUMNS + 2], field_count: 0, len_in_file: 0 }
    }

    /// Goes to the next row, and tells whether there is one. Fails with what stops the reading.
    fn advance(&mut self, input: &mut Input) -> Result<bool, String> {
        input.consume(std::mem::take(&mut self.len_in_file));
        self.field_count = 0;
        while input.fill(1) && is_line_end(&input.bytes()[0]) {
            input.consume(1);
        }
        if input.bytes().is_empty() {
            return Ok(false);
        }
        let mut text_len = 0;
        loop {
            let stop = |cause: &str, input: &Input| Err(format!("{cause}, at {}", input.place()));
            if self.len_in_file > MAX_ROW_LEN {
                return stop("a row of over 64 MiB", input);
            }
            let is_at_end = !input.fill(self.len_in_file + 1);
            if is_at_end && input.fault().is_some() {
                return stop("a row that is cut off", input);
            }
            // The last row needs no line break of its own.
            let rest = if is_at_end { b"\n" } else { &input.bytes()[self.len_in_file..] };
            let (outcome, read, written, ended) =
                self.reader.read_record(rest, &mut self.text[text_len..], &mut self.ends[self.field_count..]);
            self.len_in_file += if is_at_end { 0 } else { read };
            (text_len, self.field_count) = (text_len + written, self.field_count + ended);
            match outcome {
                ReadRecordResult::Record | ReadRecordResult::End => return Ok(true),
                ReadRecordResult::InputEmpty if is_at_end => {
                    return stop("a quote that is never closed", input);
                }
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                // It stays one more than any header may have.
                ReadRecordResult::OutputEndsFull => self.field_count = MAX_COLUMNS + 1,
            }
        }
    }

    fn spans(ends: &[usize]) -> impl Iterator<Item = std::ops::Range<usize>> {
        [0].iter().chain(ends).zip(ends).map(|(&start, &end)| start..end)
    }

    fn fields(&self) -> impl Iterator<Item = &[u8]> {
        Self::spans(&self.ends[..self.field_count]).map(|span| &self.text[span])
    }

    /// A spreadsheet parts fields with semicolons where the comma is the decimal point.
    fn replace_decimal_commas(&mut self, layout: &Layout) {
        for (span, column) in Self::spans(&self.ends[..self.field_count]).zip(&layout.columns) {
            if column.role.is_some_and(Role::is_number) {
                self.text[span].iter_mut().filter(|byte| **byte == b',').for_each(|byte| *byte = b'.');
            }
        }
    }
}
