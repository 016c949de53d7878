//! No command loses data, or lets a trace's text act on a terminal.

use std::fs::{self, File};
use std::path::Path;

use crate::window::ONE_AT_A_TIME;
use serde_json::{Value, json};
use tracescape_tests::window::Window;
use tracescape_tests::{ask, example, program, run, succeed};

fn write_program(path: &Path, name: &str, calls: i64) {
    let call = |nth: i64| {
        json!({"type": "skeleton_call", "label": name, "pattern": "Map", "backend": name, "file": name, "line": 1,
            "elwise_inputs": [1], "outputs": [1], "start": 2 * nth, "end": 2 * nth + 1})
    };
    let container = json!({"type": "allocation", "object_id": 1, "label": name, "time": 0});
    fs::write(path, Value::from_iter([container].into_iter().chain((0..calls).map(call))).to_string())
        .unwrap();
}

#[test]
fn an_output_that_is_an_input_is_refused_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("run")).unwrap();
    succeed(folder, "generate --events 5000 -o run/a.tscape");
    let whole = fs::read(folder.join("run/a.tscape")).unwrap();
    std::os::unix::fs::symlink("run/a.tscape", folder.join("link.tscape")).unwrap();
    std::os::unix::fs::symlink("run/a.tscape", folder.join("link.png")).unwrap();
    for arguments in [
        "convert run/a.tscape -o run/a.tscape --to 1ms",
        "convert run -o ./run/../run/a.tscape --to 1ms",
        "convert run/a.tscape -o link.tscape --to 1ms",
        "convert - -o link.tscape --to 1ms",
        "render run/a.tscape -o link.png",
        "bench link.tscape --frames 1 --record run/a.tscape",
    ] {
        let stdin = File::open(folder.join("run/a.tscape")).unwrap();
        let output = program(folder).args(arguments.split(' ')).stdin(stdin).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("is an input") && !output.status.success(),
            "{arguments}"
        );
        assert!(fs::read(folder.join("run/a.tscape")).unwrap() == whole, "{arguments}");
    }
    fs::create_dir(folder.join("numbered")).unwrap();
    fs::copy(folder.join("run/a.tscape"), folder.join("numbered/run1.tscape")).unwrap();
    for arguments in ["convert numbered -o numbered/run2.json", "convert run --time-unit ms -o run/b.json"] {
        assert!(String::from_utf8_lossy(&run(folder, arguments).stderr).contains("as a further rank"));
    }
    std::os::unix::fs::symlink("run1.tscape", folder.join("numbered/latest.tscape")).unwrap();
    assert_eq!(ask(folder, "info numbered numbered/run1.tscape")["slices"], 5000);
    succeed(folder, "convert run -o run/all.json");
    assert_eq!(ask(folder, "info run")["slices"], 5000);
}

#[test]
fn every_command_tells_of_damage_and_no_export_hides_it() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_program(&folder.join("a.json"), "step", 30_000);
    succeed(folder, "convert a.json -o a.tscape");
    let mut file = fs::read(folder.join("a.tscape")).unwrap();
    let block = (0..file.len()).filter(|&at| file[at..].starts_with(b"\xf7TSFSLIC")).nth(3).unwrap();
    file[block + 40] ^= 1;
    fs::write(folder.join("a.tscape"), file).unwrap();
    for memory in ["1MB", "4GiB"] {
        let told = |arguments: &str| {
            let output = run(folder, &format!("{arguments} --memory {memory}"));
            assert!(
                String::from_utf8_lossy(&output.stderr).to_lowercase().contains("damaged"),
                "{arguments}"
            );
            output.status.code()
        };
        assert_eq!(told("info a.tscape"), Some(0));
        for kind in ["profile", "utilisation", "findings", "fusion", "critical-path"] {
            told(&format!("analyze {kind} a.tscape"));
        }
        assert_ne!(told("diff a.json a.tscape --fail-above 10"), Some(0));
        for out in ["out.json --format skepu", "out.json", "out.parquet", "out.tscape"] {
            assert_eq!(told(&format!("convert a.tscape -o {out}")), Some(1));
            assert!(!folder.join(out.split(' ').next().unwrap()).exists());
        }
    }
    succeed(folder, "convert a.tscape -o whole-parts.tscape --in-core");
}

