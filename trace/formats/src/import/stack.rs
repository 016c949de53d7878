//! A queue whose begins and ends come in order.
//!
//! A simulator or a coarse clock gives many slices the same time, so a flow's end is bound by the
//! slice's position in its row, which only that order tells.

use tracescape_core::builder::{Anchor, Binding, Builder, Event, PlaceId};
use tracescape_core::model::ArgsId;
use tracescape_core::{LabelId, Layer, Nanos};

pub(super) struct Stack {
    pub place: PlaceId,
    open: Vec<Event>,
    /// How many slices have ended at each depth.
    ended: Vec<u32>,
    instants: u32,
    /// The time of the latest begin or end.
    now: Nanos,
}

impl Stack {
    pub fn new(place: PlaceId) -> Self {
        Self { place, open: Vec::new(), ended: Vec::new(), instants: 0, now: Nanos::MIN }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Sets the time of the begins and ends that follow. It stays if `time` is earlier, and says so.
    pub fn advance(&mut self, time: Nanos) -> Result<(), &'static str> {
        self.now = self.now.max(time);
        if self.now == time { Ok(()) } else { Err("Times that go back were moved up to the one before") }
    }

    pub fn begin(&mut self, label: LabelId, args: ArgsId) {
        self.open.push(Event { place: self.place, time: self.now, label, args });
        self.ended.resize(self.ended.len().max(self.open.len()), 0);
    }

    /// Ends slices until `depth` are open.
    pub fn end_down_to(&mut self, depth: usize, builder: &mut Builder) {
        self.close(depth, Some(self.now), builder);
    }

    /// As [`end_down_to`](Self::end_down_to), but they are unfinished.
    pub fn abandon_down_to(&mut self, depth: usize, builder: &mut Builder) {
        self.close(depth, None, builder);
    }

    fn close(&mut self, depth: usize, end: Option<Nanos>, builder: &mut Builder) {
        while self.open.len() > depth
            && let Some(event) = self.open.pop()
        {
            let depth = self.open.len();
            builder.slice_at_depth(event, end, depth);
            self.ended[depth] = self.ended[depth].wrapping_add(1);
        }
    }

    pub fn instant(&mut self, time: Nanos, label: LabelId, args: ArgsId, builder: &mut Builder) -> Anchor {
        builder.instant(Event { place: self.place, time, label, args });
        let index = self.instants;
        self.instants = index.wrapping_add(1);
        self.anchor(time, Layer::Instants, index)
    }

    /// The innermost open slice.
    pub fn innermost(&self, time: Nanos) -> Option<Anchor> {
        let depth = self.open.len().checked_sub(1)?;
        Some(self.anchor(time, Layer::Depth(depth as u32), self.ended[depth]))
    }

    /// The outermost slice that ended at `time`, if none has begun since.
    pub fn just_ended(&self, time: Nanos) -> Option<Anchor> {
        let index = self.ended.first()?.checked_sub(1)?;
        (self.open.is_empty() && self.now == time).then(|| self.anchor(time, Layer::Depth(0), index))
    }

    fn anchor(&self, time: Nanos, layer: Layer, index: u32) -> Anchor {
        Anchor { place: self.place, time, binding: Binding::Nth(layer, index) }
    }
}
