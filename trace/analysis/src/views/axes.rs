//! Puts a group's values in order, and joins those that a picture has no room for.

use rustc_hash::FxHashMap;
use tracescape_core::{Trace, text};

use super::data::{Axis, Tick};
use super::format::{MAX_COLUMNS, MAX_ROWS, Mark, View};
use super::keys::{Code, Keyer, NONE, Order};
use super::sums::Sums;
use super::tally::{Cells, Tally};

/// Where on its axis each code went.
pub(super) type Slots = FxHashMap<Code, Code>;

struct Value {
    code: Code,
    text: String,
    weight: f64,
    first: i64,
}

pub(super) fn weight(view: &View, sums: &Sums) -> f64 {
    sums.value(0, &view.measure[0]).map_or(0.0, f64::abs)
}

/// `cells` need only be right in that group's codes.
pub(super) fn axis(view: &View, tally: &Tally, trace: &Trace, group: usize, cells: &Cells) -> (Axis, Slots) {
    let (title, keyer) = (view.group[group].title(), &tally.keyers[group]);
    if view.group[group].bins().is_some() {
        let tick = |time: std::ops::Range<i64>| Tick {
            text: text::exact(time.start, ((time.end - time.start) / 10).max(1)),
            time: Some(time),
            ..Tick::default()
        };
        let ticks: Vec<Tick> = tally.bins.all().map(tick).collect();
        let slots = (0..ticks.len() as Code).map(|bin| (bin, bin)).collect();
        return (Axis { title, ticks, is_temporal: true, has_names: false }, slots);
    }
    let mut values = values(view, keyer, trace, group, cells);
    let is_numeric = values.iter().all(|value| value.code == NONE || number(value).is_some());
    let is_sequence = keyer.order() != Order::Weight || is_numeric;
    let in_order = |values: &mut [Value]| match keyer.order() {
        Order::Code => values.sort_by_key(|value| value.code),
        Order::Time => values.sort_by_key(|value| (value.code == NONE, value.first)),
        Order::Weight if is_numeric => {
            values.sort_by(|a, b| number(a).unwrap_or(f64::MAX).total_cmp(&number(b).unwrap_or(f64::MAX)));
        }
        Order::Weight => {}
    };
    let is_last = group + 1 == view.group.len();
    let (room, joins_neighbours) = match view.mark {
        Mark::Table => (MAX_ROWS, false),
        Mark::Stacked | Mark::Plot if group == 1 => (view.kept(), false),
        Mark::Bundle => (view.kept(), is_sequence),
        _ => (if is_last { view.kept() } else { MAX_COLUMNS }, is_sequence),
    };
    let is_other = !joins_neighbours && values.len() > room;
    let shown = if is_other { room } else { values.len() };
    let (kept, rest) = values.split_at_mut(shown);
    in_order(kept);
    // What has no value is nobody's neighbour.
    let (kept, none) =
        kept.split_at(kept.len() - usize::from(kept.last().is_some_and(|last| last.code == NONE)));
    let runs: Vec<&[Value]> = kept.chunks(kept.len().div_ceil(room).max(1)).chain(none.chunks(1)).collect();
    let tick = |run: &&[Value]| match run {
        [first, .., last] => {
            Tick { text: text::from_to(&first.text, &last.text), joined: run.len(), ..Tick::default() }
        }
        _ => Tick {
            text: run[0].text.clone(),
            query: keyer.query(trace, run[0].code),
            is_rest: run[0].code == NONE,
            ..Tick::default()
        },
    };
    let ticks = runs.iter().map(tick).chain(is_other.then(|| Tick::other(rest.len()))).collect();
    let slots = runs
        .into_iter()
        .chain([&*rest])
        .zip(0..)
        .flat_map(|(run, slot)| run.iter().map(move |value| (value.code, slot)));
    (
        Axis { title, ticks, is_temporal: keyer.order() == Order::Time, has_names: keyer.has_names() },
        slots.collect(),
    )
}

fn number(value: &Value) -> Option<f64> {
    value.text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The heaviest first.
fn values(view: &View, keyer: &Keyer, trace: &Trace, group: usize, cells: &Cells) -> Vec<Value> {
    let ends = if view.is_relation() { 2 } else { 1 };
    let mut totals: FxHashMap<Code, Sums> = FxHashMap::default();
    for (codes, sums) in cells {
        (0..ends).for_each(|end| totals.entry(codes[end * view.group.len() + group]).or_default().add(sums));
    }
    let value = |(code, sums): (Code, Sums)| Value {
        code,
        text: keyer.text(trace, code),
        weight: weight(view, &sums),
        first: sums.extent.map_or(0, |extent| extent.0),
    };
    let mut values: Vec<Value> = totals.into_iter().map(value).collect();
    values.sort_by(|a, b| {
        b.weight.total_cmp(&a.weight).then_with(|| (&a.text, a.code).cmp(&(&b.text, b.code)))
    });
    values
}
