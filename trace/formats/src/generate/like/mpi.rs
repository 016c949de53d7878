//! A multigrid solver on a torus: a message for every three slices, and a sample for every twelve.

use tracescape_core::Nanos;
use tracescape_core::builder::PlaceKind;
use tracescape_core::sink::Outline;

use super::{Link, Order, PERIOD, Places, Program, Step, add_label, noise};

const RANKS_A_NODE: usize = 32;
const LEVELS: u64 = 8;
const SIDES: usize = 4;
const WORK: f64 = 400_000.0;
const CALL: Nanos = 2_000;
const LATENCY: Nanos = 9_000;
/// One rank works so much longer than the others.
const SLOW: f64 = 1.3;
/// The position of `MPI_Waitall` among a step's calls.
const WAIT: usize = 5 + SIDES;

/// The labels of one level of the grid.
struct Level {
    parts: [usize; 5],
    message: usize,
}

struct Solver {
    seed: u64,
    ranks: usize,
    levels: Vec<Level>,
    /// Those of starting, sending, waiting and reducing.
    calls: [usize; 4],
    /// By step, until they repeat: when the last rank enters the reduction.
    last_arrivals: Vec<Nanos>,
}

pub(super) fn plan(order: &Order, outline: &mut Outline) -> (Box<dyn Program>, Vec<Places>) {
    let mut level = |level: u64| Level {
        parts: ["cycle", "restrict", "smooth", "exchange", "residual"]
            .map(|name| add_label(outline, format!("{name}<{level}>"), "compute", "")),
        message: add_label(
            outline,
            "message",
            "message",
            &format!(r#"{{"bytes":{},"tag":{level}}}"#, 65_536 >> level),
        ),
    };
    let levels = (0..LEVELS).map(&mut level).collect();
    let [start, send, wait] =
        ["MPI_Startall", "MPI_Isend", "MPI_Waitall"].map(|name| add_label(outline, name, "mpi", ""));
    let calls =
        [start, send, wait, add_label(outline, "MPI_Allreduce", "collective", r#"{"comm":"0","bytes":8}"#)];
    let ranks = order.tracks.max(1) as usize;
    let mut solver = Solver { seed: order.seed, ranks, levels, calls, last_arrivals: Vec::new() };
    let steps = (order.slices / (WAIT as u64 + 3) / ranks as u64 + 1).min(PERIOD * LEVELS);
    let last = |step: u64| (0..ranks).map(|rank| solver.arrival(rank, step)).max().unwrap_or(0);
    solver.last_arrivals = (0..steps).map(last).collect();
    let mut host = None;
    let places = |rank: usize| {
        if rank.is_multiple_of(RANKS_A_NODE) {
            host = Some(outline.add(PlaceKind::Host, None, format!("node {}", rank / RANKS_A_NODE)));
        }
        let device = Some(outline.add(PlaceKind::Device, host, format!("rank {rank}")));
        let queues = vec![outline.add(PlaceKind::Queue, device, "main")];
        Places { queues, counter: outline.add(PlaceKind::Counter, device, "PAPI_L2_TCM") }
    };
    (Box::new(solver), (0..ranks).map(places).collect())
}

impl Solver {
    /// When the rank has smoothed its part.
    fn smoothed(&self, rank: usize, step: u64) -> Nanos {
        let slow = if rank == self.ranks * 2 / 3 { SLOW } else { 1.0 };
        let work = WORK / (1.0 + (step % LEVELS) as f64);
        (work * slow * (1.0 + 0.05 * noise([self.seed, rank as u64, step]))) as Nanos
    }

    /// A rank is on side `side ^ 1` of its neighbour on `side`.
    fn neighbours(&self, rank: usize) -> [usize; SIDES] {
        let width = self.ranks.isqrt();
        [self.ranks - 1, 1, self.ranks - width, width].map(|offset| (rank + offset) % self.ranks)
    }

    fn sent(&self, rank: usize, step: u64, side: usize) -> Nanos {
        self.smoothed(rank, step) + CALL * (1 + side as Nanos)
    }

    fn received(&self, rank: usize, step: u64) -> Nanos {
        let sides = self.neighbours(rank).into_iter().enumerate();
        let arrivals = sides.map(|(side, other)| self.sent(other, step, side ^ 1) + LATENCY);
        arrivals.fold(self.sent(rank, step, SIDES), Nanos::max) + CALL
    }

    fn arrival(&self, rank: usize, step: u64) -> Nanos {
        self.received(rank, step) + self.smoothed(rank, step) / 8
    }
}

impl Program for Solver {
    fn step(&self, rank: usize, number: u64, step: &mut Step) -> Nanos {
        let number = number % (PERIOD * LEVELS);
        let Level { parts: [cycle, restrict, smooth, exchange, residual], message } =
            self.levels[(number % LEVELS) as usize];
        let ([start, send, wait, reduce], end) =
            (self.calls, self.last_arrivals[number as usize] + 2 * LATENCY);
        let (smoothed, received) = (self.smoothed(rank, number), self.received(rank, number));
        step.call(0, 0, 0..end, cycle, 0);
        step.call(0, 1, 100..smoothed / 4, restrict, 0);
        step.call(0, 1, smoothed / 4 + 100..smoothed - 100, smooth, 0);
        step.call(0, 1, smoothed..received, exchange, 0);
        step.call(0, 2, smoothed + 100..smoothed + CALL - 100, start, 0);
        for (side, other) in self.neighbours(rank).into_iter().enumerate() {
            let sent = smoothed + CALL * (1 + side as Nanos);
            let from = (step.call(0, 2, sent..sent + CALL - 100, send, 0), sent + CALL / 2);
            step.links.push(Link {
                from,
                rank: other,
                to: (WAIT, self.received(other, number) - CALL / 2),
                label: message,
            });
        }
        step.call(0, 2, smoothed + CALL * (1 + SIDES as Nanos)..received - 100, wait, 0);
        step.call(0, 1, received + 100..received + smoothed / 8 - 100, residual, 0);
        step.call(0, 1, received + smoothed / 8..end - 100, reduce, 0);
        step.samples.push((smoothed, (smoothed / 37) as f64));
        end + 100
    }
}
