//! Pairs begins with ends, which come in time order.
//!
//! An end that finds no slice of its name is a *stray*. What it closes, if anything, shows only when
//! all other marks are paired, since it may only close a slice that has no end of its own.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::loose::{Family, Shape};
use super::marks::{Begin, Closes, End, Mark, StackId};
use super::{Builder, OPEN, PlaceKind, at_time, deep_rows, widen};
use crate::model::{LabelId, Nanos, Slice};

/// A stack, and a name by its first label.
type Name = (StackId, LabelId);

struct Begun {
    mark: Begin,
    /// Set once another slice of its stack is open at the same time.
    family: Option<Family>,
    /// A slice around it has ended, and it has not.
    is_outlived: bool,
    /// Once it is indexed, the next slot of its name further out.
    outer_namesake: Option<usize>,
    /// Those that came while it was innermost.
    strays: Vec<usize>,
    tie: Option<Box<Tie>>,
}

/// A stray, a begin of its name at the same time, and so on for that one's end. If the last begin gets an
/// end too, the stray's slice began before the recording. If not, these are all slices of no length
/// whose ends were written first.
struct Tie {
    stray: usize,
    pairs: Vec<(Begun, End)>,
}

enum Slot {
    Open(Begun),
    /// It stays while a slice within it is open.
    Ended(Nanos),
}

/// Its last slot is open.
struct Stack {
    slots: Vec<Slot>,
    /// How many slots are indexed by name. Most ends close the last, and need no index.
    indexed: usize,
}

struct Stray {
    end: End,
    is_within_call: bool,
}

pub(super) struct Pairing<'b> {
    builder: &'b mut Builder,
    /// Without those that are empty, since each async slice may have one of its own.
    stacks: FxHashMap<StackId, Stack>,
    innermost: FxHashMap<Name, usize>,
    /// None for one that has closed a slice.
    strays: Vec<Option<Stray>>,
    /// Those whose last end is at `now`.
    ties: FxHashMap<Name, Tie>,
    now: Nanos,
    last_family: Family,
}

impl<'b> Pairing<'b> {
    pub fn new(builder: &'b mut Builder) -> Self {
        let (stacks, innermost, strays, ties, last_family) = Default::default();
        Self { builder, stacks, innermost, strays, ties, now: Nanos::MIN, last_family }
    }

    pub fn begin(&mut self, mark: Begin) {
        self.open(Begun {
            mark,
            family: None,
            is_outlived: false,
            outer_namesake: None,
            strays: Vec::new(),
            tie: None,
        });
    }

    fn open(&mut self, mut begun: Begun) {
        let Mark { time, stack, of: (place, label), .. } = begun.mark;
        self.advance(time);
        if !self.ties.is_empty() {
            begun.tie = self.ties.remove(&(stack, self.builder.labels.namesake(label))).map(Box::new);
        }
        let new = || Stack { slots: Vec::with_capacity(1), indexed: 0 };
        let slots = &mut self.stacks.entry(stack).or_insert_with(new).slots;
        if let Some(Slot::Open(outer)) = slots.last_mut()
            && self.builder.places[place.index()].kind == PlaceKind::AsyncQueue
            && outer.mark.of.0 == place
        {
            begun.family.get_or_insert(*outer.family.get_or_insert_with(|| self.last_family.advance()));
        }
        slots.push(Slot::Open(begun));
        self.builder.refusal.allows_deep_rows(deep_rows(slots.len()));
    }

    pub fn end(&mut self, end: End) {
        self.advance(end.time);
        let name = match end.of {
            Closes::Innermost => None,
            Closes::Named(label) | Closes::NamedOrEndless(label) => Some(self.builder.labels.namesake(label)),
        };
        let Some(mut begun) = self.take(&end, name) else { return self.stray(end, name) };
        match (begun.tie.take(), name) {
            (None, _) => self.emit(begun, Some(end)),
            (Some(mut tie), Some(name)) => {
                tie.pairs.push((begun, end));
                self.hold((end.stack, name), *tie);
            }
            (Some(tie), None) => {
                self.emit_pairs(*tie);
                self.emit(begun, Some(end));
            }
        }
    }

