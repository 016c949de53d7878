//! The call tree: one node for each path of names.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::{Error, LabelId, Progress, TrackId};

use super::pieces::pieces;
use super::sweep::{Sweeper, kept_names};
use super::tally::{Ledger, NOBODY, Tally};
use super::{Calls, Limits, measured};
use crate::filter::Scope;

/// The trees of this many full pieces are held at once.
const BATCH_LEN: u64 = 32;
/// The hot path ends before a callee with less than this part of its caller's time.
const COLD_DIVISOR: u128 = 20;

/// Slices that the query refuses are left out of the paths.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallTree {
    /// Each after its parent.
    pub nodes: Vec<TreeNode>,
    /// The calls on the lightest paths, for which it had no room. Their time is in their callers' totals.
    pub cut_calls: u64,
    /// Whether a profile knew only the ends of its paths, so that time was shared out among callers.
    pub is_estimated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TreeNode {
    pub parent: Option<usize>,
    pub name: LabelId,
    pub calls: Calls,
}

impl CallTree {
    /// From the root with the most time in callees, always on to the heaviest callee. A wrapper
    /// that spans the run and calls nothing is so passed over.
    pub fn hot_path(&self) -> Vec<usize> {
        let weights = weights(self.nodes.iter().map(|node| (node.parent, node.calls.total_ns)));
        // For each node its heaviest callee, and the weight of them all.
        let mut callees = vec![(None, 0); self.nodes.len()];
        for (at, parent) in self.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.parent?))) {
            let (heaviest, all) = callees[parent];
            let is_heavier = heaviest.is_none_or(|heaviest| weights[at] > weights[heaviest]);
            callees[parent] = (if is_heavier { Some(at) } else { heaviest }, all + weights[at]);
        }
        let roots = (0..self.nodes.len()).rev().filter(|&at| self.nodes[at].parent.is_none());
        let next =
            |&at: &usize| callees[at].0.filter(|&callee| weights[callee] >= weights[at] / COLD_DIVISOR);
        std::iter::successors(roots.max_by_key(|&at| (callees[at].1, weights[at])), next).collect()
    }
}

/// Each node's time, or that of its children where it is more: they may overlap, or it may be unfinished.
pub(super) fn weights(nodes: impl Iterator<Item = (Option<usize>, u128)>) -> Vec<u128> {
    let (parents, mut weights): (Vec<_>, Vec<_>) = nodes.unzip();
    let mut below = vec![0; weights.len()];
    for (at, parent) in parents.into_iter().enumerate().rev() {
        weights[at] = weights[at].max(below[at]);
        if let Some(parent) = parent {
            below[parent] += weights[at];
        }
    }
    weights
}

#[derive(Clone)]
pub(super) struct Path {
    pub parent: u32,
    pub name: LabelId,
    pub tally: Tally,
}

/// A tree that grows. Its first path is nobody's.
pub(super) struct Paths {
    paths: Vec<Path>,
    numbers: FxHashMap<(u32, LabelId), u32>,
    pub cut_calls: u64,
    pub is_estimated: bool,
}

impl Default for Paths {
    fn default() -> Self {
        let paths = vec![Path { parent: NOBODY, name: internals::label_at(0), tally: Tally::default() }];
        Self { paths, numbers: FxHashMap::default(), cut_calls: 0, is_estimated: false }
    }
}

impl Ledger for Paths {
    #[inline]
    fn number(&mut self, parent: u32, name: LabelId) -> u32 {
        *self.numbers.entry((parent, name)).or_insert_with(|| {
            self.paths.push(Path { parent, name, tally: Tally::default() });
            self.paths.len() as u32 - 1
        })
    }

    #[inline]
    fn tally(&mut self, number: u32) -> &mut Tally {
        &mut self.paths[number as usize].tally
    }
}

