//! Chrome Trace Event JSON, one event a line. A place's id serves as its pid or tid. What the format
//! has no word for is in an event's `tscape` and the file's `tracescape`, which other viewers ignore.

use std::fmt;
use std::io::{self, Write};

use serde::de::IgnoredAny;
use serde_json::json;
use tracescape_core::builder::PlaceKind;
use tracescape_core::model::{joined, valid};
use tracescape_core::sink::{Outline, OutlineLabel, Point, Sink, Span};
use tracescape_core::{Layer, Nanos, Role};

use super::OutputFormat;
use crate::annex::Annex;

pub(super) const FORMAT: OutputFormat =
    OutputFormat { extension: "json", sink: |out, outline| Ok(Box::new(ChromeSink::new(out, outline)?)) };

struct Micros(Nanos);

impl fmt::Display for Micros {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, nanos) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(out, "{sign}{}.{:03}", nanos / 1000, nanos % 1000)
    }
}

struct ChromeSink<'a, W> {
    out: W,
    outline: &'a Outline,
    /// Each label as the members `name` and `cat`.
    labels: Vec<String>,
    separator: &'static str,
    last_id: u64,
}

impl<'a, W: Write> ChromeSink<'a, W> {
    pub fn new(mut out: W, outline: &'a Outline) -> io::Result<Self> {
        out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
        let labels = outline.labels.iter().map(|OutlineLabel { name, category, .. }| {
            format!(r#""name":{},"cat":{}"#, json!(name), json!(category))
        });
        let mut sink = Self { out, outline, labels: labels.collect(), separator: "\n", last_id: 0 };
        for (id, place) in outline.places.iter().enumerate() {
            let parent = place.parent.unwrap_or_default();
            let (noun, pid, args) = match place.kind {
                PlaceKind::Device => {
                    ("process", id, json!({ "name": place.name, "host": outline.places[parent].name }))
                }
                PlaceKind::Queue => ("thread", parent, json!({ "name": place.name })),
                PlaceKind::AsyncQueue => ("thread", parent, json!({ "name": place.name, "async": true })),
                PlaceKind::AsyncStack => {
                    ("thread", parent, json!({ "name": place.name, "async_stack": true }))
                }
                _ => continue,
            };
            for (what, args) in [("name", args), ("sort_index", json!({ "sort_index": id }))] {
                sink.separate()?;
                write!(
                    sink.out,
                    r#"{{"ph":"M","name":"{noun}_{what}","pid":{pid},"tid":{id},"args":{args}}}"#
                )?;
            }
        }
        Ok(sink)
    }

    fn separate(&mut self) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())
    }

    /// Writes an event's common members, and leaves its object open.
    fn open(&mut self, phase: char, point: Point, label: usize) -> io::Result<()> {
        self.separate()?;
        let pid = self.outline.places[point.place].parent.unwrap_or_default();
        write!(
            self.out,
            r#"{{"ph":"{phase}",{},"pid":{pid},"tid":{},"ts":{}"#,
            self.labels[label],
            point.place,
            Micros(point.time)
        )
    }

    fn close(&mut self, args: &[u8]) -> io::Result<()> {
        let args = String::from_utf8_lossy(args);
        if args.is_empty() {
            write!(self.out, "}}")
        } else if args.starts_with('{') && serde_json::from_str::<IgnoredAny>(&args).is_ok() {
            // In valid JSON a line break is only ever white space.
            write!(self.out, r#","args":{}}}"#, args.replace(['\n', '\r'], ""))
        } else {
            write!(self.out, r#","args":{}}}"#, json!({ "args": args }))
        }
    }

    /// `row` is -1 for the instants.
    fn write_own(&mut self, layer: Option<Layer>, nth: Option<u64>, role: Option<Role>) -> io::Result<()> {
        const OPENING: &str = r#","tscape":{"#;
        let row = layer.map(|layer| if let Layer::Depth(depth) = layer { depth.into() } else { -1 });
        let mut lead = OPENING;
        for (key, number) in [("row", row), ("nth", nth.map(|nth| nth as i64))] {
            if let Some(number) = number {
                write!(self.out, r#"{}"{key}":{number}"#, std::mem::replace(&mut lead, ","))?;
            }
        }
        if let Some(role) = role {
            write!(self.out, r#"{}"role":"{role}""#, std::mem::replace(&mut lead, ","))?;
        }
        if lead == OPENING { Ok(()) } else { write!(self.out, "}}") }
    }

    fn write_id(&mut self) -> io::Result<()> {
        write!(self.out, r#","id":{}"#, self.last_id)
    }
}

impl<W: Write> Sink for ChromeSink<'_, W> {
    fn slice(&mut self, span: &Span) -> io::Result<()> {
        let is_async = self.outline.places[span.start.place].kind == PlaceKind::AsyncQueue;
        let phase = match (is_async, span.start.layer, span.end) {
            (true, Layer::Instants, _) => 'n',
            (true, ..) => 'b',
            (false, Layer::Instants, _) => 'i',
            (false, _, Some(_)) => 'X',
            (false, _, None) => 'B',
        };
        self.open(phase, span.start, span.label)?;
        if is_async {
            self.last_id += 1;
            self.write_id()?;
        }
        if let ('X', Some(end)) = (phase, span.end) {
            write!(self.out, r#","dur":{}"#, Micros(end - span.start.time))?;
        }
        let role = self.outline.labels[span.label].role;
        let has_row = self.outline.has_own_depths && matches!(phase, 'X' | 'B');
        self.write_own(has_row.then_some(span.start.layer), None, role)?;
        self.close(&joined(&self.outline.labels[span.label].args, &valid(span.args.to_vec())))?;
        if let ('b', Some(time)) = (phase, span.end) {
            self.open('e', Point { time, ..span.start }, span.label)?;
            self.write_id()?;
            self.write_own(None, None, role)?;
            self.close(&[])?;
        }
        Ok(())
    }

    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        let place = &self.outline.places[counter];
        let (name, pid) = (json!(place.name), place.parent.unwrap_or_default());
        samples.iter().try_for_each(|&(time, value)| {
            self.separate()?;
            write!(
                self.out,
                r#"{{"ph":"C","name":{name},"pid":{pid},"ts":{},"args":{{"value":{}}}}}"#,
                Micros(time),
                json!(value)
            )
        })
    }

    fn flow(&mut self, ends: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()> {
        self.last_id += 1;
        for (end, phase) in ['s', 'f'].into_iter().enumerate() {
            self.open(phase, ends[end], label)?;
            self.write_id()?;
            self.out.write_all(br#","bp":"e""#)?;
            if let Some(positions) = positions {
                self.write_own(Some(ends[end].layer), Some(positions[end]), None)?;
            }
            self.close(if phase == 's' { &self.outline.labels[label].args } else { &[] })?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n]")?;
        let annex = Annex::of(self.outline);
        if annex != Annex::default() {
            write!(self.out, ",\n\"{}\":{}", Annex::KEY, json!(annex))?;
        }
        self.out.write_all(b"}\n")
    }
}
