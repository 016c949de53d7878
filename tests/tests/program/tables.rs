use tracescape_tests::Folder;
use tracescape_tests::window::Window;

#[test]
fn parquet_gives_the_answers_of_the_trace_that_it_was_converted_from() {
    let folder = Folder::empty();
    folder.succeed("generate --halo 16 --events 2000 -o a.tscape");
    folder.succeed("generate --halo 16 --events 2000 -o generated.parquet");
    folder.succeed("convert a.tscape -o converted.parquet");
    for file in ["generated.parquet", "converted.parquet"] {
        let mut info = folder.ask(&format!("info {file}"));
        assert_eq!(std::mem::replace(&mut info["format"], "tscape".into()), "parquet");
        assert_eq!(info, folder.ask("info a.tscape"));
        for analysis in ["profile", "messages", "lateness"] {
            let answer = |file: &str| folder.ask(&format!("analyze {analysis} {file}"));
            assert_eq!(answer(file), answer("a.tscape"), "{analysis} of {file}");
        }
    }
}

#[test]
fn the_window_asks_for_a_missing_unit_and_keeps_it_for_a_reload() {
    let folder = Folder::for_window();
    let write = |rows: &str| folder.write("a.csv", format!("name,start,duration\n{rows}"));
    write("work,2,3\n");
    let mut window = Window::open(&folder, &["a.csv"], &[]);
    window.wait_for("the question", |status| status["notices"][0].is_string());
    window.input("mousemove 674 751");
    window.xdotool("click 1");
    window.wait_for("the trace", |status| status["trace"]["slices"] == 1);
    write("work,2,3\nmore,5,1\n");
    window.wait_for("the reload", |status| status["trace"]["slices"] == 2);
}

#[test]
fn a_csv_file_has_the_time_unit_that_is_given_unless_its_columns_name_one() {
    let folder = Folder::empty();
    folder.write("a.csv", "name,start,duration_us\nwork,2,3\n");
    assert!(folder.fail("info a.csv").contains("--time-unit"));
    assert_eq!(folder.ask("info a.csv --time-unit ms")["end_ns"], 2_003_000);

    folder.write("b.csv", "name,duration\nwork,3\n");
    assert!(folder.fail("info b.csv").contains("no column \"start_ns\""));
}
