//! Random MPI programs, with noise and with clocks that disagree.

use fastrand::Rng;
use serde_json::json;

use super::{causes_of, findings_of};
use crate::run::Run;

const RUNS: u64 = 200;

#[derive(Clone, Copy, Debug)]
enum Pattern {
    Halo,
    Ring,
    Pipeline,
    Wavefront,
    Tree,
    Allreduce,
    Reduce,
    Iallreduce,
    Rows,
    Polling,
}

struct Program {
    run: Run,
    rng: Rng,
    now: Vec<i64>,
    columns: usize,
    latency: i64,
    noise: f64,
    factors: Vec<f64>,
    /// What its tracer records.
    has_messages: bool,
    has_communicators: bool,
    has_functions: bool,
}

impl Program {
    fn work(&mut self, rank: usize, length: f64) {
        let noise = (0..3).map(|_| self.rng.f64() - 0.5).sum::<f64>() * 2.0 * self.noise;
        let end = self.now[rank] + (length * self.factors[rank] * (1.0 + noise)) as i64;
        if self.has_functions {
            self.run.call(rank, "app|solve", self.now[rank]..end);
        }
        self.now[rank] = end;
    }

    fn all_work(&mut self, length: f64) {
        (0..self.now.len()).for_each(|rank| self.work(rank, length));
    }

    /// It lasts until then at least. Gives its start.
    fn call(&mut self, rank: usize, name: &str, until: i64) -> i64 {
        let (start, end) = (self.now[rank], until.max(self.now[rank]) + 2);
        self.run.call(rank, name, start..end);
        self.now[rank] = end + 1;
        start
    }

    /// Of the messages that those ranks sent then.
    fn receive(&mut self, rank: usize, name: &str, sent: &[(usize, i64)]) {
        self.call(rank, name, sent.iter().map(|(_, time)| time + self.latency).max().unwrap_or(0));
        for &from in sent.iter().filter(|_| self.has_messages) {
            self.run.message(from, (rank, self.now[rank] - 2), 8);
        }
    }

    /// With a `root`, only that waits.
    fn collective(&mut self, name: &str, members: std::ops::Range<usize>, root: Option<usize>) {
        let (last, comm) = (*self.now[members.clone()].iter().max().unwrap(), format!("{members:?}"));
        for rank in members {
            let end = if root.is_none_or(|root| root == rank) { last + self.latency } else { self.now[rank] }
                + self.rng.i64(2..6);
            match self.has_communicators {
                true => self.run.call_with(
                    rank,
                    &format!("collective|{name}"),
                    self.now[rank]..end,
                    json!({"comm": comm}),
                ),
                false => self.run.call(rank, name, self.now[rank]..end),
            };
            self.now[rank] = end + 1;
        }
    }

    fn phase(&mut self, pattern: Pattern, length: f64) {
        let (ranks, columns) = (self.now.len(), self.columns);
        if !matches!(pattern, Pattern::Pipeline | Pattern::Wavefront) {
            self.all_work(length);
        }
        let each = |program: &mut Self, name: &str| {
            Vec::from_iter((0..ranks).map(|rank| program.call(rank, name, 0)))
        };
        match pattern {
            Pattern::Halo => {
                let (_, sent) = (each(self, "MPI_Irecv"), each(self, "MPI_Isend"));
                for rank in 0..ranks {
                    let peers = [1, ranks - 1, columns, ranks - columns].map(|step| (rank + step) % ranks);
                    self.receive(rank, "MPI_Waitall", &peers.map(|peer| (peer, sent[peer])));
                }
            }
            Pattern::Ring => {
                for step in [1, ranks - 1] {
                    let sent = self.now.clone();
                    (0..ranks).for_each(|rank| {
                        self.receive(
                            rank,
                            "MPI_Sendrecv",
                            &[((rank + step) % ranks, sent[(rank + step) % ranks])],
                        )
                    });
                }
            }
            Pattern::Polling => {
                let sent = each(self, "MPI_Isend");
                for (rank, peer) in (0..ranks).map(|rank| (rank, (rank + 1) % ranks)) {
                    while self.now[rank] < sent[peer] + self.latency {
                        self.call(rank, "MPI_Test", 0);
                        self.now[rank] += 200;
                    }
                    self.receive(rank, "MPI_Test", &[(peer, sent[peer])]);
                }
            }
            Pattern::Pipeline | Pattern::Wavefront => {
                let (width, mut sent) =
                    (if matches!(pattern, Pattern::Pipeline) { ranks } else { columns }, Vec::new());
                for rank in 0..ranks {
                    let before = [(rank % width > 0).then(|| rank - 1), rank.checked_sub(width)];
                    before
                        .into_iter()
                        .flatten()
                        .for_each(|peer| self.receive(rank, "MPI_Recv", &[(peer, sent[peer])]));
                    self.work(rank, length);
                    sent.push(self.call(rank, "MPI_Send", 0));
                }
            }
            Pattern::Tree => {
                let mut sent = vec![0; ranks];
                for rank in (0..ranks).rev() {
                    (2 * rank + 1..ranks)
                        .take(2)
                        .for_each(|child| self.receive(rank, "MPI_Recv", &[(child, sent[child])]));
                    sent[rank] = self.call(rank, "MPI_Send", 0);
                }
                for rank in 1..ranks {
                    self.receive(rank, "MPI_Recv", &[((rank - 1) / 2, sent[(rank - 1) / 2])]);
                    sent[rank] = self.call(rank, "MPI_Send", 0);
                }
            }
            Pattern::Allreduce => self.collective("MPI_Allreduce", 0..ranks, None),
            Pattern::Reduce => self.collective("MPI_Reduce", 0..ranks, Some(0)),
            Pattern::Rows => (0..ranks)
                .step_by(columns)
                .for_each(|first| self.collective("MPI_Allreduce", first..first + columns, None)),
            Pattern::Iallreduce => {
                let last = each(self, "MPI_Iallreduce").into_iter().max().unwrap();
                self.all_work(length / 8.0);
                (0..ranks).for_each(|rank| _ = self.call(rank, "MPI_Wait", last + self.latency));
            }
        }
    }
}

