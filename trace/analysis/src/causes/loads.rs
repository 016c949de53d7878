//! Which ranks do markedly more work than their peers. A rank's own durations need no clock.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tracescape_core::Nanos;

use super::timelines::{Timeline, Timelines};
use crate::statistics::{median, median_and_spread};

/// Of the usual work: the least excess that counts if it lasts, if it comes now and then, and if it is one stall.
const MIN_LASTING: f64 = 0.05;
const MIN_SPORADIC: f64 = 0.2;
const MIN_STALL: f64 = 0.015;
/// Of the usual rank's longest run. A shorter stall is what any busy machine does to a process.
const STALL_OVER_RUN: f64 = 2.0;
/// In standard deviations: of the ranks' work, and of what the noise within a rank adds up to.
const OVER_PEERS: f64 = 3.0;
const OVER_NOISE: f64 = 4.5;
/// A program's pattern of long and short runs repeats within so many.
const MAX_PERIOD: usize = 12;
/// Runs of a rank that its noise is judged by, and ranks.
const MAX_RUNS: usize = 4_096;
const MAX_SAMPLED: usize = 64;

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Load {
    /// After the start-up.
    pub work: Nanos,
    /// Over the usual.
    pub excess: Nanos,
    /// The excess is more than chance gives.
    pub is_slow: bool,
}

#[derive(Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Loads {
    /// The median of the ranks but the one with the most.
    pub usual: Nanos,
    /// By a rank's position.
    pub ranks: Vec<Option<Load>>,
}

pub(super) fn steady_part(timeline: &Timeline, time: &Range<Nanos>) -> Range<Nanos> {
    timeline.steady.start.max(time.start)..timeline.steady.end.min(time.end)
}

/// The standard deviation of a rank's total, from how its runs differ from those a period later. None of too few.
fn noise(timeline: &Timeline, time: &Range<Nanos>) -> Option<Nanos> {
    let mut runs: Vec<f64> = timeline.work.runs(time).take(MAX_RUNS).map(|run| run as f64).collect();
    let sampled: f64 = runs.iter().sum();
    // The moments between one call and the next are no part of the pattern.
    let least = sampled / runs.len() as f64 / 16.0;
    runs.retain(|&run| run > least);
    let variance = |period: usize| {
        runs.iter().zip(&runs[period..]).map(|(a, b)| (a - b).powi(2) / 2.0).sum::<f64>()
            / (runs.len() - period) as f64
    };
    let least = (1..=MAX_PERIOD.min(runs.len() / 3)).map(variance).reduce(f64::min)?;
    // The least of several estimates is too small.
    Some((1.25 * (least * runs.len() as f64 * timeline.work.within(time) as f64 / sampled).sqrt()) as Nanos)
}

/// The run in the middle of its work, by length; and its work with none longer than that. No system
/// interrupts a kernel, so of a GPU's work only the longest quarter may be hiccups.
fn without_hiccups(timeline: &Timeline, time: &Range<Nanos>) -> (Nanos, Nanos) {
    let (mut runs, mut left) = (
        Vec::from_iter(timeline.work.runs(time)),
        timeline.work.within(time) / if timeline.is_gpu { 4 } else { 2 },
    );
    runs.sort_unstable();
    let middle = runs.iter().rev().find(|&&run| {
        left -= run;
        left < 0
    });
    middle.map_or((0, 0), |middle| (*middle, runs.iter().map(|run| run.min(middle)).sum()))
}

impl Loads {
    pub(super) fn of(timelines: &Timelines, time: &Range<Nanos>) -> Self {
        let mains = || timelines.of_rank.par_iter().map(|main| Some(&timelines.all[(*main)?]));
        let measure = |own: &Timeline| {
            let time = steady_part(own, time);
            (own.work.within(&time), own.work.runs(&time).max().unwrap_or(0))
        };
        let measured: Vec<Option<(Nanos, Nanos)>> = mains().map(|own| own.map(measure)).collect();
        let but_the_most = |part: fn(&(Nanos, Nanos)) -> Nanos| {
            let mut all: Vec<Nanos> = measured.iter().flatten().map(part).collect();
            all.sort_unstable();
            all.pop();
            all
        };
        let (peers, longest) = (but_the_most(|own| own.0), but_the_most(|own| own.1));
        let (usual, spread) = median_and_spread(&peers);
        let sampled = || mains().step_by(measured.len().div_ceil(MAX_SAMPLED).max(1)).flatten();
        let noises: Vec<Nanos> = sampled().filter_map(|own| noise(own, &steady_part(own, time))).collect();
        let (noise, usual_run) = (median(noises) as f64, median(longest.iter().copied()));
        // Few peers tell their spread badly. This follows the far tail of Student's t.
        let unsure = 5.0 + 120.0 / (peers.len().max(2) as f64 - 1.0).powf(1.5);
        let calm = |own: &Timeline| without_hiccups(own, &steady_part(own, time));
        let (middles, works): (Vec<_>, Vec<_>) = sampled().map(calm).unzip();
        let [usual_middle, usual_calm] = [middles, works].map(|all| median(all) as f64);
        // Its runs are longer as a rule, or it has several more of them.
        let lasts = |own: &Timeline| {
            let ((middle, work), least) = (calm(own), MIN_LASTING * usual as f64);
            let is_longer = middle as f64 >= (1.0 + MIN_LASTING) * usual_middle;
            work as f64 - usual_calm >= least + if is_longer { 0.0 } else { usual_middle }
        };
        let load = |(own, &(work, longest_run)): (&Timeline, &(Nanos, Nanos))| {
            let (excess, spread, share) =
                ((work - usual) as f64, spread as f64, |share: f64| share * usual as f64);
            let is_beyond_chance = excess > OVER_PEERS * spread
                && (excess > OVER_NOISE * noise || peers.len() > 2 && excess > unsure * spread);
            let (stall, others) =
                ((longest_run - usual_run) as f64, (longest.last().unwrap_or(&0) - usual_run) as f64);
            let least_stall =
                share(MIN_STALL).max(STALL_OVER_RUN * usual_run as f64).max(OVER_PEERS * others);
            let is_marked = || {
                excess >= share(MIN_SPORADIC)
                    || stall >= least_stall && excess >= stall / 2.0
                    || excess >= share(MIN_LASTING) && lasts(own)
            };
            Load {
                work,
                excess: (work - usual).max(0),
                is_slow: !peers.is_empty() && is_beyond_chance && is_marked(),
            }
        };
        Self {
            usual,
            ranks: mains()
                .zip(&measured)
                .map(|(own, measured)| own.zip(measured.as_ref()).map(load))
                .collect(),
        }
    }
}