    /// The innermost open slice, of that name if one is given.
    fn take(&mut self, end: &End, name: Option<LabelId>) -> Option<Begun> {
        let Entry::Occupied(mut entry) = self.stacks.entry(end.stack) else { return None };
        let (Stack { slots, indexed }, labels) = (entry.get_mut(), &self.builder.labels);
        let name_of = |begun: &Begun| (end.stack, labels.namesake(begun.mark.of.1));
        let at = match (name, slots.last()?) {
            (Some(name), Slot::Open(last)) if name_of(last).1 != name => {
                for (at, slot) in slots.iter_mut().enumerate().skip(*indexed) {
                    if let Slot::Open(begun) = slot {
                        begun.outer_namesake = self.innermost.insert(name_of(begun), at);
                    }
                }
                *indexed = slots.len();
                *self.innermost.get(&(end.stack, name))?
            }
            _ => slots.len() - 1,
        };
        let Slot::Open(begun) = std::mem::replace(&mut slots[at], Slot::Ended(end.time)) else { return None };
        if at < *indexed {
            match begun.outer_namesake {
                Some(outer) => self.innermost.insert(name_of(&begun), outer),
                None => self.innermost.remove(&name_of(&begun)),
            };
        }
        while slots.pop_if(|slot| matches!(slot, Slot::Ended(_))).is_some() {}
        *indexed = slots.len().min(*indexed);
        if slots.is_empty() {
            entry.remove();
        }
        Some(begun)
    }

    fn stray(&mut self, end: End, name: Option<LabelId>) {
        let innermost = self.stacks.get_mut(&end.stack).and_then(|stack| stack.slots.last_mut());
        let is_within_call = innermost.is_some() && matches!(end.stack, StackId::Thread(_));
        let stray = self.strays.len();
        if let (Some(Slot::Open(begun)), Closes::NamedOrEndless(_)) = (innermost, end.of) {
            begun.strays.push(stray);
        }
        self.strays.push(Some(Stray { end, is_within_call }));
        if let Some(name) = name {
            self.hold((end.stack, name), Tie { stray, pairs: Vec::new() });
        }
    }

    fn hold(&mut self, name: Name, tie: Tie) {
        if let Some(earlier) = self.ties.insert(name, tie) {
            self.emit_pairs(earlier);
        }
    }

    fn advance(&mut self, time: Nanos) {
        if std::mem::replace(&mut self.now, time) != time && !self.ties.is_empty() {
            std::mem::take(&mut self.ties).into_values().for_each(|tie| self.emit_pairs(tie));
        }
    }

    fn emit_pairs(&mut self, tie: Tie) {
        tie.pairs.into_iter().for_each(|(begun, end)| self.emit(begun, Some(end)));
    }

    fn emit(&mut self, begun: Begun, end: Option<End>) {
        let (Mark { time: start, turn, args, of: (place, label), .. }, builder) =
            (begun.mark, &mut *self.builder);
        let mut slice = Slice { start, end: OPEN, label, unfinished: true, args, seat: Default::default() };
        let mut shape = begun.family.map_or(Shape::Slice(0), Shape::Member);
        if let Some(end) = end {
            let args = builder.args.join(args, end.args);
            slice = Slice { end: end.time, unfinished: false, args, ..slice };
            widen(&mut builder.file_span, end.time, end.time);
        } else if begun.is_outlived && builder.places[place.index()].kind == PlaceKind::AsyncQueue {
            shape = Shape::Slice(0);
        } else if begun.is_outlived {
            builder.warnings.count("Slices whose end is lost are drawn apart, unfinished", || at_time(start));
            shape = Shape::Lost;
        }
        builder.push_loose(place, shape, slice, turn);
    }

