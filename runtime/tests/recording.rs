//! A process has one recording at a time, so these take turns, apart from the other tests.

use std::sync::Mutex;
use std::time::Duration;

use tracescape_runtime::*;
use tracescape_trace::{Layer, Progress, Slice, Trace, Track};
use tracing_subscriber::layer::SubscriberExt;

static TURN: Mutex<()> = Mutex::new(());

#[function]
fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[function]
fn lookup(x: f32, scale: f32, table: &[f32]) -> f32 {
    x * scale + table[0]
}

fn recorded(program: impl FnOnce()) -> (Trace, u64) {
    let (_turn, folder) = (TURN.lock(), tempfile::tempdir().unwrap());
    let path = folder.path().join("a.tscape");
    let recording = Recorder::new(&path).sources(true).start().unwrap();
    assert!(Recorder::new(folder.path().join("second.tscape")).start().is_err());
    program();
    drop(recording);
    let trace = tracescape_trace::open(&[&path], &Progress::default()).unwrap();
    assert_eq!(trace.warnings(), [""; 0]);
    (trace, path.metadata().unwrap().len())
}

fn tracks<'a>(trace: &'a Trace, device: &str) -> &'a [Track] {
    &trace.tracks()[trace.devices().iter().find(|found| found.name() == device).unwrap().tracks()]
}

/// In time order.
fn of_category(trace: &Trace, category: &str) -> Vec<Slice> {
    let rows =
        trace.tracks().iter().flat_map(|track| track.rows().iter().chain([track.row(Layer::Instants)]));
    let mut slices: Vec<Slice> =
        rows.flat_map(|row| row.iter()).filter(|slice| trace.category(slice.label) == category).collect();
    slices.sort_by_key(|slice| slice.start);
    slices
}

fn argument(trace: &Trace, slice: &Slice, key: &str) -> String {
    trace.arguments(slice).into_iter().find(|(own, _)| own == key).unwrap_or_else(|| panic!("no {key}")).1
}

#[test]
fn a_call_tells_its_place_its_function_and_what_it_reads_and_writes() {
    let (trace, _) = recorded(|| {
        let _turn = iteration("turn", 7);
        let [x, table, mut out] =
            ["x", "table", "out"].map(|name| Matrix::from_vec([2, 2], vec![1.5; 4]).named(name));
        let total = Reduce::new(add, 0.0).label("total").run(&x).unwrap();
        Map::new(lookup).backend(Backend::Sequential).run(&mut out, (&x, &total, &table)).unwrap();
        assert_eq!((total.get(), out.as_mut_slice()[0]), (6.0, 10.5));
    });
    let (call, events) = (of_category(&trace, "skeleton")[1], of_category(&trace, "allocation"));
    let id_of = |name: &str| {
        let naming = events
            .iter()
            .find(|event| trace.name(event.label) == "name" && argument(&trace, event, "name") == name)
            .unwrap();
        format!("[{}]", argument(&trace, naming, "container"))
    };
    let told = ["pattern", "backend", "extents", "reads", "scalars", "reads_at_random", "writes"]
        .map(|key| argument(&trace, &call, key));
    assert_eq!(told, ["Map", "seq", "[2,2]", &id_of("x"), &id_of("total"), &id_of("table"), &id_of("out")]);
    let source = |file: &str, line: &str| {
        trace
            .source(&argument(&trace, &call, file))
            .unwrap()
            .lines()
            .nth(argument(&trace, &call, line).parse::<usize>().unwrap() - 1)
            .unwrap()
    };
    assert!(
        source("file", "line").contains("Map::new(lookup)")
            && source("function.file", "function.line").starts_with("fn lookup")
    );

    assert_eq!(argument(&trace, &tracks(&trace, "host")[0].rows()[0].get(0), "index"), "7");
    let count = |name: &str| events.iter().filter(|event| trace.name(event.label) == name).count();
    assert_eq!(
        (count("allocate"), count("free"), argument(&trace, &events[0], "bytes").as_str()),
        (4, 4, "16")
    );
    assert_eq!(
        of_category(&trace, "host access").iter().map(|event| trace.name(event.label)).collect::<Vec<_>>(),
        ["scalar result", "host write"]
    );
    assert_eq!((trace.counters()[0].name(), trace.counters()[0].samples().next().unwrap().1), ("total", 6.0));
}

#[test]
fn a_chain_of_gpu_calls_neither_moves_data_nor_waits_and_each_kernel_follows_its_call() {
    let (trace, _) = recorded(|| {
        let (x, mut y) = (Vector::from(vec![1.0; 200_000]).named("x"), Vector::zeros([200_000]).named("y"));
        for _ in 0..150 {
            let total = Reduce::new(add, 0.0).backend(Backend::Wgpu).run(&x).unwrap();
            Map::new(lookup).backend(Backend::Wgpu).run(&mut y, (&total, 0.5, &x)).unwrap();
        }
        assert_eq!((y.as_slice()[5], y.as_slice()[6], x.as_slice()[0]), (100_001.0, 100_001.0, 1.0));
    });
    let transfers = of_category(&trace, "transfer");
    let moved: Vec<_> =
        transfers.iter().map(|slice| (trace.name(slice.label), argument(&trace, slice, "bytes"))).collect();
    assert_eq!(moved, [("upload x", "800000".to_owned()), ("download y", "800000".to_owned())]);
    let calls = of_category(&trace, "skeleton");
    let waits: Vec<_> = of_category(&trace, "runtime")
        .into_iter()
        .filter(|slice| trace.name(slice.label) == "wait for the GPU")
        .collect();
    assert!(waits.len() == 1 && waits[0].start >= calls[299].end);
    assert!(
        of_category(&trace, "compile").iter().all(|compile| compile.end <= calls[1].end),
        "pipelines are cached"
    );

    let kernels = &tracks(&trace, "GPU")[0].rows()[0];
    assert_eq!((kernels.len(), trace.flows().len()), (300, 300));
    for flow in trace.flows() {
        let (call, kernel) = (trace.slice(flow.from.slice), trace.slice(flow.to.slice));
        assert!(call == calls[flow.to.slice.index] && trace.name(call.label) == trace.name(kernel.label));
        assert!(kernel.start >= call.start && kernel.end <= transfers[1].end);
    }
}

