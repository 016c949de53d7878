use std::collections::BTreeMap;

use serde_json::json;
use tracescape_trace::{Layer, Slice, Trace};

use crate::{dump, flows, golden, open, paths, read, rows};

#[test]
fn json_and_protobuf_give_the_same_spans_under_their_parents() {
    let trace = open(golden("otlp/spans.json"));
    assert_eq!(
        (paths(&trace), trace.warnings()),
        (["api / spans 1", "api / spans 2", "store / spans 1"].map(String::from).into(), &[][..])
    );
    assert_eq!(rows(&trace, 0), ["GET / 0..50", "query 10..40", "retry 10..40"]);
    assert_eq!(flows(&trace), ["GET / → render", "GET / → select", "query → select"]);
    let text = dump(&trace);
    for part in
        [r#"("rows", "3")"#, r#"("db.name", "x")"#, r#"("status", "error")"#, r#"16000..16000 "miss""#]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
    for other in ["otlp/spans.pb", "otlp/collector.pb"] {
        assert_eq!(dump(&open(golden(other))), text, "{other}");
    }
}

/// By name: the slice above it, or else the one whose flow reaches it.
fn parents(trace: &Trace) -> BTreeMap<String, String> {
    let name = |slice: Slice| trace.name(slice.label).to_owned();
    let mut all = BTreeMap::from_iter(
        trace.flows().map(|flow| [flow.to, flow.from].map(|end| name(trace.slice(end.slice))).into()),
    );
    for track in trace.tracks() {
        for depth in 1..track.rows().len() as u32 {
            for slice in track.row(Layer::Depth(depth)).iter() {
                let mut above = track
                    .row(Layer::Depth(depth - 1))
                    .iter()
                    .filter(|own| own.start <= slice.start && slice.end <= own.end);
                assert!(all.insert(name(slice), name(above.next().unwrap())).is_none());
            }
        }
    }
    all
}

#[test]
fn every_span_lies_under_its_own_parent_or_has_a_flow_from_it() {
    for seed in 0..40 {
        let (mut rng, mut lines, mut expected) =
            (fastrand::Rng::with_seed(seed), Vec::new(), BTreeMap::new());
        for id in 1..=60_u64 {
            let (parent, start) = (rng.u64(..id), rng.u64(1..30));
            let span = json!({
                "traceId": "01", "spanId": format!("{id:016x}"), "parentSpanId": format!("{parent:016x}"), "name": id.to_string(),
                "startTimeUnixNano": start, "endTimeUnixNano": start + rng.u64(1..2 + 200 / id),
            });
            let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": rng.u8(..2).to_string()}}]});
            lines.push(
                json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}], "resource": resource}]})
                    .to_string(),
            );
            expected.extend((parent > 0).then(|| (id.to_string(), parent.to_string())));
        }
        rng.shuffle(&mut lines);
        let trace = read(lines.join("\n"));
        assert_eq!((trace.slice_count(), parents(&trace)), (60, expected), "seed {seed}");
    }
}
