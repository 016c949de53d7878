use std::path::{Path, PathBuf};

use tracescape_formats::Halo;
use tracescape_trace::{Generator, Progress, Trace, open, save};

use crate::chrome::gzip;
use crate::generator::generate;
use crate::{SAMPLER, dump, golden, has_warning, paths, read, rows, saved, try_read};

fn table(name: &str) -> PathBuf {
    golden("tables").join(name)
}

fn opened(path: impl AsRef<Path>) -> Trace {
    open(&[path], &Progress::default()).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    try_read(bytes).unwrap_err().to_string()
}

#[test]
fn a_trace_survives_the_round_trip() {
    let halo = Halo::new(12, 5, 1).trace(&Progress::default()).unwrap();
    let files = ["sampler.json", "sampler.paje", "otf2/mixed.otf2", "version-1-cut.tscape"];
    for trace in files.map(|name| opened(golden(name))).into_iter().chain([halo, generate(140_000, 11, 1)]) {
        let copy = read(saved(&trace, "a.parquet"));
        assert!(dump(&copy) == dump(&trace), "{}", trace.format());
        let ends =
            |trace: &Trace| trace.flows().map(|flow| (flow.from.slice, flow.to.slice)).collect::<Vec<_>>();
        assert_eq!(ends(&copy), ends(&trace));
        assert_eq!((copy.format(), copy.warnings().len()), ("parquet", trace.warnings().len()));
        assert_eq!(copy.source("main.rs"), trace.source("main.rs"));
    }
    let trace = read(SAMPLER);
    assert_eq!(saved(&read(saved(&trace, "a.parquet")), "a.json"), saved(&trace, "a.json"));
}

#[test]
fn the_generator_streams_to_parquet() {
    let folder = tempfile::tempdir().unwrap();
    let (path, generator) = (folder.path().join("a.PARQUET"), Generator::new(5_000));
    generator.save(&path, &Progress::default()).unwrap();
    assert_eq!(dump(&opened(path)), dump(&generator.trace(&Progress::default()).unwrap()));
}

#[test]
fn what_each_engine_writes_opens_as_the_same_trace() {
    let expected = dump(&opened(table("expected.json")));
    let parquet =
        ["duckdb", "duckdb-v2", "pandas", "pandas-timedelta", "polars", "polars-duration", "pyarrow"];
    let parquet = parquet.map(|name| format!("{name}.parquet"));
    let others = ["spark", "duckdb.csv", "duckdb-interval.csv", "pandas.csv", "pandas-timedelta.csv"];
    for name in parquet.iter().map(String::as_str).chain(others) {
        let trace = opened(table(name));
        assert_eq!(trace.warnings(), [""; 0], "{name}");
        // pandas makes floats of whole numbers with gaps.
        assert_eq!(dump(&trace).replace(".0\")", "\")"), expected, "{name}");
    }
}

#[test]
fn a_compressed_file_or_a_stream_is_read_as_a_plain_one() {
    let folder = tempfile::tempdir().unwrap();
    let (bytes, path) = (std::fs::read(table("polars.parquet")).unwrap(), folder.path().join("no extension"));
    std::fs::write(&path, gzip(&bytes)).unwrap();
    assert_eq!(
        [dump(&opened(path)), dump(&read(bytes))],
        [(); 2].map(|()| dump(&opened(table("polars.parquet"))))
    );
}

#[test]
fn a_part_without_rows_is_no_fault_unless_all_are() {
    let [empty, full] = ["no-rows.parquet", "polars.parquet"].map(table);
    let trace = open(&[&empty, &full], &Progress::default()).unwrap();
    assert_eq!((trace.slice_count(), trace.warnings().len()), (150, 0));
    assert!(open(&[&empty], &Progress::default()).unwrap_err().to_string().contains("no usable row"));
    let another = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy(&empty, &another).unwrap();
    assert!(
        open(&[&*empty, another.path()], &Progress::default()).unwrap_err().to_string().contains("no rows")
    );
}

#[test]
fn converted_ranks_stay_apart_though_their_tracks_have_the_same_names() {
    let folder = tempfile::tempdir().unwrap();
    let trace = read("name,start_ns,end_ns\na,1,2");
    for name in ["10.parquet", "9.parquet"] {
        save(&trace, &folder.path().join(name), 0..i64::MAX, &Progress::default()).unwrap();
    }
    assert_eq!(paths(&opened(&folder)), ["9.parquet / process / main", "10.parquet / process / main"]);
}

