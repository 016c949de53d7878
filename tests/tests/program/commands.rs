use serde_json::json;
use tracescape_tests::{Image, ask, program, run, succeed};

#[test]
fn a_generated_trace_is_the_same_in_either_format() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, "generate --events 12345 --tracks 20 --seed 3 -o a.json");
    succeed(folder, "convert a.json -o b.tscape");
    let (json, mut native) = (ask(folder, "info a.json"), ask(folder, "info b.tscape"));
    assert_eq!(
        (&json["slices"], json["tracks"].as_array().unwrap().len(), &native["format"]),
        (&json!(12_345), 20, &json!("tscape"))
    );
    native["format"] = json!("chrome");
    assert_eq!(json, native);
    assert_eq!(ask(folder, "info a.json b.tscape")["slices"], 24_690);
    assert!(succeed(folder, "info b.tscape").contains("12,345"));
}

#[test]
fn cells_from_the_gpu_and_the_cpu_hold_the_planted_answer() {
    let folder = tempfile::tempdir().unwrap();
    let events = r#"[{"ph":"X","name":"a","tid":1,"ts":1766000000000000.000,"dur":0.020},{"ph":"X","name":"b","tid":1,"ts":1766000000000000.022,"dur":0.006}]"#;
    std::fs::write(folder.path().join("a.json"), events).unwrap();
    for engine in ["", " --cpu"] {
        let cells = ask(folder.path(), &format!("cells a.json --level 4 --to 48ns{engine}"));
        let row = json!({"track": ["process", "thread 1"], "depth": 0, "first_bin": 0, "busy": [1.0, 0.625, 0.0], "name": ["a", "b", null], "longest_ns": [20, 20, 0]});
        assert_eq!((&cells["bin_ns"], &cells["rows"]), (&json!(16), &json!([row])));
    }
}

#[test]
fn each_option_of_render_changes_the_picture() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, "generate --events 30000 --tracks 20 -o a.tscape");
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
    ];
    for options in options.into_iter().chain([
        " --only GPU",
        " --find solve",
        " --theme light",
        " --colour-blind",
        " --scale 2",
    ]) {
        succeed(folder, &format!("render a.tscape -o a.png --size 900x500{options}"));
        let picture = Image::open(&folder.join("a.png"));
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
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), "generate --events 5000 -o a.tscape");
    for options in ["--frames 1", "--frames 10 --level raw"] {
        let report = ask(folder.path(), &format!("bench a.tscape {options}"));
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
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("page.json"), "<html>").unwrap();
    std::fs::write(folder.join("out.json"), "kept").unwrap();
    let without_adapter = program(folder)
        .args(["render", "--demo", "-o", "a.png"])
        .env("WGPU_ADAPTER_NAME", "no such adapter")
        .output()
        .unwrap();
    for (output, expected) in [
        (run(folder, "convert page.json -o out.json"), "page.json: it is an HTML page"),
        (run(folder, "info missing.json"), "missing.json: cannot be read"),
        (run(folder, "generate --events 5 -o nowhere/a.json"), "nowhere/a.json: cannot be written"),
        (run(folder, "--demo"), "needs an X11 or XWayland display"),
        (without_adapter, "apt install mesa-vulkan-drivers"),
    ] {
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains(expected) && message.lines().count() == 1,
            "{message}"
        );
    }
    assert_eq!(
        (std::fs::read(folder.join("out.json")).unwrap(), std::fs::read_dir(folder).unwrap().count()),
        (b"kept".to_vec(), 2)
    );
}
