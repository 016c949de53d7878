use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::filter::Scope;
use tracescape_trace::Trace;

/// A run in the making, in microseconds.
#[derive(Default)]
pub struct Run(Vec<Value>);

impl Run {
    pub fn event(&mut self, rank: usize, name: &str, mut event: Value) -> &mut Self {
        let (category, name) = name.split_once('|').unwrap_or(("mpi", name));
        (event["pid"], event["tid"]) = (rank.into(), 0.into());
        (event["cat"], event["name"]) = (category.into(), name.into());
        self.0.push(event);
        self
    }

    /// A name may be `category|name`.
    pub fn call(&mut self, rank: usize, name: &str, time: Range<i64>) -> &mut Self {
        self.call_with(rank, name, time, json!({}))
    }

    pub fn call_with(&mut self, rank: usize, name: &str, time: Range<i64>, args: Value) -> &mut Self {
        self.event(
            rank,
            name,
            json!({"ph": "X", "ts": time.start, "dur": time.end - time.start, "args": args}),
        )
    }

    pub fn message(&mut self, from: (usize, i64), to: (usize, i64), bytes: u64) -> &mut Self {
        let (id, name) = (self.0.len(), "message|message");
        self.event(from.0, name, json!({"ph": "s", "id": id, "ts": from.1, "args": {"bytes": bytes}}));
        self.event(to.0, name, json!({"ph": "f", "bp": "e", "id": id, "ts": to.1}))
    }

    /// That rank's clock is so far ahead.
    pub fn skew(&mut self, rank: usize, ahead: i64) -> &mut Self {
        for event in self.0.iter_mut().filter(|event| event["pid"] == rank) {
            event["ts"] = (event["ts"].as_i64().unwrap() + ahead).into();
        }
        self
    }

    /// With its clocks as they were recorded.
    pub fn scope(&self) -> Scope {
        Scope::whole(Arc::new(self.trace()))
    }

    pub fn aligned(&self) -> Scope {
        let mut trace = self.trace();
        ClockMode::Aligned.apply(&mut trace);
        Scope::whole(Arc::new(trace))
    }

    pub fn trace(&self) -> Trace {
        let last = self.0.iter().filter_map(|event| event["pid"].as_u64()).max().unwrap_or(0);
        let named = |rank| json!({"ph": "M", "name": "process_name", "pid": rank, "args": {"name": format!("rank {rank}")}});
        let events: Vec<Value> = (0..=last).map(named).chain(self.0.iter().cloned()).collect();
        crate::read(serde_json::to_vec(&events).unwrap())
    }
}