#[test]
fn a_struct_becomes_arguments_and_a_list_a_warning() {
    let trace = opened(table("nested.parquet"));
    assert_eq!(trace.arguments(&trace.tracks()[0].rows()[0].get(0)), [("grid.x".into(), "4".into())]);
    assert!(has_warning(&trace, "left out: 1, at \"shape"), "{:?}", trace.warnings());
}

#[test]
fn a_missing_column_is_refused_by_name() {
    assert!(refusal(std::fs::read(table("no-start.parquet")).unwrap()).contains("no column \"start_ns\""));
    assert!(refusal("label,start,end\na,1,2").contains("no column \"name\". It has \"label\""));
    assert!(refusal("name;start\na;1").contains("no column \"duration_ns\" or \"end_ns\""));
}

#[test]
fn damaged_parquet_never_loses_a_row_silently() {
    for name in ["duckdb-v2.parquet", "pandas.parquet", "pyarrow.parquet"] {
        let bytes = std::fs::read(table(name)).unwrap();
        assert!(refusal(&bytes[..bytes.len() - 3]).contains("cut off at byte"));
        let mut random = fastrand::Rng::with_seed(1);
        let footer =
            bytes.len() - 8 - u32::from_le_bytes(*bytes[bytes.len() - 8..].first_chunk().unwrap()) as usize;
        for _ in 0..700 {
            let (mut damaged, at) = (bytes.clone(), random.usize(4..bytes.len() - 5));
            let splash: &[u8] =
                if random.bool() { &[0xfe, 0xff, 0xff, 0xff, 0x07] } else { &[random.u8(..)] };
            damaged[at..][..splash.len()].copy_from_slice(splash);
            // The footer has no checksum, and may come to count fewer rows.
            if let Some(trace) = try_read(damaged).ok().filter(|_| at + splash.len() <= footer) {
                assert!(trace.slice_count() == 150 || !trace.warnings().is_empty(), "{name}, byte {at}");
            }
        }
    }
}

#[test]
fn csv_is_read_as_spreadsheets_save_it() {
    let plain = "name,start_us,duration_us,note\nrå,1.5,10,007\n\"b, \"\"c\"\"\",2,3,\"two; lines\"\n";
    let expected = r#"from 1500 for 10000
track process / main
  Depth(0) 0..10000 "rå" "" [("note", "007")]
  Depth(1) 500..3500 "b, \"c\"" "" [("note", "two; lines")]
"#;
    let european = "Name;Start_us;\"Duration_us\";note\r\nrå;1,5;10;007\r\n\"b, \"\"c\"\"\";2;3;\"two; lines\"\r\n;;;\r\n";
    let tabs = "\u{feff}name\tstart_us\tduration_us\tnote\r\nrå\t1.5\t1E+1\t007\r\n\"b, \"\"c\"\"\"\t2\t3\ttwo; lines";
    for bytes in [
        plain.into(),
        plain.trim_end().into(),
        plain.replace('\n', "\r").into(),
        format!("\u{feff}{}\r\n", plain.replace('\n', "\r\n")).into(),
        gzip(plain.as_bytes()),
        european.into(),
        format!("sep=;\r\n{european}").into(),
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let trace = read(&bytes);
        assert_eq!((&*dump(&trace), trace.warnings()), (expected, &[][..]), "{}", bytes.escape_ascii());
    }
}

#[test]
fn titles_and_comments_above_the_header_are_skipped_with_a_warning() {
    let table = "name,start_us,duration_us\na,1,2\n";
    for (above, header_line) in
        [("Run 7\n", 2), ("Name,solver,\r\n,,\r\n", 3), ("# by \"probe\n\n# start, in us\n", 4)]
    {
        let trace = read(format!("{above}{table}"));
        assert_eq!(rows(&trace, 0), ["a 0..2"]);
        let [warning] = trace.warnings() else { panic!("{:?}", trace.warnings()) };
        assert!(warning.contains(&format!("above the header, at line {header_line},")), "{warning}");
    }
    assert!(read(format!(",,\n{table}")).warnings().is_empty());
}

#[test]
fn every_kind_of_row_can_be_written_by_hand() {
    let trace = read(
        r#"kind,name,start_ns,end_ns,device,to_device,value,args
flow,send,2,7,rank 10,rank 2,,"{""bytes"":64}"
,work,0,5,rank 10,,3,"{""a"":""b""}"
slice,wait,6,,rank 2,,,
Instant,mark,9,,rank 2,,,two words
counter,load,4,,rank 2,,0.5,
"#,
    );
    let expected = r#"from 0 for 9
track rank 2 / main
  Depth(0) 6..9 unfinished "wait" "" []
  Instants 9..9 "mark" "" [("args", "two words")]
track rank 10 / main
  Depth(0) 0..5 "work" "" [("a", "b"), ("value", "3")]
counter rank 2 / load [(4, 0.5)]
flow "send" from "work" at 2 to "wait" at 7
"#;
    assert_eq!((&*dump(&trace), trace.warnings()), (expected, &[][..]));
}

