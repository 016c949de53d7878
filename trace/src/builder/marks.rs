//! Pairs begins with ends, in time order and within one stack. The importer numbers the stacks of
//! its file.

use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;

use super::loose::Shape;
use super::sorter::Sorter;
use super::{Builder, Event, IntoArgs, OPEN, PlaceId, at_time, deep_rows, widen};
use crate::model::{ArgsId, LabelId, Nanos, Slice};

/// Time, turn, stack, arguments, place and label.
pub(super) type Marks = Sorter<6>;

/// The place of a mark that is an end.
const END: i64 = -1;

struct Begun {
    place: PlaceId,
    slice: Slice,
    turn: i64,
}

impl Builder {
    pub fn begin(&mut self, event: Event<impl IntoArgs>, stack: usize) {
        let (Slice { start, label, args, .. }, turn) = (self.admit(event, None), self.next_turn());
        self.marks.push(
            [start, turn, stack as i64, args.to_bits(), event.place.0.into(), label.0.into()],
            &self.memory,
        );
    }

    /// Ends the slice that is innermost on `stack` at that time.
    pub fn end(&mut self, time: Nanos, args: impl IntoArgs, stack: usize) {
        let (args, turn) = (args.into_id(&mut self.args), self.next_turn());
        self.marks.push([time, turn, stack as i64, args.to_bits(), END, 0], &self.memory);
    }

    pub(super) fn pair_marks(&mut self) -> io::Result<()> {
        let memory = self.memory.clone();
        let marks = std::mem::take(&mut self.marks).finish(&memory);
        let mut marks = marks.all()?;
        let mut open: FxHashMap<i64, Vec<Begun>> = FxHashMap::default();
        while let Some([time, turn, stack, args, place, label]) = marks.next()? {
            let (label, args) = (LabelId(label as u32), ArgsId::from_bits(args));
            if place != END {
                let slice = Slice { start: time, end: OPEN, label, unfinished: true, args };
                let begun = Begun { place: PlaceId(place as u32), slice, turn };
                let stack = open.entry(stack).or_insert_with(|| Vec::with_capacity(1));
                stack.push(begun);
                if !self.refusal.allows_deep_rows(deep_rows(stack.len())) {
                    return Ok(());
                }
            } else if let Some(Begun { place, slice, turn }) = pop(&mut open, stack) {
                let args = self.args.join(slice.args, args);
                self.push_loose(
                    place,
                    Shape::Slice(0),
                    Slice { end: time, unfinished: false, args, ..slice },
                    turn,
                );
                widen(&mut self.file_span, time, time);
            } else {
                self.warnings.count("End events with nothing open were skipped", || at_time(time));
            }
        }
        for Begun { place, slice, turn } in open.into_values().flatten() {
            self.push_loose(place, Shape::Slice(0), slice, turn);
        }
        Ok(())
    }
}

/// Forgets a stack that runs empty, since each async slice may have one of its own.
fn pop(open: &mut FxHashMap<i64, Vec<Begun>>, stack: i64) -> Option<Begun> {
    match open.entry(stack) {
        Entry::Occupied(last) if last.get().len() == 1 => last.remove().pop(),
        Entry::Occupied(mut stack) => stack.get_mut().pop(),
        Entry::Vacant(_) => None,
    }
}