    pub fn finish(mut self, starts_midway: bool) {
        let (mut begins, mut strays) = self.leftovers();
        let widened = |stack: &mut StackId| match *stack {
            StackId::AsyncFirstIn(number, _) => {
                *stack = StackId::Async(number);
                true
            }
            _ => false,
        };
        let wider_begins = Vec::from_iter(begins.extract_if(.., |begun| widened(&mut begun.mark.stack)));
        let wider_strays = Vec::from_iter(strays.extract_if(.., |stray| widened(&mut stray.end.stack)));
        let mut wider_begins = wider_begins.into_iter().peekable();
        for Stray { end, .. } in wider_strays {
            let is_before = |begun: &Begun| (begun.mark.time, begun.mark.turn) < (end.time, end.turn);
            while let Some(begun) = wider_begins.next_if(is_before) {
                self.open(begun);
            }
            self.end(end);
        }
        wider_begins.for_each(|begun| self.open(begun));
        let (further_begins, further_strays) = self.leftovers();

        begins.into_iter().chain(further_begins).for_each(|begun| self.emit(begun, None));
        strays.extend(further_strays);
        strays.sort_by_key(|stray| stray.end.time);
        for Stray { end, is_within_call } in strays {
            if starts_midway && !is_within_call {
                self.builder.leave_out("ends of slices that began before the recording", 1);
            } else {
                self.builder
                    .warnings
                    .count("End events that close nothing were skipped", || at_time(end.time));
            }
        }
    }

    /// Lets the strays close what they may, and gives the marks that stay single, in order.
    fn leftovers(&mut self) -> (Vec<Begun>, Vec<Stray>) {
        self.advance(Nanos::MAX);
        self.innermost.clear();
        let (mut endless, mut count, mut first) = (Vec::new(), 0, Nanos::MAX);
        for Stack { mut slots, .. } in std::mem::take(&mut self.stacks).into_values() {
            let mut latest_end = Nanos::MIN;
            // A tie has the first claim to its stray.
            let mut tied_ends = Vec::with_capacity(slots.len());
            for slot in &mut slots {
                tied_ends.push(match slot {
                    Slot::Open(begun) => {
                        begun.is_outlived |= begun.mark.time < latest_end;
                        begun.tie.take().and_then(|tie| self.untie(*tie))
                    }
                    Slot::Ended(time) => {
                        latest_end = latest_end.max(*time);
                        None
                    }
                });
            }
            // Those that no slice further in has taken, the earliest last.
            let mut passing: Vec<usize> = Vec::new();
            for (slot, tied_end) in slots.into_iter().zip(tied_ends).rev() {
                match slot {
                    Slot::Open(mut begun) => {
                        passing.extend(begun.strays.drain(..).rev());
                        let mut free = std::iter::from_fn(|| passing.pop());
                        let misnamed = || {
                            let end = free.find_map(|at| self.strays[at].take())?.end;
                            (count, first) = (count + 1, first.min(end.time));
                            Some(end)
                        };
                        match tied_end.or_else(misnamed) {
                            Some(end) => self.emit(begun, Some(end)),
                            None => endless.push(begun),
                        }
                    }
                    Slot::Ended(time) => {
                        let is_within =
                            |at: &mut usize| self.strays[*at].as_ref().is_none_or(|own| own.end.time < time);
                        while passing.pop_if(is_within).is_some() {}
                    }
                }
            }
        }
        self.builder
            .warnings
            .count_many("End events closed a slice of another name", count, || at_time(first));
        endless.sort_by_key(|begun| (begun.mark.time, begun.mark.turn));
        (endless, self.strays.drain(..).flatten().collect())
    }

    /// Gives each begin the end before it, and returns the last end.
    fn untie(&mut self, tie: Tie) -> Option<End> {
        let mut before = self.strays[tie.stray].take()?.end;
        for (begun, end) in tie.pairs {
            self.emit(begun, Some(std::mem::replace(&mut before, end)));
        }
        Some(before)
    }
}
