//! CSV with a header, as query engines and spreadsheets save it.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use tracescape_core::Nanos;
use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Source, newlines};

use super::cell::{Cell, Place};
use super::heading::Heading;
use super::layout::{Layout, Purpose};
use super::reader::TableReader;
use super::rows::Rows;
use super::{MAX_COLUMNS, Tables, refuse};
use crate::import::HEAD_LEN;
use crate::import::format::{Format, ImportState};
use crate::import::lines::text;

pub(in crate::import) const FORMAT: Format = Format {
    has_events: false,
    is_part_folder: super::is_partition,
    select: super::drop_markers,
    ..Format::new(NAME, recognises, import)
};

const NAME: &str = "csv";

const DELIMITERS: [u8; 3] = *b"\t;,";
const FENCE: &[u8] = b"```";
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
        let purposes = line
            .split(|&byte| byte == delimiter)
            .filter_map(|name| Heading::of(text(name).trim().trim_matches('"')));
        (
            delimiter,
            purposes.filter(|Heading { purpose, .. }| purpose.is_time() || *purpose == Purpose::Name).count(),
        )
    };
    let delimiters = DELIMITERS.into_iter().filter(|delimiter| line.contains(delimiter));
    delimiters.map(known).max_by_key(|(_, count)| *count).unwrap_or_default()
}

/// An empty row, the line from which Excel takes the delimiter, or Markdown's fence.
fn is_filler(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.starts_with(FENCE)
        || line.strip_prefix(b"sep=").unwrap_or(line).iter().all(|byte| DELIMITERS.contains(byte))
}

fn is_of_another_format(line: &[u8]) -> bool {
    matches!(line, [b'[' | b'{', ..]) || line.iter().any(|byte| byte.is_ascii_control() && *byte != b'\t')
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn import(
    input: &mut Input,
    source: &Source,
    builder: &mut Builder,
    state: &mut ImportState,
) -> Result<Nanos, String> {
    let unit = state.time_unit;
    let tables = state.shared::<Tables>();
    let (start, delimiter) = dialect(input.bytes()).ok_or("it has no header")?;
    let has_title = !input.bytes()[..start].split(is_line_end).all(is_filler);
    input.consume(start);
    if has_title {
        builder.warnings.note(format!("The text above the header, at {}, was skipped", input.place()));
    }
    let mut record = Record::new(delimiter, input.line());
    record.advance(input).map_err(|stop| format!("its header at {} {}", input.place(), stop.describe()))?;
    let header: Vec<Vec<u8>> = record.fields().map(Vec::from).collect();
    let layout = Layout::new(header.iter().map(|name| text(name)).collect(), source, unit)
        .map_err(|cause| format!("{cause}, at {}", input.place()))?;
    let mut reader =
        TableReader::of_text(Rows::new(builder, &mut tables.tracks, &layout, source, NAME), delimiter);
    let outcome = read_rows(input, &mut record, &header, &mut reader);
    let (count, kept) =
        outcome.and_then(|count| Ok((count, reader.finish()?))).map_err(|cause| refuse(builder, cause))?;
    tables.end_file(source, kept, count, input.offset())
}

/// Gives their number.
fn read_rows(
    input: &mut Input,
    record: &mut Record,
    header: &[Vec<u8>],
    reader: &mut TableReader,
) -> Result<u64, String> {
    let layout = reader.rows.layout;
    // A delimiter may follow the last field of the header, or that of every row.
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let (mut count, mut first_len, mut flaw) = (0, None, String::new());
    let cut_at = loop {
        let outcome = record.advance(input);
        let place = Place::Line { line: record.line, byte: input.offset() };
        match outcome {
            Ok(true) => {}
            Ok(false) => return Ok(count),
            Err(Stop::Cut) => break place,
            Err(Stop::OpenQuote) if !record.has_swallowed_rows(named) => break place,
            Err(stop) => return Err(format!("the row at {place} {}", stop.describe())),
        }
        // Files that were joined with `cat` repeat their header.
        if record.fields().all(<[u8]>::is_empty)
            || record.fields().eq(header.iter().map(Vec::as_slice))
            || record.field_count == 1 && record.text.starts_with(FENCE)
        {
            continue;
        }
        if record.field_count < named && record.is_unended {
            break place;
        }
        let is_padded = |record: &Record| record.fields().skip(header.len()).all(<[u8]>::is_empty);
        let len = *first_len.get_or_insert(record.field_count.min(MAX_COLUMNS));
        let has_further =
            record.field_count > header.len() && !(record.field_count == len && is_padded(record));
        if record.field_count < named || has_further {
            let hint = if record.field_count > named {
                ". A field that holds the delimiter needs quotes"
            } else {
                ""
            };
            return Err(format!(
                "the row at {place} has {} fields, and the header {named}{hint}",
                record.field_count
            ));
        }
        if record.fields().any(|field| !field.is_ascii() && str::from_utf8(field).is_err()) {
            let fault = "Rows are not UTF-8, and show the letters that are not by their codes";
            reader.rows.builder.warnings.count(fault, || place.to_string());
        }
        let fields = record.fields().chain(std::iter::repeat(&[][..])).take(header.len());
        let cells = fields.zip(&layout.columns).map(|(field, column)| Cell::parse(field, column.purpose));
        match reader.push(&mut Vec::from_iter(cells.chain(layout.constants())), place) {
            Ok(()) => count += 1,
            Err(refused) if record.is_unended && refused.column == Some(record.field_count - 1) => {
                flaw = format!(": {}", refused.cause);
                break place;
            }
            Err(refused) => return Err(refused.cause),
        }
    };
    reader.rows.builder.warnings.note(format!("The file is cut off within its last row, at {cut_at}{flaw}"));
    Ok(count + 1)
}

/// Why there is no further row, though the file goes on.
enum Stop {
    TooLong,
    /// By a fault of its compression.
    Cut,
    OpenQuote,
}

impl Stop {
    fn describe(&self) -> &'static str {
        match self {
            Self::TooLong => "is longer than the limit of 64 MiB, or has a quote that is never closed",
            Self::Cut => "is cut off",
            Self::OpenQuote => "has a quote that is never closed",
        }
    }
}

