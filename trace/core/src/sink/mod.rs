//! Whatever produces events streams them into a [`Sink`]. Each format that is written has one.

pub mod replay;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use crate::builder::PlaceKind;
use crate::memory::Memory;
use crate::model::{LeftOut, RankFacts};
use crate::{Layer, Nanos, Progress, Role, Trace};

/// What a sink must know before the events come. Ids are positions in these lists.
#[derive(Default)]
pub struct Outline {
    pub labels: Vec<OutlineLabel>,
    /// In display order, each after its parent.
    pub places: Vec<OutlinePlace>,
    pub notes: Vec<String>,
    pub left_out: LeftOut,
    pub sources: BTreeMap<String, Arc<str>>,
    pub views: BTreeSet<Arc<str>>,
    pub rank_facts: RankFacts,
    /// The clock reading of the first event, if it is known.
    pub start: Option<Nanos>,
    /// The depths may be other than nesting by time would give.
    pub has_own_depths: bool,
    /// For a cached copy, the format of its source.
    pub imported_from: String,
    /// For what a sink has to sort.
    pub memory: Arc<Memory>,
}

pub struct OutlineLabel {
    pub name: String,
    pub category: String,
    pub args: Vec<u8>,
    /// Where name and category do not tell it.
    pub role: Option<Role>,
}

pub struct OutlinePlace {
    pub kind: PlaceKind,
    pub parent: Option<usize>,
    pub name: String,
}

impl Outline {
    pub fn add(&mut self, kind: PlaceKind, parent: Option<usize>, name: impl Into<String>) -> usize {
        self.places.push(OutlinePlace { kind, parent, name: name.into() });
        self.places.len() - 1
    }
}

/// A time on a row, by the producer's clock.
#[derive(Clone, Copy)]
pub struct Point {
    pub place: usize,
    pub layer: Layer,
    pub time: Nanos,
}

pub struct Span<'a> {
    pub start: Point,
    pub end: Option<Nanos>,
    pub label: usize,
    /// As their producer wrote them. A sink makes them [`valid`](crate::model::valid).
    pub args: &'a [u8],
}

pub trait Sink {
    /// The slices of a row come in order, and a parent before a child with the same times.
    fn slice(&mut self, span: &Span) -> io::Result<()>;
    /// In order, and one counter after another.
    fn samples(&mut self, counter: usize, samples: &[(Nanos, f64)]) -> io::Result<()>;
    /// `positions` are those of its slices in their rows, known for all flows or for none.
    fn flow(&mut self, ends: [Point; 2], label: usize, positions: Option<[u64; 2]>) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;

    // What spares a reader the work of finding it out. A queue whose slices all nest needs none.
    fn overhang(&mut self, _part: &Span) -> io::Result<()> {
        Ok(())
    }
    /// Of a trace that is written whole.
    fn busy(&mut self, _trace: &Trace, _progress: &Progress) -> io::Result<()> {
        Ok(())
    }
}
