//! Parquet, one event a row and a row group at a time. `docs/formats.md` has the columns.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use tracescape_core::builder::PlaceKind;
use tracescape_core::model::joined;
use tracescape_core::sink::{Outline, Point, Sink, Span};
use tracescape_core::{Layer, Nanos};

use super::OutputFormat;
use crate::annex::Annex;

pub(super) const FORMAT: OutputFormat =
    OutputFormat { extension: "parquet", sink: |out, outline| Ok(Box::new(ParquetSink::new(out, outline)?)) };

/// In the order in which [`Group::write`] writes them.
const SCHEMA: &str = "message event {
    optional binary kind (STRING);
    optional binary name (STRING);
    optional binary category (STRING);
    optional int64 start_ns;
    optional int64 duration_ns;
    optional binary host (STRING);
    optional binary device (STRING);
    optional binary queue (STRING);
    optional int32 depth;
    optional int64 nth;
    optional binary to_host (STRING);
    optional binary to_device (STRING);
    optional binary to_queue (STRING);
    optional int32 to_depth;
    optional int64 to_nth;
    optional boolean async;
    optional double value;
    optional binary args (STRING);
    optional binary role (STRING);
}";

/// A row group ends at whichever comes first.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_ARGS_LEN: usize = 16 << 20;

struct Column<T: DataType> {
    values: Vec<T::T>,
    /// 1 for a row with a value, up to the last such row.
    levels: Vec<i16>,
}

impl<T: DataType> Default for Column<T> {
    fn default() -> Self {
        Self { values: Vec::new(), levels: Vec::new() }
    }
}

impl<T: DataType> Column<T> {
    fn set(&mut self, row: usize, value: impl Into<Option<T::T>>) {
        if let Some(value) = value.into() {
            self.levels.resize(row, 0);
            self.levels.push(1);
            self.values.push(value);
        }
    }

    fn write(mut self, rows: usize, out: &mut SerializedRowGroupWriter<Vec<u8>>) -> Result<(), ParquetError> {
        self.levels.resize(rows, 0);
        let mut column = out.next_column()?.expect("the schema has every column");
        column.typed::<T>().write_batch(&self.values, Some(&self.levels), None)?;
        column.close()
    }
}

/// Where an event is, or where a flow goes.
#[derive(Default)]
struct Whereabouts {
    /// Host, device and queue.
    path: [Column<ByteArrayType>; 3],
    depth: Column<Int32Type>,
    nth: Column<Int64Type>,
}

#[derive(Default)]
struct Group {
    rows: usize,
    args_len: usize,
    kind: Column<ByteArrayType>,
    name: Column<ByteArrayType>,
    category: Column<ByteArrayType>,
    start: Column<Int64Type>,
    duration: Column<Int64Type>,
    ends: [Whereabouts; 2],
    is_async: Column<BoolType>,
    value: Column<DoubleType>,
    args: Column<ByteArrayType>,
    role: Column<ByteArrayType>,
}

impl Group {
    fn write(self, file: &mut SerializedFileWriter<Vec<u8>>) -> Result<(), ParquetError> {
        let (rows, mut out) = (self.rows, file.next_row_group()?);
        [self.kind, self.name, self.category].into_iter().try_for_each(|text| text.write(rows, &mut out))?;
        [self.start, self.duration].into_iter().try_for_each(|time| time.write(rows, &mut out))?;
        for end in self.ends {
            end.path.into_iter().try_for_each(|name| name.write(rows, &mut out))?;
            end.depth.write(rows, &mut out)?;
            end.nth.write(rows, &mut out)?;
        }
        self.is_async.write(rows, &mut out)?;
        self.value.write(rows, &mut out)?;
        self.args.write(rows, &mut out)?;
        self.role.write(rows, &mut out)?;
        out.close().map(drop)
    }
}

fn fixed(text: &'static str) -> ByteArray {
    bytes::Bytes::from_static(text.as_bytes()).into()
}

