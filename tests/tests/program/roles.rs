//! Roles, from the command line, the settings and the window.

use serde_json::{Value, json};
use tracescape_tests::Folder;
use tracescape_tests::window::Window;

/// A thread that spins for 30% of its time, and a GPU whose two streams overlap.
fn write_run(folder: &Folder) {
    let slice = |pid: &str, tid: u8, cat: &str, name: &str, ts: u32, dur: u32| json!({"ph": "X", "pid": pid, "tid": tid, "cat": cat, "name": name, "ts": ts, "dur": dur});
    let events = [
        slice("cpu", 1, "", "solve", 0, 100),
        slice("cpu", 1, "", "spin", 40, 30),
        slice("GPU 0", 7, "kernel", "gemm", 10, 30),
        slice("GPU 0", 8, "kernel", "gemm", 30, 30),
    ];
    folder.write("a.json", Value::from(events.to_vec()).to_string());
}

fn save_rules(folder: &Folder, rules: &str) {
    folder.write("config/tracescape/settings.ron", format!("(roles: [{rules}])"));
}

/// By device, ascending.
fn busy_percent(folder: &Folder, options: &str) -> Vec<i64> {
    let usage = folder.ask(&format!("analyze utilisation a.json{options}"));
    let devices = usage["devices"].as_array().unwrap().iter();
    let mut busy: Vec<_> = devices.map(|device| device["busy_ns"].as_i64().unwrap() / 1000).collect();
    busy.sort();
    busy
}

#[test]
fn a_rule_holds_from_the_settings_and_the_command_line_has_the_last_word() {
    let folder = Folder::empty();
    write_run(&folder);
    assert_eq!(busy_percent(&folder, ""), [50, 100]);
    assert_eq!(busy_percent(&folder, " --role wait:name=spin"), [50, 70]);
    folder.succeed("render a.json --size 600x300 --colour-by role -o plain.png");
    save_rules(&folder, r#""wait: spin""#);
    assert_eq!(busy_percent(&folder, ""), [50, 70]);
    assert_eq!(busy_percent(&folder, " --role work:spin"), [50, 100]);
    folder.succeed("render a.json --size 600x300 --colour-by role -o ruled.png");
    let [plain, ruled] = ["plain.png", "ruled.png"].map(|name| folder.image(name).coloured().count());
    assert!(ruled < plain, "a wait is grey");
    assert_eq!(folder.run("info a.json --role resting:spin").status.code(), Some(2));
}

#[test]
fn the_window_has_the_busy_times_of_the_command_line() {
    let folder = Folder::for_window();
    write_run(&folder);
    save_rules(&folder, r#""wait: spin""#);
    let mut window = Window::open(&folder, &["a.json"], &[]);
    let status = window.input("key ctrl+t");
    let shares = status["busy"].as_array().unwrap().iter();
    let mut shown: Vec<i64> = shares.map(|share| (100.0 * share.as_f64().unwrap()).round() as i64).collect();
    shown.sort();
    shown.dedup();
    assert_eq!(shown, busy_percent(&folder, ""));
}