/// The row at whose start the input stands.
struct Record {
    reader: Reader,
    /// The fields end to end, without their quotes.
    text: Vec<u8>,
    ends: Vec<usize>,
    field_count: usize,
    len_in_file: usize,
    delimiter: u8,
    line: u64,
    /// It is the file's last and has no line break, so it may be cut.
    is_unended: bool,
    /// How much of `text` an open quote holds.
    open: std::ops::Range<usize>,
}

impl Record {
    fn new(delimiter: u8, line: u64) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            text: vec![0; 1024],
            ends: vec![0; MAX_COLUMNS + 2],
            field_count: 0,
            len_in_file: 0,
            delimiter,
            line,
            is_unended: false,
            open: 0..0,
        }
    }

    /// Goes to the next row, and tells whether there is one.
    fn advance(&mut self, input: &mut Input) -> Result<bool, Stop> {
        let len = std::mem::take(&mut self.len_in_file);
        self.line += newlines(&input.bytes()[..len]);
        input.consume(len);
        self.field_count = 0;
        while input.fill(1) && is_line_end(&input.bytes()[0]) {
            self.line += u64::from(input.bytes()[0] == b'\n');
            input.consume(1);
        }
        if input.bytes().is_empty() {
            return Ok(false);
        }
        let mut text_len = 0;
        loop {
            if self.len_in_file > MAX_ROW_LEN {
                return Err(Stop::TooLong);
            }
            let is_at_end = !input.fill(self.len_in_file + 1);
            if is_at_end && input.fault().is_some() {
                return Err(Stop::Cut);
            }
            self.is_unended = is_at_end;
            // The last row needs no line break of its own.
            let rest = if is_at_end { b"\n" } else { &input.bytes()[self.len_in_file..] };
            let (outcome, read, written, ended) =
                self.reader.read_record(rest, &mut self.text[text_len..], &mut self.ends[self.field_count..]);
            self.len_in_file += if is_at_end { 0 } else { read };
            (text_len, self.field_count) = (text_len + written, self.field_count + ended);
            match outcome {
                ReadRecordResult::Record | ReadRecordResult::End => return Ok(true),
                ReadRecordResult::InputEmpty if is_at_end => {
                    self.open = self.ends[..self.field_count].last().map_or(0, |&end| end)..text_len;
                    return Err(Stop::OpenQuote);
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
        Self::spans(&self.ends[..self.field_count]).map(|span| match &self.text[span] {
            // After a space, the parser takes quotes for text.
            [b' ', spaced @ ..] if let [b'"', text @ .., b'"'] = spaced.trim_ascii() => text,
            field => field.trim_ascii(),
        })
    }

    /// Whether the open quote is a stray one, and not that of a text in which the file was cut.
    fn has_swallowed_rows(&self, field_count: usize) -> bool {
        let mut lines = self.text[self.open.clone()].split(is_line_end).skip(1);
        lines.any(|line| line.split(|&byte| byte == self.delimiter).count() >= field_count)
    }
}