#[test]
fn no_control_character_of_a_trace_is_printed_or_spoils_an_svg() {
    const NAME: &str = "a\u{1b}[2J\u{9b}\u{7}\u{7f}\r\u{202e}\u{ffff}b";
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_program(&folder.join("a.json"), NAME, 3);
    let events = json!([{"ph": "X", "name": NAME, "cat": NAME, "pid": NAME, "tid": NAME, "ts": 0, "dur": 9}, {"ph": NAME}]);
    fs::write(folder.join("b.json"), events.to_string()).unwrap();
    let is_clean = |text: &str| {
        text.chars().all(|letter| letter == '\n' || !(letter.is_control() || letter == '\u{202e}'))
    };
    let kinds =
        ["profile", "callgraph", "utilisation", "findings", "critical-path", "fusion", "transfers", "views"];
    let commands = kinds
        .map(|kind| format!("analyze {kind}"))
        .into_iter()
        .chain(["info", "diff a.json", "cells --cpu --level 9"].map(String::from));
    for command in commands {
        for rest in ["a.json", "a.json --json", "a.json --csv", "b.json", "b.json --json", "b.json --csv"] {
            let output = run(folder, &format!("{command} {rest}"));
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(is_clean(&printed), "{command} {rest}: {printed:?}");
        }
    }
    assert_eq!(ask(folder, "analyze profile a.json")["names"][0]["name"], NAME);
    succeed(folder, "graph a.json -o a.svg --allocations");
    let svg = fs::read_to_string(folder.join("a.svg")).unwrap();
    assert!(is_clean(&svg) && !svg.contains('\u{ffff}') && svg.contains("[2J"));
}

#[test]
fn a_recording_holds_no_source_unless_that_is_asked_for_and_info_lists_it() {
    let folder = tempfile::tempdir().unwrap();
    for (setting, sources) in
        [("", json!([])), ("on", json!(["examples/src/bin/dot_product.rs", "examples/src/lib.rs"]))]
    {
        let mut recording = example(folder.path(), "dot_product");
        assert!(
            recording
                .env("TRACESCAPE_TRACE", "a.tscape")
                .env("TRACESCAPE_SOURCES", setting)
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(ask(folder.path(), "info a.tscape")["sources"], sources);
    }
}

#[test]
fn a_full_stderr_and_a_bare_environment_disturb_no_command() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("cut.json"), r#"[{"ph":"X","ts":0,"dur":1},{"ph":"#).unwrap();
    for (file, status) in [("cut.json", 0), ("missing.json", 1)] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(
            program(folder).args(["info", file]).stderr(full).output().unwrap().status.code(),
            Some(status)
        );
    }
    let arguments = ["render", "--demo", "--size", "300x200", "-o", "a.png"];
    let output = program(folder).args(arguments).env_remove("XDG_RUNTIME_DIR").output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("XDG"));
}

#[test]
fn without_a_dialog_of_the_desktop_the_window_saves_with_its_own_and_spares_the_trace() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    write_program(&folder.path().join("a.json"), "step", 3);
    let trace = fs::read(folder.path().join("a.json")).unwrap();
    let bare = [("PATH", "/nowhere"), ("DBUS_SESSION_BUS_ADDRESS", "disabled:")];
    let mut window = Window::open(folder.path(), &["a.json"], &bare);
    let save_as = |window: &mut Window, name: &str| {
        window.input("key ctrl+s");
        window.wait_for("the dialog", |status| {
            status["dialog"].as_str().is_some_and(|dialog| dialog.starts_with("File"))
        });
        window.input("key ctrl+a");
        window.input(&format!("type {name}"));
        window.input("key Return");
    };
    save_as(&mut window, "mine.ron");
    window.wait_for("the file", |_| folder.path().join("mine.ron").exists());
    save_as(&mut window, "a.json");
    window.input("key Return");
    window.wait_for("the refusal", |status| status["notices"].to_string().contains("is an input"));
    assert!(fs::read(folder.path().join("a.json")).unwrap() == trace);
}
