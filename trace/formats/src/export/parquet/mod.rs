//! Parquet, one event a row and a row group at a time. `docs/formats.md` has the columns.

mod group;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tracescape_core::Nanos;
use tracescape_core::background::Background;
use tracescape_core::memory::locked;
use tracescape_core::sink::{Outline, Point, Sink, Span};

use super::OutputFormat;
use crate::annex::Annex;
use group::{Chunk, Event, Group, SCHEMA};

pub(super) const FORMAT: OutputFormat =
    OutputFormat { extension: "parquet", sink: |out, outline| Ok(Box::new(ParquetSink::new(out, outline)?)) };

/// A row group ends at whichever comes first. A small budget has less text in each.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_TEXT: (u64, u64) = (1 << 20, 16 << 20);
/// So many groups are encoded at once.
const MAX_WAITING: usize = 4;

type Encoded = Mutex<Option<parquet::errors::Result<Vec<Chunk>>>>;

struct ParquetSink<'a, W> {
    out: W,
    /// It wants a writer that can go to another thread, so it writes to a buffer that `out` drains.
    file: SerializedFileWriter<Vec<u8>>,
    outline: &'a Outline,
    place_names: Vec<String>,
    group: Group,
    waiting: VecDeque<Background<Encoded>>,
}

impl<'a, W: Write> ParquetSink<'a, W> {
    pub fn new(out: W, outline: &'a Outline) -> io::Result<Self> {
        let annex = Annex::with_places(outline);
        let entry = KeyValue::new(Annex::KEY.to_owned(), serde_json::to_string(&annex)?);
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_column_statistics_enabled("args".into(), EnabledStatistics::None)
            .set_key_value_metadata(Some(vec![entry]));
        for column in ["start_ns", "duration_ns", "nth", "to_nth"] {
            properties = properties
                .set_column_dictionary_enabled(column.into(), false)
                .set_column_encoding(column.into(), Encoding::DELTA_BINARY_PACKED);
        }
        let schema = Arc::new(parse_message_type(SCHEMA)?);
        Ok(Self {
            out,
            file: SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build()))?,
            outline,
            place_names: annex.places.into_iter().map(|place| place.1).collect(),
            group: Group::default(),
            waiting: VecDeque::new(),
        })
    }

    fn push(&mut self, at: Point, event: Event, args: &[u8]) -> io::Result<()> {
        self.group.push(self.outline, &self.place_names, at, event, args);
        let most_text = (self.outline.memory.quarter() / 8).clamp(GROUP_TEXT.0, GROUP_TEXT.1);
        if self.group.len() == GROUP_ROWS || self.group.text_len() as u64 >= most_text {
            self.end_group();
            self.write_down_to(MAX_WAITING.min(rayon::current_num_threads()))?;
        }
        Ok(())
    }

    fn end_group(&mut self) {
        let (group, properties) = (std::mem::take(&mut self.group), self.file.properties().clone());
        let columns = self.file.schema_descr().columns().to_vec();
        self.waiting.push_back(Background::start(move || Some(group.encode(columns, properties)).into()));
    }

    fn write_down_to(&mut self, most: usize) -> io::Result<()> {
        while self.waiting.len() > most
            && let Some(group) = self.waiting.pop_front()
        {
            let mut out = self.file.next_row_group()?;
            for (bytes, chunk) in locked(group.wait()).take().transpose()?.into_iter().flatten() {
                out.append_column(&bytes, chunk)?;
            }
            out.close()?;
            self.drain()?;
        }
        Ok(())
    }

    fn drain(&mut self) -> io::Result<()> {
        self.out.write_all(&std::mem::take(self.file.inner_mut()))
    }
}

impl<W: Write> Sink for ParquetSink<'_, W> {
    fn slice(&mut self, &Span { start, end, label, args }: &Span) -> io::Result<()> {
        self.push(start, Event::Slice { label, end }, args)
    }

    fn samples(&mut self, place: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        let at = |time: Nanos| Point { place, layer: tracescape_core::Layer::Instants, time };
        samples.iter().try_for_each(|&(time, value)| self.push(at(time), Event::Sample(value), &[]))
    }

    fn flow(&mut self, [from, to]: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()> {
        self.push(from, Event::Flow { label, to, positions }, &[])
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.group.len() > 0 {
            self.end_group();
        }
        self.write_down_to(0)?;
        self.file.finish()?;
        self.drain()
    }
}
