//! Begins and ends that wait to be paired.

use std::io;

use super::pairing::Pairing;
use super::{Builder, Event, IntoArgs, PlaceId};
use crate::model::{ArgsId, LabelId, Nanos};
use crate::sorter::Record;
use crate::sorter::Sorter;

/// Time, turn, the stack's number, arguments, side, and the stack's kind above the label.
const WORDS: usize = 6;

/// The marks that may pair with one another. The importer gives the numbers, which hold in its file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StackId {
    Thread(u64),
    Async(u64),
    /// Marks pair within their queue first, and what is left with all of that number.
    AsyncFirstIn(u64, PlaceId),
}

impl From<PlaceId> for StackId {
    #[inline]
    fn from(queue: PlaceId) -> Self {
        Self::Thread(queue.0.into())
    }
}

/// Which open slice of its stack an end belongs to. Of a label, only the name counts.
#[derive(Clone, Copy)]
pub enum Closes {
    Innermost,
    Named(LabelId),
    /// Failing that the innermost, if it would otherwise never end.
    NamedOrEndless(LabelId),
}

#[derive(Clone, Copy)]
pub(super) struct Mark<T> {
    pub time: Nanos,
    pub turn: i64,
    pub stack: StackId,
    pub args: ArgsId,
    pub of: T,
}

pub(super) type Begin = Mark<(PlaceId, LabelId)>;
pub(super) type End = Mark<Closes>;

/// The sides of ends. That of a begin is its place.
const INNERMOST: i64 = -1;
const NAMED: i64 = -2;
const NAMED_OR_ENDLESS: i64 = -3;

#[derive(Clone, Default)]
pub(super) struct Marks {
    sorter: Sorter<WORDS>,
    starts_midway: bool,
}

impl Builder {
    pub fn begin(&mut self, event: Event<impl IntoArgs>, stack: StackId) {
        let slice = self.admit(event, None);
        self.mark(event.time, stack, slice.args, event.place.0.into(), event.label);
    }

    pub fn end(&mut self, time: Nanos, args: impl IntoArgs, stack: StackId, closes: Closes) {
        let (side, label) = match closes {
            Closes::Named(label) if !self.name(label).is_empty() => (NAMED, label),
            Closes::NamedOrEndless(label) if !self.name(label).is_empty() => (NAMED_OR_ENDLESS, label),
            _ => (INNERMOST, LabelId(0)),
        };
        let args = args.into_id(&mut self.args);
        self.mark(time, stack, args, side, label);
    }

    /// The file's recorder joins a program that is running, so ends without a begin are no fault.
    pub fn starts_midway(&mut self) {
        self.marks.starts_midway = true;
    }

    #[inline]
    fn mark(&mut self, time: Nanos, stack: StackId, args: ArgsId, side: i64, label: LabelId) {
        let (number, kind) = match stack {
            StackId::Thread(number) => (number, 0),
            StackId::Async(number) => (number, 1),
            StackId::AsyncFirstIn(number, queue) => (number, 2 + i64::from(queue.0)),
        };
        let record =
            [time, self.next_turn(), number as i64, args.to_bits(), side, kind << 32 | i64::from(label.0)];
        self.marks.sorter.push(record, &self.memory);
    }

    pub(super) fn pair_marks(&mut self) -> io::Result<()> {
        let (memory, refusal) = (self.memory.clone(), self.refusal.clone());
        let Marks { sorter, starts_midway } = std::mem::take(&mut self.marks);
        let marks = sorter.finish(&memory);
        let (mut marks, mut pairing) = (marks.all()?, Pairing::new(self));
        while let Some(record) = marks.next()? {
            report(record, &mut pairing);
            if refusal.is_set() {
                return Ok(());
            }
        }
        pairing.finish(starts_midway);
        Ok(())
    }
}

fn report([time, turn, number, args, side, kind_and_label]: Record<WORDS>, pairing: &mut Pairing) {
    let (number, args, label) = (number as u64, ArgsId::from_bits(args), LabelId(kind_and_label as u32));
    let stack = match kind_and_label >> 32 {
        0 => StackId::Thread(number),
        1 => StackId::Async(number),
        kind => StackId::AsyncFirstIn(number, PlaceId(kind as u32 - 2)),
    };
    let closes = match side {
        INNERMOST => Closes::Innermost,
        NAMED => Closes::Named(label),
        NAMED_OR_ENDLESS => Closes::NamedOrEndless(label),
        place => return pairing.begin(Mark { time, turn, stack, args, of: (PlaceId(place as u32), label) }),
    };
    pairing.end(Mark { time, turn, stack, args, of: closes });
}
