//! The tables against brute force, what a query may not do, and its rows as a filter and a track.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tracescape_analysis::analyses::ANALYSES;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls::profile;
use tracescape_analysis::command::Form;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_core::added::with_tracks;
use tracescape_core::{Error, Layer, Progress, Slice, SliceId, Trace, TrackId};
use tracescape_formats::{Generator, Like, Opener, read, save};
use tracescape_sql::{Ids, Meaning, SqlError, answer_terms, cells, run, spans};

fn try_rows(trace: &Arc<Trace>, sql: &str) -> Result<Vec<Value>, SqlError> {
    let mut rows = Vec::new();
    run(trace, sql, None, &Progress::default(), &mut |batch| {
        rows.extend(cells::rows(&batch)?.iter().map(|row| json!(row)));
        Ok(())
    })?;
    Ok(rows)
}

fn rows(trace: &Arc<Trace>, sql: &str) -> Vec<Value> {
    try_rows(trace, sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

fn generated(slices: u64, tracks: u32, like: Option<Like>) -> Trace {
    let mut generator = Generator::new(slices);
    (generator.tracks, generator.like) = (tracks, like);
    generator.trace(&Progress::default()).unwrap()
}

fn of_events(events: Value) -> Arc<Trace> {
    read(events.to_string().as_bytes(), "test", &Progress::default()).unwrap().into()
}

/// Slices that nest, overlap, have no length or never end, with instants, flows and a counter.
fn tangle(seed: u64) -> Arc<Trace> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let event = |nth: u64| {
        let (ts, tid, name) = (
            1_700_000_000_000_000 + rng.u64(..400),
            rng.u8(..3),
            ["a", "b", "it's long enough not to be inline"][rng.usize(..3)],
        );
        let args =
            [json!({}), json!({"n": rng.u8(..4)}), json!({"n": "2", "deep": {"x": [1]}}), json!({"n": 2.0})]
                [rng.usize(..4)]
            .clone();
        let mut event = json!({"ph": "X", "name": name, "cat": (["", "op"][rng.usize(..2)]), "pid": 1, "tid": tid, "ts": ts, "args": args});
        match rng.u8(..40) {
            0 => event["ph"] = "B".into(),
            1..4 => event["ph"] = "i".into(),
            4..7 => event = json!({"ph": "C", "name": name, "pid": 1, "ts": ts, "args": {"value": nth}}),
            kind => event["dur"] = rng.u64(..if kind < 12 { 200 } else { 9 }).into(),
        }
        event
    };
    of_events((0..300).map(event).collect())
}

fn all_slices(trace: &Trace) -> Vec<(SliceId, Slice)> {
    let of_track = |id: TrackId| {
        let track = trace.track(id);
        track.layers().flat_map(move |layer| {
            (0..).map(move |at| SliceId::new(id, layer, at)).zip(track.row(layer).iter())
        })
    };
    (0..trace.tracks().len()).map(TrackId::new).flat_map(of_track).collect()
}

#[test]
fn each_slice_has_its_own_values_and_the_deepest_slice_that_holds_it_for_a_parent() {
    for seed in 0..6 {
        let trace = tangle(seed);
        let (all, ids) = (all_slices(&trace), Ids::of(&trace));
        let found = rows(
            &trace,
            "SELECT id, track_id, name, ts, dur, depth, arg(args, 'n'), arg(args, 'deep.x'), parent_id FROM slice ORDER BY id",
        );
        assert_eq!((found.len(), ids.slice(all.len() as i64), ids.slice(-1)), (all.len(), None, None));
        for (nth, (&(id, slice), row)) in all.iter().zip(found).enumerate() {
            let arguments = BTreeMap::from_iter(trace.arguments(&slice));
            let reach = slice.end + i64::from(id.layer == Layer::Instants);
            let holds = |(above, outer): &(SliceId, Slice)| {
                above.track == id.track
                    && above.layer < id.layer
                    && outer.start <= slice.start
                    && reach <= outer.end
            };
            let depth = if let Layer::Depth(depth) = id.layer { Some(depth) } else { None };
            let (start, length) =
                (trace.start_ns() + slice.start, (!slice.unfinished).then(|| slice.duration()));
            let (name, parent) = (trace.name(slice.label), all.iter().rposition(holds));
            assert_eq!(
                row,
                json!([
                    nth,
                    id.track.index(),
                    name,
                    start,
                    length,
                    depth,
                    arguments.get("n"),
                    arguments.get("deep.x"),
                    parent
                ])
            );
            assert_eq!(ids.slice(nth as i64), Some(id));
        }
    }
}

#[test]
fn self_times_add_up_to_those_of_the_profile() {
    let like = |like: Like| Arc::new(generated(20_000, 64, Some(like)));
    for trace in (0..6).map(tangle).chain([Like::Training, Like::Mpi].map(like)) {
        let mut expected = BTreeMap::<String, u128>::new();
        for name in profile(&Scope::whole(trace.clone()), &Progress::default()).unwrap().names {
            *expected.entry(name.name).or_default() += name.calls.self_ns;
        }
        let sql = "SELECT name, coalesce(sum(self_dur), 0) FROM slice WHERE depth >= 0 AND role NOT IN ('echo', 'scaffolding') GROUP BY 1 ORDER BY 1";
        assert_eq!(rows(&trace, sql), Vec::from_iter(expected.into_iter().map(|row| json!(row))));
    }
}

/// A filter above a `LIMIT` cannot reach the scan.
#[test]
fn a_filter_that_narrows_the_scan_changes_no_answer() {
    let folder = tempfile::tempdir().unwrap();
    let (path, progress) = (folder.path().join("a.tscape"), &Progress::default());
    let large = generated(220_000, 4, Some(Like::Training));
    save(&large, &path, 0..i64::MAX, progress).unwrap();
    let paged =
        Opener { memory: Some(1 << 20), ..Opener::default() }.open(&[path], None, progress).unwrap().trace;
    let mut rng = fastrand::Rng::with_seed(1);
    for (trace, rounds) in [(tangle(1), 60), (tangle(2), 60), (paged.into(), 14)] {
        let all = all_slices(&trace);
        for _ in 0..rounds {
            let mut condition = || {
                let nth = rng.usize(..all.len());
                let ((id, slice), sign) = (all[nth], ["<", "<=", "=", ">=", ">", "<>"][rng.usize(..6)]);
                let (start, name) =
                    (trace.start_ns() + slice.start, trace.name(slice.label).replace('\'', "''"));
                let (key, value) = trace.arguments(&slice).pop().unwrap_or(("n".into(), "2".into()));
                let value = value.replace('\'', "''");
                match rng.u8(..12) {
                    0 => format!("ts {sign} {start}"),
                    1 => format!("ts + dur {sign} {}", start + slice.duration()),
                    2 => format!("ts BETWEEN {start} AND {start} + {}e0", slice.duration()),
                    3 => format!("{} {sign} dur", slice.duration()),
                    4 => format!("(id IN ({nth}, 3) OR id {sign} {nth})"),
                    5 => format!("track_id {sign} {}", id.track.index()),
                    6 => format!("(depth {sign} 1{})", [" OR depth IS NULL", ""][rng.usize(..2)]),
                    7 => format!("name {sign} '{name}'"),
                    8 => "(category IS NULL OR role <> 'work')".to_owned(),
                    9 => format!("arg(args, '{key}') = '{value}'"),
                    10 => format!("arg(args, '{key}') {sign} '{value}'"),
                    _ => format!("arg(args, '{key}') IS NULL"),
                }
            };
            let conditions = format!("{} AND {}", condition(), condition());
            let sums = ["count(*)", "count(*), sum(id), sum(dur)", "sum(id), sum(parent_id), sum(self_dur)"]
                [rng.usize(..3)];
            let ask = |from: &str| rows(&trace, &format!("SELECT {sums} FROM {from} WHERE {conditions}"));
            assert_eq!(ask("slice"), ask("(SELECT * FROM slice LIMIT 1000000)"), "{sums} where {conditions}");
        }
        let middle = trace.start_ns() + trace.duration() / 2;
        for (table, time) in [("counter", "ts"), ("flow", "ts_in"), ("flow", "ts_out")] {
            for condition in [format!("{time} >= {middle}"), format!("{time} < {middle} AND name <> 'a'")] {
                let ask = |from: &str| {
                    rows(&trace, &format!("SELECT count(*), max({time}) FROM {from} WHERE {condition}"))
                };
                assert_eq!(
                    ask(table),
                    ask(&format!("(SELECT * FROM {table} LIMIT 1000000)")),
                    "{table} where {condition}"
                );
            }
        }
    }
}

#[test]
fn a_join_that_outgrows_the_budget_spills() {
    let folder = tempfile::tempdir().unwrap();
    let (path, progress) = (folder.path().join("a.tscape"), &Progress::default());
    let whole = Arc::new(generated(2_000_000, 4, None));
    save(&whole, &path, 0..i64::MAX, progress).unwrap();
    let paged = Opener { memory: Some(1 << 20), ..Opener::default() }
        .open(&[path], None, progress)
        .unwrap()
        .trace
        .into();
    let sql = "SELECT count(*), sum(c.dur - p.dur), max(p.name), max(p.ts), max(c.name), max(c.ts) FROM slice c JOIN slice p ON c.parent_id = p.id";
    assert_eq!(rows(&paged, sql), rows(&whole, sql));
}

#[test]
fn a_query_reaches_no_file_and_changes_nothing() {
    let (trace, folder) = (tangle(0), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("in.csv"), "a\n1\n").unwrap();
    let attempts = [
        "SELECT * FROM 'FOLDER/in.csv'",
        "SELECT * FROM read_csv('FOLDER/in.csv')",
        "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'FOLDER/in.csv'",
        "COPY slice TO 'FOLDER/out.csv'",
        "EXPLAIN ANALYZE COPY slice TO 'FOLDER/out.csv'",
        "SELECT 1; COPY slice TO 'FOLDER/out.csv'",
        "SELECT * INTO t FROM slice",
        "WITH a AS (SELECT * FROM slice) INSERT INTO slice SELECT * FROM a",
        "DROP TABLE slice",
        "SET datafusion.execution.batch_size = 1",
    ];
    for sql in attempts.map(|sql| sql.replace("FOLDER", folder.path().to_str().unwrap())) {
        assert!(matches!(try_rows(&trace, &sql), Err(SqlError::Mistake(_))), "{sql}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_mistake_has_its_place() {
    let trace = tangle(0);
    let deep = format!("SELECT 1{}", " + dur".repeat(5_000));
    let cases = [
        ("SELEC 1", "SELEC"),
        ("\u{feff}SELECT 'größe',\r\n  nme FROM slice", "nme"),
        ("SELECT 1 FROM slices", "slices"),
        ("SELECT summ(dur) FROM slice", "summ"),
        ("SELECT 'open", "'open"),
        ("SELECT 1 FROM", ""),
        (&deep, "dur"),
    ];
    for (sql, wrong) in cases {
        let Err(SqlError::Mistake(mistake)) = try_rows(&trace, sql) else { panic!("{sql}") };
        assert_eq!(mistake.place.clone().map(|place| &sql[place]), Some(wrong), "{mistake}");
    }
    assert_eq!(
        rows(&trace, &format!("SELECT count(*) FROM slice WHERE 0{} < 0", " + dur".repeat(150))),
        [json!([0])]
    );
}

#[test]
fn whole_numbers_never_wrap() {
    let trace = tangle(0);
    for sql in [
        "sum(ts) FROM slice",
        "sum(ts) FROM slice GROUP BY name",
        "sum(ts) OVER (ORDER BY id) FROM slice",
        "ts * 10 FROM slice",
    ] {
        assert!(matches!(try_rows(&trace, &format!("SELECT {sql}")), Err(SqlError::Failed(_))), "{sql}");
    }
    let starts: i64 = all_slices(&trace).iter().map(|own| own.1.start).sum();
    assert_eq!(rows(&trace, "SELECT sum(2 * (ts - trace_start())) FROM slice"), [json!([2 * starts])]);
    let sliding = "SELECT sum(x) OVER (ORDER BY n ROWS 1 PRECEDING) FROM (VALUES (1, 5), (2, NULL), (3, NULL), (4, 7)) t(n, x)";
    assert_eq!(json!(rows(&trace, sliding)), json!([[5], [5], [null], [7]]));
}

#[test]
fn patterns_match_as_in_sqlite() {
    let cases =
        [("a.b", "a.b", true), ("axb", "a.b", false), ("aten::mm", "aten::*", true), ("Ab", "a?", false)];
    let classes = [
        ("k7", "k[0-9]", true),
        ("k7", "k[^0-9]", false),
        ("]", "[]*]", true),
        ("-", "[a-]", true),
        ("[a", "[a", false),
    ];
    for (text, glob, matches) in cases.into_iter().chain(classes) {
        assert_eq!(rows(&tangle(0), &format!("SELECT '{text}' GLOB '{glob}'")), [json!([matches])], "{glob}");
    }
    assert_eq!(
        rows(&tangle(0), "SELECT DISTINCT name FROM slice WHERE name REGEXP '^[b-h]$' AND name GLOB '?'"),
        [json!(["b"])]
    );
}

#[test]
fn grouping_by_a_name_gives_what_grouping_by_its_text_gives() {
    let queries = [
        "SELECT KEY, count(*), max(name), sum(dur) FROM slice GROUP BY 1 ORDER BY 1",
        "SELECT depth, KEY AS own, count(DISTINCT category) FROM slice s WHERE s.name <> 'b' AND dur > 3 GROUP BY 1, 2 HAVING own > 'a' ORDER BY 1, 2",
        "WITH slice AS (SELECT category AS name FROM public.slice) SELECT KEY, count(*) FROM slice GROUP BY 1 ORDER BY 1",
        "SELECT a.own, n, count(*) FROM (SELECT KEY AS own, count(*) AS n FROM slice GROUP BY 1) a JOIN slice b ON a.own = b.name GROUP BY 1, 2 ORDER BY 1",
    ];
    for sql in queries {
        let [direct, as_text] = ["name", "name || ''"].map(|key| rows(&tangle(1), &sql.replace("KEY", key)));
        assert!(!direct.is_empty() && direct == as_text, "{sql}");
    }
}

#[test]
fn samples_have_a_table_of_their_own() {
    let of = |text: &str| Arc::new(read(text.as_bytes(), "test", &Progress::default()).unwrap());
    let timed = of("a 7 1.0: cycles:\n\tf1 step (m)\n\tf2 main (a)\na 7 1.5: cycles:\n\tf2 main (a)\n");
    let sql = "SELECT ts, name, category, stack, count FROM sample WHERE ts < 1200000000 OR ts IS NULL ORDER BY stack";
    assert_eq!(rows(&timed, sql), [json!([1_000_000_000, "step", "m", "main;step", 1])]);
    assert_eq!(rows(&timed, "SELECT count(*), sum(dur) FROM slice"), [json!([0, null])]);
    assert_eq!(
        rows(&of("main;step 5\nmain 2\n"), sql),
        [json!([null, "main", null, "main", 2]), json!([null, "step", null, "main;step", 5])]
    );
}

#[test]
fn an_endless_query_is_cancelled() {
    let progress = Progress::default();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(300));
            progress.cancel();
        });
        let sql = "SELECT max(a.ts - b.dur - c.dur - d.dur - e.dur) FROM slice a, slice b, slice c, slice d, slice e";
        run(&tangle(0), sql, None, &progress, &mut |_| Ok(()))
    });
    assert!(matches!(outcome, Err(SqlError::Failed(Error::Cancelled))));
}

