use tracescape_tests::window::Window;
use tracescape_tests::{Folder, succeed};

const SOURCE: &str = include_str!("../../../examples/src/bin/slow_pipeline.rs");

#[test]
fn the_planted_faults_are_named_with_their_lines_lead_to_the_scene_and_go_when_fixed() {
    let folder = Folder::for_window();
    succeed(&mut folder.example("slow_pipeline"));
    let found = folder.ask("analyze findings slow_pipeline.tscape");
    let found = found["findings"].as_array().unwrap().iter();
    let mut found: Vec<_> =
        found.map(|finding| (finding["line"].as_u64().unwrap(), finding["kind"].as_str().unwrap())).collect();
    found.sort();
    let planted: Vec<_> = (1..)
        .zip(SOURCE.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("// Fault: ")?.1)))
        .collect();
    assert!(planted.len() == 6 && found == planted, "{found:?}");

    let mut window = Window::open(&folder, &["slow_pipeline.tscape"], &[]);
    window.wait_for("the findings", |status| status["trace"]["findings"] == 6);
    let shown = window.click(1290, 170);
    let [from, to, duration] = ["from", "to", "duration"].map(|key| shown[key].as_i64().unwrap());
    assert!(shown["selection"].is_string() && to - from < duration / 4);
    drop(window);

    succeed(folder.example("slow_pipeline").arg("--fixed"));
    assert_eq!(folder.ask("analyze findings slow_pipeline.tscape")["findings"], serde_json::json!([]));
}

#[test]
fn keys_walk_the_program_and_the_graph_and_the_source_follow() {
    let folder = Folder::for_window();
    succeed(&mut folder.example("conjugate_gradient"));
    let sources = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let mut window = Window::open(&folder, &["conjugate_gradient.tscape", "--sources", sources], &[]);
    window.wait_for("the explanation", |status| status["trace"]["findings"].is_u64());
    window.input("key c u");
    window.see("curvature");

    let mut press = |keys: &str, name: &str, code: &str| {
        let shown = window.input(&format!("key {keys}"));
        // The details quote the call's line, and the source is scrolled to it.
        let lines = window.status()["texts"].take();
        let lines = lines.as_array().unwrap().iter().filter(|line| line.as_str().unwrap().contains(code));
        assert!(shown["selection"] == name && lines.count() >= 2, "{keys}: {shown}");
    };
    press("Next Next Next Next", "laplacian", "&mut applied");
    press("k", "curvature", "let curvature");
    press("j", "laplacian", "&mut applied");
    assert!(window.input("key m")["marked"].as_u64() > Some(100));
}

#[test]
fn a_trace_written_for_skepu_gives_the_same_graph() {
    let folder = Folder::empty();
    succeed(&mut folder.example("conjugate_gradient"));
    let misnamed = folder.run("convert conjugate_gradient.tscape -o cg.tscape --format skepu");
    assert_eq!(misnamed.status.code(), Some(2));
    folder.succeed("convert conjugate_gradient.tscape -o cg.json --format skepu");
    assert_eq!(folder.ask("info cg.json")["format"], "skepu");
    let [own, theirs] = ["conjugate_gradient.tscape", "cg.json"].map(|trace| {
        folder.succeed(&format!("graph {trace} -o graph.dot"));
        std::fs::read_to_string(folder.join("graph.dot")).unwrap().matches("->").count()
    });
    assert!(own > 15 && own == theirs, "{own} and {theirs} wires");
}

#[test]
fn a_folder_dropped_on_the_source_is_taken_for_the_sources() {
    let folder = Folder::for_window();
    let call = r#"[{"type":"skeleton_call","label":"f","pattern":"Map","outputs":[],"file":"/far/a.cpp","line":2,"start":0,"end":9}]"#;
    folder.write("t.json", call);
    folder.write("src/a.cpp", "int main() {\r\n  f();\r\n}");
    let mut window = Window::open(&folder, &["t.json"], &[]);
    window.wait_for("the explanation", |status| status["trace"]["findings"].is_u64());
    window.input("key u");
    window.see("This file was not found");
    window.drop_files(&["src"]);
    let status = window.see("int main() {");
    assert_eq!(status["trace"]["name"], "t.json");
}
