//! An MPI halo exchange on a torus, with timing noise and one planted delay that spreads.

use std::io;
use std::path::Path;

use tracescape_core::builder::PlaceKind;
use tracescape_core::sink::{Outline, OutlineLabel, Point, Sink, Span};
use tracescape_core::whole::Readers;
use tracescape_core::{Error, Layer, Nanos, Progress, Trace};

use crate::export::stream_to;

const WORK: Nanos = Halo::WORK;
const NOISE: Nanos = WORK / 20;
const CALL: Nanos = 8_000;
const LATENCY: Nanos = 60_000;
const RANKS_A_NODE: usize = 32;
/// Every so many iterations end with a reduction, after which all ranks are level again.
const REDUCE_EVERY: usize = 20;
const NEIGHBOURS: usize = 4;

#[derive(Clone, Copy)]
enum Label {
    Relax,
    Start,
    Send,
    Wait,
    Reduce,
    Message,
    /// The first of three, which take turns.
    Phase,
}

const LABELS: [(&str, &str, &str); 9] = [
    ("relax", "compute", ""),
    ("MPI_Startall", "mpi", ""),
    ("MPI_Isend", "mpi", ""),
    ("MPI_Waitall", "mpi", ""),
    ("MPI_Allreduce", "collective", r#"{"comm":"0","bytes":8}"#),
    ("message", "message", r#"{"bytes":8192}"#),
    ("reconstruct", "compute", ""),
    ("flux", "compute", ""),
    ("update", "compute", ""),
];

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Halo {
    pub ranks: u32,
    pub iterations: u32,
    pub seed: u64,
    /// How long the planted delay is.
    pub delay: Nanos,
    /// By rank: how much more work it has all along, as a share of the usual.
    pub slow: Vec<f64>,
    /// The slices within each iteration's work.
    pub phases: u32,
}

/// When one rank ends each part of one iteration.
#[derive(Clone, Copy, Default)]
struct Round {
    relaxed: Nanos,
    received: Nanos,
    end: Nanos,
}

impl Round {
    /// When its send to a neighbour begins. The receives are started first.
    fn sent(&self, side: usize) -> Nanos {
        self.relaxed + CALL * (1 + side as Nanos)
    }
}

impl Halo {
    /// Of each rank in each iteration, apart from reductions and phases.
    pub const SLICES: u64 = 3 + NEIGHBOURS as u64;
    pub const MESSAGES: u64 = NEIGHBOURS as u64;
    pub const WORK: Nanos = 1_000_000;
    pub const DELAY: Nanos = 4 * WORK;

    pub fn new(ranks: u32, iterations: u32, seed: u64) -> Self {
        Self {
            ranks: ranks.max(1),
            iterations: iterations.max(1),
            seed,
            delay: Self::DELAY,
            slow: Vec::new(),
            phases: 0,
        }
    }

    /// The rank that is delayed, and in which iteration: soon after a reduction, to let it spread.
    pub fn planted(&self) -> (u32, u32) {
        let rank = self.ranks / 4 + fastrand::Rng::with_seed(self.seed).u32(..self.ranks.div_ceil(2));
        let third = self.iterations / 3;
        (rank, third.min(third - third % REDUCE_EVERY as u32 + 3))
    }

    /// As `.tscape` or Chrome `.json`, by the extension.
    pub fn save(&self, path: &Path, progress: &Progress) -> Result<(), Error> {
        let (outline, queues) = self.outline();
        stream_to(Readers::Usual, path, &outline, progress, |sink| {
            self.record(&queues, self.iterations, sink, progress)
        })
    }

    pub fn trace(&self, progress: &Progress) -> Result<Trace, Error> {
        self.beginning(self.iterations, progress)
    }

    /// Its first so many iterations.
    pub fn beginning(&self, iterations: u32, progress: &Progress) -> Result<Trace, Error> {
        let (outline, queues) = self.outline();
        super::in_memory(&outline, progress, |sink| self.record(&queues, iterations, sink, progress))
    }

    fn outline(&self) -> (Outline, Vec<usize>) {
        let label = |(name, category, args): (&str, &str, &str)| OutlineLabel {
            name: name.into(),
            category: category.into(),
            args: args.into(),
            role: None,
        };
        let labels = if self.phases > 0 { &LABELS[..] } else { &LABELS[..Label::Phase as usize] };
        let mut outline = Outline {
            labels: labels.iter().copied().map(label).collect(),
            start: Some(0),
            ..Outline::default()
        };
        let mut host = None;
        let queue = |rank: usize| {
            if rank.is_multiple_of(RANKS_A_NODE) {
                host = Some(outline.add(PlaceKind::Host, None, format!("node {}", rank / RANKS_A_NODE)));
            }
            let device = outline.add(PlaceKind::Device, host, format!("rank {rank}"));
            outline.add(PlaceKind::Queue, Some(device), "main")
        };
        let queues = (0..self.ranks as usize).map(queue).collect();
        (outline, queues)
    }

    /// The rows of the torus are joined in a spiral, so that any number of ranks fills it. A rank
    /// is on side `side ^ 1` of its neighbour on `side`.
    fn neighbours(&self, rank: usize) -> [usize; NEIGHBOURS] {
        let (ranks, width) = (self.ranks as usize, self.ranks.isqrt() as usize);
        [ranks - 1, 1, ranks - width, width].map(|offset| (rank + offset) % ranks)
    }

    /// By iteration and rank.
    fn simulate(&self, iterations: u32) -> Vec<Vec<Round>> {
        let (mut random, planted) = (fastrand::Rng::with_seed(self.seed), self.planted());
        let mut all: Vec<Vec<Round>> = Vec::new();
        for iteration in 0..iterations {
            let relax = |rank: u32| {
                let start = all.last().map_or(0, |before| before[rank as usize].end);
                let delay = if (rank, iteration) == planted { self.delay } else { 0 };
                let more = self.slow.get(rank as usize).map_or(0, |share| (share * WORK as f64) as Nanos);
                Round { relaxed: start + WORK + more + random.i64(0..NOISE) + delay, ..Round::default() }
            };
            let mut rounds: Vec<Round> = (0..self.ranks).map(relax).collect();
            for rank in 0..rounds.len() {
                let sides = self.neighbours(rank).into_iter().enumerate();
                let arrivals = sides.map(|(side, other)| rounds[other].sent(side ^ 1) + LATENCY);
                let received = arrivals.fold(rounds[rank].sent(NEIGHBOURS), Nanos::max) + CALL;
                (rounds[rank].received, rounds[rank].end) = (received, received);
            }
            if (iteration as usize + 1).is_multiple_of(REDUCE_EVERY) {
                let last = rounds.iter().map(|round| round.received).max().unwrap_or(0);
                rounds.iter_mut().for_each(|round| round.end = last + 2 * LATENCY + random.i64(0..CALL));
            }
            all.push(rounds);
        }
        all
    }

    fn record(
        &self,
        queues: &[usize],
        iterations: u32,
        sink: &mut dyn Sink,
        progress: &Progress,
    ) -> io::Result<()> {
        progress.begin("Generating", queues.len() as u64);
        let (all, planted) = (self.simulate(iterations), self.planted());
        let point = |rank: usize, time| Point { place: queues[rank], layer: Layer::Depth(0), time };
        for rank in 0..queues.len() {
            progress.advance(1).map_err(io::Error::other)?;
            let mut start = 0;
            for (iteration, round) in (0..).zip(all.iter().map(|rounds| rounds[rank])) {
                // The delay falls into the last phase.
                let delay = if (rank as u32, iteration) == planted { self.delay } else { 0 };
                let (begun, phase) =
                    (start, (round.relaxed - delay - start) / Nanos::from(self.phases.max(1)));
                let sends = (1..=NEIGHBOURS).map(|side| (Label::Send, round.sent(side)));
                let reduce = (round.end > round.received).then_some((Label::Reduce, round.end));
                let first = [(Label::Relax, round.relaxed), (Label::Start, round.sent(0))];
                for (label, end) in
                    first.into_iter().chain(sends).chain([(Label::Wait, round.received)]).chain(reduce)
                {
                    let label = label as usize;
                    sink.slice(&Span { start: point(rank, start), end: Some(end), label, args: &[] })?;
                    start = end;
                }
                for nth in 0..self.phases {
                    let time = begun + phase * Nanos::from(nth) + 1;
                    let end = if nth + 1 == self.phases { round.relaxed } else { time + phase - 1 };
                    let (start, label) = (
                        Point { layer: Layer::Depth(1), ..point(rank, time) },
                        Label::Phase as usize + nth as usize % 3,
                    );
                    sink.slice(&Span { start, end: Some(end), label, args: &[] })?;
                }
            }
        }
        for rank in 0..queues.len() {
            progress.advance(0).map_err(io::Error::other)?;
            for (iteration, rounds) in all.iter().enumerate() {
                let first = iteration as u64 * Self::SLICES + (iteration / REDUCE_EVERY) as u64;
                for (side, other) in self.neighbours(rank).into_iter().enumerate() {
                    let (sent, received) =
                        (rounds[rank].sent(side) + CALL / 2, rounds[other].received - CALL / 2);
                    let positions = [first + 2 + side as u64, first + Self::SLICES - 1];
                    let ends = [point(rank, sent), point(other, received)];
                    sink.flow(ends, Label::Message as usize, Some(positions))?;
                }
            }
        }
        Ok(())
    }
}