struct ParquetSink<'a, W> {
    out: W,
    /// It wants a writer that can go to another thread, so it writes to a buffer that `out` drains.
    file: SerializedFileWriter<Vec<u8>>,
    outline: &'a Outline,
    /// Each label's name and category.
    labels: Vec<(ByteArray, Option<ByteArray>)>,
    place_names: Vec<ByteArray>,
    group: Group,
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
        let labels = outline.labels.iter().map(|label| {
            let category = Some(label.category.as_str()).filter(|category| !category.is_empty());
            (label.name.as_str().into(), category.map(ByteArray::from))
        });
        Ok(Self {
            out,
            file: SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build()))?,
            outline,
            labels: labels.collect(),
            place_names: annex.places.iter().map(|place| place.1.as_str().into()).collect(),
            group: Group::default(),
        })
    }

    /// Gives the new row's number in its group.
    fn begin_row(&mut self, kind: &'static str, place: usize, time: Nanos) -> io::Result<usize> {
        if self.group.rows == GROUP_ROWS || self.group.args_len >= GROUP_ARGS_LEN {
            self.write_group()?;
        }
        let row = self.group.rows;
        self.group.rows += 1;
        self.group.kind.set(row, fixed(kind));
        self.group.start.set(row, time);
        self.set_path(row, 0, place);
        Ok(row)
    }

    fn set_path(&mut self, row: usize, end: usize, leaf: usize) {
        let places = &self.outline.places;
        let device = places[leaf].parent;
        let queue = (places[leaf].kind != PlaceKind::Counter).then_some(leaf);
        let path = [device.and_then(|device| places[device].parent), device, queue];
        for (column, place) in self.group.ends[end].path.iter_mut().zip(path) {
            column.set(row, place.map(|place| self.place_names[place].clone()));
        }
    }

    fn set_label(&mut self, row: usize, label: usize, own_args: &[u8]) {
        let (name, category) = self.labels[label].clone();
        self.group.name.set(row, name);
        self.group.category.set(row, category);
        self.group.role.set(row, self.outline.labels[label].role.map(|role| fixed(role.name())));
        let args = joined(&self.outline.labels[label].args, own_args);
        if !args.is_empty() {
            self.group.args_len += args.len();
            self.group.args.set(row, ByteArray::from(&*String::from_utf8_lossy(&args)));
        }
    }

    fn write_group(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.group).write(&mut self.file)?;
        self.drain()
    }

    fn drain(&mut self) -> io::Result<()> {
        self.out.write_all(&std::mem::take(self.file.inner_mut()))
    }
}

impl<W: Write> Sink for ParquetSink<'_, W> {
    fn slice(&mut self, span: &Span) -> io::Result<()> {
        let Point { place, layer, time } = span.start;
        let row = self.begin_row(if layer == Layer::Instants { "instant" } else { "slice" }, place, time)?;
        self.set_label(row, span.label, span.args);
        self.group.duration.set(row, span.end.map(|end| end - time));
        self.group.is_async.set(row, self.outline.places[place].kind.is_async());
        if let Layer::Depth(depth) = layer {
            self.group.ends[0].depth.set(row, depth as i32);
        }
        Ok(())
    }

    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        for &(time, value) in samples {
            let row = self.begin_row("counter", counter, time)?;
            self.group.name.set(row, self.place_names[counter].clone());
            self.group.value.set(row, value);
        }
        Ok(())
    }

    fn flow(&mut self, [from, to]: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()> {
        let row = self.begin_row("flow", from.place, from.time)?;
        self.set_label(row, label, &[]);
        self.set_path(row, 1, to.place);
        self.group.duration.set(row, to.time - from.time);
        for (end, point) in self.group.ends.iter_mut().zip([from, to]) {
            end.depth.set(row, if let Layer::Depth(depth) = point.layer { depth as i32 } else { -1 });
        }
        for (end, position) in self.group.ends.iter_mut().zip(positions.into_iter().flatten()) {
            end.nth.set(row, position as i64);
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.group.rows > 0 {
            self.write_group()?;
        }
        self.file.finish()?;
        self.drain()
    }
}
