use serde_json::json;
use tracescape_tests::Folder;
use tracescape_tests::window::Window;

/// Ten steps of 4 ms: the host loads for three, then waits for a kernel of one.
fn write_starving_run(folder: &Folder) {
    let step = |at: i64| {
        [
            ("cpu", "", "load batch", at, 3000),
            ("cpu", "", "cudaDeviceSynchronize", at + 3000, 1000),
            ("GPU 0", "kernel", "gemm", at + 3000, 1000),
        ]
    };
    let events = (0..10).flat_map(|nth| step(4000 * nth));
    let events: Vec<_> = events
        .map(|(pid, cat, name, ts, dur)| json!({"ph": "X", "pid": pid, "tid": 1, "cat": cat, "name": name, "ts": ts, "dur": dur}))
        .collect();
    folder.write("run.json", json!(events).to_string());
}

#[test]
fn the_commands_tell_why_a_gpu_idles() {
    let folder = Folder::empty();
    write_starving_run(&folder);
    let usage = folder.ask("analyze utilisation run.json --to 7ms");
    assert_eq!(usage["concurrency_ns"], json!([0, 7_000_000, 0]));
    let found = &folder.ask("analyze findings run.json")["findings"];
    assert_eq!((&found[0]["kind"], &found[0]["cost_ns"]), (&json!("gpu-starved"), &json!(27_000_000)));
    assert!(found[0]["shares"][0]["name"] == "load batch" && found[1].is_null());
    let path = folder.ask("analyze critical-path run.json");
    assert_eq!(
        (&path["length_ns"], &path["lines"][1]["on_path_ns"]),
        (&json!(40_000_000), &json!(10_000_000))
    );
}

#[test]
fn the_finding_shows_unasked_and_the_panels_lead_to_the_scene() {
    let folder = Folder::for_window();
    write_starving_run(&folder);
    let mut window = Window::open(&folder, &["run.json"], &[]);
    window.wait_for("the finding", |status| status["trace"]["findings"] == 1);
    assert_eq!(window.click(1290, 310)["selection"], "load batch");
    window.input("key m");
    window.wait_for("the path's marks", |status| status["trace"]["marked"] == 20);

    window.input("key ctrl+4");
    window.see("Busy at once");
    let shown = window.click(320, 720);
    let [from, playhead, to] = ["from", "playhead", "to"].map(|key| shown[key].as_i64().unwrap());
    assert!(25_000_000 < from && from < playhead && playhead < to && to < 38_000_000, "{shown}");
}
