mod advice;
mod amd;
mod analyses;
mod archives;
mod calls;
mod catalogue;
mod chrome;
mod columns;
mod damage;
mod dataflow;
mod diagnosis;
mod folders;
mod foreign;
mod generator;
mod hostile;
#[cfg(unix)]
mod keeping;
mod listing;
mod logical;
mod messages;
mod native;
mod nesting;
mod notations;
mod nsight;
mod otf2;
mod otlp;
mod overview;
mod pages;
mod paging;
mod paje;
mod paraver;
mod perfetto;
mod projections;
mod queries;
mod round_trips;
mod run;
mod samples;
mod skepu;
mod sums;
mod tables;
mod tau;
mod variants;
mod verdicts;
mod views;
mod xplane;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use tracescape_analysis::analysis::{Analysis, Subject};
use tracescape_analysis::filter::Scope;
use tracescape_trace::{Error, Layer, Progress, Trace, TrackId};

fn try_read(bytes: impl AsRef<[u8]>) -> Result<Trace, Error> {
    tracescape_trace::read(bytes.as_ref(), "sample", &Progress::default())
}

fn read(bytes: impl AsRef<[u8]>) -> Trace {
    try_read(bytes).unwrap()
}

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name)
}

fn open(path: impl AsRef<Path>) -> Trace {
    tracescape_trace::open(&[path], &Progress::default()).unwrap()
}

/// As `analyze --json` prints it.
fn analysed(trace: Trace, analysis: impl Analysis) -> serde_json::Value {
    let answer = Subject::new(Scope::whole(trace.into())).answer(&analysis, &Progress::default()).unwrap();
    serde_json::from_str(&serde_json::to_string(&*answer).unwrap()).unwrap()
}

/// Each as `from → to`.
fn flows(trace: &Trace) -> Vec<String> {
    let ends =
        trace.flows().map(|flow| [flow.from, flow.to].map(|end| trace.name(trace.slice(end.slice).label)));
    let mut all = Vec::from_iter(ends.map(|ends| ends.join(" → ")));
    all.sort();
    all
}

fn has_warning(trace: &Trace, text: &str) -> bool {
    trace.warnings().iter().any(|line| line.contains(text))
}

/// The rows of a track, each slice as `name start..end` in microseconds.
fn rows(trace: &Trace, track: usize) -> Vec<String> {
    let text = |slice: tracescape_trace::Slice| {
        let open = if slice.unfinished { "?" } else { "" };
        format!("{} {}..{}{open}", trace.name(slice.label), slice.start / 1000, slice.end / 1000)
    };
    trace.tracks()[track]
        .rows()
        .iter()
        .map(|row| row.iter().map(text).collect::<Vec<_>>().join(", "))
        .collect()
}

fn paths(trace: &Trace) -> Vec<String> {
    (0..trace.tracks().len()).map(|index| trace.path(TrackId::new(index)).join(" / ")).collect()
}

/// Everything that a trace holds, but for its format and warnings.
fn dump(trace: &Trace) -> String {
    let mut text = format!("from {} for {}\n", trace.start_ns(), trace.duration());
    for (track, path) in trace.tracks().iter().zip(paths(trace)) {
        writeln!(text, "track {path}").unwrap();
        for layer in (0..track.rows().len() as u32).map(Layer::Depth).chain([Layer::Instants]) {
            for slice in track.row(layer).iter() {
                let (name, category, args) =
                    (trace.name(slice.label), trace.category(slice.label), trace.arguments(&slice));
                let open = if slice.unfinished { " unfinished" } else { "" };
                writeln!(
                    text,
                    "  {layer:?} {}..{}{open} {name:?} {category:?} {args:?}",
                    slice.start, slice.end
                )
                .unwrap();
            }
        }
    }
    for counter in trace.counters() {
        let device = trace.devices()[counter.device()].name();
        writeln!(text, "counter {device} / {} {:?}", counter.name(), counter.samples().collect::<Vec<_>>())
            .unwrap();
    }
    for flow in trace.flows() {
        let [from, to] = [flow.from, flow.to]
            .map(|end| format!("{:?} at {}", trace.name(trace.slice(end.slice).label), end.time));
        writeln!(text, "flow {:?} from {from} to {to}", trace.name(flow.label)).unwrap();
    }
    text
}

fn saved(trace: &Trace, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    tracescape_trace::save(trace, &path, 0..i64::MAX, &Progress::default()).unwrap();
    std::fs::read(path).unwrap()
}

/// One of everything.
const SAMPLER: &str = include_str!("../golden/sampler.json");
