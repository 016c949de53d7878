//! The traffic between ranks as a relation, for the marks that draw a view's.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracescape_core::{Trace, text};

use super::data::{Axis, Cell, Column, Tick, Unit, ViewData};
use super::format::Mark;
use crate::communication::{Load, Ranks, Traffic};

/// A bundle with more leaves than this has them in about so many groups.
const GROUPS: usize = 8;

/// The columns of a [`ViewData`] of traffic.
pub const TRAFFIC_MEASURES: [(&str, Unit, &str); 3] = [
    ("Count", Unit::Count, "How many messages were sent."),
    ("Bytes", Unit::Bytes, "The sum of their sizes."),
    ("Wait", Unit::Ns, "How long receivers waited for late senders, and senders for late receivers."),
];

/// Neighbouring ranks, a power of two in each.
struct Blocks<'a> {
    ranks: &'a Ranks,
    size: usize,
}

impl<'a> Blocks<'a> {
    fn at_most(most: usize, ranks: &'a Ranks) -> Self {
        Self { ranks, size: ranks.numbers().len().div_ceil(most.max(1)).next_power_of_two() }
    }

    fn of(&self, rank: u32) -> usize {
        self.ranks.position(rank).unwrap_or(0) / self.size
    }

    fn ticks(&self) -> Vec<Tick> {
        let tick = |block: &[u32]| match *block {
            [first, .., last] => {
                let text = text::from_to(self.ranks.name(first), self.ranks.name(last));
                Tick { text, joined: block.len(), ..Tick::default() }
            }
            _ => named(self.ranks.name(block[0])),
        };
        self.ranks.numbers().chunks(self.size).map(tick).collect()
    }

    /// By sender, then by receiver.
    fn loads(&self, traffic: &Traffic) -> Vec<([usize; 2], Load)> {
        let mut loads = FxHashMap::<[usize; 2], Load>::default();
        for pair in &traffic.pairs {
            loads.entry([self.of(pair.from), self.of(pair.to)]).or_default().add(&pair.load);
        }
        let mut loads: Vec<_> = loads.into_iter().collect();
        loads.sort_unstable_by_key(|&(at, _)| at);
        loads
    }

    /// Each block's group, and the groups: machines if they hold several blocks each, or else neighbours.
    fn groups(&self, trace: &Trace) -> (Vec<usize>, Vec<Tick>) {
        let mut hosts = vec![0; self.ranks.numbers().len().div_ceil(self.size)];
        for (index, track) in trace.tracks().iter().enumerate().rev() {
            if let Some(rank) = self.ranks.of_track(tracescape_core::TrackId::new(index)) {
                hosts[self.of(rank)] = trace.devices()[track.device()].host();
            }
        }
        let mut groups: BTreeMap<usize, usize> = hosts.iter().map(|&host| (host, 0)).collect();
        if self.size == 1 && (2..=hosts.len() / 2).contains(&groups.len()) {
            groups.values_mut().enumerate().for_each(|(nth, group)| *group = nth);
            let ticks = groups.keys().map(|&host| named(trace.hosts()[host].name())).collect();
            return (hosts.iter().map(|host| groups[host]).collect(), ticks);
        }
        let each = if hosts.len() > 2 * GROUPS { hosts.len().div_ceil(GROUPS) } else { 2 * GROUPS };
        (
            (0..hosts.len()).map(|block| block / each).collect(),
            vec![Tick::default(); hosts.len().div_ceil(each)],
        )
    }
}

fn named(name: &str) -> Tick {
    Tick { text: name.to_owned(), ..Tick::default() }
}

fn axis(title: &str, ticks: &[Tick]) -> Axis {
    Axis { title: title.to_owned(), ticks: ticks.to_vec(), is_temporal: false, has_names: false }
}

fn cell(at: Vec<usize>, load: &Load) -> Cell {
    let values = [load.count as f64, load.bytes as f64, load.wait_ns as f64].map(Some).into();
    Cell { at, values, example: load.example(), time: 0..0 }
}

impl ViewData {
    fn of_traffic(mark: Mark, axes: Vec<Axis>, cells: Vec<Cell>) -> Self {
        let column = |(title, unit, meaning): (&str, _, _)| Column {
            title: title.to_owned(),
            unit,
            meaning,
            is_additive: true,
        };
        let columns = TRAFFIC_MEASURES.map(column).into();
        Self { mark, axes, columns, cells, is_relation: true, select: String::new() }
    }

    /// Senders by receivers, in `most` blocks of ranks at most.
    pub fn matrix(traffic: &Traffic, most: usize) -> Self {
        let blocks = Blocks::at_most(most, &traffic.all_ranks);
        let cells = blocks.loads(traffic).iter().map(|(at, load)| cell(at.to_vec(), load)).collect();
        let ticks = blocks.ticks();
        Self::of_traffic(Mark::HeatMap, vec![axis("Sender", &ticks), axis("Receiver", &ticks)], cells)
    }

    /// The links that have any of that `measure`, the heaviest first, between `most` blocks at most.
    pub fn bundle(traffic: &Traffic, trace: &Trace, most: usize, measure: usize) -> Self {
        let blocks = Blocks::at_most(most, &traffic.all_ranks);
        let ((group_of, groups), ticks) = (blocks.groups(trace), blocks.ticks());
        let link = |&([from, to], ref load): &([usize; 2], Load)| {
            cell(vec![group_of[from], from, group_of[to], to], load)
        };
        let weight = |cell: &Cell| cell.values[measure].unwrap_or(0.0);
        let mut cells: Vec<Cell> =
            blocks.loads(traffic).iter().map(link).filter(|cell| weight(cell) > 0.0).collect();
        cells.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let axes = vec![
            axis("From", &groups),
            axis("Sender", &ticks),
            axis("To", &groups),
            axis("Receiver", &ticks),
        ];
        Self::of_traffic(Mark::Bundle, axes, cells)
    }
}
