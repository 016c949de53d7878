use std::fs;

use serde_json::json;
use tracescape_tests::window::Window;
use tracescape_tests::{ask, example, run, succeed};

use crate::window::ONE_AT_A_TIME;

const BUILD: &str = r#"{"ph":"X","name":"Frontend","tid":1,"ts":0,"dur":1000}
    {"ph":"X","name":"Source","tid":1,"ts":100,"dur":90,"args":{"detail":"regex"}}
    {"ph":"X","name":"Source","tid":1,"ts":105,"dur":30,"args":{"detail":"map"}}
    {"ph":"X","name":"Total Source","tid":2,"ts":0,"dur":90}"#;

const OWN: &str = r#"Views(version: 1, views: [
    View(title: "Own", select: "dur>50us", group: [TimeBins(2), Name], measure: [SelfTime], mark: Stacked),
])"#;

#[test]
fn the_command_answers_the_views_that_apply_or_those_of_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("build.json"), BUILD).unwrap();
    let headers = &ask(folder, "analyze views build.json")["views"][0];
    assert_eq!(
        [&headers["kind"], &headers["title"], &headers["mark"]],
        ["Compiler", "Slowest headers", "table"]
    );
    assert_eq!(headers["measures"][1], json!({"title": "Net time", "unit": "ns"}));
    assert_eq!(headers["rows"][0], json!({"group": ["regex"], "values": [90_000, 60_000, 1]}));
    assert!(succeed(folder, "analyze views build.json").contains("90 µs      60 µs          1  regex"));

    fs::write(folder.join("own.ron"), OWN).unwrap();
    let own = ask(folder, "analyze views build.json --view own.ron --from 400us --to 800us");
    let row = |start: u64| json!({"group": [start, "Frontend"], "values": [200_000]});
    assert_eq!(
        (own["views"].as_array().unwrap().len(), &own["views"][0]["rows"]),
        (1, &json!([row(400_000), row(600_000)]))
    );

    fs::write(folder.join("own.ron"), OWN.replace("50us", "50")).unwrap();
    let failed = run(folder, "analyze views build.json --view own.ron");
    let said = String::from_utf8_lossy(&failed.stderr);
    assert!(
        failed.status.code() == Some(1)
            && said.contains("own.ron:2:37: expected a time")
            && said.contains(" ^^\n"),
        "{said}"
    );
}

#[test]
fn a_dropped_view_file_follows_its_edits_survives_a_mistake_and_leads_to_the_scene() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    let save = |text: &str| fs::write(folder.path().join("own.ron"), text).unwrap();
    fs::write(folder.path().join("build.json"), BUILD).unwrap();
    let mut window = Window::open(folder.path(), &["build.json"], &[]);
    let status = window
        .wait_for("the built-in views", |status| status["trace"]["views"]["offers"][0] == "Slowest headers");
    assert!(!status["panels"].as_array().unwrap().contains(&json!("Views")));

    save(OWN);
    window.drop_files(&["own.ron"]);
    window.wait_for("the view", |status| status["trace"]["views"]["cells"] == 4);
    save(&OWN.replace("Stacked", "Stack"));
    let status = window.wait_for("the mistake", |status| status["trace"]["views"]["problems"][0].is_string());
    assert!(
        status["trace"]["views"]["problems"][0].as_str().unwrap().starts_with("own.ron:2:99: "),
        "{status}"
    );
    assert!(status["trace"]["views"]["cells"] == 4 && status["trace"]["name"] == "build.json");

    save(&OWN.replace("dur>50us", "Frontend"));
    let status = window.wait_for("the edit", |status| status["trace"]["views"]["cells"] == 2);
    assert_eq!(status["trace"]["views"]["problems"], json!([]));
    window.input("mousemove 900 800");
    let shown = window.input("click 1");
    assert!(
        shown["spotlight"] == "Frontend name=Frontend" && shown["from"].as_i64() > Some(400_000),
        "{shown}"
    );
}

#[test]
fn a_trace_with_views_of_its_own_opens_with_them() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    // So little training fails the program's own check, after the trace is written.
    example(folder.path(), "cnn").args(["--epochs", "2", "--digits", "32"]).output().unwrap();
    let mut window = Window::open(folder.path(), &["cnn.tscape"], &[]);
    window.wait_for("its view", |status| {
        status["trace"]["views"]["shown"] == "Time of each layer over the epochs"
    });
}
