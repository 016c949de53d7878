//! SQL, on the command line and in the window.

use serde_json::json;
use tracescape_tests::window::Window;
use tracescape_tests::{Folder, stderr, succeed};

fn write_run(folder: &Folder) {
    let slice = |name: &str, tid: u64, ts: u64, dur: u64| json!({"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur});
    let events = [
        slice("main", 1, 0, 90),
        slice("=sum(\"a\")", 1, 10, 20),
        slice("dot", 1, 40, 5),
        slice("dot", 2, 40, 5),
    ];
    folder.write("a.json", json!(events).to_string());
}

#[test]
fn rows_are_printed_as_a_table_json_or_csv() {
    let folder = Folder::empty();
    write_run(&folder);
    let query = "-- by name\nSELECT name, sum(self_dur) AS own, avg(dur) > 9000 AS long FROM slice GROUP BY 1 ORDER BY 2";
    let print =
        |form: &[&str]| succeed(folder.beside("tracescape-cli").args(["sql", query, "a.json"]).args(form));
    assert_eq!(
        print(&[]),
        "name         own  long\ndot        10000  false\n=sum(\"a\")  20000  true\nmain       65000  true\n"
    );
    assert_eq!(print(&["--csv"]).lines().nth(2).unwrap(), r#""'=sum(""a"")",20000,"true""#);
    assert_eq!(
        print(&["--json"]).parse::<serde_json::Value>().unwrap(),
        json!({"columns": ["name", "own", "long"], "rows": [["dot", 10000, false], ["=sum(\"a\")", 20000, true], ["main", 65000, true]]})
    );
    let none = succeed(folder.program("sql --json").args(["SELECT id FROM slice WHERE dur < 0", "a.json"]));
    assert_eq!(none, "{\"columns\":[\"id\"],\"rows\":[]}\n");
}

#[test]
fn a_mistake_is_bad_usage_and_is_pointed_at() {
    let folder = Folder::empty();
    write_run(&folder);
    let refusal = |query: &str, file: &str| {
        let output = folder.program("sql").args([query, file]).output().unwrap();
        (output.status.code().unwrap(), stderr(&output))
    };
    let (status, said) = refusal("SELECT name,\n  nmae FROM slice", "a.json");
    assert!(
        status == 2 && said.contains("line 2, column 3") && said.ends_with("  nmae FROM slice\n      ^^^^\n"),
        "{said}"
    );
    assert_eq!(refusal("SELEC 1", "missing.json").0, 2);
    assert_eq!(refusal("SELECT dur / (depth - 1) FROM slice", "a.json").0, 1);
}

#[test]
fn a_query_is_the_filter_of_an_analysis() {
    let folder = Folder::empty();
    write_run(&folder);
    let filter = r#"sql="SELECT id FROM slice WHERE parent_id IS NOT NULL" dur<10us"#;
    let profile = succeed(folder.program("analyze profile a.json --json --filter").arg(filter));
    let names = profile.parse::<serde_json::Value>().unwrap()["names"].take();
    assert_eq!(
        (names.as_array().unwrap().len(), &names[0]["name"], &names[0]["count"]),
        (1, &json!("dot"), &json!(1))
    );
}

#[test]
fn the_window_completes_runs_and_remembers_a_query() {
    let folder = Folder::for_window();
    write_run(&folder);
    let mut window = Window::open(&folder, &["a.json", "--from", "20us", "--to", "50us"], &[]);
    assert_eq!(window.status()["trace"]["from"], 20_000);
    window.input("key ctrl+j");
    window.input("key ctrl+a");
    window.input("type --delay 30 select");
    window.input("key space s e l f");
    window.see("self_dur");
    window.input("key Tab space f r o m space s l");
    window.input("key Tab ctrl+Return");
    window.see("4 rows");
    window.see("65 µs");
    window.input("key x ctrl+Return");
    window.see("line 1, column 22");
    assert!(window.quit());
    assert!(
        String::from_utf8(folder.read("config/tracescape/settings.ron"))
            .unwrap()
            .contains("select self_dur from slice\"")
    );
}

#[test]
fn a_workspace_brings_back_its_query_as_a_filter_and_as_a_track() {
    let folder = Folder::for_window();
    write_run(&folder);
    folder.write(
        "w.ron",
        r#"Workspace(version: 1, files: ["a.json"], filter: "sql=\"SELECT id FROM slice WHERE depth = 1\"", query_tracks: [
            (name: "Query 1", sql: "SELECT ts, 2 * dur AS dur, 'twice' AS name FROM slice WHERE name = 'dot'"),
            (name: "Query 2", sql: "SELECT 1")])"#,
    );
    let mut window = Window::open(&folder, &["w.ron"], &[]);
    let status =
        window.wait_for("both", |status| status["trace"]["hits"] == 2 && status["trace"]["pinned"] == 1);
    assert_eq!(status["trace"]["slices"], 6);
    assert!(status["notices"][0].as_str().unwrap().contains("Query 2: the query: as a track, it needs"));
}
