use serde_json::json;
use tracescape_analysis::communication;

use super::programs::Recording;
use super::{steps, structure};

/// `Cell[2]` calls `Cell[10]` directly and by way of `Cell[3]`, and the two calls may arrive in
/// either order. Then the runtime reduces.
fn race(direct: i64, relayed: i64) -> Recording {
    let mut recording = Recording::new("PE", 2);
    let mut entry = |processor, chare: &str, name, start| {
        let category = if chare.starts_with("Cell") { "entry" } else { "runtime" };
        recording.slice(processor, name, category, [start, start + 9], json!({"chare": chare}));
    };
    entry(0, "Cell[2]", "begin", 0);
    entry(0, "Cell[3]", "relay", 10);
    entry(1, "Cell[10]", "direct", direct);
    entry(1, "Cell[10]", "relayed", relayed);
    entry(0, "Agent", "reduce", 60);
    recording.message((0, 3), (0, 10));
    recording.message((0, 4), (1, direct));
    recording.message((0, 15), (1, relayed));
    recording.message((1, relayed + 5), (0, 60));
    recording
}

#[test]
fn chares_are_timelines_and_their_blocks_are_in_logical_order() {
    for (direct, relayed) in [(20, 40), (40, 20)] {
        let scope = race(direct, relayed).scope();
        let found = structure(&scope);
        let names: Vec<_> = found.timelines.iter().map(|it| (it.name.as_str(), it.is_runtime)).collect();
        assert_eq!(names, [("Cell[2]", false), ("Cell[3]", false), ("Cell[10]", false), ("Agent", true)]);
        assert_eq!(steps(&found), [vec![0, 1], vec![2, 3], vec![2, 4, 5], vec![6]]);
        assert_eq!(found.phases, 2);
        let first = found.timelines[2].events.start;
        assert_eq!(found.name(&scope.trace, first), "direct");
        assert_eq!(found.event_at(scope.tracks[1], direct * 1000 + 500), Some(first));
    }
}

#[test]
fn a_processor_waits_in_the_gap_before_an_entry_method_until_its_message_is_sent() {
    let mut recording = Recording::new("PE", 2);
    for (processor, time) in [(0, [0, 50]), (1, [0, 10]), (1, [60, 70])] {
        recording.slice(processor, "step", "entry", time, json!({"chare": "Cell"}));
    }
    recording.slice(1, "unpack", "packing", [58, 59], json!({}));
    recording.message((0, 45), (1, 60));
    let traffic = communication::traffic(&recording.scope(), &Default::default()).unwrap();
    assert_eq!(serde_json::to_value(traffic).unwrap()["late_sender_ns"], 35_000);
}
