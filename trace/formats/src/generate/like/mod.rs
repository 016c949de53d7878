//! Traces of any size that are as dense in flows, arguments, counter samples and names as real ones.
//!
//! Every rank goes through the same steps, and all meet at the end of each. So a step depends only on its number and
//! rank, and the queues can be written one after another in little memory.

mod mpi;
mod training;

use std::io;
use std::ops::Range;

use tracescape_core::sink::{Outline, OutlineLabel, Point, Sink, Span};
use tracescape_core::{Layer, Nanos, Progress};

/// The steps' timings repeat after so many, so that they fit in a table.
const PERIOD: u64 = 4093;
/// No step goes deeper, and no rank has more queues.
const DEPTHS: usize = 8;
const QUEUES: usize = 4;

/// What a generated trace resembles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Like {
    /// PyTorch's profiler on data-parallel training, with four tracks for each rank.
    Training,
    /// A tracer of MPI on a multigrid solver, with a rank for each track.
    Mpi,
}

impl std::str::FromStr for Like {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "training" => Ok(Self::Training),
            "mpi" => Ok(Self::Mpi),
            _ => Err("expected training or mpi"),
        }
    }
}

pub(super) struct Order {
    pub slices: u64,
    pub tracks: u32,
    pub seed: u64,
    pub unique_names: bool,
}

/// One slice, in the time of its step.
struct Call {
    queue: usize,
    depth: usize,
    time: Range<Nanos>,
    label: usize,
    /// What its arguments are made from.
    detail: u64,
}

/// A flow from one of a step's calls to a call of the same step, on any rank.
struct Link {
    from: (usize, Nanos),
    rank: usize,
    to: (usize, Nanos),
    label: usize,
}

/// Of one rank. Each call comes after its caller, and in the same place on every rank.
#[derive(Default)]
struct Step {
    calls: Vec<Call>,
    links: Vec<Link>,
    samples: Vec<(Nanos, f64)>,
}

impl Step {
    fn call(&mut self, queue: usize, depth: usize, time: Range<Nanos>, label: usize, detail: u64) -> usize {
        self.calls.push(Call { queue, depth, time, label, detail });
        self.calls.len() - 1
    }

    fn clear(&mut self) {
        self.calls.clear();
        self.links.clear();
        self.samples.clear();
    }
}

/// Where a rank's events go. Its last queues may be missing.
struct Places {
    queues: Vec<usize>,
    counter: usize,
}

trait Program {
    /// Fills `step`, and gives its length.
    fn step(&self, rank: usize, number: u64, step: &mut Step) -> Nanos;
    /// `serial` counts the rank's calls.
    fn args(&self, _call: &Call, _rank: usize, _serial: u64, _json: &mut Vec<u8>) {}
}

/// From 0 to 1, and the same for the same numbers.
fn noise(numbers: [u64; 3]) -> f64 {
    let mix = |all: u64, one: u64| fastrand::Rng::with_seed(all ^ one).u64(..);
    fastrand::Rng::with_seed(numbers.into_iter().fold(0, mix)).f64()
}

fn add_label(outline: &mut Outline, name: impl Into<String>, category: &str, args: &str) -> usize {
    outline.labels.push(OutlineLabel {
        name: name.into(),
        category: category.into(),
        args: args.into(),
        role: None,
    });
    outline.labels.len() - 1
}

pub(super) struct Run {
    program: Box<dyn Program>,
    ranks: Vec<Places>,
    /// Every rank has so many whole steps, and then its own number of calls of the next.
    steps: u64,
    last_calls: Vec<usize>,
    /// For each call of a step: how many of its row come before it, and how many that row has.
    in_row: Vec<(u64, u64)>,
    /// The first of the labels that each belong to one slice.
    unique_from: Option<usize>,
}

