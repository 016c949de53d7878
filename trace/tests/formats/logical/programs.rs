//! Runs small message-passing programs on paper, and writes their traces.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};
use tracescape_analysis::filter::Scope;

/// Chrome events, with times in microseconds.
#[derive(Default)]
pub struct Recording {
    events: Vec<Value>,
    pub messages: usize,
}

impl Recording {
    pub fn new(noun: &str, count: usize) -> Self {
        let name = |pid| json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": format!("{noun} {pid}")}});
        Self { events: (0..count).map(name).collect(), messages: 0 }
    }

    pub fn slice(&mut self, rank: usize, name: &str, category: &str, [start, end]: [i64; 2], args: Value) {
        self.events.push(json!({
            "ph": "X", "name": name, "cat": category, "pid": rank, "tid": 1, "ts": start, "dur": end - start, "args": args
        }));
    }

    pub fn message(&mut self, from: (usize, i64), to: (usize, i64)) {
        self.messages += 1;
        for (phase, (rank, time)) in [("s", from), ("f", to)] {
            self.events.push(json!({
                "ph": phase, "name": "message", "cat": "message", "id": self.messages, "bp": "e", "pid": rank, "tid": 1, "ts": time
            }));
        }
    }

    pub fn scope(&self) -> Scope {
        Scope::whole(Arc::new(crate::read(serde_json::to_vec(&self.events).unwrap())))
    }
}

pub struct Run {
    pub recording: Recording,
    noise: Rng,
    pub clocks: Vec<i64>,
    /// By receiver: who sent, and when.
    under_way: Vec<Vec<(usize, i64)>>,
}

impl Run {
    pub fn new(ranks: usize, noise: u64) -> Self {
        let mut recording = Recording::new("rank", ranks);
        (0..ranks).for_each(|rank| recording.slice(rank, "setup", "", [0, 1], json!({})));
        Self {
            recording,
            noise: Rng::with_seed(noise),
            clocks: vec![1; ranks],
            under_way: vec![Vec::new(); ranks],
        }
    }

    fn compute(&mut self, rank: usize) -> i64 {
        self.clocks[rank] += self.noise.i64(1..100);
        self.clocks[rank]
    }

    fn call(&mut self, rank: usize, name: &str, end: i64) {
        let start = std::mem::replace(&mut self.clocks[rank], end);
        self.recording.slice(rank, name, "mpi", [start, end], json!({}));
    }

    pub fn send(&mut self, name: &str, from: usize, to: usize) {
        let start = self.compute(from);
        self.under_way[to].push((from, start + 1));
        self.call(from, name, start + 3);
    }

    fn complete(&mut self, name: &str, rank: usize, count: usize) {
        let sent: Vec<_> = self.under_way[rank].drain(..count).collect();
        let time = sent.iter().map(|sent| sent.1).fold(self.clocks[rank], i64::max) + self.noise.i64(2..9);
        sent.into_iter().for_each(|from| self.recording.message(from, (rank, time)));
        self.call(rank, name, time + 1);
    }

    /// Of the messages that have been sent to it, if any.
    pub fn receive(&mut self, rank: usize, most: usize) {
        let count = self.under_way[rank].len().min(most);
        if count > 0 {
            self.compute(rank);
            self.complete(if count == 1 { "MPI_Recv" } else { "MPI_Waitall" }, rank, count);
        }
    }

    pub fn shift(&mut self, by: usize) {
        let ranks = self.clocks.len();
        for rank in 0..ranks {
            let start = self.compute(rank);
            self.under_way[(rank + by) % ranks].push((rank, start + 1));
        }
        (0..ranks).for_each(|rank| self.complete("MPI_Sendrecv", rank, self.under_way[rank].len()));
    }

    /// Of every `stride`-th rank.
    pub fn collective(&mut self, stride: usize) {
        let members = (0..self.clocks.len()).step_by(stride);
        let last = members.clone().map(|rank| self.compute(rank)).max().unwrap();
        for rank in members {
            let time = [self.clocks[rank], last + self.noise.i64(1..9)];
            self.recording.slice(
                rank,
                "MPI_Allreduce",
                "collective",
                time,
                json!({"comm": stride.to_string()}),
            );
            self.clocks[rank] = time[1];
        }
    }

    /// Any ranks talk in any order that cannot deadlock.
    pub fn irregular(program: u64, noise: u64) -> Recording {
        let mut random = Rng::with_seed(program);
        let ranks = random.usize(2..9);
        let mut run = Self::new(ranks, noise);
        for _ in 0..random.usize(1..120) {
            let [rank, other] = [(); 2].map(|()| random.usize(..ranks));
            match random.u8(..20) {
                0..5 => run.send("MPI_Send", rank, other),
                5..10 => run.send("MPI_Isend", rank, other),
                10..18 => run.receive(rank, random.usize(1..4)),
                18 => run.shift(other),
                _ => run.collective(random.usize(1..3)),
            }
        }
        (0..ranks).for_each(|rank| run.receive(rank, usize::MAX));
        run.recording
    }

    /// All ranks do the same, but one is held up once. Gives that rank too.
    pub fn regular(seed: u64, delay: i64) -> (Recording, usize) {
        let mut random = Rng::with_seed(seed);
        let (ranks, rounds) = (random.usize(2..12), random.usize(1..15));
        let (late_rank, late_round) = (random.usize(..ranks), random.usize(..rounds));
        let mut run = Self::new(ranks, seed);
        for round in 0..rounds {
            run.clocks[late_rank] += if round == late_round { delay } else { 0 };
            let (name, most) = match random.u8(..6) {
                0 => {
                    run.collective(1);
                    continue;
                }
                1 => {
                    run.shift(random.usize(1..ranks));
                    continue;
                }
                2 | 3 => ("MPI_Send", 1),
                _ => ("MPI_Isend", usize::MAX),
            };
            let count = random.usize(1..4);
            for by in (0..count).map(|_| random.usize(1..ranks)) {
                (0..ranks).for_each(|rank| run.send(name, rank, (rank + by) % ranks));
            }
            (0..count * ranks).for_each(|turn| run.receive(turn % ranks, most));
        }
        (run.recording, late_rank)
    }
}
