//! The pages of one column in one row group, refused if they claim more than they can hold.

use std::fs::File;
use std::io::{Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use super::guard::refuse;
use super::thrift::{self, varint};

/// DuckDB's, the largest in use, have 100 MB.
const MAX_PAGE_LEN: u64 = 256 << 20;
const MAX_HEADER_LEN: u64 = 16 << 20;
/// For a dictionary and a page of every column.
const MAX_HELD: u64 = 1 << 30;

/// `held` counts the bytes that the columns of the row group hold together.
pub(super) fn open(
    file: &Arc<File>,
    chunk: &ColumnChunkMetaData,
    rows: u64,
    held: &Arc<AtomicU64>,
) -> Result<Box<dyn PageReader>> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let end = u64::try_from(start).ok().zip(u64::try_from(chunk.compressed_size()).ok());
    if end.is_none_or(|(start, len)| start + len > file.len()) {
        return refuse("a column lies outside the file");
    }
    // Writers differ on whether the column's size counts its dictionary, so it is no exact bound.
    let max_page_len = (chunk.compressed_size() as u64).saturating_mul(1 << 15).min(MAX_PAGE_LEN);
    let headers = Arc::new(CheckedHeaders { file: file.clone(), max_page_len });
    let pages = SerializedPageReader::new(headers, chunk, rows as usize, None)?;
    let has_levels = chunk.column_descr().max_def_level() > 0;
    Ok(Box::new(CheckedPages { pages, rows, has_levels, held: held.clone(), largest: 0 }))
}

/// The crate asks for a stream where it expects a page's header, and for bytes elsewhere.
struct CheckedHeaders {
    file: Arc<File>,
    max_page_len: u64,
}

impl Length for CheckedHeaders {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedHeaders {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let (mut stream, mut page_len) = (self.file.get_read(start)?.take(MAX_HEADER_LEN), None);
        thrift::walk(&mut stream, |path, number| {
            if path == thrift::PAGE_LEN {
                page_len = page_len.max(Some(number as u64));
            }
        })?;
        if page_len.is_none_or(|len| len > self.max_page_len) {
            return refuse(format!("the page at byte {start} is damaged, or has over 256 MiB"));
        }
        self.get_bytes(start, (MAX_HEADER_LEN - stream.limit()) as usize).map(Cursor::new)
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes> {
        self.file.get_bytes(start, len)
    }
}

struct CheckedPages {
    pages: SerializedPageReader<CheckedHeaders>,
    rows: u64,
    has_levels: bool,
    held: Arc<AtomicU64>,
    /// The most that one of its data pages has taken.
    largest: u64,
}

impl CheckedPages {
    fn check(&mut self, page: &Page) -> Result<()> {
        let (len, count) = (page.buffer().len() as u64, u64::from(page.num_values()));
        let lists_of_lengths = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => 0,
        };
        let (is_plausible, further) = if page.is_dictionary_page() {
            (count <= 8 * len, len + count * size_of::<ByteArray>() as u64)
        } else {
            let further = (len + lists_of_lengths * count * 4).saturating_sub(self.largest);
            self.largest += further;
            let fits = lists_of_lengths == 0 || self.check_lengths(page, lists_of_lengths).is_some();
            (count <= self.rows && fits, further)
        };
        if !is_plausible {
            return refuse("a page counts more values than it can hold");
        }
        if self.held.fetch_add(further, Relaxed) + further > MAX_HELD {
            return refuse("the pages of a row group take over 1 GiB at once");
        }
        Ok(())
    }

    /// Delta-encoded strings begin with lists of lengths, each with a count of its own.
    fn check_lengths(&self, page: &Page, lists: u64) -> Option<()> {
        let levels_len = match *page {
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                def_levels_byte_len.checked_add(rep_levels_byte_len)?
            }
            _ if !self.has_levels => 0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                u32::from_le_bytes(*page.buffer().first_chunk()?).checked_add(4)?
            }
            _ => return None,
        };
        let mut bytes = page.buffer().get(levels_len as usize..)?;
        // A page of nulls may have no values at all.
        if bytes.is_empty() {
            return Some(());
        }
        for list in 1..=lists {
            let [block_len, parts, count, _first] = [(); 4].map(|()| varint(&mut bytes).ok());
            let count = count.filter(|&count| count <= page.num_values().into())?;
            if list < lists {
                bytes = skip_deltas(bytes, block_len?, parts?, count.saturating_sub(1))?;
            }
        }
        Some(())
    }
}

/// Each block has its least delta, a width for each of its parts, and the parts that are needed.
fn skip_deltas(mut bytes: &[u8], block_len: u64, parts: u64, mut count: u64) -> Option<&[u8]> {
    let part_len = block_len.checked_div(parts).filter(|&len| len > 0)?;
    while count > 0 {
        varint(&mut bytes).ok()?;
        let widths;
        (widths, bytes) = bytes.split_at_checked(parts.try_into().ok()?)?;
        for &width in widths {
            if count > 0 {
                bytes = bytes.get(usize::try_from(part_len.checked_mul(width.into())? / 8).ok()?..)?;
                count = count.saturating_sub(part_len);
            }
        }
    }
    Some(bytes)
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.pages.get_next_page()?;
        page.iter().try_for_each(|page| self.check(page))?;
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }

    /// Only the rows of lists span pages.
    fn at_record_boundary(&mut self) -> Result<bool> {
        Ok(true)
    }
}