impl Run {
    pub fn new(order: &Order, like: Like, outline: &mut Outline) -> Self {
        let (program, ranks): (Box<dyn Program>, _) = match like {
            Like::Training => training::plan(order, outline),
            Like::Mpi => mpi::plan(order, outline),
        };
        // All ranks have one clock.
        outline.rank_facts.is_aligned = true;
        let mut step = Step::default();
        program.step(0, 0, &mut step);
        let mut rows = [[0; DEPTHS]; QUEUES];
        let before = step.calls.iter().map(|call| {
            rows[call.queue][call.depth] += 1;
            rows[call.queue][call.depth] - 1
        });
        let before = Vec::from_iter(before);
        let in_row = step
            .calls
            .iter()
            .zip(before)
            .map(|(call, before)| (before, rows[call.queue][call.depth]))
            .collect();
        let having = |queue: usize| ranks.iter().filter(|own| queue < own.queues.len()).count() as u64;
        let having: [u64; QUEUES] = std::array::from_fn(having);
        let per_step: u64 = step.calls.iter().map(|call| having[call.queue]).sum();
        let (mut rest, mut last_calls) = (order.slices % per_step, vec![0; ranks.len()]);
        for (nth, call) in step.calls.iter().enumerate() {
            let more = rest.min(having[call.queue]);
            last_calls[..more as usize].fill(nth + 1);
            rest -= more;
        }
        let mut run =
            Self { program, ranks, steps: order.slices / per_step, last_calls, in_row, unique_from: None };
        if order.unique_names {
            run.name_each(outline);
        }
        run
    }

    /// As `emit_nvtx` does.
    fn name_each(&mut self, outline: &mut Outline) {
        let first = outline.labels.len();
        for (rank, places) in self.ranks.iter().enumerate() {
            for queue in 0..places.queues.len() {
                let _ = self.each_step(rank, |_, _, step| {
                    for call in step.calls.iter().filter(|call| call.queue == queue) {
                        let (own, serial) = (&outline.labels[call.label], outline.labels.len() - first);
                        let name = format!("{}, op_id = {serial}", own.name);
                        outline.labels.push(OutlineLabel {
                            name,
                            category: own.category.clone(),
                            args: own.args.clone(),
                            role: own.role,
                        });
                    }
                    Ok(())
                });
            }
        }
        self.unique_from = Some(first);
    }

    /// With its number and start.
    fn each_step(
        &self,
        rank: usize,
        mut visit: impl FnMut(u64, Nanos, &Step) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut step, mut start) = (Step::default(), 0);
        for number in 0..=self.steps {
            step.clear();
            let length = self.program.step(rank, number, &mut step);
            if number == self.steps {
                step.links.retain(|link| {
                    link.from.0 < self.last_calls[rank] && link.to.0 < self.last_calls[link.rank]
                });
                step.calls.truncate(self.last_calls[rank]);
                let end = step.calls.last().map_or(0, |last| last.time.start);
                step.samples.retain(|&(time, _)| time < end);
            }
            visit(number, start, &step)?;
            start += length;
        }
        Ok(())
    }

    pub fn record(&self, slices: u64, sink: &mut dyn Sink, progress: &Progress) -> io::Result<()> {
        progress.begin("Generating", slices);
        let (mut json, mut unique, mut pattern) =
            (Vec::new(), self.unique_from.map(|first| first..), Step::default());
        self.program.step(0, 0, &mut pattern);
        let point = |rank: usize, (call, time): (usize, Nanos)| {
            let Call { queue, depth, .. } = pattern.calls[call];
            Some(Point {
                place: *self.ranks[rank].queues.get(queue)?,
                layer: Layer::Depth(depth as u32),
                time,
            })
        };
        for (rank, places) in self.ranks.iter().enumerate() {
            for (queue, &place) in places.queues.iter().enumerate() {
                self.each_step(rank, |number, start, step| {
                    let mut written = 0;
                    for (nth, call) in (0..).zip(&step.calls).filter(|(_, call)| call.queue == queue) {
                        json.clear();
                        self.program.args(call, rank, number * pattern.calls.len() as u64 + nth, &mut json);
                        let at = Point {
                            place,
                            layer: Layer::Depth(call.depth as u32),
                            time: start + call.time.start,
                        };
                        let label = unique.as_mut().and_then(Iterator::next).unwrap_or(call.label);
                        sink.slice(&Span {
                            start: at,
                            end: Some(start + call.time.end),
                            label,
                            args: &json,
                        })?;
                        written += 1;
                    }
                    if queue == 0 {
                        for Link { from, rank: other, to, label } in &step.links {
                            let ends = point(rank, (from.0, start + from.1))
                                .zip(point(*other, (to.0, start + to.1)));
                            let positions =
                                [from.0, to.0].map(|call| self.in_row[call].0 + number * self.in_row[call].1);
                            ends.into_iter()
                                .try_for_each(|ends| sink.flow(ends.into(), *label, Some(positions)))?;
                        }
                        let samples = step.samples.iter().map(|&(time, value)| (start + time, value));
                        sink.samples(places.counter, &Vec::from_iter(samples))?;
                    }
                    progress.advance(written).map_err(io::Error::other)
                })?;
            }
        }
        Ok(())
    }
}
