//! A view's answer for a scope.

use std::collections::BTreeMap;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::{Error, Nanos, Progress, SliceId, text};

use super::axes::{Slots, axis, weight};
use super::format::{MAX_ROWS, Mark, Measure, View};
use super::keys::MAX_VALUES;
use super::sums::Sums;
use super::tally::{Cells, Codes, Tally};
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const EVALUATE: Procedure<View, ViewData> =
    Procedure { name: "view", run: |scope, view, _, progress| view.evaluate(scope, progress) };

/// With more cells than this, the groups' values are ranked in passes of their own.
const MAX_CELLS_AT_ONCE: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct ViewData {
    pub mark: Mark,
    /// One for each group. A relation has them twice: for its source, and then for its target.
    pub axes: Vec<Axis>,
    pub columns: Vec<Column>,
    /// Those that have anything. A table's and a bundle's come heaviest first, the others' by position.
    pub cells: Vec<Cell>,
    pub is_relation: bool,
    pub(super) select: String,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Axis {
    pub title: String,
    pub ticks: Vec<Tick>,
    /// Its ticks follow one another in time, as bins and iterations do.
    pub is_temporal: bool,
    /// Its ticks are names of slices.
    pub has_names: bool,
}

/// A value of a group.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Tick {
    pub text: String,
    /// How many values it stands for, if they were joined.
    pub joined: usize,
    /// It is `(other)` or `(none)`.
    pub is_rest: bool,
    /// A bin's.
    pub time: Option<Range<Nanos>>,
    pub(super) query: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Column {
    pub title: String,
    pub unit: Unit,
    #[serde(skip)]
    #[borsh(deserialize_with = "tracescape_core::wire::word")]
    pub meaning: &'static str,
    /// Its values can be added up.
    #[serde(skip)]
    pub is_additive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Ns,
    Count,
    Bytes,
    Number,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Cell {
    /// A tick of each axis.
    pub at: Vec<usize>,
    /// By column.
    pub values: Vec<Option<f64>>,
    /// The slice that has the most time in it. Of a relation, the target of the longest link.
    pub example: Option<SliceId>,
    /// From its first slice's start to its last one's end.
    pub time: Range<Nanos>,
}

impl Tick {
    pub(super) fn other(joined: usize) -> Self {
        Self {
            text: format!("({} more)", text::count(joined as u64)),
            joined,
            is_rest: true,
            ..Self::default()
        }
    }
}

impl Unit {
    pub fn text(self, value: f64) -> String {
        match self {
            Self::Ns => text::duration(value),
            Self::Count | Self::Number => text::number(value),
            Self::Bytes => text::bytes(value),
        }
    }
}

impl Column {
    fn of(measure: &Measure) -> Self {
        let unit_of =
            |key: &str| if key.to_lowercase().ends_with("bytes") { Unit::Bytes } else { Unit::Number };
        let (title, unit, is_additive) = match measure {
            Measure::Count => ("Count".to_owned(), Unit::Count, true),
            Measure::Time => ("Time".to_owned(), Unit::Ns, true),
            Measure::SelfTime => ("Self time".to_owned(), Unit::Ns, true),
            Measure::NetTime => ("Net time".to_owned(), Unit::Ns, true),
            Measure::Mean => ("Mean".to_owned(), Unit::Ns, false),
            Measure::Max => ("Max".to_owned(), Unit::Ns, false),
            Measure::SumOf(key) => (key.clone(), unit_of(key), true),
            Measure::MeanOf(key) => (format!("Mean {key}"), unit_of(key), false),
        };
        let meaning = match measure {
            Measure::Count => "How many there are.",
            Measure::Time => "The sum of their durations.",
            Measure::SelfTime => "Their time, less that of the slices directly inside.",
            Measure::NetTime => "Their time, less that of the view's other slices inside.",
            Measure::Mean => "Their mean duration.",
            Measure::Max => "Their longest duration.",
            Measure::SumOf(_) => "The sum of this argument.",
            Measure::MeanOf(_) => "The mean of this argument, over those that have it.",
        };
        Self { title, unit, meaning, is_additive }
    }
}

impl ViewData {
    pub fn tick(&self, cell: &Cell, axis: usize) -> &Tick {
        &self.axes[axis].ticks[cell.at[axis]]
    }

    /// The query for the slices that have all those ticks, each after its axis. Time bins add no term.
    /// None where the language cannot say it.
    pub fn query(&self, ticks: impl IntoIterator<Item = (usize, usize)>) -> Option<String> {
        let ticks = ticks.into_iter().map(|(axis, tick)| &self.axes[axis].ticks[tick]);
        let terms = ticks.filter(|tick| tick.time.is_none()).map(|tick| tick.query.as_deref());
        let terms: Vec<&str> = [Some(&*self.select)].into_iter().chain(terms).collect::<Option<_>>()?;
        Some(terms.join(" ").trim().to_owned())
    }
}

impl View {
    pub fn evaluate(&self, scope: &Scope, progress: &Progress) -> Result<ViewData, Error> {
        if let Some(answer) = EVALUATE.far(scope, || self.clone(), progress) {
            return answer;
        }
        self.evaluate_with(MAX_CELLS_AT_ONCE, scope, progress)
    }

    /// The answer is the same whatever `most_at_once` is.
    pub fn evaluate_with(
        &self,
        most_at_once: usize,
        scope: &Scope,
        progress: &Progress,
    ) -> Result<ViewData, Error> {
        let scope = &if self.group[0].bins().is_some() { scope.clone().within_run() } else { scope.clone() };
        let (tally, groups) = (Tally::new(self, scope, progress)?, self.group.len());
        let width = if self.is_relation() { 2 * groups } else { groups };
        let too_many = || {
            let most = text::count(MAX_VALUES as u64);
            Error::unusable(
                "the view",
                format!("its groups have over {most} values; select less, or group more coarsely"),
            )
        };
        let counted = |rewrite: &(dyn Fn(Codes) -> Codes + Sync)| {
            tally.cells(rewrite, MAX_VALUES, progress)?.ok_or_else(too_many)
        };
        let all =
            tally.cells(&|codes| codes, if groups == 1 { MAX_VALUES } else { most_at_once }, progress)?;
        let axis_of = |group: usize| match &all {
            Some(cells) => Ok(axis(self, &tally, &scope.trace, group, cells)),
            None if groups == 1 => Err(too_many()),
            None if self.group[group].bins().is_some() => {
                Ok(axis(self, &tally, &scope.trace, group, &Cells::default()))
            }
            None => {
                counted(&|codes| std::array::from_fn(|at| if at % groups == group { codes[at] } else { 0 }))
                    .map(|cells| axis(self, &tally, &scope.trace, group, &cells))
            }
        };
        let (axes, slots): (Vec<Axis>, Vec<Slots>) = (0..groups).map(axis_of).collect::<Result<_, _>>()?;
        let to_slots = |codes: Codes| -> Codes {
            std::array::from_fn(|at| {
                if at < width { slots[at % groups].get(&codes[at]).map_or(0, |&slot| slot) } else { 0 }
            })
        };
        let mut placed: BTreeMap<Codes, Sums> = BTreeMap::new();
        match all {
            Some(cells) => {
                cells.iter().for_each(|(codes, sums)| placed.entry(to_slots(*codes)).or_default().add(sums))
            }
            None => placed.extend(counted(&to_slots)?),
        }
        let at = |codes: Codes| codes[..width].iter().map(|&slot| slot as usize).collect();
        Ok(self.data(axes, placed.into_iter().map(|(codes, sums)| (at(codes), sums)).collect()))
    }

    fn data(&self, mut axes: Vec<Axis>, mut placed: Vec<(Vec<usize>, Sums)>) -> ViewData {
        if matches!(self.mark, Mark::Table | Mark::Bundle) {
            let is_other = |at: &[usize]| {
                at.iter()
                    .zip(axes.iter().cycle())
                    .all(|(&at, axis)| axis.ticks[at].joined > 0 && axis.ticks[at].is_rest)
            };
            placed.sort_by(|a, b| {
                is_other(&a.0).cmp(&is_other(&b.0)).then(weight(self, &b.1).total_cmp(&weight(self, &a.1)))
            });
            let room = if self.mark == Mark::Table { self.kept() } else { MAX_ROWS };
            let rest = placed.split_off(room.min(placed.len()));
            if let Some((first, _)) = rest.first() {
                let mut sums = Sums::default();
                rest.iter().for_each(|(_, more)| sums.add(more));
                // Only with one group is it known how many rows a joined value would have made.
                let tick = match &axes[..] {
                    [only] if first.len() == 1 => {
                        Tick::other(rest.iter().map(|(at, _)| only.ticks[at[0]].joined.max(1)).sum())
                    }
                    _ => Tick { text: "(other)".to_owned(), ..Tick::other(rest.len()) },
                };
                placed.push((
                    axes.iter().cycle().take(first.len()).map(|axis| axis.ticks.len()).collect(),
                    sums,
                ));
                axes.iter_mut().for_each(|axis| axis.ticks.push(tick.clone()));
            }
        }
        if self.is_relation() {
            let at_end = |end: &'static str| {
                axes.iter().map(move |axis| Axis { title: format!("{} ({end})", axis.title), ..axis.clone() })
            };
            axes = at_end("from").chain(at_end("to")).collect();
        }
        let cell = |(at, sums): (Vec<usize>, Sums)| Cell {
            at,
            values: self.measure.iter().enumerate().map(|(at, measure)| sums.value(at, measure)).collect(),
            example: sums.example.map(|(_, earliest)| earliest.0.1),
            time: sums.extent.map_or(0..0, |(start, end)| start..end),
        };
        ViewData {
            mark: self.mark,
            axes,
            columns: self.measure.iter().map(Column::of).collect(),
            cells: placed.into_iter().map(cell).collect(),
            is_relation: self.is_relation(),
            select: self.select.text.clone(),
        }
    }
}
