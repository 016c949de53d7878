//! The call tree: one node for each path of names.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracescape_core::model::internals;
use tracescape_core::sums::{Node, Summing};
use tracescape_core::{Error, LabelId, Nanos, Progress, TrackId};

use super::family::Crowds;
use super::pieces::{Piece, pieces};
use super::sweep::{Sweeper, kept_names};
use super::tally::{Ledger, NOBODY, Tally};
use super::{Calls, Limits, Unit, measured, sampled};
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const CALL_TREE: Procedure<(), CallTree> =
    Procedure { name: "call tree", run: |scope, (), _, progress| call_tree(scope, progress) };

/// The trees of this many full pieces are held at once.
const BATCH_LEN: u64 = 32;
/// The hot path ends before a callee with less than this part of its caller's time.
const COLD_DIVISOR: u128 = 20;

/// Slices that the query refuses are left out of the paths.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct CallTree {
    /// Each after its parent.
    pub nodes: Vec<TreeNode>,
    /// The calls on the lightest paths, for which it had no room. Their time is in their callers' totals.
    pub cut_calls: u64,
    /// Whether a profile knew only the ends of its paths, so that time was shared out among callers.
    pub is_estimated: bool,
    /// Some of its names stand for many.
    pub crowds: Arc<Crowds>,
    pub unit: Unit,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct TreeNode {
    pub parent: Option<usize>,
    pub name: LabelId,
    pub calls: Calls,
}

impl CallTree {
    /// From the root with the most time in callees, always on to the heaviest callee. A wrapper
    /// that spans the run and calls nothing is so passed over.
    pub fn hot_path(&self) -> Vec<usize> {
        let weights = weights(self.nodes.iter().map(|node| (node.parent, node.calls.total())));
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

/// [`Paths`] as they are kept: each with its parent's number and its name, and how many calls were cut.
#[derive(Serialize, Deserialize)]
struct Listed(Vec<(u32, usize, Tally)>, u64);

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

    fn add_listed(&mut self, Listed(paths, cut_calls): &Listed, limits: Limits) {
        let mut numbers = vec![NOBODY];
        for &(parent, name, ref tally) in paths {
            numbers.push(self.number(numbers[parent as usize], internals::label_at(name)));
            self.tally(numbers[numbers.len() - 1]).add(tally);
        }
        self.cut_calls = self.cut_calls.saturating_add(*cut_calls);
        self.bound(limits);
    }

    fn listed(&self) -> Listed {
        Listed(
            self.paths[1..].iter().map(|path| (path.parent, path.name.index(), path.tally)).collect(),
            self.cut_calls,
        )
    }

    fn bound(&mut self, limits: Limits) {
        if self.paths.len() > 4 * limits.tree_nodes {
            self.keep_heaviest(2 * limits.tree_nodes);
        }
    }

    fn into_tree(mut self, limits: Limits, crowds: Arc<Crowds>, unit: Unit) -> CallTree {
        self.keep_heaviest(limits.tree_nodes);
        let node = |path: &Path| TreeNode {
            parent: (path.parent as usize).checked_sub(1),
            name: path.name,
            calls: path.tally.all().counted_in(unit),
        };
        let nodes = self.paths[1..].iter().map(node).collect();
        CallTree { nodes, cut_calls: self.cut_calls, is_estimated: self.is_estimated, crowds, unit }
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
    CALL_TREE
        .far(scope, || (), progress)
        .unwrap_or_else(|| call_tree_within(scope, Limits::default(), progress))
}

pub fn call_tree_within(scope: &Scope, limits: Limits, progress: &Progress) -> Result<CallTree, Error> {
    if sampled::unit(scope) == Unit::Samples {
        return grow(scope, limits, progress, |_, _| {});
    }
    let crowds = Crowds::of(&scope.trace)?;
    let names = kept_names(scope).into_iter().map(|name| name.map(|name| crowds.first_of(name))).collect();
    let growing = Growing { scope, names, limits };
    let all = match scope.summed(&growing, limits.grain, progress)? {
        Some(parts) => growing.joined(&parts),
        None => growing.scan_all(progress, |_, _| {})?,
    };
    Ok(all.into_tree(limits, if scope.trace.has_timeline() { crowds } else { Arc::default() }, Unit::Time))
}

/// With every name apart. `visit` sees the tree of each piece before anything is cut, in the order of the tracks.
pub(super) fn grow(
    scope: &Scope,
    limits: Limits,
    progress: &Progress,
    mut visit: impl FnMut(TrackId, &Paths),
) -> Result<CallTree, Error> {
    if sampled::unit(scope) == Unit::Samples {
        let mut all = Paths::default();
        for track in sampled::tracks(scope) {
            let paths = sampled::paths(scope, track, progress)?;
            visit(track, &paths);
            all.add(&paths, |_| true);
            all.bound(limits);
        }
        return Ok(all.into_tree(limits, Arc::default(), Unit::Samples));
    }
    let growing = Growing { scope, names: kept_names(scope), limits };
    Ok(growing.scan_all(progress, visit)?.into_tree(limits, Arc::default(), Unit::Time))
}

struct Growing<'a> {
    scope: &'a Scope,
    names: Vec<Option<LabelId>>,
    limits: Limits,
}

impl Growing<'_> {
    fn scan_all(&self, progress: &Progress, mut visit: impl FnMut(TrackId, &Paths)) -> Result<Paths, Error> {
        let (scope, mut all) = (self.scope, Paths::default());
        let mut join = |track: TrackId, paths: Paths, done: u64| {
            visit(track, &paths);
            all.add(&paths, |_| true);
            all.bound(self.limits);
            progress.advance(done)
        };
        if scope.trace.has_timeline() {
            let pieces = pieces(scope, self.limits.piece_len, true);
            progress.begin("Following calls", pieces.iter().map(|piece| piece.slices).sum());
            self.sweep(&pieces, progress, |piece, paths| join(piece.track, paths, piece.slices))?;
        } else {
            progress.begin("Following calls", scope.tracks.len() as u64);
            let mut tracks = scope.tracks.iter();
            tracks.try_for_each(|&track| {
                join(track, measured::paths(scope, track, self.limits.tree_nodes), 1)
            })?;
        }
        Ok(all)
    }

