//! No command loses data, or lets a trace's text act on a terminal.

use std::fs::{self, File};

use serde_json::{Value, json};
use tracescape_tests::window::Window;
use tracescape_tests::{Folder, stderr, succeed};

fn write_program(folder: &Folder, name: &str, calls: i64) {
    let call = |nth: i64| {
        json!({"type": "skeleton_call", "label": name, "pattern": "Map", "backend": name, "file": name, "line": 1,
            "elwise_inputs": [1], "outputs": [1], "start": 2 * nth, "end": 2 * nth + 1})
    };
    let container = json!({"type": "allocation", "object_id": 1, "label": name, "time": 0});
    let events = Value::from_iter([container].into_iter().chain((0..calls).map(call)));
    folder.write("a.json", events.to_string());
}

#[test]
fn an_output_that_is_an_input_is_refused_under_any_name() {
    let folder = Folder::empty();
    fs::create_dir(folder.join("run")).unwrap();
    folder.succeed("generate --events 5000 -o run/a.tscape");
    let whole = folder.read("run/a.tscape");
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
        let output = folder.program(arguments).stdin(stdin).output().unwrap();
        assert!(stderr(&output).contains("is an input") && !output.status.success(), "{arguments}");
        assert!(folder.read("run/a.tscape") == whole, "{arguments}");
    }
    folder.write("numbered/run1.tscape", &whole);
    for arguments in ["convert numbered -o numbered/run2.json", "convert run --time-unit ms -o run/b.json"] {
        assert!(stderr(&folder.run(arguments)).contains("as a further rank"));
    }
    std::os::unix::fs::symlink("run1.tscape", folder.join("numbered/latest.tscape")).unwrap();
    assert_eq!(folder.ask("info numbered numbered/run1.tscape")["slices"], 5000);
    folder.succeed("convert run -o run/all.json");
    assert_eq!(folder.ask("info run")["slices"], 5000);
}

#[test]
fn every_command_tells_of_damage_and_no_export_hides_it() {
    let folder = Folder::empty();
    write_program(&folder, "step", 30_000);
    folder.succeed("convert a.json -o a.tscape");
    let mut file = folder.read("a.tscape");
    let block = (0..file.len()).filter(|&at| file[at..].starts_with(b"\xf7TSFBLOK")).nth(3).unwrap();
    file[block + 40] ^= 1;
    folder.write("a.tscape", file);
    for memory in ["1MB", "4GiB"] {
        let told = |arguments: &str| {
            let output = folder.run(&format!("{arguments} --memory {memory}"));
            assert!(stderr(&output).to_lowercase().contains("damaged"), "{arguments}");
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
    folder.succeed("convert a.tscape -o whole-parts.tscape --in-core");
}

#[test]
fn no_control_character_of_a_trace_is_printed_or_spoils_an_svg() {
    const NAME: &str = "a\u{1b}[2J\u{9b}\u{7}\u{7f}\r\u{202e}\u{ffff}b";
    let folder = Folder::empty();
    write_program(&folder, NAME, 3);
    let events = json!([{"ph": "X", "name": NAME, "cat": NAME, "pid": NAME, "tid": NAME, "ts": 0, "dur": 9}, {"ph": NAME}]);
    folder.write("b.json", events.to_string());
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
            let output = folder.run(&format!("{command} {rest}"));
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(is_clean(&printed), "{command} {rest}: {printed:?}");
        }
    }
    assert_eq!(folder.ask("analyze profile a.json")["names"][0]["name"], NAME);
    folder.succeed("graph a.json -o a.svg --allocations");
    let svg = fs::read_to_string(folder.join("a.svg")).unwrap();
    assert!(is_clean(&svg) && !svg.contains('\u{ffff}') && svg.contains("[2J"));
}

#[test]
fn a_recording_holds_no_source_unless_that_is_asked_for_and_info_lists_it() {
    let folder = Folder::empty();
    for (setting, sources) in
        [("", json!([])), ("on", json!(["examples/src/bin/dot_product.rs", "examples/src/lib.rs"]))]
    {
        let environment = [("TRACESCAPE_TRACE", "a.tscape"), ("TRACESCAPE_SOURCES", setting)];
        succeed(folder.example("dot_product").envs(environment));
        assert_eq!(folder.ask("info a.tscape")["sources"], sources);
    }
}

#[test]
fn a_full_stderr_and_a_bare_environment_disturb_no_command() {
    let folder = Folder::empty();
    folder.write("cut.json", r#"[{"ph":"X","ts":0,"dur":1},{"ph":"#);
    for (file, status) in [("cut.json", 0), ("missing.json", 1)] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output = folder.program(&format!("info {file}")).stderr(full).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
    }
    let mut render = folder.program("render --demo --size 300x200 -o a.png");
    let output = render.env_remove("XDG_RUNTIME_DIR").output().unwrap();
    assert!(output.status.success() && !stderr(&output).contains("XDG"));
}

#[test]
fn without_a_dialog_of_the_desktop_the_window_saves_with_its_own_and_spares_the_trace() {
    let folder = Folder::for_window();
    write_program(&folder, "step", 3);
    let trace = folder.read("a.json");
    let bare = [("PATH", "/nowhere"), ("DBUS_SESSION_BUS_ADDRESS", "disabled:")];
    let mut window = Window::open(&folder, &["a.json"], &bare);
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
    window.wait_for("the file", |_| folder.join("mine.ron").exists());
    save_as(&mut window, "a.json");
    window.input("key Return");
    window.wait_for("the refusal", |status| status["notices"].to_string().contains("is an input"));
    assert!(folder.read("a.json") == trace);
}
