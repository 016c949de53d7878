//! Plays the program on the cluster, sharing out the slices so that their number is exact.

use std::f64::consts::TAU;
use std::io;
use std::ops::Range;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use tracescape_core::sink::{Point, Sink, Span};
use tracescape_core::{Layer, Nanos, Progress};

use super::Generator;
use super::cluster::{Cluster, Queue, Role};
use super::program::{self, BARRIER, FLOW, Phase, ROUNDS, Task};

/// The run lasts this long for each slice of a track.
const TIME_PER_SLICE: f64 = 40_000.0;
/// About this many calls in a run take far longer than their kind.
const OUTLIERS: f64 = 14.0;
/// An outlier takes the time of this many iterations.
const OUTLIER_ITERATIONS: u64 = 40;
/// Of a descent's greatest depth, over a stint.
const MEAN_DESCENT: f64 = 0.65;
const FAILING_ROUND: usize = 1;

/// One queue's work in one phase.
struct Stint<'a> {
    queue: &'a Queue,
    task: &'static Task,
    /// The phase's position in the schedule.
    step: usize,
    round: usize,
    time: Range<f64>,
    /// How far the task's descent goes at its deepest.
    descent: f64,
    slices: u64,
}

impl Stint<'_> {
    fn slices_per_iteration(&self) -> f64 {
        (self.task.calls.len() + usize::from(self.task.iteration.is_some())) as f64
            + self.descent * MEAN_DESCENT
    }

    /// The share of its slices that the first `through` of its iterations have. The descent is
    /// deepest in the middle.
    fn share_after(&self, through: f64) -> f64 {
        let descending = self.descent * MEAN_DESCENT / self.slices_per_iteration();
        through * (1.0 - descending) + through * through * (3.0 - 2.0 * through) * descending
    }

    fn weight(&self) -> f64 {
        (self.time.end - self.time.start) * self.slices_per_iteration()
    }

    fn point(&self, time: f64) -> Point {
        Point { place: self.queue.place, layer: Layer::Depth(0), time: time as Nanos }
    }
}

pub(super) fn record(
    generator: &Generator,
    cluster: &Cluster,
    sink: &mut dyn Sink,
    progress: &Progress,
) -> io::Result<()> {
    progress.begin("Generating", generator.slices);
    let mut rng = Rng::with_seed(generator.seed);
    let phases =
        timetable((generator.slices as f64 / cluster.queues.len() as f64).max(100.0) * TIME_PER_SLICE);
    let mut stints = plan(cluster, &phases, &mut rng);
    share_out(generator.slices, &mut stints);
    stints.retain(|stint| stint.slices > 0);

    let labels = program::labels();
    let labels = labels.iter().enumerate().map(|(id, label)| (label.name.as_str(), id)).collect();
    let mut recorder = Recorder { sink, rng, labels };
    let outlier_chance = OUTLIERS / stints.len() as f64;
    for stint in &stints {
        recorder.stint(stint, outlier_chance)?;
        progress.advance(stint.slices).map_err(io::Error::other)?;
    }
    recorder.link(&stints)?;
    let samples = (generator.slices / cluster.queues.len() as u64 / 8).clamp(16, 4_000);
    cluster.counters.iter().try_for_each(|&counter| recorder.memory(counter, &phases, samples))
}

type Timetable = [(Phase, usize, Range<f64>)];

fn timetable(duration: f64) -> Vec<(Phase, usize, Range<f64>)> {
    let schedule = program::schedule();
    let scale = duration / schedule.iter().map(|entry| entry.2).sum::<f64>();
    let mut end = 0.0;
    let timed = schedule.into_iter().map(|(phase, round, length)| {
        let start = end;
        end += length * scale;
        (phase, round, start..end)
    });
    timed.collect()
}

