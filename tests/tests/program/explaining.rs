use tracescape_tests::window::Window;
use tracescape_tests::{ask, example, run};

use crate::window::ONE_AT_A_TIME;

const SOURCE: &str = include_str!("../../../examples/src/bin/slow_pipeline.rs");

#[test]
fn the_planted_faults_are_named_with_their_lines_lead_to_the_scene_and_go_when_fixed() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(example(folder, "slow_pipeline").status().unwrap().success());
    let found = ask(folder, "analyze findings slow_pipeline.tscape");
    let found = found["findings"].as_array().unwrap().iter();
    let mut found: Vec<_> =
        found.map(|finding| (finding["line"].as_u64().unwrap(), finding["kind"].as_str().unwrap())).collect();
    found.sort();
    let planted: Vec<_> = (1..)
        .zip(SOURCE.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("// Fault: ")?.1)))
        .collect();
    assert!(planted.len() == 3 && found == planted, "{found:?}");

    let mut window = Window::open(folder, &["slow_pipeline.tscape"], &[]);
    window.wait_for("the findings", |status| status["trace"]["findings"] == 3);
    window.input("mousemove 1290 170");
    let shown = window.input("click 1");
    assert!(
        shown["selection"].is_string()
            && shown["to"].as_i64().unwrap() - shown["from"].as_i64().unwrap()
                < shown["duration"].as_i64().unwrap() / 4
    );
    drop(window);

    assert!(example(folder, "slow_pipeline").arg("--fixed").status().unwrap().success());
    assert_eq!(ask(folder, "analyze findings slow_pipeline.tscape")["findings"], serde_json::json!([]));
}

#[test]
fn keys_walk_the_program_and_the_graph_and_the_source_follow() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    assert!(example(folder.path(), "conjugate_gradient").status().unwrap().success());
    let mut window = Window::open(folder.path(), &["conjugate_gradient.tscape"], &[]);
    window.wait_for("the explanation", |status| status["trace"]["findings"].is_u64());
    window.input("key c u");
    window.wait_for("the graph", |status| status["trace"]["graph"].as_u64() > Some(6));

    let source = include_str!("../../../examples/src/bin/conjugate_gradient.rs");
    let mut press = |keys: &str, name: &str, code: &str| {
        let shown = window.input(&format!("key {keys}"));
        let line = source.lines().nth(shown["source"][1].as_u64().unwrap() as usize - 1).unwrap();
        assert!(shown["selection"] == name && line.contains(code), "{keys}: {shown}");
    };
    press("Next Next Next Next", "laplacian", "&mut applied");
    press("k", "curvature", "let curvature");
    press("j", "laplacian", "&mut applied");
    assert!(window.input("key m")["marked"].as_u64() > Some(100));
}

#[test]
fn a_trace_written_for_skepu_gives_the_same_graph() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(example(folder, "conjugate_gradient").status().unwrap().success());
    let run = |words: &str| run(folder, words).status.code();
    assert_eq!(run("convert conjugate_gradient.tscape -o cg.tscape --format skepu"), Some(2));
    assert_eq!(run("convert conjugate_gradient.tscape -o cg.json --format skepu"), Some(0));
    assert_eq!(ask(folder, "info cg.json")["format"], "skepu");
    let [own, theirs] = ["conjugate_gradient.tscape", "cg.json"].map(|trace| {
        assert_eq!(run(&format!("graph {trace} -o graph.dot")), Some(0));
        std::fs::read_to_string(folder.join("graph.dot")).unwrap().matches("->").count()
    });
    assert!(own > 15 && own == theirs, "{own} and {theirs} wires");
}

#[test]
fn a_folder_dropped_on_the_source_is_taken_for_the_sources() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    let call = r#"[{"type":"skeleton_call","label":"f","pattern":"Map","outputs":[],"file":"/far/a.cpp","line":2,"start":0,"end":9}]"#;
    std::fs::write(folder.path().join("t.json"), call).unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    std::fs::write(folder.path().join("src/a.cpp"), "int main() {\r\n  f();\r\n}").unwrap();
    let mut window = Window::open(folder.path(), &["t.json"], &[]);
    window.wait_for("the explanation", |status| status["trace"]["findings"].is_u64());
    assert_eq!(window.input("key u")["source_lines"], 0);
    window.drop_files(&["src"]);
    let status = window.wait_for("the source", |status| status["trace"]["source_lines"] == 3);
    assert_eq!(status["trace"]["name"], "t.json");
}