/// With the slow rank, if it `has_one`, and a description.
fn simulate(seed: u64, has_one: bool) -> (Run, Option<u32>, String) {
    use Pattern::*;
    let mut rng = Rng::with_seed(seed);
    let (columns, rounds, noise) = (rng.usize(2..=4), rng.usize(8..20), rng.f64() * 0.06);
    let ranks = columns * rng.usize(2..=5);
    let patterns = [Halo, Ring, Pipeline, Wavefront, Tree, Allreduce, Reduce, Iallreduce, Rows, Polling];
    let phases = Vec::from_iter(
        (0..rng.usize(1..=3)).map(|_| (patterns[rng.usize(..patterns.len())], 500.0 + 2_000.0 * rng.f64())),
    );
    let (slow, factor, stalls, skew) =
        (rng.usize(..ranks), 1.2 + 0.8 * rng.f64(), rng.u8(..5) == 0, [0, 0, 300, 5_000][rng.usize(..4)]);
    let [has_messages, has_communicators, has_functions, has_barrier] =
        [5, 2, 2, 3].map(|odds| rng.u8(..odds) > 0);
    let about = format!(
        "seed {seed}: {ranks} ranks, {phases:.0?}, rank {slow} {factor:.2}× (once: {stalls}), noise {noise:.3}, skew {skew}, \
         messages {has_messages}, communicators {has_communicators}, barrier {has_barrier}"
    );
    let mut program = Program {
        run: Run::default(),
        now: (0..ranks).map(|_| rng.i64(0..500)).collect(),
        latency: rng.i64(3..30),
        factors: vec![1.0; ranks],
        rng: rng.fork(),
        columns,
        noise,
        has_messages,
        has_communicators,
        has_functions,
    };
    (0..ranks).for_each(|rank| _ = program.call(rank, "MPI_Init", 0));
    if has_barrier {
        program.collective("MPI_Barrier", 0..ranks, None);
    }
    for round in 0..rounds {
        let stall = if round == rounds / 2 { 1.0 + (factor - 1.0) * rounds as f64 } else { 1.0 };
        program.factors[slow] = if !has_one {
            1.0
        } else if stalls {
            stall
        } else {
            factor
        };
        phases.iter().for_each(|&(pattern, length)| program.phase(pattern, length));
    }
    for rank in 0..ranks {
        program.call(rank, "MPI_Finalize", 0);
        program.run.skew(rank, rng.i64(0..=skew));
    }
    (program.run, has_one.then_some(slow as u32), about)
}

/// Of the runs whose first finding and first cause do not name the slow rank, or that blame one where there is none.
fn misjudged(has_slow_rank: bool) -> Vec<String> {
    let judge = |seed: u64| {
        let (run, slow, about) = simulate(seed, has_slow_rank);
        let scope = run.aligned();
        let (findings, causes) = (findings_of(&scope), causes_of(&scope).causes);
        let blamed = Vec::from_iter(findings.iter().map(|finding| finding.rank));
        let is_right = match slow {
            Some(_) => blamed.first() == Some(&slow) && causes[0].rank == slow,
            None => blamed.iter().all(Option::is_none),
        };
        (!is_right).then(|| {
            format!("{about}: {blamed:?}, {:?}", causes.first().map(|cause| (cause.rank, &cause.name)))
        })
    };
    (0..RUNS).filter_map(judge).collect()
}

#[test]
fn the_planted_slow_rank_comes_first() {
    let wrong = misjudged(true);
    println!("{} of {RUNS}: {wrong:#?}", wrong.len());
    assert!(wrong.len() as u64 <= RUNS / 20);
}

#[test]
fn an_even_run_blames_no_rank() {
    let wrong = misjudged(false);
    println!("{} of {RUNS}: {wrong:#?}", wrong.len());
    assert!(wrong.len() as u64 <= RUNS / 100);
}