#[test]
fn a_row_that_cannot_be_used_refuses_the_table_with_its_line() {
    let wide = format!("e{}", ",x".repeat(5_000));
    for (row, cause) in [
        ("c,x,2", r#""x" in column "start_us" (line 5, byte 40) is no number"#),
        ("c,9e99,2", "(line 5, byte 40) is beyond the range"),
        ("c,,2", "(line 5, byte 40) leaves its row without a start"),
        ("d,1,-2", r#""-2" in column "duration_us" (line 5, byte 40) ends its slice before"#),
        ("e,1", "line 5, byte 40 has 2 fields, and the header 3"),
        ("e,1,5,", "line 5, byte 40 has 4 fields"),
        ("e,1,000,2", "line 5, byte 40 has 4 fields"),
        (&wide, "line 5, byte 40 has"),
        ("\"g,7,1", "line 5, byte 40 has a quote that is never closed"),
    ] {
        let message = refusal(format!("name,start_us,duration_us\r\n\"a\nb\",1,2\r\n\r\n{row}\r\nh,8,1\r\n"));
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal("name,start_us,end_us,kind\na,1,2,kernel\n").contains("rename the column"));
}

#[test]
fn a_bad_row_refuses_the_whole_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("0.csv"), "name,start_us,end_us\na,1,2\n").unwrap();
    std::fs::write(folder.path().join("1.csv"), "name,start_us,end_us\nb,3,4\nb,soon,6\n").unwrap();
    let message = open(&[&folder], &Progress::default()).unwrap_err().to_string();
    assert!(message.contains("1.csv: \"soon\""), "{message}");
}

#[test]
fn a_table_cut_anywhere_keeps_its_whole_rows() {
    let header = "name,start,end,note\n";
    let lines = Vec::from_iter(
        (10..14)
            .map(|day| format!("\"a, b\",2026-03-{day} 10:00:00,2026-03-{day} 11:00:00,\"two\nlines\"\n")),
    );
    let text = format!("{header}{}", lines.concat());
    for len in header.len() + lines[0].len()..text.len() {
        let (trace, body) = (read(&text[..len]), len - header.len());
        let (whole, rest) = ((body + 1) / lines[0].len(), (body + 1) % lines[0].len());
        // A row that ends with its last delimiter may be whole.
        let seems_whole = text[..len].ends_with("11:00:00,");
        assert_eq!(trace.slice_count() as usize, whole + usize::from(seems_whole), "cut at {len}");
        assert_eq!(
            has_warning(&trace, "cut off within its last row"),
            rest > 1 && !seems_whole,
            "cut at {len}"
        );
    }
    let trace = read("name,start_us,end_us\na,10,20\nb,30,4");
    assert!(trace.slice_count() == 1 && has_warning(&trace, "cut off within its last row, at line 3"));
}

#[test]
fn rows_that_are_no_events_are_not_drawn() {
    let body = "a,1,2\nb,4,3\n";
    for (text, warning) in [
        (format!("name,start,duration\n,us,[µs]\n{body}"), None),
        (format!("```csv\nname,start_us,duration_us\n{body}```\n"), None),
        ("name,start_us,duration_us\na,1,2,\nname,start_us,duration_us\nb,4,3,\n".to_owned(), None),
        (format!("name,start_us,duration_us\n{body}Total,5,5\n"), Some("totals were skipped: 1, at line 4")),
        (format!("name,start_us,duration_us\n{body}Sum,,5\n"), Some("totals were skipped: 1, at line 4")),
    ] {
        let trace = read(&text);
        assert_eq!(rows(&trace, 0), ["a 0..2, b 3..6"], "{text}");
        assert!(warning.map_or(trace.warnings().is_empty(), |part| has_warning(&trace, part)), "{text}");
    }
    assert_eq!(read(format!("name,start_us,duration_us\n{body}total,1,5\n")).slice_count(), 3);
}

