use tracescape_tests::window::Window;
use tracescape_tests::{ask, run, succeed};

use crate::window::ONE_AT_A_TIME;

#[test]
fn parquet_gives_the_answers_of_the_trace_that_it_was_converted_from() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, "generate --halo 16 --events 2000 -o a.tscape");
    succeed(folder, "generate --halo 16 --events 2000 -o generated.parquet");
    succeed(folder, "convert a.tscape -o converted.parquet");
    for file in ["generated.parquet", "converted.parquet"] {
        let mut info = ask(folder, &format!("info {file}"));
        assert_eq!(std::mem::replace(&mut info["format"], "tscape".into()), "parquet");
        assert_eq!(info, ask(folder, "info a.tscape"));
        for analysis in ["profile", "messages", "lateness"] {
            let answer = |file: &str| ask(folder, &format!("analyze {analysis} {file}"));
            assert_eq!(answer(file), answer("a.tscape"), "{analysis} of {file}");
        }
    }
}

#[test]
fn the_window_asks_for_a_missing_unit_and_keeps_it_for_a_reload() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    let write =
        |rows: &str| std::fs::write(folder.path().join("a.csv"), format!("name,start,duration\n{rows}"));
    write("work,2,3\n").unwrap();
    let mut window = Window::open(folder.path(), &["a.csv"], &[]);
    window.wait_for("the question", |status| status["notices"][0].is_string());
    window.input("mousemove 674 751");
    window.xdotool("click 1");
    window.wait_for("the trace", |status| status["trace"]["slices"] == 1);
    write("work,2,3\nmore,5,1\n").unwrap();
    window.wait_for("the reload", |status| status["trace"]["slices"] == 2);
}

#[test]
fn a_csv_file_has_the_time_unit_that_is_given_unless_its_columns_name_one() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("a.csv"), "name,start,duration_us\nwork,2,3\n").unwrap();
    let refusal = run(folder, "info a.csv");
    assert!(
        refusal.status.code() == Some(1) && String::from_utf8_lossy(&refusal.stderr).contains("--time-unit")
    );
    assert_eq!(ask(folder, "info a.csv --time-unit ms")["end_ns"], 2_003_000);

    std::fs::write(folder.join("b.csv"), "name,duration\nwork,3\n").unwrap();
    let output = run(folder, "info b.csv");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no column \"start_ns\""));
}
