use std::path::Path;

use serde_json::{Value, json};
use tracescape_tests::Folder;
use tracescape_tests::window::Window;

/// Three threads of 100 steps. Every tenth is `slow` µs long.
fn write_run(path: &Path, slow: u32) {
    let step = |(tid, nth): (u32, u32)| {
        let dur = if nth % 10 == 0 { slow } else { 20 };
        json!({"ph": "X", "name": "step", "pid": 1, "tid": tid, "ts": nth * 2 * slow, "dur": dur, "args": {"nth": nth}})
    };
    let steps: Vec<Value> = (1..=3).flat_map(|tid| (0..100).map(move |nth| (tid, nth))).map(step).collect();
    std::fs::write(path, Value::from(steps).to_string()).unwrap();
}

/// A stand-in for the system's file dialog, which always chooses `name`. Gives the search path with it.
fn dialog_choosing(folder: &Folder, name: &str) -> String {
    use std::os::unix::fs::PermissionsExt;
    let script = folder.join("zenity");
    std::fs::write(&script, format!("#!/bin/sh\necho '{}'\n", folder.join(name).display())).unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap())
}

#[test]
fn a_query_a_pin_a_bookmark_and_the_panels_come_back_with_a_saved_workspace() {
    let folder = Folder::for_window();
    write_run(&folder.join("a.json"), 50);
    let path = dialog_choosing(&folder, "mine.ron");
    let environment = [("PATH", path.as_str()), ("DBUS_SESSION_BUS_ADDRESS", "disabled:")];
    let mut window = Window::open(&folder, &["a.json"], &environment);
    window.input("key ctrl+f");
    assert_eq!(window.input("type dur>30us")["hits"], 30);
    window.input("key space");
    window.input("type arg.nth>=5");
    let broken = window.input("type x");
    assert_eq!((&broken["hits"], &broken["search_error"]), (&json!(27), &json!("expected a number")));
    window.input("key BackSpace 0 Return");
    window.input("mousemove 600 70");
    window.input("click 3");
    let before = window.screenshot();
    assert_eq!(window.input("key h y ctrl+d ctrl+t ctrl+2")["pinned"], 1);
    assert!(window.screenshot().difference(&before) > 0.003);
    let whole = window.input("key z");
    let saved = window.input("key x");
    assert!(whole["to"] != saved["to"] && saved["hits"] == 15, "{saved}");
    window.input("key ctrl+s");
    window.wait_for("the workspace", |_| folder.join("mine.ron").exists());
    let panels = window.status()["panels"].take();
    drop(window);

    let mut window = Window::open(&folder, &[], &[]);
    window.drop_files(&["mine.ron"]);
    window.wait_for("its bookmark", |status| status["trace"]["bookmarks"] == 1);
    let status = window.settle();
    assert_eq!(status["panels"], panels);
    for key in ["name", "search", "hits", "pinned"] {
        assert_eq!(status["trace"][key], saved[key], "{key}");
    }
    let [now, then] = [&status["trace"], &saved].map(|trace| trace["from"].as_i64().unwrap());
    assert!(now.abs_diff(then) <= 2, "{status} {saved}");
}

#[test]
fn two_runs_share_one_camera_and_filter_and_a_bad_second_run_leaves_both() {
    let folder = Folder::for_window();
    write_run(&folder.join("a.json"), 50);
    write_run(&folder.join("b.json"), 80);
    folder.write("bad.json", "no trace");
    let mut window = Window::open(&folder, &["a.json", "--compare", "b.json"], &[]);
    window.wait_for("the second run", |status| status["second"]["name"] == "b.json");
    let start = |window: &mut Window| {
        let status = window.settle();
        let [first, second] = ["trace", "second"].map(|run| status[run]["from"].as_i64().unwrap());
        assert!(first.abs_diff(second) < 2, "{status}");
        first
    };
    window.input("mousemove 400 300");
    window.input("key w w w w");
    let zoomed = start(&mut window);
    window.input("mousemove 950 300");
    window.input("key d d");
    assert!(0 < zoomed && zoomed < start(&mut window));

    window.input("key ctrl+f");
    assert_eq!(window.input("type dur>60us")["hits"], 0);
    assert_eq!(window.status()["second"]["hits"], 30);
    window.drop_files(&["bad.json"]);
    let status = window.wait_for("the refusal", |status| status["notices"][0].is_string());
    assert_eq!((&status["trace"]["name"], &status["second"]["name"]), (&json!("a.json"), &json!("b.json")));
}
