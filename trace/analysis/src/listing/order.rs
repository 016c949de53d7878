//! The orders that slices can be listed in.

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::slice::ParallelSliceMut;
use tracescape_core::{Arguments, LabelId, Layer, Slice, SliceId, Trace, text};

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Field {
    #[default]
    Start,
    Duration,
    Name,
    Category,
    Track,
    Depth,
    Argument(String),
}

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Order {
    pub field: Field,
    pub descends: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Least,
    /// Of an argument: its nearest float, and what that lacks of a large integer.
    Number(i64, i64),
    Text(Box<[u8]>),
    Greatest,
}

pub(super) fn number(value: &str) -> Option<f64> {
    value.parse().ok().filter(|number: &f64| number.is_finite())
}

impl Key {
    fn of_argument(value: &str) -> Self {
        let Some(number) = number(value) else { return Self::Text(text::natural_key(value).into()) };
        let size = number.abs().to_bits() as i64;
        let rest = value.parse().map_or(0, |whole: i128| whole.saturating_sub(number as i128) as i64);
        Self::Number(if number < 0.0 { -size } else { size }, rest)
    }
}

/// An order, worked out for one trace.
pub(super) struct Keys {
    pub order: Order,
    /// By label, for an order of names or categories.
    ranks: Vec<u32>,
}

impl Keys {
    pub fn new(trace: &Trace, order: Order) -> Self {
        let words = |label: LabelId| match order.field {
            Field::Name => Some(trace.name(label)),
            Field::Category => Some(trace.category(label)),
            _ => None,
        };
        let mut labels = Vec::from_iter(trace.labels().map_while(|label| Some((words(label)?, label))));
        labels.par_sort_by_cached_key(|&(words, _)| (text::natural_key(words), words));
        let mut ranks = vec![0; labels.len()];
        for (rank, equal) in (0..).zip(labels.chunk_by(|a, b| a.0 == b.0)) {
            equal.iter().for_each(|(_, label)| ranks[label.index()] = rank);
        }
        Self { order, ranks }
    }

    /// A slice without the argument is listed last, whichever way the order goes.
    #[inline]
    pub fn of(&self, trace: &Trace, id: SliceId, slice: &Slice, arguments: &mut Arguments) -> Key {
        let whole = match (&self.order.field, id.layer) {
            (Field::Start, _) => slice.start,
            (Field::Duration, _) => slice.duration(),
            (Field::Name | Field::Category, _) => self.ranks[slice.label.index()].into(),
            (Field::Track, _) => return Key::Number(id.track.index() as i64, slice.start),
            (Field::Depth, Layer::Depth(depth)) => return Key::Number(depth.into(), slice.start),
            (Field::Depth, _) => return Key::Greatest,
            (Field::Argument(key), _) => {
                let missing = if self.order.descends { Key::Least } else { Key::Greatest };
                return arguments.get(trace, slice, key).map_or(missing, |value| Key::of_argument(&value));
            }
        };
        Key::Number(whole, if self.order.field == Field::Start { 0 } else { slice.start })
    }
}
