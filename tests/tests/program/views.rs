use serde_json::{Value, json};
use tracescape_tests::Folder;
use tracescape_tests::window::{Window, shows};

const BUILD: &str = r#"{"ph":"X","name":"Frontend","tid":1,"ts":0,"dur":1000}
    {"ph":"X","name":"Source","tid":1,"ts":100,"dur":90,"args":{"detail":"regex"}}
    {"ph":"X","name":"Source","tid":1,"ts":105,"dur":30,"args":{"detail":"map"}}
    {"ph":"X","name":"Total Source","tid":2,"ts":0,"dur":90}"#;

const OWN: &str = r#"Views(version: 1, views: [
    View(title: "Own", select: "dur>50us", group: [TimeBins(2), Name], measure: [SelfTime], mark: Stacked),
])"#;

#[test]
fn the_command_answers_the_views_that_apply_or_those_of_a_file() {
    let folder = Folder::empty();
    folder.write("build.json", BUILD);
    let headers = &folder.ask("analyze views build.json")["views"][0];
    assert_eq!(
        [&headers["kind"], &headers["title"], &headers["mark"]],
        ["Compiler", "Slowest headers", "table"]
    );
    assert_eq!(headers["measures"][1], json!({"title": "Net time", "unit": "ns"}));
    assert_eq!(headers["rows"][0], json!({"group": ["regex"], "values": [90_000, 60_000, 1]}));
    assert!(folder.succeed("analyze views build.json").contains("90 µs     60 µs      1  regex"));

    folder.write("own.ron", OWN);
    let own = folder.ask("analyze views build.json --view own.ron --from 400us --to 800us");
    let row = |start: u64| json!({"group": [start, "Frontend"], "values": [200_000]});
    assert_eq!(
        (own["views"].as_array().unwrap().len(), &own["views"][0]["rows"]),
        (1, &json!([row(400_000), row(600_000)]))
    );

    folder.write("own.ron", OWN.replace("50us", "50"));
    let said = folder.fail("analyze views build.json --view own.ron");
    assert!(said.contains("own.ron:2:37: expected a time") && said.contains(" ^^\n"), "{said}");
}

#[test]
fn a_dropped_view_file_follows_its_edits_survives_a_mistake_and_leads_to_the_scene() {
    let folder = Folder::for_window();
    let save = |text: &str| folder.write("own.ron", text);
    folder.write("build.json", BUILD);
    let mut window = Window::open(&folder, &["build.json"], &[]);
    let status = window.see("Slowest headers");
    assert!(!status["panels"].as_array().unwrap().contains(&json!("Views")));
    let has_legend = |status: &Value, name: &str| {
        status["texts"].as_array().unwrap().iter().filter(|text| *text == name).count() > 1
    };

    save(OWN);
    window.drop_files(&["own.ron"]);
    window.see("Close the file");
    assert!(has_legend(&window.settle(), "Source"));
    save(&OWN.replace("Stacked", "Stack"));
    let status = window.see("own.ron:2:99: ");
    assert!(has_legend(&status, "Source") && status["trace"]["name"] == "build.json");
    save(&OWN.replace("dur>50us", "Frontend"));
    window.wait_for("the edit", |status| !shows(status, "own.ron:2:99: "));
    assert!(!has_legend(&window.settle(), "Source"));

    let shown = window.click(900, 800);
    assert!(
        shown["spotlight"] == "Frontend name=Frontend" && shown["from"].as_i64() > Some(400_000),
        "{shown}"
    );
}

#[test]
fn a_trace_with_views_of_its_own_opens_with_them() {
    let folder = Folder::for_window();
    // So little training fails the program's own check, after the trace is written.
    folder.example("cnn").args(["--epochs", "2", "--digits", "32"]).output().unwrap();
    let mut window = Window::open(&folder, &["cnn.tscape"], &[]);
    window.see("Time of each layer over the epochs");
    assert!(window.settle()["panels"].as_array().unwrap().contains(&json!("Views")));
}