    fn sweep(
        &self,
        mut rest: &[Piece],
        progress: &Progress,
        mut visit: impl FnMut(&Piece, Paths) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !rest.is_empty() {
            let mut slices = 0;
            let last = rest.iter().position(|piece| {
                slices += piece.slices;
                slices >= BATCH_LEN * self.limits.piece_len as u64
            });
            let batch;
            (batch, rest) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
            let trees = batch.par_iter().map_init(
                || Sweeper::new(self.scope, &self.names),
                |sweeper, piece| {
                    let mut paths = Paths::default();
                    sweeper.sweep(piece, &mut paths, progress).map(|()| (piece, paths))
                },
            );
            trees
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .try_for_each(|(piece, paths)| visit(piece, paths))?;
        }
        Ok(())
    }

    fn joined(&self, parts: &[Listed]) -> Paths {
        let mut all = Paths::default();
        parts.iter().for_each(|part| all.add_listed(part, self.limits));
        all
    }
}

impl Summing for Growing<'_> {
    const NAME: &'static str = "paths 1";
    type Sums = Listed;

    fn scan(
        &self,
        _: Node,
        time: Range<Nanos>,
        is_first: bool,
        progress: &Progress,
    ) -> Result<Listed, Error> {
        let (pieces, mut all) =
            (pieces(&self.scope.clone().within(time), self.limits.piece_len, is_first), Paths::default());
        self.sweep(&pieces, progress, |_, paths| {
            all.add(&paths, |_| true);
            all.bound(self.limits);
            Ok(())
        })?;
        Ok(all.listed())
    }

    fn join(&self, _: Node, children: [Listed; 2]) -> Listed {
        self.joined(&children).listed()
    }
}
