use std::sync::Arc;

use tracescape_analysis::calls;
use tracescape_analysis::filter::Scope;
use tracescape_core::Progress;

use super::blocks::{blocks, follow};
use super::chart::{Chart, GraphOptions, Metric, Scale};

/// Name, start and duration in microseconds, on one thread.
fn scope_of(events: impl IntoIterator<Item = (String, u64, u64)>) -> Scope {
    let event =
        |(name, start, duration)| format!(r#"{{"ph":"X","name":"{name}","ts":{start},"dur":{duration}}}"#);
    let json = format!("[{}]", events.into_iter().map(event).collect::<Vec<_>>().join(","));
    Scope::whole(Arc::new(tracescape_formats::read(json.as_bytes(), "sample", &Progress::default()).unwrap()))
}

#[test]
fn narrow_frames_merge_and_a_zoom_spreads_them_out() {
    let tiny = (0..50).map(|nth| (format!("tiny {nth}"), 900 + nth, 1));
    let scope = scope_of(
        [("main", 0, 1_000), ("big", 0, 800), ("small", 900, 100)]
            .map(|(name, start, duration)| (name.to_owned(), start, duration))
            .into_iter()
            .chain(tiny),
    );
    let flame = calls::top_down(&calls::call_tree(&scope, &Progress::default()).unwrap());
    let whole: Vec<_> = blocks(&flame, None, 1_000.0)
        .into_iter()
        .map(|block| (block.frame, block.across.end.round()))
        .collect();
    assert_eq!(whole, [(Some(0), 1_000.0), (Some(1), 800.0), (Some(2), 900.0), (None, 850.0)]);
    let zoom = follow(&flame, &["main", "small", "no longer there"].map(str::to_owned), |named| {
        scope.trace.name(named.name)
    });
    let zoomed = blocks(&flame, zoom, 1_000.0);
    assert!(zoom == Some(2) && zoomed.len() == 52 && zoomed.iter().all(|block| block.frame.is_some()));
}

#[test]
fn no_box_of_a_call_graph_hides_another_and_no_arrow_runs_through_one() {
    for seed in 0..40_u64 {
        let name =
            |call: u64, depth: u64| format!("f{}", (seed + 7 * call + depth).pow(3) % 101 % (5 + seed));
        let stack = |call: u64| {
            (0..1 + (call + seed) % 4)
                .map(move |depth| (name(call, depth), 1_000 * call + depth, 10 + call * call - 2 * depth))
        };
        let graph = calls::call_graph(&scope_of((0..30).flat_map(stack)), &Progress::default()).unwrap();
        let coldest = graph.nodes.len() - 1;
        let options = GraphOptions {
            hottest: 20,
            kept: Some(coldest),
            size: Metric::Total,
            is_log: seed % 2 == 0,
            aspect: 3.0,
        };
        let chart = Chart::new(&graph, options);
        assert_eq!(chart.boxes.len(), graph.nodes.len().min(21));
        let rect = |node: usize| chart.boxes.iter().find(|own| own.0 == node).unwrap().1;
        for &(node, own) in &chart.boxes {
            assert!(
                chart.boxes.iter().all(|other| other.0 == node || !other.1.intersects(own)),
                "seed {seed}"
            );
            assert!(rect(0).height() >= own.height() && own.height() >= rect(coldest).height());
        }
        for arrow in &chart.arrows {
            let [caller, callee] = graph.edges[arrow.edge].ends.map(|node| rect(node).expand(0.1));
            assert!(caller.contains(arrow.way[0]) && callee.contains(arrow.way[arrow.way.len() - 1]));
            let mut middles = arrow.way.array_windows().map(|&[from, to]| from.lerp(to, 0.5));
            assert!(
                middles.all(|middle| chart.boxes.iter().all(|own| !own.1.contains(middle))),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_log_scale_spans_the_values_above_zero() {
    let values = [0.0, 10.0, 100.0, 1_000.0];
    let shares = |is_log| values.map(|value| Scale::new(values.into_iter(), is_log).share(value));
    assert_eq!([shares(false), shares(true)], [[0.0, 0.01, 0.1, 1.0], [0.0, 0.0, 0.5, 1.0]]);
}
