//! Each compute pass against its twin, and against brute force. They need an adapter, and fail
//! without one.

mod aggregation;
mod bands;
mod growth;
mod tiles;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use tracescape_core::{LabelId, Layer, Nanos, Progress, Slice, Trace};

use crate::{Gpu, Lane, Paint, Source, Store};

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap());

const DAY: Nanos = 86_400_000_000_000;

fn trace_of(slices: &[(usize, Nanos, Nanos, String)]) -> Arc<Trace> {
    let event = |(tid, start, end, name): &(usize, Nanos, Nanos, String)| {
        format!(
            r#"{{"ph":"X","name":"{name}","cat":"{}","tid":{tid},"ts":{start}e-3,"dur":{}e-3}}"#,
            start % 2,
            end - start
        )
    };
    let text = slices.iter().map(event).collect::<Vec<_>>().join("\n");
    Arc::new(tracescape_trace::read(text.as_bytes(), "test", &Progress::default()).unwrap())
}

/// Dense, sparse and overlapping tracks, then one that spans months.
fn random_trace(seed: u64, len: usize) -> Arc<Trace> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut slices = Vec::new();
    for (tid, gaps) in [(0, 0..4), (1, 0..4_000), (2, -150..300)] {
        let mut now = 0;
        for index in 0..len {
            let length = rng.i64(0..200) * if rng.f32() < 0.004 { 300 } else { 1 };
            let name = if rng.f32() < 0.7 {
                format!("phase{}", index / 700)
            } else {
                format!("other{}", rng.u8(..9))
            };
            slices.push((tid, now, now + length, name));
            now = (now + length + rng.i64(gaps.clone())).max(0);
        }
    }
    let far = [(0, 5), (DAY, DAY + 1), (3 * DAY, 4 * DAY), (5 * DAY, 90 * DAY), (90 * DAY, 90 * DAY + 1)];
    slices.extend(far.map(|(start, end)| (3, start, end, "far".to_owned())));
    trace_of(&slices)
}

fn paint(trace: &Trace) -> Vec<Paint> {
    let paint = |(label, plain): (LabelId, Paint)| Paint {
        colour: [plain.votes_as as u8, 7, 9],
        is_marked: trace.name(label) == "other3",
        ..plain
    };
    trace.labels().zip(Paint::by_name(trace)).map(paint).collect()
}

fn store_of(trace: &Arc<Trace>) -> Store {
    Store::new(&GPU, Source::new(trace.clone()), &paint(trace))
}

fn lane(tracks: Range<usize>, depth: u32) -> Lane {
    Lane::new(tracks, Layer::Depth(depth))
}

fn touches(slice: &Slice, time: &Range<Nanos>) -> bool {
    slice.start < time.end && slice.end.max(slice.start + 1) > time.start
}

/// What the slices add up to within `time`: each name's busy time, and the longest.
fn brute_force(
    trace: &Trace,
    slices: impl Iterator<Item = Slice>,
    time: &Range<Nanos>,
) -> (HashMap<LabelId, Nanos>, Nanos) {
    let (mut busy, mut longest) = (HashMap::new(), 0);
    for slice in slices.filter(|slice| touches(slice, time)) {
        *busy.entry(trace.namesake(slice.label)).or_default() +=
            slice.end.min(time.end) - slice.start.max(time.start);
        longest = longest.max(slice.duration());
    }
    (busy, longest)
}

fn majority(busy: &HashMap<LabelId, Nanos>) -> Option<LabelId> {
    let total: Nanos = busy.values().sum();
    busy.iter().find(|&(_, &time)| time as f64 > 0.5001 * total as f64).map(|(&label, _)| label)
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-5 * expected.abs(), "{found} is not {expected}");
}
