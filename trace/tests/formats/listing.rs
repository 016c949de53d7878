//! Any rows of a listing, against sorting all slices.

use serde_json::json;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::listing::{Field, Listing, Order};
use tracescape_trace::{Layer, Progress, SliceId, Trace, TrackId};

use crate::read;

/// In their order, which is neither that of their letters nor that of floats.
const VALUES: [&str; 8] = ["-3", "0.5", "9", "10", "9007199254740992", "9007199254740993", "a9", "a10"];
const NAMES: [&str; 3] = ["step 2", "Step 10", "wait"];

fn random_trace(rng: &mut fastrand::Rng) -> Trace {
    let event = |nth: u64| {
        let args = VALUES.get(rng.usize(..10)).map_or(json!({}), |value| json!({"size": value}));
        let (start, length) =
            if nth.is_multiple_of(2) { (10 * nth, rng.u64(6..10)) } else { (10 * nth - 9, rng.u64(1..5)) };
        json!({"ph": "X", "name": NAMES[rng.usize(..3)], "cat": NAMES[rng.usize(..2)], "tid": nth / 2 % 5, "ts": start, "dur": length, "args": args})
    };
    read(json!(Vec::from_iter((0..3_000).map(event))).to_string())
}

/// None for a slice without the argument.
fn rank(trace: &Trace, id: SliceId, field: &Field) -> Option<i64> {
    let (slice, among) = (trace.slice(id), |all: &[&str], own: &str| {
        all.iter().position(|&one| one == own).map(|at| at as i64)
    });
    match (field, id.layer) {
        (Field::Start, _) => Some(slice.start),
        (Field::Duration, _) => Some(slice.duration()),
        (Field::Name, _) => among(&NAMES, trace.name(slice.label)),
        (Field::Category, _) => among(&NAMES, trace.category(slice.label)),
        (Field::Track, _) => Some(id.track.index() as i64),
        (Field::Depth, layer) => Some(i64::from(layer != Layer::Depth(0))),
        (Field::Argument(_), _) => among(&VALUES, &trace.arguments(&slice).first()?.1),
    }
}

#[test]
fn any_rows_are_those_of_the_sorted_slices_however_few_are_held() {
    let (rng, progress) = (&mut fastrand::Rng::with_seed(3), &Progress::default());
    let whole = Scope::whole(random_trace(rng).into());
    let trace = &*whole.trace.clone();
    let rows = (0..5).map(TrackId::new).flat_map(|track| [0, 1].map(|depth| (track, Layer::Depth(depth))));
    let all = Vec::from_iter(rows.flat_map(|(track, layer)| {
        (0..trace.track(track).row(layer).len()).map(move |at| SliceId::new(track, layer, at))
    }));
    assert_eq!(all.len(), 3_000);
    for field in Field::USUAL.into_iter().chain([Field::Argument("size".to_owned())]) {
        for (descends, most) in [(false, 64), (true, 64), (true, 700), (false, 10_000)] {
            let (from, least) = (rng.i64(0..10_000_000), rng.i64(1..4_000));
            let least = if (descends, most) == (false, 64) { 0 } else { least };
            let query = if least > 0 { format!("dur>{least}ns") } else { String::new() };
            let scope = whole.clone().within(from..i64::MAX).matching(&Query::parse(&query).unwrap());
            let kept = Vec::from_iter(
                all.iter()
                    .copied()
                    .filter(|&id| trace.slice(id).end > from && trace.slice(id).duration() > least),
            );
            let key = |&id: &SliceId| {
                rank(trace, id, &field).map_or(i64::MAX, |own| if descends { -own } else { own })
            };
            let mut expected = Vec::from_iter(kept.iter().map(key));
            expected.sort();

            let listing =
                Listing::holding(most, scope, Order { field: field.clone(), descends }, progress).unwrap();
            let mut listed = listing.slices(0..u64::MAX, progress).unwrap();
            assert_eq!(Vec::from_iter(listed.iter().map(key)), expected, "{field:?}");
            for first in [(); 5].map(|()| rng.usize(..listed.len() - 30)) {
                assert_eq!(
                    listing.slices(first as u64..first as u64 + 30, progress).unwrap(),
                    listed[first..first + 30]
                );
            }
            listed.sort();
            assert_eq!(listed, kept);
        }
    }
}

#[test]
fn its_csv_has_every_digit_and_no_formula() {
    let trace = read(
        r#"[{"ph":"X","name":"=a","pid":1,"tid":2,"ts":0,"dur":1.5,"args":{"n":-4}},{"ph":"B","name":"b","pid":1,"tid":2,"ts":2}]"#,
    );
    let (progress, mut csv) = (&Progress::default(), Vec::new());
    let fields = [Field::Start, Field::Duration, Field::Name, Field::Argument("n".to_owned())];
    Listing::new(Scope::whole(trace.into()), Order::default(), progress)
        .unwrap()
        .write_csv(&fields, &mut csv, progress)
        .unwrap();
    assert_eq!(
        String::from_utf8(csv).unwrap(),
        "\"Start (ns)\",\"Duration (ns)\",\"Name\",\"n\"\n0,1500,\"'=a\",-4\n2000,\"\",\"b\",\"\"\n"
    );
}
