//! The call graph: one node for each name, and an edge from each caller to each callee.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::{Error, LabelId, Progress, TrackId};

use super::pieces::pieces;
use super::sweep::{Sweeper, kept_names};
use super::tally::{Ledger, Tally};
use super::{Calls, Limits, Unit, measured, sampled, tree};
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const SHARES: Procedure<LabelId, Vec<Share>> =
    Procedure { name: "shares", run: |scope, name, _, progress| shares(scope, name, progress) };

#[derive(Clone, Debug, Default, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct CallGraph {
    /// Most total time first, and so are the edges.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The names along [`CallTree::hot_path`](super::CallTree::hot_path).
    pub hot_path: Vec<String>,
    /// The same, by their places among the nodes.
    #[serde(skip)]
    pub hot_nodes: Vec<usize>,
    /// The calls of each that came along that path.
    #[serde(skip)]
    pub hot_calls: Vec<Calls>,
    /// The self time of all nodes.
    pub work_ns: u128,
    /// Their own samples.
    pub samples: u128,
}

#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Node {
    pub name: String,
    #[serde(skip)]
    pub label: LabelId,
    pub is_gpu: bool,
    /// The total is that of the outermost calls.
    #[serde(flatten)]
    pub calls: Calls,
    pub spread: Spread,
}

/// A name's total time on each of the tracks that call it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Spread {
    pub tracks: u64,
    pub min_ns: u128,
    pub max_ns: u128,
    pub min_samples: u128,
    pub max_samples: u128,
}

impl Spread {
    /// The least and the most, in the unit of its graph.
    pub fn ends(&self) -> [u128; 2] {
        [self.min_ns.max(self.min_samples), self.max_ns.max(self.max_samples)]
    }
}

impl CallGraph {
    pub fn unit(&self) -> Unit {
        self.nodes.first().map_or(Unit::Time, |node| node.calls.unit())
    }

    /// In its unit.
    pub fn whole(&self) -> u128 {
        self.unit().choose(self.work_ns, self.samples)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Edge {
    pub caller: String,
    pub callee: String,
    /// Their places among the nodes.
    #[serde(skip)]
    pub ends: [usize; 2],
    /// The total is that of every call, and the self time the callee's.
    #[serde(flatten)]
    pub calls: Calls,
}

impl Node {
    /// The busiest track's time over the mean: 1 when all take equally long.
    pub fn imbalance(&self) -> f64 {
        match self.calls.total() {
            0 => 1.0,
            total => self.spread.ends()[1] as f64 * self.spread.tracks as f64 / total as f64,
        }
    }
}

/// A name's calls, as they come track after track.
#[derive(Default)]
struct Sums {
    tally: Tally,
    spread: Spread,
    latest: Option<(TrackId, u128)>,
}

impl Sums {
    fn add(&mut self, track: TrackId, tally: &Tally) {
        if self.latest.is_some_and(|(latest, _)| latest != track) {
            self.close_track();
        }
        self.tally.add(tally);
        self.latest.get_or_insert((track, 0)).1 += tally.outermost().total_ns;
    }

    fn close_track(&mut self) {
        if let Some((_, time)) = self.latest.take() {
            let Spread { tracks, min_ns, max_ns, .. } = self.spread;
            let min_ns = if tracks == 0 { time } else { min_ns.min(time) };
            self.spread =
                Spread { tracks: tracks + 1, min_ns, max_ns: max_ns.max(time), ..Spread::default() };
        }
    }
}

pub fn call_graph(scope: &Scope, progress: &Progress) -> Result<CallGraph, Error> {
    call_graph_within(scope, Limits::default(), progress)
}

/// Nodes and edges are exact, whatever the call tree has to cut.
pub fn call_graph_within(scope: &Scope, limits: Limits, progress: &Progress) -> Result<CallGraph, Error> {
    let mut names: FxHashMap<LabelId, Sums> = FxHashMap::default();
    let mut edges: FxHashMap<[LabelId; 2], Tally> = FxHashMap::default();
    let unit = sampled::unit(scope);
    let tree = tree::grow(scope, limits, progress, |track, paths| {
        for (caller, path) in paths.iter().filter(|_| scope.trace.has_timeline() || unit == Unit::Samples) {
            names.entry(path.name).or_default().add(track, &path.tally);
            if let Some(caller) = caller {
                edges.entry([caller, path.name]).or_default().add(&path.tally);
            }
        }
        measured::names(scope, track)
            .for_each(|(name, tally)| names.entry(name).or_default().add(track, &tally));
        measured::edges(scope, track).for_each(|(ends, tally)| edges.entry(ends).or_default().add(&tally));
    })?;

    let name = |label: LabelId| scope.trace.name(label).to_owned();
    let node = |(label, mut sums): (LabelId, Sums)| {
        sums.close_track();
        let Spread { tracks, min_ns: min_samples, max_ns: max_samples, .. } = sums.spread;
        Node {
            name: name(label),
            label,
            is_gpu: scope.trace.is_on_gpu(label),
            calls: sums.tally.outermost().counted_in(unit),
            spread: unit
                .choose(sums.spread, Spread { tracks, min_samples, max_samples, ..Spread::default() }),
        }
    };
    let mut nodes: Vec<Node> = names.into_iter().map(node).collect();
    nodes.par_sort_unstable_by(|a, b| {
        (b.calls.total(), &a.name, a.is_gpu).cmp(&(a.calls.total(), &b.name, b.is_gpu))
    });
    let places: FxHashMap<LabelId, usize> = nodes.iter().map(|node| node.label).zip(0..).collect();
    let edge = |([caller, callee], tally): ([LabelId; 2], Tally)| {
        let ends = [*places.get(&caller)?, *places.get(&callee)?];
        Some(Edge { caller: name(caller), callee: name(callee), ends, calls: tally.all().counted_in(unit) })
    };
    let mut edges: Vec<Edge> = edges.into_iter().filter_map(edge).collect();
    edges.par_sort_unstable_by_key(|edge| (Reverse(edge.calls.total()), edge.ends));
    let hot = tree.hot_path().into_iter().map(|at| &tree.nodes[at]);
    let (hot_nodes, hot_calls): (Vec<usize>, _) =
        hot.filter_map(|node| Some((*places.get(&node.name)?, node.calls))).unzip();
    Ok(CallGraph {
        hot_path: hot_nodes.iter().map(|&at| nodes[at].name.clone()).collect(),
        work_ns: nodes.iter().map(|node| node.calls.self_ns).sum(),
        samples: nodes.iter().map(|node| node.calls.self_samples).sum(),
        hot_nodes,
        hot_calls,
        nodes,
        edges,
    })
}

/// A name's outermost calls on one track.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Share {
    pub track: TrackId,
    pub calls: Calls,
}

/// Nobody's tally, and that of the one name that is kept.
impl Ledger for [Tally; 2] {
    fn number(&mut self, _: u32, _: LabelId) -> u32 {
        1
    }

