use std::io::{self, Write};

use super::Writer;
use crate::export::{Outline, Point, Sink, Span};
use crate::model::Nanos;

pub(crate) struct NativeSink<W> {
    writer: Writer<W>,
    /// Events come one queue after another, so only this one has blocks in memory.
    queue: Option<usize>,
}

impl<W: Write> NativeSink<W> {
    pub fn new(out: W, outline: &Outline) -> io::Result<Self> {
        let mut writer = Writer::new(out)?;
        for (id, label) in outline.labels.iter().enumerate() {
            writer.label(id, &label.name, &label.category, &label.args)?;
        }
        for (id, place) in outline.places.iter().enumerate() {
            writer.place(id, place.kind, place.parent, &place.name)?;
        }
        outline.sources.iter().try_for_each(|(path, text)| writer.source(path, text))?;
        writer.notes(&outline.notes)?;
        Ok(Self { writer, queue: None })
    }
}

impl<W: Write> Sink for NativeSink<W> {
    fn slice(&mut self, span: &Span) -> io::Result<()> {
        if let Some(done) = self.queue.replace(span.start.place).filter(|&queue| queue != span.start.place) {
            self.writer.close_place(done)?;
        }
        self.writer.slice(span)
    }

    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()> {
        samples.iter().try_for_each(|&(time, value)| self.writer.sample(counter, time, value))
    }

    fn flow(&mut self, from: Point, to: Point, label: usize) -> io::Result<()> {
        self.writer.flow(from, to, label);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.writer.finish()
    }
}
