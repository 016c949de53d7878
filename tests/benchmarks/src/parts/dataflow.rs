//! The explanation of a skeleton program, against the loading of its SkePU trace.

use std::io::{self, Write};

use anyhow::{Context, Result};

use crate::report::table::Limit::AtMost;
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const CALLS: [u64; 3] = [1_000, 100_000, 1_000_000];
/// One iteration of a solver: each call's label and pattern, what it reads element by element and
/// at random, and what it writes.
const BODY: [(&str, &str, &str, &str, u32); 5] = [
    ("apply", "Map", "", "3", 4),
    ("curvature", "MapReduce", "3,4", "", 5),
    ("update x", "Map", "1,3", "5", 1),
    ("update residual", "Map", "2,4", "5", 2),
    ("update direction", "Map", "2,3", "", 3),
];

fn write(calls: u64, out: &mut dyn Write) -> io::Result<()> {
    let allocations = (1..=5)
        .map(|id| format!(r#"{{"type":"allocation","object_id":{id},"label":"vector {id}","time":0}}"#));
    write!(out, "[{}", allocations.collect::<Vec<_>>().join(",\n"))?;
    for (call, (nth, (label, pattern, reads, proxies, output))) in
        (0..calls).zip(BODY.into_iter().enumerate().cycle())
    {
        let (start, line) = (20 * call + 1, 30 + nth);
        if nth == 0 {
            write!(
                out,
                ",\n{{\"type\":\"region\",\"label\":\"step\",\"region_depth\":1,\"time\":{start},\"file\":\"cg.cpp\",\"line\":29}}"
            )?;
        }
        writeln!(out, ",")?;
        write!(
            out,
            r#"{{"type":"skeleton_call","object_id":{},"label":"{label}","pattern":"{pattern}","backend":"OpenMP","elements":[4096],"start":{},"end":{},"file":"cg.cpp","line":{line},"region":"step","elwise_inputs":[{reads}],"proxy_inputs":[{proxies}],"scalar_inputs":[],"outputs":[{output}]}}"#,
            100 + nth,
            start + 1,
            start + 9 + call % 7,
        )?;
    }
    writeln!(out, "]")
}

pub fn measure(setup: &Setup) -> Result<Section> {
    let mut table = Table::new(&["calls", "load", "graph and analyses", "graph view's frame"]);
    let mut measure = |calls: u64| -> Result<[f64; 3]> {
        eprintln!("dataflow: {} calls", text::short_count(calls));
        let file = setup.scratch.write(".json", |out| Ok(write(calls, out)?))?;
        let bench = setup.program.bench(&file, &["--no-cache", "--frames", "2"])?;
        let (explain, frame) =
            bench.explain_ms.zip(bench.graph_frame_ms).context("the trace was found to have no calls")?;
        let times = [bench.open_ms, explain, frame];
        table.row(&[&[text::short_count(calls)], &times.map(text::time)[..]].concat());
        Ok(times)
    };
    let [few, some, many] = CALLS.map(|calls| measure(setup.scaled(calls).max(5)));
    let (few, some, many, mut targets) = (few?, some?, many?, Targets::new());
    targets.check(
        "graph and analyses at 1M calls, against the load",
        Ok(many[1] / many[0]),
        AtMost(3.0),
        text::ratio,
    );
    targets.check("the same, against 100k calls", Ok(many[1] / some[1]), AtMost(12.0), text::ratio);
    targets.check(
        "the graph view's frame at 1M calls, against 1k",
        Ok(many[2] / few[2]),
        AtMost(2.0),
        text::ratio,
    );
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
