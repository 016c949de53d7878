//! The far side's part: hands out blocks and pages by their numbers, and what frames ask about them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use borsh::{BorshDeserialize, BorshSerialize};

use super::filling::{self, Answer};
use crate::memory::locked;
use crate::model::{ArgsReader, Block, BlockArgs, Clock, LoadedPart, PackedSlice, Part};
use crate::table::Table;
use crate::tiles::Tile;
use crate::tiles::cells::Shape;
use crate::tiles::layout::Style;
use crate::{Error, Nanos, Trace, paging, wire};

/// The procedure that takes a [`Question`]. It gives nothing for an item of a shelf that is gone.
pub const READ: &str = "read";
/// The procedure that takes the keys of a styling, before the next call is read. It gives no answer.
pub const STYLE: &str = "style";
/// The trace's own blocks are on this shelf.
pub(super) const OWN: u64 = 0;
/// Those of filters and colourings.
const MAX_FURTHER: usize = 3;
const MAX_STYLINGS: usize = 8;

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) enum Question {
    Item(Item),
    /// These give an [`Answer`].
    Cells {
        shape: Shape,
        styling: u64,
        steps: Vec<Vec<(Place, bool)>>,
    },
    Plot {
        counter: usize,
        tile: Tile,
        colour: u32,
    },
    Label {
        place: Place,
        time: Nanos,
    },
}

/// A block on a shelf, with the clock that the near side reads it by.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(super) struct Place(u64, u64, Clock);

impl Place {
    /// None for a part that was made on this machine.
    pub fn of(part: &Part) -> Option<Self> {
        part.block.far_place().map(|(shelf, number)| Self(shelf, number, part.clock))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, BorshSerialize, BorshDeserialize)]
pub(super) enum Item {
    Block { shelf: u64, number: u64 },
    Args { number: u64 },
    Flows { side: usize, page: u64 },
    Samples { counter: usize, page: u64 },
}

impl Item {
    /// What a pass in order reads so much later.
    pub fn later(mut self, steps: u64) -> Self {
        let (Self::Block { number: at, .. }
        | Self::Args { number: at }
        | Self::Flows { page: at, .. }
        | Self::Samples { page: at, .. }) = &mut self;
        *at += steps;
        self
    }
}

/// Blocks by their numbers.
pub(super) type Shelf = Vec<(Arc<Block>, Clock)>;

/// The blocks whose outlines have been sent, the trace's own first.
#[derive(Default)]
pub struct Shelves {
    shelves: Mutex<Vec<(u64, Arc<Shelf>)>>,
    stylings: Mutex<VecDeque<(u64, Arc<[Style]>)>>,
}

impl Shelves {
    pub(super) fn stock(&self, key: u64, shelf: Shelf) {
        let mut all = locked(&self.shelves);
        all.retain(|own| own.0 != key);
        if all.len() > MAX_FURTHER {
            all.remove(1);
        }
        all.push((key, shelf.into()));
    }

    fn block(&self, key: u64, number: u64) -> Option<LoadedPart> {
        let shelf = locked(&self.shelves).iter().find(|own| own.0 == key)?.1.clone();
        shelf.get(number as usize).map(|(block, clock)| clock.read_through(block))
    }

    fn at(&self, Place(shelf, number, clock): Place) -> Option<LoadedPart> {
        let shelf = locked(&self.shelves).iter().find(|own| own.0 == shelf)?.1.clone();
        // Neighbouring tiles and probes come back to it.
        shelf.get(number as usize).map(|(block, _)| LoadedPart { loaded: block.load(), clock })
    }

    /// Takes a call of [`STYLE`].
    pub fn style(&self, question: &[u8]) {
        let Ok((id, keys)) = wire::unpack::<(u64, Vec<u32>)>(question) else { return };
        let mut all = locked(&self.stylings);
        all.retain(|own| own.0 != id);
        all.push_front((id, filling::styles(keys)));
        all.truncate(MAX_STYLINGS);
    }

    /// Answers a call of [`READ`].
    pub fn read(&self, trace: &Trace, question: &[u8]) -> Result<Vec<u8>, Error> {
        let answer = |answer: Option<Answer>| wire::pack(&answer.unwrap_or(Answer::Unstocked));
        let contents = match wire::unpack(question)? {
            Question::Item(item) => self.item(trace, item),
            Question::Cells { shape, styling, steps } => {
                let styles =
                    locked(&self.stylings).iter().find(|own| own.0 == styling).map(|own| own.1.clone());
                let part = |(place, only_marks)| Some((self.at(place)?, only_marks));
                let steps = steps.into_iter().map(|step| step.into_iter().map(part).collect());
                answer(styles.map_or(Some(Answer::Unstyled), |styles| filling::cells(shape, &styles, steps)))
            }
            Question::Plot { counter, tile, colour } => {
                answer(trace.counters.get(counter).map(|counter| filling::plot(counter, tile, colour)))
            }
            Question::Label { place, time } => {
                answer(self.at(place).map(|part| Answer::Label(filling::label_at(&part, time))))
            }
        };
        paging::check(trace).map_err(|cause| Error::unusable("the trace", cause.to_string()))?;
        contents
    }

    fn item(&self, trace: &Trace, item: Item) -> Result<Vec<u8>, Error> {
        let contents = match item {
            Item::Block { shelf, number } => self.block(shelf, number).map(|part| slices(part.packed())),
            Item::Args { number } => self.block(OWN, number).map(|part| args(trace, &part)).transpose()?,
            Item::Flows { side, page } => trace.flows.table(side, page as usize).map(|own| own.compressed()),
            Item::Samples { counter, page } => trace
                .counters
                .get(counter)
                .and_then(|own| own.table(page as usize))
                .map(|own| own.compressed()),
        };
        Ok(contents.unwrap_or_default())
    }
}

/// Gaps, lengths, labels and flags.
fn slices(packed: &[PackedSlice]) -> Vec<u8> {
    let ends_before = [0].into_iter().chain(packed.iter().map(|slice| slice.end_offset()));
    let row = |(slice, before): (&PackedSlice, u64)| {
        let (start, end) = (slice.start_offset() as i64, slice.end_offset() as i64);
        let (label, flags) =
            (slice.label & PackedSlice::LABEL, slice.label >> PackedSlice::LABEL.count_ones());
        [start - before as i64, end - start, label.into(), flags.into()]
    };
    Table::of_rows(&Vec::from_iter(packed.iter().zip(ends_before).map(row))).compressed()
}

pub(super) fn unpack_slices(bytes: &[u8]) -> Option<Box<[PackedSlice]>> {
    let (table, mut end) = (Table::<4>::from_compressed(bytes)?, 0_i64);
    let slice = |[gap, length, label, flags]: [i64; 4]| {
        let start = end.wrapping_add(gap);
        end = start.wrapping_add(length);
        PackedSlice::at_offsets(
            start as u64,
            end as u64,
            (label | flags << PackedSlice::LABEL.count_ones()) as u32,
        )
    };
    Some(table.rows(0..table.len()).into_iter().map(slice).collect())
}

fn args(trace: &Trace, part: &LoadedPart) -> Result<Vec<u8>, Error> {
    let (mut reader, mut all) = (ArgsReader::default(), BlockArgs::default());
    (0..part.packed().len()).for_each(|at| all.set(at, &reader.own(trace, &part.get(at))));
    all.ends.resize(part.packed().len(), all.text.len());
    wire::pack(&all)
}
