use serde_json::json;
use tracescape_tests::Folder;
use tracescape_tests::window::Window;

fn write_run(folder: &Folder, file: &str, solve: u64) {
    let calls = [("main", 0, 1_000), ("=solve()", 10, solve), ("=solve()", 20, 50), ("log", 900, 1)];
    let events = calls.map(|(name, ts, dur)| json!({"ph": "X", "name": name, "ts": ts, "dur": dur}));
    folder.write(file, json!(events).to_string());
}

#[test]
fn a_slower_run_is_profiled_compared_and_fails_a_gate() {
    let folder = Folder::empty();
    write_run(&folder, "a.json", 400);
    write_run(&folder, "b.json", 500);
    let csv = folder.succeed("analyze profile a.json --csv");
    assert!(csv.contains("\"'=solve()\",2,400000,400000,225000,50000,400000,400000\n"), "{csv}");
    assert_eq!(
        folder.ask("analyze profile a.json --to 100us --filter solve")["names"][0]["total_ns"],
        90_000
    );
    assert_eq!(folder.ask("analyze callgraph a.json")["hot_path"], json!(["main", "=solve()", "=solve()"]));
    assert_eq!(folder.ask("diff a.json b.json")["names"][0]["b_ns"], 500_000);
    for (arguments, status) in [
        ("a.json b.json --fail-above 24", 3),
        ("a.json b.json --fail-above 25", 0),
        ("a.json b.json --fail-above 24 --floor 1ms", 0),
        ("b.json a.json --fail-above 0", 0),
        ("a.json missing.json --fail-above 5", 1),
        ("a.json b.json --fail-above many", 2),
    ] {
        assert_eq!(folder.run(&format!("diff {arguments}")).status.code(), Some(status), "{arguments}");
    }
}

#[test]
fn a_row_leads_to_the_scene_and_a_tau_profile_opens_with_its_call_graph() {
    let folder = Folder::for_window();
    write_run(&folder, "a.json", 400);
    let functions = "\"main\" 1 1 2 9 0\n\"io\" 1 0 7 7 0\n\"main => io\" 1 0 7 7 0\n";
    folder.write("profile.0.0.0", format!("3 templated_functions\n{functions}"));

    let mut window = Window::open(&folder, &["a.json"], &[]);
    window.input("key ctrl+1");
    window.see("3 names");
    assert_eq!(window.click(150, 617)["spotlight"], "name=\"=solve()\"");
    window.input("mousemove 150 636");
    assert_eq!(window.input("click --repeat 2 --delay 30 1")["selection"], "log");

    window.drop_files(&["profile.0.0.0"]);
    let status = window.see("Hot path");
    assert_eq!(status["panels"], json!(["CallGraph", "Statistics"]));
}
