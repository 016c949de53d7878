use tracescape_tests::{ask, run, succeed};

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
