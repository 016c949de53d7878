//! Roles, from the command line, the settings and the window.

use std::path::Path;

use crate::window::ONE_AT_A_TIME;
use serde_json::{Value, json};
use tracescape_tests::window::Window;
use tracescape_tests::{Image, ask, run, succeed};

/// A thread that spins for 30% of its time, and a GPU whose two streams overlap.
fn write_run(folder: &Path) {
    let slice = |pid: &str, tid: u8, cat: &str, name: &str, ts: u32, dur: u32| json!({"ph": "X", "pid": pid, "tid": tid, "cat": cat, "name": name, "ts": ts, "dur": dur});
    let events = [
        slice("cpu", 1, "", "solve", 0, 100),
        slice("cpu", 1, "", "spin", 40, 30),
        slice("GPU 0", 7, "kernel", "gemm", 10, 30),
        slice("GPU 0", 8, "kernel", "gemm", 30, 30),
    ];
    std::fs::write(folder.join("a.json"), Value::from(events.to_vec()).to_string()).unwrap();
}

fn save_rules(folder: &Path, rules: &str) {
    std::fs::create_dir_all(folder.join("config/tracescape")).unwrap();
    std::fs::write(folder.join("config/tracescape/settings.ron"), format!("(roles: [{rules}])")).unwrap();
}

/// By device, ascending.
fn busy_percent(folder: &Path, options: &str) -> Vec<i64> {
    let usage = ask(folder, &format!("analyze utilisation a.json{options}"));
    let devices = usage["devices"].as_array().unwrap().iter();
    let mut busy: Vec<_> = devices.map(|device| device["busy_ns"].as_i64().unwrap() / 1000).collect();
    busy.sort();
    busy
}

#[test]
fn a_rule_holds_from_the_settings_and_the_command_line_has_the_last_word() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_run(folder);
    assert_eq!(busy_percent(folder, ""), [50, 100]);
    assert_eq!(busy_percent(folder, " --role wait:name=spin"), [50, 70]);
    succeed(folder, "render a.json --size 600x300 --colour-by role -o plain.png");
    save_rules(folder, r#""wait: spin""#);
    assert_eq!(busy_percent(folder, ""), [50, 70]);
    assert_eq!(busy_percent(folder, " --role work:spin"), [50, 100]);
    succeed(folder, "render a.json --size 600x300 --colour-by role -o ruled.png");
    let [plain, ruled] =
        ["plain.png", "ruled.png"].map(|name| Image::open(&folder.join(name)).coloured().count());
    assert!(ruled < plain, "a wait is grey");
    assert_eq!(run(folder, "info a.json --role resting:spin").status.code(), Some(2));
}

#[test]
fn the_window_has_the_busy_times_of_the_command_line() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    write_run(folder.path());
    save_rules(folder.path(), r#""wait: spin""#);
    let mut window = Window::open(folder.path(), &["a.json"], &[]);
    let status = window.input("key ctrl+t");
    let shares = status["busy"].as_array().unwrap().iter();
    let mut shown: Vec<i64> = shares.map(|share| (100.0 * share.as_f64().unwrap()).round() as i64).collect();
    shown.sort();
    shown.dedup();
    assert_eq!(shown, busy_percent(folder.path(), ""));
}
