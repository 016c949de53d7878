//! Utilisation, findings and the critical path, of traces without dataflow.

mod findings;
mod path;
mod roles;
mod utilisation;

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};
use tracescape_analysis::filter::Scope;

/// A trace in the making, in microseconds. A place is `process/thread`.
#[derive(Default)]
struct Script(Vec<Value>);

impl Script {
    fn event(&mut self, place: &str, mut event: Value) -> &mut Self {
        let (pid, tid) = place.split_once('/').unwrap();
        (event["pid"], event["tid"]) = (pid.into(), tid.into());
        self.0.push(event);
        self
    }

    /// A name may be `category|name`.
    fn slice(&mut self, place: &str, name: &str, time: Range<i64>) -> &mut Self {
        let (cat, name) = name.split_once('|').unwrap_or(("", name));
        self.event(
            place,
            json!({"ph": "X", "cat": cat, "name": name, "ts": time.start, "dur": time.end - time.start}),
        )
    }

    fn flow(&mut self, from: (&str, i64), to: (&str, i64)) -> &mut Self {
        let id = self.0.len();
        self.event(from.0, json!({"ph": "s", "name": "flow", "cat": "flow", "id": id, "ts": from.1}));
        self.event(to.0, json!({"ph": "f", "bp": "e", "name": "flow", "cat": "flow", "id": id, "ts": to.1}))
    }

    /// The launch takes 5 µs.
    fn launch(&mut self, at: i64, stream: &str, kernel: &str, time: Range<i64>) -> &mut Self {
        self.slice("cpu/main", "cuda_runtime|cudaLaunchKernel", at..at + 5);
        self.slice(stream, &format!("kernel|{kernel}"), time.clone())
            .flow(("cpu/main", at), (stream, time.start))
    }

    fn scope(&self) -> Scope {
        Scope::whole(Arc::new(crate::read(serde_json::to_vec(&self.0).unwrap())))
    }
}

const NAMES: [&str; 7] = [
    "work",
    "more work",
    "cpu_op|aten::mm",
    "MPI_Send",
    "cudaStreamSynchronize",
    "user_annotation|step",
    "main",
];
const PLACES: [&str; 6] = ["a/1", "a/2", "b/1", "GPU 0/1", "GPU 0/2", "GPU 0/3"];

/// Slices that nest, overlap or have no length, and flows between any of them.
fn tangle(rng: &mut fastrand::Rng) -> Script {
    let (mut script, longest) = (Script::default(), [6, 40, 150][rng.usize(..3)]);
    script.slice("a/1", "work", 0..1).slice("a/1", "work", 399..400);
    let mut last = ("a/1", 0);
    for _ in 0..rng.usize(..120) {
        let (place, start) = (PLACES[rng.usize(..PLACES.len())], rng.i64(0..250));
        script.slice(place, NAMES[rng.usize(..NAMES.len())], start..start + rng.i64(0..longest));
        if rng.bool() {
            script.flow(last, (place, start));
        }
        last = (place, start);
    }
    script
}
