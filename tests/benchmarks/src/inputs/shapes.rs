//! Chrome JSON in the shapes that could make an importer quadratic.

use std::io::Write;

use anyhow::Result;
use fastrand::Rng;

const THREADS: u64 = 8;
const NAMES: u64 = 100;
const DEPTH: u64 = 10_000;
/// Microseconds from one slice of a thread to the next.
const PERIOD: u64 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Ordered,
    Shuffled,
    OneTimestamp,
    DifferentNames,
    Nested,
}

impl Shape {
    pub const ALL: [Self; 5] =
        [Self::Ordered, Self::Shuffled, Self::OneTimestamp, Self::DifferentNames, Self::Nested];

    pub fn label(self) -> &'static str {
        match self {
            Self::Ordered => "ordered",
            Self::Shuffled => "shuffled",
            Self::OneTimestamp => "all on one timestamp",
            Self::DifferentNames => "all of different names",
            Self::Nested => "nested 10,000 deep",
        }
    }

    /// Every event is a slice.
    pub fn write(self, events: u64, out: &mut dyn Write) -> Result<()> {
        let mut order: Vec<u64> = (0..events).collect();
        if self == Self::Shuffled {
            Rng::with_seed(1).shuffle(&mut order);
        }
        let mut separator = "";
        write!(out, r#"{{"traceEvents":["#)?;
        for index in order {
            let name = if self == Self::DifferentNames { index } else { index % NAMES };
            let (thread, start, duration) = self.place(index);
            write!(
                out,
                r#"{separator}
{{"ph":"X","name":"task {name}","pid":1,"tid":{thread},"ts":{start},"dur":{duration}}}"#
            )?;
            separator = ",";
        }
        Ok(writeln!(out, "\n]}}")?)
    }

    /// The thread, start and duration of a slice.
    fn place(self, index: u64) -> (u64, u64, u64) {
        let duration = 1 + index % (PERIOD - 1);
        match self {
            Self::OneTimestamp => (1 + index % THREADS, 0, duration),
            Self::Nested => {
                let (stack, depth) = (index / DEPTH, index % DEPTH);
                (1 + stack % THREADS, stack * 2 * DEPTH + depth, 2 * (DEPTH - depth) - 1)
            }
            _ => (1 + index % THREADS, index / THREADS * PERIOD, duration),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Event {
        ts: u64,
        tid: u64,
        dur: u64,
        name: String,
    }

    fn events(shape: Shape, count: u64) -> Vec<Event> {
        let mut text = Vec::new();
        shape.write(count, &mut text).unwrap();
        let trace: serde_json::Value = serde_json::from_slice(&text).unwrap();
        let events = Vec::<Event>::deserialize(&trace["traceEvents"]).unwrap();
        assert_eq!(events.len() as u64, count);
        events
    }

    #[test]
    fn shuffled_events_are_the_ordered_ones() {
        let mut shuffled = events(Shape::Shuffled, 500);
        assert!(!shuffled.is_sorted());
        shuffled.sort();
        assert_eq!(shuffled, events(Shape::Ordered, 500));
    }

    #[test]
    fn timestamps_and_names_are_as_planted() {
        assert!(events(Shape::OneTimestamp, 500).iter().all(|event| event.ts == 0));
        let names =
            |shape: Shape| events(shape, 500).into_iter().map(|event| event.name).collect::<HashSet<_>>();
        assert_eq!((names(Shape::DifferentNames).len(), names(Shape::Ordered).len()), (500, 100));
    }

    #[test]
    fn stacks_are_ten_thousand_deep() {
        let holds = |outer: &Event, inner: &Event| {
            outer.tid == inner.tid && outer.ts < inner.ts && inner.ts + inner.dur < outer.ts + outer.dur
        };
        let depths: Vec<usize> = events(Shape::Nested, 20_005).chunk_by(holds).map(<[Event]>::len).collect();
        assert_eq!(depths, [10_000, 10_000, 5]);
    }
}
