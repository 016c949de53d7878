//! The rows of one row group. They are gathered with little work, and encoded on another thread.

use bytes::Bytes;
use parquet::column::writer::{ColumnCloseResult, get_column_writer, get_typed_column_writer};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;
use tracescape_core::builder::PlaceKind;
use tracescape_core::model::{joined, valid};
use tracescape_core::sink::{Outline, Point};
use tracescape_core::{Layer, Nanos, Role};

/// In the order in which [`Group::encode`] writes them.
pub(super) const SCHEMA: &str = "message event {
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

/// The values of so many rows are in the processor's cache together.
const BATCH_LEN: usize = 1024;

pub(super) type Chunk = (Bytes, ColumnCloseResult);

pub(super) enum Event {
    Slice { label: usize, end: Option<Nanos> },
    Sample(f64),
    Flow { label: usize, to: Point, positions: Option<[u64; 2]> },
}

struct Row {
    at: Point,
    event: Event,
    /// Of its arguments in the group's text.
    start: usize,
    end: usize,
}

struct Label {
    name: ByteArray,
    category: Option<ByteArray>,
    args: Vec<u8>,
    role: Option<Role>,
}

struct Place {
    /// Host, device and queue.
    path: [Option<ByteArray>; 3],
    name: ByteArray,
    is_async: bool,
}

/// It has its own copy of the names that it uses.
#[derive(Default)]
pub(super) struct Group {
    rows: Vec<Row>,
    text: Vec<u8>,
    /// What its rows' labels add to that.
    shared_len: usize,
    labels: FxHashMap<usize, Label>,
    places: FxHashMap<usize, Place>,
}

fn fixed(text: &'static str) -> ByteArray {
    Bytes::from_static(text.as_bytes()).into()
}

impl Row {
    fn label(&self) -> Option<usize> {
        match self.event {
            Event::Slice { label, .. } | Event::Flow { label, .. } => Some(label),
            Event::Sample(_) => None,
        }
    }

    /// Where it is, or where it goes, with the position of a flow's slice.
    fn point(&self, end: usize) -> Option<(Point, Option<u64>)> {
        match self.event {
            Event::Flow { to, positions, .. } => Some(([self.at, to][end], positions.map(|own| own[end]))),
            _ => (end == 0).then_some((self.at, None)),
        }
    }

    fn depth(&self, end: usize) -> Option<i32> {
        match self.point(end)?.0.layer {
            Layer::Depth(depth) => Some(depth as i32),
            _ => matches!(self.event, Event::Flow { .. }).then_some(-1),
        }
    }
}

struct Columns<'a> {
    rows: &'a [Row],
    coming: std::vec::IntoIter<ColumnDescPtr>,
    properties: WriterPropertiesPtr,
    done: Vec<Chunk>,
}

impl Columns<'_> {
    fn write<T: DataType>(&mut self, value_of: impl Fn(&Row) -> Option<T::T>) -> Result<()> {
        let (column, mut out) =
            (self.coming.next().expect("the schema has every column"), TrackedWrite::new(Vec::new()));
        let pages = Box::new(SerializedPageWriter::new(&mut out));
        let mut writer =
            get_typed_column_writer::<T>(get_column_writer(column, self.properties.clone(), pages));
        let (mut values, mut levels) = (Vec::new(), Vec::new());
        for rows in self.rows.chunks(BATCH_LEN) {
            values.clear();
            levels.clear();
            levels.extend(
                rows.iter().map(|row| i16::from(value_of(row).map(|value| values.push(value)).is_some())),
            );
            writer.write_batch(&values, Some(&levels), None)?;
        }
        let chunk = writer.close()?;
        self.done.push((out.into_inner()?.into(), chunk));
        Ok(())
    }
}

impl Group {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn text_len(&self) -> usize {
        self.text.len() + self.shared_len
    }

    pub fn push(&mut self, outline: &Outline, place_names: &[String], at: Point, event: Event, args: &[u8]) {
        let row = Row { at, event, start: self.text.len(), end: self.text.len() + args.len() };
        self.text.extend_from_slice(args);
        if let Some((label, own)) = row.label().map(|label| (label, &outline.labels[label])) {
            self.shared_len += own.args.len();
            self.labels.entry(label).or_insert_with(|| Label {
                name: own.name.as_str().into(),
                category: (!own.category.is_empty()).then(|| own.category.as_str().into()),
                args: own.args.clone(),
                role: own.role,
            });
        }
        for (Point { place, .. }, _) in [0, 1].into_iter().filter_map(|end| row.point(end)) {
            self.places.entry(place).or_insert_with(|| {
                let (own, name) =
                    (&outline.places[place], |place: usize| ByteArray::from(place_names[place].as_str()));
                let host = own.parent.and_then(|device| outline.places[device].parent);
                let path = [host, own.parent, (own.kind != PlaceKind::Counter).then_some(place)];
                Place {
                    path: path.map(|place| place.map(name)),
                    name: name(place),
                    is_async: own.kind.is_async(),
                }
            });
        }
        self.rows.push(row);
    }

    pub fn encode(&self, columns: Vec<ColumnDescPtr>, properties: WriterPropertiesPtr) -> Result<Vec<Chunk>> {
        let mut out = Columns { rows: &self.rows, coming: columns.into_iter(), properties, done: Vec::new() };
        let (label, place) =
            (|row: &Row| self.labels.get(&row.label()?), |at: Point| &self.places[&at.place]);
        out.write::<ByteArrayType>(|row| {
            Some(fixed(match row.event {
                Event::Slice { .. } if row.at.layer == Layer::Instants => "instant",
                Event::Slice { .. } => "slice",
                Event::Sample(_) => "counter",
                Event::Flow { .. } => "flow",
            }))
        })?;
        out.write::<ByteArrayType>(|row| {
            Some(label(row).map_or_else(|| &place(row.at).name, |own| &own.name).clone())
        })?;
        out.write::<ByteArrayType>(|row| label(row)?.category.clone())?;
        out.write::<Int64Type>(|row| Some(row.at.time))?;
        out.write::<Int64Type>(|row| match row.event {
            Event::Slice { end, .. } => Some(end? - row.at.time),
            _ => Some(row.point(1)?.0.time - row.at.time),
        })?;
        for end in [0, 1] {
            for nth in 0..3 {
                out.write::<ByteArrayType>(|row| place(row.point(end)?.0).path[nth].clone())?;
            }
            out.write::<Int32Type>(|row| row.depth(end))?;
            out.write::<Int64Type>(|row| Some(row.point(end)?.1? as i64))?;
        }
        out.write::<BoolType>(|row| {
            matches!(row.event, Event::Slice { .. }).then(|| place(row.at).is_async)
        })?;
        out.write::<DoubleType>(|row| if let Event::Sample(value) = row.event { Some(value) } else { None })?;
        out.write::<ByteArrayType>(|row| {
            let (shared, own) = (&label(row)?.args, valid(self.text[row.start..row.end].to_vec()));
            let args = if shared.is_empty() { own } else { joined(shared, &own).into_owned() };
            (!args.is_empty()).then(|| args.into())
        })?;
        out.write::<ByteArrayType>(|row| Some(fixed(label(row)?.role?.name())))?;
        Ok(out.done)
    }
}