#[test]
fn a_column_is_known_for_a_slice_id_by_where_it_comes_from() {
    let sql =
        "WITH long AS (SELECT max(parent_id) AS which, track_id, sum(dur) AS total FROM slice GROUP BY 2)
        SELECT track.id, which, total, name FROM long JOIN track ON track.id = track_id ORDER BY 1";
    let mut meanings = Vec::new();
    let mut note = |batch: tracescape_sql::RecordBatch| {
        meanings = batch.schema().fields().iter().map(|field| Meaning::of(field)).collect();
        Ok(())
    };
    run(&tangle(0), sql, Some(1), &Progress::default(), &mut note).unwrap();
    assert_eq!(meanings, [None, Some(Meaning::Slice), Some(Meaning::Duration), None]);
}

#[test]
fn a_filter_keeps_just_the_slices_of_its_query_though_others_look_the_same() {
    let twin = |tid: u8| json!({"ph": "X", "name": "a", "pid": 1, "tid": tid, "ts": 0, "dur": 5});
    for trace in [of_events((0..4).map(twin).collect()), tangle(3)] {
        for (sign, remainder) in [("", 1), ("-", 0)] {
            let query =
                Query::parse(&format!(r#"{sign}sql="SELECT id FROM slice WHERE id % 2 = 1""#)).unwrap();
            answer_terms(&trace, &query, &Progress::default()).unwrap();
            let scope = Scope::whole(trace.clone()).matching(&query);
            let kept = all_slices(&trace).into_iter().map(|(id, _)| scope.keeps(id, &mut Default::default()));
            assert!(kept.enumerate().all(|(nth, is_kept)| is_kept == (nth % 2 == remainder)));
        }
    }
}

#[test]
fn a_track_has_the_rows_of_its_query_and_changes_no_analysis() {
    let progress = &Progress::default();
    for like in [Like::Training, Like::Mpi] {
        let trace = Arc::new(generated(5_000, 8, Some(like)));
        let own = spans(&trace, "SELECT id FROM slice WHERE depth < 2", progress).unwrap();
        let mut expected = Vec::from_iter(own.iter().map(|span| (span.start, span.end, span.name.clone())));
        let extended = with_tracks(&trace, vec![("Query".to_owned(), own)]).unwrap();
        let rows_of_track = extended.tracks().last().unwrap().rows();
        assert!(
            rows_of_track.iter().all(|row| row.iter().zip(row.iter().skip(1)).all(|(a, b)| a.end <= b.start))
        );
        let slices = rows_of_track.iter().flat_map(|row| row.iter());
        let mut found = Vec::from_iter(slices.map(|own| {
            (own.start, (!own.unfinished).then_some(own.end), extended.name(own.label).to_owned())
        }));
        [&mut expected, &mut found].into_iter().for_each(|spans| spans.sort());
        assert!(found == expected && found.len() > 100);

        for entry in ANALYSES {
            let answer = |trace: &Arc<Trace>| {
                let options = (entry.augment)(clap::Command::new("")).get_matches_from([""]);
                let (subject, mut json) = (Subject::whole(trace.clone(), progress).unwrap(), Vec::new());
                ((entry.parse)(&options).unwrap().ask(&subject, Form::Json, progress).unwrap().write)(
                    &mut json,
                )
                .unwrap();
                json
            };
            assert!(answer(&extended) == answer(&trace), "{}", entry.name);
        }
        assert_eq!(rows(&extended, "SELECT count(*) FROM slice"), rows(&trace, "SELECT count(*) FROM slice"));
    }
}
