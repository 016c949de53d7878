//! Filters by summaries and columns, against parsing each slice's arguments.

use std::sync::Arc;

use tracescape_analysis::calls::{histogram, profile};
use tracescape_analysis::filter::{Matcher, Query, Scope};
use tracescape_core::Arguments;
use tracescape_core::model::internals::own_args;
use tracescape_formats::Opened;
use tracescape_trace::{Progress, Slice, Trace};

use crate::paging::{opener, paged};
use crate::{read, saved};

const VALUES: [&str; 22] = [
    "0",
    "-0",
    "7",
    "-7",
    "007",
    "7.0",
    "7e0",
    "0.50",
    "18446744073709551615",
    "-9223372036854775808",
    "NaN",
    "true",
    "null",
    r#""7""#,
    r#""a\"}b""#,
    r#""\u0037""#,
    r#""Größe""#,
    r#"[1, ["]", 2]]"#,
    "{}",
    "{ }",
    r#"{"a": 7}"#,
    r#"{"b":{"a":"x"} ,"a":3}"#,
];
const KEYS: [&str; 6] = ["a", "b", "a.a", r"\u0061", "", "c d"];

/// Arguments of every shape, and one that counts up. One slice in 5,000 is long.
fn events(seed: u64, len: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let event = |index: usize| {
        let member = |_| {
            format!(
                r#""{}":{}{}"#,
                KEYS[rng.usize(..KEYS.len())],
                [" ", ""][index % 2],
                VALUES[rng.usize(..VALUES.len())]
            )
        };
        let mut members = Vec::from_iter((0..index % 4).map(member));
        members.extend((!index.is_multiple_of(7)).then(|| format!(r#""id":{index}"#)));
        let (length, args) =
            (if index % 5_000 == 4_999 { 900 } else { rng.u8(..9).into() }, members.join(","));
        format!(
            r#"{{"ph":"X","name":"n{}","tid":{},"ts":{},"dur":{length},"args":{{{args}}}}}"#,
            index % 3,
            index % 2,
            index * 1_000
        )
    };
    (0..len).map(event).collect::<Vec<_>>().join("\n")
}

fn slices(trace: &Trace) -> impl Iterator<Item = Slice> {
    trace.tracks().iter().flat_map(|track| track.rows()).flat_map(|row| row.iter())
}

#[test]
fn columns_give_back_the_very_text() {
    let (folder, imported) = (tempfile::tempdir().unwrap(), read(events(1, 20_000)));
    let bytes = saved(&imported, "a.tscape");
    for trace in [paged(folder.path(), &bytes).0, read(&bytes)] {
        assert!(
            slices(&trace)
                .map(|slice| own_args(&trace, &slice))
                .eq(slices(&imported).map(|slice| own_args(&imported, &slice)))
        );
    }
}

#[test]
fn a_filter_keeps_what_parsing_every_slice_keeps() {
    type Oracle = fn(&[(String, String)], i64) -> bool;
    fn any(pairs: &[(String, String)], key: &str, passes: fn(&str) -> bool) -> bool {
        pairs.iter().any(|own| own.0 == key && passes(&own.1))
    }
    fn number(text: &str) -> f64 {
        text.parse().unwrap_or(f64::NAN)
    }
    let queries: [(&str, Oracle); 13] = [
        ("arg.a=7", |own, _| any(own, "a", |value| number(value) == 7.0)),
        ("-arg.a=7", |own, _| !any(own, "a", |value| number(value) == 7.0)),
        ("arg.a.a>=3", |own, _| any(own, "a.a", |value| number(value) >= 3.0)),
        ("arg.b<0", |own, _| any(own, "b", |value| number(value) < 0.0)),
        ("arg.b=0.5", |own, _| any(own, "b", |value| value == "0.5")),
        (r#"arg."c d":"}""#, |own, _| any(own, "c d", |value| value.contains('}'))),
        ("arg:ÖSSE", |_, _| false),
        ("arg:999", |own, _| own.iter().any(|own| own.1.contains("999"))),
        ("arg.id=12345", |own, _| any(own, "id", |value| value == "12345")),
        ("arg.id>19000.5 arg.a=true", |own, _| {
            any(own, "id", |value| number(value) > 19000.5) && any(own, "a", |value| value == "true")
        }),
        ("dur>8us", |_, length| length > 8_000),
        ("-dur<900us", |_, length| length >= 900_000),
        ("dur=5us arg.id<100", |own, length| {
            length == 5_000 && any(own, "id", |value| number(value) < 100.0)
        }),
    ];
    let (folder, imported) = (tempfile::tempdir().unwrap(), read(events(2, 20_000)));
    let all = Vec::from_iter(slices(&imported).map(|slice| (imported.arguments(&slice), slice)));
    let (stored, mut rng) =
        (paged(folder.path(), &saved(&imported, "a.tscape")).0, fastrand::Rng::with_seed(3));
    let source = folder.path().join("a.json");
    std::fs::write(&source, events(2, 20_000)).unwrap();
    let Opened { trace: cached, to_cache } =
        opener(folder.path()).open(&[source], None, &Progress::default()).unwrap();
    to_cache.unwrap().write(&cached, &Progress::default()).unwrap();
    for trace in [imported, stored, cached].map(Arc::new) {
        for (text, oracle) in queries {
            let (query, mut arguments) = (Query::parse(text).unwrap(), Arguments::default());
            let (matcher, kept) =
                (Matcher::new(&trace, &query), all.iter().map(|(own, slice)| oracle(own, slice.duration())));
            assert!(
                slices(&trace).map(|slice| matcher.accepts(&trace, &slice, &mut arguments)).eq(kept.clone()),
                "{text}"
            );
            for start in [0, rng.i64(0..trace.duration())] {
                let scope = Scope::whole(trace.clone()).matching(&query).within(start..i64::MAX);
                let touches = |slice: &Slice| slice.end > start || slice.start >= start;
                let expected =
                    all.iter().zip(kept.clone()).filter(|(own, is_kept)| *is_kept && touches(&own.1)).count()
                        as u64;
                let walked = histogram(&scope, None, &Progress::default()).unwrap().buckets;
                assert_eq!(walked.iter().map(|bucket| bucket.count).sum::<u64>(), expected, "{text}");
                let swept = profile(&scope, &Progress::default()).unwrap().names;
                assert_eq!(swept.iter().map(|name| name.calls.count).sum::<u64>(), expected, "{text}");
            }
        }
    }
}

#[test]
fn a_narrow_filter_reads_few_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let trace = Arc::new(paged(folder.path(), &saved(&read(events(4, 40_000)), "a.tscape")).0);
    let visited = |query: &str| {
        let scope = Scope::whole(trace.clone()).matching(&Query::parse(query).unwrap());
        scope.walk().fold(&Progress::default(), || 0, |count, _| *count += 1, |a, b| a + b).unwrap()
    };
    assert_eq!(["", "arg.id=12345", "arg.none=1", "dur>1ms", "dur>10us"].map(visited), [10, 1, 0, 0, 5]);
}
