use serde_json::json;
use tracescape_tests::{Folder, Image, stderr};

#[test]
fn a_generated_trace_is_the_same_in_either_format() {
    let folder = Folder::empty();
    folder.succeed("generate --events 12345 --tracks 20 --seed 3 -o a.json");
    folder.succeed("convert a.json -o b.tscape");
    let (json, mut native) = (folder.ask("info a.json"), folder.ask("info b.tscape"));
    assert_eq!(json["slices"], 12_345);
    assert_eq!(json["tracks"].as_array().unwrap().len(), 20);
    assert_eq!(native["format"], "tscape");
    native["format"] = json!("chrome");
    assert_eq!(json, native);
    assert_eq!(folder.ask("info a.json b.tscape")["slices"], 24_690);
    assert!(folder.succeed("info b.tscape").contains("12,345"));
}

#[test]
fn cells_from_the_gpu_and_the_cpu_hold_the_planted_answer() {
    let folder = Folder::empty();
    let events = r#"[{"ph":"X","name":"a","tid":1,"ts":1766000000000000.000,"dur":0.020},{"ph":"X","name":"b","tid":1,"ts":1766000000000000.022,"dur":0.006}]"#;
    folder.write("a.json", events);
    for engine in ["", " --cpu"] {
        let cells = folder.ask(&format!("cells a.json --level 4 --to 48ns{engine}"));
        let row = json!({"track": ["process", "thread 1"], "depth": 0, "first_bin": 0, "busy": [1.0, 0.625, 0.0], "name": ["a", "b", null], "longest_ns": [20, 20, 0]});
        assert_eq!((&cells["bin_ns"], &cells["rows"]), (&json!(16), &json!([row])));
    }
}

#[test]
fn each_option_of_render_changes_the_picture() {
    let folder = Folder::empty();
    folder.succeed("generate --events 30000 --tracks 20 -o a.tscape");
    let mut pictures: Vec<Image> = Vec::new();
    let options = [
        "",
        " --view 3d",
        " --view 3d --camera top",
        " --from 10ms --to 11ms",
        " --level raw",
        " --level 21",
        " --group host",
        " --fold 0",
        " --only GPU",
        " --find solve",
        " --theme light",
        " --colour-blind",
        " --scale 2",
    ];
    for options in options {
        folder.succeed(&format!("render a.tscape -o a.png --size 900x500{options}"));
        let picture = folder.image("a.png");
        assert_eq!((picture.width, picture.pixels.len()), (900, 900 * 500));
        assert!(
            picture.coloured().count() > 5_000
                && pictures.iter().all(|other| other.difference(&picture) > 0.02),
            "{options}"
        );
        pictures.push(picture);
    }
}

#[test]
fn bench_reports_every_figure() {
    let folder = Folder::empty();
    folder.succeed("generate --events 5000 -o a.tscape");
    for options in ["--frames 1", "--frames 10 --level raw"] {
        let report = folder.ask(&format!("bench a.tscape {options}"));
        assert!(report["slices"] == 5_000 && report["adapter"].is_string());
        for figure in [
            "/open_ms",
            "/first_picture_ms",
            "/peak_rss_bytes",
            "/frame_ms/p50",
            "/frame_ms/p99",
            "/views/2d/overview",
            "/views/3d/p99",
        ] {
            assert!(report.pointer(figure).unwrap().as_f64() > Some(0.0), "{figure}");
        }
    }
}

#[test]
fn a_failure_exits_with_1_says_what_to_do_and_writes_nothing() {
    let folder = Folder::empty();
    folder.write("page.json", "<html>");
    folder.write("out.json", "kept");
    let mut without_adapter = folder.program("render --demo -o a.png");
    without_adapter.env("WGPU_ADAPTER_NAME", "no such adapter");
    for (output, expected) in [
        (folder.run("convert page.json -o out.json"), "page.json: it is an HTML page"),
        (folder.run("info missing.json"), "missing.json: cannot be read"),
        (folder.run("generate --events 5 -o nowhere/a.json"), "nowhere/a.json: cannot be written"),
        (folder.run("--demo"), "needs an X11 or XWayland display"),
        (without_adapter.output().unwrap(), "apt install mesa-vulkan-drivers"),
    ] {
        let message = stderr(&output);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains(expected) && message.lines().count() == 1, "{message}");
    }
    assert_eq!(folder.read("out.json"), b"kept");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