#[test]
fn the_streams_and_threads_of_nsys_stats_are_tracks() {
    let kernels = read(
        "Start (ns),Duration (ns),Device,Strm,Name\n1000,9000,A100 (0),7,gemm\n2000,1000,A100 (0),8,copy\n",
    );
    assert_eq!(paths(&kernels), ["A100 (0) / stream 7", "A100 (0) / stream 8"]);
    let calls = read("Start (ns),Duration (ns),Name,Pid,Tid\n1000,9000,cudaMalloc,41,42\n");
    assert_eq!(paths(&calls), ["process 41 / thread 42"]);
    assert!(dump(&calls).contains(r#"[("Pid", "41"), ("Tid", "42")]"#));
    assert_eq!(paths(&read("name,start_ns,end_ns,tid,queue\na,1,2,3,q\n")), ["process / q"]);
}

#[test]
fn wild_depths_cost_no_memory() {
    let rows: String = (0..50).map(|queue| format!("a,1,2,{queue},16000\n")).collect();
    let trace = read(format!("name,start_ns,end_ns,queue,depth\n{rows}"));
    let depths: usize = trace.tracks().iter().map(|track| track.rows().len()).sum();
    assert_eq!((trace.slice_count(), trace.warnings().len(), depths), (50, 1, 4 * 16_001 + 46));
}

#[test]
fn spaces_around_a_field_and_the_point_of_a_whole_number_make_no_difference() {
    let [plain, typed] = [
        "name,start_s,end_s,queue,bytes,v\na,1,2,q,8,1.10",
        "name, start_s, end_s, queue, bytes, v\na, 1, 2, \"q\", 8.0, 1.10 ",
    ];
    assert_eq!(saved(&read(typed), "a.json"), saved(&read(plain), "a.json"));
    assert!(dump(&read(plain)).contains(r#"("v", "1.10")"#));
}

#[test]
fn given_depths_hold_in_any_order_of_the_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let (mut lines, mut ends) = (Vec::new(), [0; 4]);
        for nth in 0..40 {
            let depth = random.usize(..4);
            let (start, duration) = (ends[depth] + random.u8(..2), random.u8(..3));
            // Two of no length at one time have no order.
            if duration > 0 || start > ends[depth] {
                lines.push(format!("s{nth},{start},{duration},{depth}\n"));
                ends[depth] = start + duration;
            }
        }
        let table = |lines: &[String]| read(format!("name,start_us,duration_us,depth\n{}", lines.concat()));
        let in_order = table(&lines);
        random.shuffle(&mut lines);
        assert_eq!(dump(&table(&lines)), dump(&in_order));
    }
    let clash = read("name,start_us,end_us,depth\na,0,5,1\nb,3,9,1\n");
    assert_eq!([rows(&clash, 0), rows(&clash, 1)], [vec!["", "a 0..5"], vec!["b 3..9"]]);
    assert!(has_warning(&clash, "overlap at their depth"));
}

#[test]
fn a_unit_is_never_assumed_and_a_timestamp_needs_none() {
    assert!(refusal("name,start_s,end\na,0,1.5e9").contains("column \"end\" (line 2, byte 17) has no unit"));
    assert!(refusal("name,start,end\na,0 ms,5 ms\nb,7,9 ms\n").contains("--time-unit"));
    assert_eq!(rows(&read("name,start_us,end_us,duration\na,0,5,5\n"), 0), ["a 0..5"]);
    let trace = read(
        "name,start,end\na,2024-01-01T10:00:00Z,2024-01-01 10:00:00.000002 UTC\nb,2024-01-01 12:00:01+02,2024-01-01T11:00:02+01:00",
    );
    assert_eq!((trace.start_ns(), trace.warnings()), (1_704_103_200_000_000_000, &[][..]));
    assert_eq!(rows(&trace, 0), ["a 0..2, b 1000000..2000000"]);
}

#[test]
fn the_folders_of_a_partitioned_table_are_columns() {
    let folder = tempfile::tempdir().unwrap();
    for part in ["device=GPU%200/queue=7", "device=CPU/queue=__HIVE_DEFAULT_PARTITION__"] {
        std::fs::create_dir_all(folder.path().join(part)).unwrap();
        std::fs::write(folder.path().join(part).join("data_0.csv"), "name,start_ns,end_ns\na,1,2").unwrap();
    }
    assert_eq!(paths(&opened(&folder)), ["CPU / main", "GPU 0 / 7"]);
}

#[test]
fn a_few_bytes_that_stand_for_millions_of_samples_are_refused() {
    assert!(
        refusal(std::fs::read(table("bomb.parquet")).unwrap()).contains("the limit of 1000 times as many")
    );
}

#[test]
fn named_async_queues_outlast_chrome_json() {
    let trace =
        read("name,start_ns,end_ns,queue,async\na,1,5,loads,true\nb,2,7,loads,true\nc,3,4,saves,true");
    assert_eq!(dump(&read(saved(&trace, "a.json"))), dump(&trace));
}