fn plan<'a>(cluster: &'a Cluster, phases: &Timetable, rng: &mut Rng) -> Vec<Stint<'a>> {
    let mut stints = Vec::new();
    let drift = rng.f64() * 0.1;
    for (index, queue) in cluster.queues.iter().enumerate() {
        let position = (index as f64 + 0.5) / cluster.queues.len() as f64;
        for (step, (phase, round, time)) in phases.iter().enumerate() {
            let Some(task) = program::task_of(*phase, queue.role) else { continue };
            if queue.fails && *round >= FAILING_ROUND {
                continue;
            }
            // A shock front crosses the mesh: the workers that hold it refine longer and deeper.
            let front = 0.06 + drift + 0.72 * *round as f64 / (ROUNDS - 1) as f64;
            let nearness = (-((position - front) / 0.11).powi(2)).exp();
            let (load, descent) = match (phase, queue.role) {
                (Phase::Refine, Role::Worker) => {
                    (0.35 + 0.55 * nearness + 0.08 * rng.f64(), task.descent.len() as f64 * nearness)
                }
                (Phase::Solve, Role::Worker) => {
                    (0.3 + 0.1 * (TAU * 4.0 * position).sin() + 0.05 * rng.f64(), 0.0)
                }
                (_, Role::Main | Role::Compute) => (0.9 + 0.07 * rng.f64(), 0.0),
                _ => (0.72 + 0.12 * (TAU * 1.5 * position + step as f64).sin() + 0.12 * rng.f64(), 0.0),
            };
            let length = time.end - time.start;
            let delay = if queue.role == Role::Main { 0.0 } else { 0.01 + 0.01 * rng.f64() };
            let start = time.start + length * delay;
            let time = start..start + length * load;
            stints.push(Stint { queue, task, step, round: *round, time, descent, slices: 0 });
        }
    }
    stints
}

/// One slice for each stint if there are enough, and the rest by weight.
fn share_out(slices: u64, stints: &mut [Stint]) {
    let each = u64::from(slices >= stints.len() as u64);
    let rest = slices - each * stints.len() as u64;
    let total: f64 = stints.iter().map(Stint::weight).sum();
    let (mut weight, mut given) = (0.0, 0);
    let last = stints.len() - 1;
    for (index, stint) in stints.iter_mut().enumerate() {
        weight += stint.weight();
        let due =
            if index == last { rest } else { ((rest as f64 * weight / total) as u64).clamp(given, rest) };
        stint.slices = each + due - given;
        given = due;
    }
}

struct Recorder<'a> {
    sink: &'a mut dyn Sink,
    rng: Rng,
    labels: FxHashMap<&'a str, usize>,
}