#[test]
fn chunks_lie_on_the_tracks_of_their_workers_within_their_call() {
    let (trace, _) = recorded(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let mut out = Vector::zeros([3_000_000]);
        pool.install(|| Map::new(add).backend(Backend::Rayon).run(&mut out, (1.0, 2.0))).unwrap();
    });
    let (call, chunks) = (of_category(&trace, "skeleton")[0], of_category(&trace, "chunk"));
    assert!(
        chunks.len() == 12 && chunks.iter().all(|chunk| chunk.start >= call.start && chunk.end <= call.end)
    );
    assert!(tracks(&trace, "rayon").iter().all(|track| track.name().starts_with("worker ")));
    assert_eq!(tracks(&trace, "rayon").iter().map(Track::slice_count).sum::<u64>(), 13);
}

#[test]
fn a_flood_from_many_threads_loses_nothing_and_takes_few_bytes() {
    let (trace, bytes) = recorded(|| {
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..150_000).for_each(|_| drop((region("outer"), region("inner")))));
            }
        });
    });
    let rows: Vec<_> = trace
        .tracks()
        .iter()
        .flat_map(|track| track.rows())
        .map(|row| (trace.name(row.get(77).label), row.len()))
        .collect();
    assert_eq!(rows, [("outer", 150_000), ("inner", 150_000)].repeat(4));
    assert!(bytes <= 12 * trace.slice_count(), "{bytes} bytes");
}

#[test]
fn a_region_that_outlives_its_recording_is_unfinished_and_ends_nothing_in_the_next() {
    let mut kept = None;
    let (first, _) = recorded(|| kept = Some(region("kept")));
    let (second, _) = recorded(|| {
        let _own = region("own");
        drop(kept);
        std::thread::sleep(Duration::from_millis(20));
    });
    assert!(of_category(&first, "region")[0].unfinished);
    assert!((20_000_000..10_000_000_000).contains(&of_category(&second, "region")[0].duration()));
}

#[test]
fn tracing_spans_and_events_are_recorded_with_their_fields() {
    let (trace, _) = recorded(|| {
        tracing::subscriber::with_default(tracing_subscriber::registry().with(TraceLayer::new()), || {
            let span =
                tracing::info_span!("request", user = "a \"b\"", rows = tracing::field::Empty).entered();
            drop(region("inside"));
            tracing::warn!(attempt = 2, "slow");
            span.record("rows", 12);
        });
    });
    let track = &trace.tracks()[0];
    let [span, inside, event] =
        [Layer::Depth(0), Layer::Depth(1), Layer::Instants].map(|layer| track.row(layer).get(0));
    assert_eq!([span, inside, event].map(|slice| trace.name(slice.label)), ["request", "inside", "WARN"]);
    assert_eq!(
        [(&span, "user"), (&span, "rows"), (&event, "message")]
            .map(|(slice, key)| argument(&trace, slice, key)),
        ["a \"b\"", "12", "slow"]
    );
    assert!(trace.source(&argument(&trace, &span, "file")).is_some());
}

#[test]
fn a_call_says_why_it_ran_where_it_did() {
    let (trace, _) = recorded(|| {
        let mut x = Vector::from(vec![0.5_f64; 8]);
        Map::new(lambda!(|x: f64| -> f64 { x.sin() }))
            .backend(Backend::Wgpu)
            .run(&mut x, (InPlace,))
            .unwrap();
        assert_eq!(x.as_slice()[7], 0.5_f64.sin());
        let mut y = Vector::zeros([8]);
        (0..3).for_each(|_| Map::new(add).backend(Backend::Auto).run(&mut y, (InPlace, 1.0)).unwrap());
    });
    let calls = of_category(&trace, "skeleton");
    let told = |nth: usize| ["backend", "why"].map(|key| argument(&trace, &calls[nth], key));
    assert_eq!(told(0), ["rayon", "a GPU has no `sin` for f64"]);
    assert!(trace.name(calls[0].label).starts_with("lambda:"));
    assert_eq!(trace.name(of_category(&trace, "runtime").last().unwrap().label), "run on rayon instead");
    assert_eq!(told(1), ["seq", "by its size, with nothing measured yet"]);
    assert!(argument(&trace, &calls[3], "expected_ns.seq").parse::<u64>().unwrap() > 0);
}

#[test]
fn a_snapshot_holds_the_means_of_its_cells() {
    let (trace, _) = recorded(|| {
        Matrix::from_fn([2, 128], |nth| (nth as u32, 0.0_f32)).snapshot("ramp", |own| own.0.into())
    });
    let snapshot = of_category(&trace, "external")[0];
    let cells: Vec<f32> = serde_json::from_str(&argument(&trace, &snapshot, "snapshot.cells")).unwrap();
    assert_eq!(
        (trace.name(snapshot.label), cells.len(), cells[0], cells[127]),
        ("snapshot ramp", 128, 0.5, 254.5)
    );
}
