//! CSV with a header, as query engines and spreadsheets save it.

use tracescape_core::Nanos;

use super::cell::{Cell, Place};
use super::heading::Heading;
use super::layout::{Layout, Purpose};
use super::reader::TableReader;
use super::record::{Record, Stop, is_line_end};
use super::rows::Rows;
use super::{MAX_COLUMNS, Tables, refuse};
use crate::import::format::{Format, HEAD_LEN, Import};
use crate::import::lines::text;

pub(in crate::import) const FORMAT: Format = super::table_format(NAME, recognises, import);

const NAME: &str = "csv";

const DELIMITERS: [u8; 3] = *b"\t;,";
const FENCE: &[u8] = b"```";
const MAX_TITLE_LINES: usize = 100;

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
        let known = purposes.filter(|Heading { purpose, .. }| purpose.is_time() || *purpose == Purpose::Name);
        (delimiter, known.count())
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

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let unit = state.time_unit;
    let tables = state.shared::<Tables>();
    let (start, delimiter) = dialect(input.bytes()).ok_or("it has no header")?;
    let has_title = !input.bytes()[..start].split(is_line_end).all(is_filler);
    input.consume(start);
    if has_title {
        builder.warnings.note(format!("The text above the header, at {}, was skipped", input.place()));
    }
    let mut record = Record::new(input, delimiter);
    record.advance().map_err(|stop| format!("its header at {} {stop}", record.input().place()))?;
    let header: Vec<Vec<u8>> = record.fields().map(Vec::from).collect();
    let layout = Layout::new(header.iter().map(|name| text(name)).collect(), source, unit)
        .map_err(|cause| format!("{cause}, at {}", record.input().place()))?;
    let mut reader =
        TableReader::of_text(Rows::new(builder, &mut tables.tracks, &layout, source, NAME), delimiter);
    let outcome = read_rows(&mut record, &header, &mut reader);
    let (count, kept) =
        outcome.and_then(|count| Ok((count, reader.finish()?))).map_err(|cause| refuse(builder, cause))?;
    tables.end_file(source, kept, count, record.input().offset())
}

/// Gives their number.
fn read_rows(record: &mut Record, header: &[Vec<u8>], reader: &mut TableReader) -> Result<u64, String> {
    let layout = reader.rows.layout;
    // A delimiter may follow the last field of the header, or that of every row.
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let (mut count, mut first_len, mut flaw) = (0, None, String::new());
    let cut_at = loop {
        let outcome = record.advance();
        let place = Place::Line { line: record.line(), byte: record.input().offset() };
        match outcome {
            Ok(true) => {}
            Ok(false) => return Ok(count),
            Err(Stop::Cut) => break place,
            Err(Stop::OpenQuote) if !record.has_swallowed_rows(named) => break place,
            Err(stop) => return Err(format!("the row at {place} {stop}")),
        }
        let width = record.field_count();
        // Files that were joined with `cat` repeat their header.
        if record.fields().all(<[u8]>::is_empty)
            || record.fields().eq(header.iter().map(Vec::as_slice))
            || width == 1 && record.fields().any(|field| field.starts_with(FENCE))
        {
            continue;
        }
        if width < named && record.is_unended() {
            break place;
        }
        let is_padded = || record.fields().skip(header.len()).all(<[u8]>::is_empty);
        let len = *first_len.get_or_insert(width.min(MAX_COLUMNS));
        let has_further = width > header.len() && !(width == len && is_padded());
        if width < named || has_further {
            let hint = if width > named { ". A field that holds the delimiter needs quotes" } else { "" };
            return Err(format!("the row at {place} has {width} fields, and the header {named}{hint}"));
        }
        if record.fields().any(|field| !field.is_ascii() && str::from_utf8(field).is_err()) {
            let fault = "Rows are not UTF-8, and show the letters that are not by their codes";
            reader.rows.builder.warnings.count(fault, || place.to_string());
        }
        let fields = record.fields().chain(std::iter::repeat(&[][..])).take(header.len());
        let cells = fields.zip(&layout.columns).map(|(field, column)| Cell::parse(field, column.purpose));
        match reader.push(&mut Vec::from_iter(cells.chain(layout.constants())), place) {
            Ok(()) => count += 1,
            Err(refused) if record.is_unended() && refused.column == Some(width - 1) => {
                flaw = format!(": {}", refused.cause);
                break place;
            }
            Err(refused) => return Err(refused.cause),
        }
    };
    reader.rows.builder.warnings.note(format!("The file is cut off within its last row, at {cut_at}{flaw}"));
    Ok(count + 1)
}