impl Recorder<'_> {
    fn slice(
        &mut self,
        place: usize,
        depth: u32,
        name: &str,
        time: &Range<f64>,
        args: &[u8],
    ) -> io::Result<()> {
        let start = Point { place, layer: Layer::Depth(depth), time: time.start as Nanos };
        self.sink.slice(&Span { start, end: Some(time.end as Nanos), label: self.labels[name], args })
    }

    fn stint(&mut self, stint: &Stint, outlier_chance: f64) -> io::Result<()> {
        let args = format!(r#"{{"round":{},"cells":{}}}"#, stint.round, stint.slices * 512);
        self.slice(stint.queue.place, 0, stint.task.name, &stint.time, args.as_bytes())?;
        let (inner, mut given) = (stint.slices - 1, 0);
        let iterations = (inner as f64 / stint.slices_per_iteration()).ceil() as u64;
        let has_outlier = iterations > 2 * OUTLIER_ITERATIONS && self.rng.f64() < outlier_chance;
        let outlier = has_outlier.then(|| self.rng.u64(0..iterations));
        let slots = iterations + if has_outlier { OUTLIER_ITERATIONS - 1 } else { 0 };
        let period = (stint.time.end - stint.time.start) / (slots as f64 + 0.5);
        let (mut start, wave) = (stint.time.start + period * 0.25, self.rng.f64() * TAU);
        for iteration in 0..iterations {
            let through = (iteration as f64 + 0.5) / iterations as f64;
            let due = (stint.share_after((iteration + 1) as f64 / iterations as f64) * inner as f64) as u64;
            let due = if iteration + 1 == iterations { inner } else { due.clamp(given, inner) };
            let slot = if outlier == Some(iteration) { period * OUTLIER_ITERATIONS as f64 } else { period };
            let duty = stint.task.duty * (0.95 + 0.05 * (wave + through * 17.0).sin());
            let length = slot * (0.93 + 0.06 * self.rng.f64());
            self.iteration(stint, start..start + length, duty, due - given)?;
            given = due;
            start += slot;
        }
        Ok(())
    }

    fn iteration(&mut self, stint: &Stint, time: Range<f64>, duty: f64, mut slices: u64) -> io::Result<()> {
        let (task, place) = (stint.task, stint.queue.place);
        let mut depth = 1;
        if let Some(name) = task.iteration.filter(|_| slices > 0) {
            self.slice(place, depth, name, &time, &[])?;
            (depth, slices) = (depth + 1, slices - 1);
        }
        let descent = slices.saturating_sub(task.calls.len() as u64).min(task.descent.len() as u64) as usize;
        let calls = task.calls.iter().cycle().take(slices as usize - descent);
        let scale = (time.end - time.start) / calls.clone().map(|call| call.1).sum::<f64>();
        let mut start = time.start;
        for (index, &(name, share)) in calls.enumerate() {
            let room = share * scale;
            let length = room * duty * (0.95 + 0.05 * self.rng.f64());
            let lead = (room - length) * (0.2 + 0.3 * self.rng.f64());
            let mut call = start + lead..start + lead + length;
            self.slice(place, depth, name, &call, &[])?;
            for (below, name) in (depth + 1..).zip(&task.descent[..if index == 0 { descent } else { 0 }]) {
                let length = call.end - call.start;
                call = call.start + length * (0.005 + 0.01 * self.rng.f64())
                    ..call.end - length * (0.005 + 0.02 * self.rng.f64());
                self.slice(place, below, name, &call, &[])?;
            }
            start += room;
        }
        Ok(())
    }

    /// A main thread starts its node's other queues, and hands its halos to the next node.
    fn link(&mut self, stints: &[Stint]) -> io::Result<()> {
        let mains = stints.iter().filter(|stint| stint.queue.role == Role::Main);
        let mains: FxHashMap<(usize, usize), &Stint> =
            mains.map(|stint| ((stint.queue.node, stint.step), stint)).collect();
        for stint in stints {
            let is_main = stint.queue.role == Role::Main;
            let (source, target_time) = match (is_main, stint.task.category) {
                (false, _) => (mains.get(&(stint.queue.node, stint.step)), stint.time.start),
                (true, "network") => (mains.get(&(stint.queue.node + 1, stint.step)), stint.time.end - 1.0),
                _ => (None, 0.0),
            };
            if let Some(source) = source {
                let ends = [source.point(source.time.start), stint.point(target_time)];
                self.sink.flow(ends, self.labels[FLOW], None)?;
            }
            if is_main {
                let start = Point { layer: Layer::Instants, ..stint.point(stint.time.end) };
                let label = self.labels[BARRIER];
                self.sink.slice(&Span { start, end: Some(start.time), label, args: &[] })?;
            }
        }
        Ok(())
    }

    fn memory(&mut self, counter: usize, phases: &Timetable, count: u64) -> io::Result<()> {
        let per_phase = count.div_ceil(phases.len() as u64);
        let mut samples = Vec::new();
        let mut held = 0.5;
        for (phase, _, time) in phases {
            let growth = match phase {
                Phase::Load => 9.0,
                Phase::Assemble => 14.0,
                Phase::Upload => -13.0,
                Phase::Refine => 4.0,
                Phase::Checkpoint => -3.0,
                Phase::Solve | Phase::Exchange => 0.0,
            };
            for sample in 0..per_phase {
                held += growth / per_phase as f64;
                let at = time.start + (time.end - time.start) * sample as f64 / per_phase as f64;
                samples.push((at as Nanos, ((held + 0.4 * self.rng.f64()) * 100.0).round() / 100.0));
            }
        }
        self.sink.samples(counter, &samples)
    }
}