impl Paths {
    /// Each with its caller's name.
    pub fn iter(&self) -> impl Iterator<Item = (Option<LabelId>, &Path)> {
        let caller = |path: &Path| (path.parent != NOBODY).then(|| self.paths[path.parent as usize].name);
        self.paths[1..].iter().map(move |path| (caller(path), path))
    }

    /// A path is kept only if its parent is.
    fn add(&mut self, more: &Self, is_kept: impl Fn(usize) -> bool) {
        let mut numbers = vec![NOBODY; more.paths.len()];
        for (at, path) in more.paths.iter().enumerate().skip(1) {
            if is_kept(at) {
                numbers[at] = self.number(numbers[path.parent as usize], path.name);
                self.tally(numbers[at]).add(&path.tally);
            } else {
                self.cut_calls = self.cut_calls.saturating_add(path.tally.count);
            }
        }
        self.cut_calls = self.cut_calls.saturating_add(more.cut_calls);
        self.is_estimated |= more.is_estimated;
    }

    fn keep_heaviest(&mut self, count: usize) {
        if self.paths.len() <= count + 1 {
            return;
        }
        let parent = |at: usize| (at > 0).then(|| self.paths[at].parent as usize);
        let weights = weights((0..self.paths.len()).map(|at| (parent(at), self.paths[at].tally.time)));
        let rank = |at: usize| (Reverse(weights[at]), at);
        let first_cut = *(1..weights.len()).map(rank).collect::<Vec<_>>().select_nth_unstable(count).1;
        let all = std::mem::take(self);
        self.add(&all, |at| rank(at) < first_cut);
    }
}

pub fn call_tree(scope: &Scope, progress: &Progress) -> Result<CallTree, Error> {
    call_tree_within(scope, Limits::default(), progress)
}

pub fn call_tree_within(scope: &Scope, limits: Limits, progress: &Progress) -> Result<CallTree, Error> {
    grow(scope, limits, progress, |_, _| {})
}

/// `visit` sees the tree of each piece before anything is cut, in the order of the tracks.
pub(super) fn grow(
    scope: &Scope,
    limits: Limits,
    progress: &Progress,
    mut visit: impl FnMut(TrackId, &Paths),
) -> Result<CallTree, Error> {
    let mut all = Paths::default();
    let mut join = |track: TrackId, paths: Paths| {
        visit(track, &paths);
        all.add(&paths, |_| true);
        if all.paths.len() > 4 * limits.tree_nodes {
            all.keep_heaviest(2 * limits.tree_nodes);
        }
    };
    if scope.trace.has_timeline() {
        let (pieces, names) = (pieces(scope, limits.piece_len), kept_names(scope));
        progress.begin("Following calls", pieces.iter().map(|piece| piece.slices).sum());
        let (mut rest, enough) = (&pieces[..], BATCH_LEN * limits.piece_len as u64);
        while !rest.is_empty() {
            let mut slices = 0;
            let last = rest.iter().position(|piece| {
                slices += piece.slices;
                slices >= enough
            });
            let batch;
            (batch, rest) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
            let trees = batch.par_iter().map_init(
                || Sweeper::new(scope, &names),
                |sweeper, piece| {
                    let mut paths = Paths::default();
                    sweeper.sweep(piece, &mut paths, progress).map(|()| (piece.track, paths))
                },
            );
            trees.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(|(track, paths)| join(track, paths));
        }
    } else {
        progress.begin("Following calls", scope.tracks.len() as u64);
        for &track in scope.tracks.iter() {
            join(track, measured::paths(scope, track, limits.tree_nodes));
            progress.advance(1)?;
        }
    }
    all.keep_heaviest(limits.tree_nodes);
    let node = |path: &Path| TreeNode {
        parent: (path.parent as usize).checked_sub(1),
        name: path.name,
        calls: path.tally.all(),
    };
    let nodes = all.paths[1..].iter().map(node).collect();
    Ok(CallTree { nodes, cut_calls: all.cut_calls, is_estimated: all.is_estimated })
}