    fn tally(&mut self, number: u32) -> &mut Tally {
        &mut self[number as usize]
    }
}

/// For each track that calls that label's name, in their order.
pub fn shares(scope: &Scope, name: LabelId, progress: &Progress) -> Result<Vec<Share>, Error> {
    if let Some(answer) = SHARES.far(scope, || name, progress) {
        return answer;
    }
    if sampled::unit(scope) == Unit::Samples {
        let share = |track| {
            let calls =
                sampled::names(scope, track, progress).map(|mut all| all.remove(&scope.trace.function(name)));
            calls.map(|calls| Some(Share { track, calls: calls? })).transpose()
        };
        return sampled::tracks(scope).into_iter().filter_map(share).collect();
    }
    let (name, pieces) = (scope.trace.function(name), pieces(scope, Limits::default().piece_len, true));
    let names: Vec<_> = kept_names(scope).into_iter().map(|kept| kept.filter(|&kept| kept == name)).collect();
    progress.begin("Counting", pieces.iter().map(|piece| piece.slices).sum());
    let swept = pieces.par_iter().map_init(
        || Sweeper::new(scope, &names),
        |sweeper, piece| {
            let mut tallies = [Tally::default(); 2];
            sweeper.sweep(piece, &mut tallies, progress)?;
            progress.advance(piece.slices).map(|()| (piece.track, tallies[1]))
        },
    );
    let mut tallies = swept.collect::<Result<Vec<_>, _>>()?;
    for &track in scope.tracks.iter() {
        tallies.extend(measured::names(scope, track).filter(|own| own.0 == name).map(|own| (track, own.1)));
    }
    let share = |of_track: &[(TrackId, Tally)]| {
        let mut all = Tally::default();
        of_track.iter().for_each(|(_, tally)| all.add(tally));
        Share { track: of_track[0].0, calls: all.outermost() }
    };
    Ok(tallies.chunk_by(|a, b| a.0 == b.0).map(share).filter(|share| share.calls.count > 0).collect())
}
