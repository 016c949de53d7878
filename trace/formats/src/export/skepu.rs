//! SkePU's trace format, which SkeVU reads. `docs/formats.md` says what becomes of each event.

mod event;
mod program;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::json;
use tracescape_core::model::{internals, rank_in};
use tracescape_core::totals::label_counts;
use tracescape_core::{Device, Error, Nanos, Progress, Trace, paging, write_whole};

use event::Translator;
use program::Program;

/// SkeVU takes the latest event with a region's label for that region. So one that shares its name
/// with a call or a container is written with this, and read without.
pub(crate) const REGION_SUFFIX: &str = " (region)";

/// Writes the events of a skeleton program that touch `time`, whole, in SkePU's format.
///
/// The trace may be a recording of `tracescape-runtime` or one of SkePU's. Of an MPI run, rank 0 goes
/// to `path` and the others beside it, as [`skepu_files`] names them. A trace without skeleton calls is
/// refused, and so is one of several programs. [`lost_in_skepu`] tells what the format cannot hold.
pub fn save_skepu(trace: &Trace, path: &Path, time: Range<Nanos>, progress: &Progress) -> Result<(), Error> {
    let refuse =
        |cause: &str| Error::unusable(&path.display().to_string(), format!("not written, because {cause}"));
    progress.begin("Sorting", trace.tracks().len() as u64);
    let programs = trace.hosts().iter().map(|host| Program::of(trace, host, &time, progress));
    let programs = programs.collect::<Result<Vec<_>, _>>()?;
    // Nothing is written before all has been read.
    paging::check(trace).map_err(|cause| refuse(&cause.to_string()))?;
    let ranks: Vec<Option<u32>> = trace.hosts().iter().map(|host| rank_in(host.name())).collect();
    let mut full = programs.iter().zip(&ranks).filter(|(program, _)| program.has_calls);
    match (full.next(), full.next()) {
        (Some((_, rank)), None) if rank.is_none_or(|rank| rank == 0) => {}
        (None, _) if time.start <= 0 && time.end > trace.duration() => {
            return Err(refuse("the trace has no skeleton calls, which SkePU's format is for"));
        }
        (None, _) => return Err(refuse("no skeleton call lies in that range")),
        _ => return Err(refuse("the trace holds several programs, and SkePU's format only one")),
    }
    if !ranks.iter().flatten().is_sorted_by(|a, b| a < b) {
        return Err(refuse("the trace holds several runs, and SkePU's format only one"));
    }
    let count = ranks.iter().flatten().max().map_or(0, |last| u64::from(*last) + 1);
    progress.begin("Writing", programs.iter().map(|program| program.steps.len() as u64).sum());
    // The file that the user named comes last, so that it is there only if the others are.
    for (program, rank) in programs.iter().zip(ranks).rev() {
        let own = match rank {
            _ if program.has_calls => path.to_owned(),
            Some(rank) if rank > 0 && !program.steps.is_empty() => file_of_rank(path, rank),
            _ => continue,
        };
        write_whole(&own, |out| write(trace, program, rank.map(|rank| (rank, count)), out, progress))
            .map_err(|error| if progress.is_cancelled() { Error::Cancelled } else { error })?;
    }
    Ok(())
}

/// The files that [`save_skepu`] may write: `path`, and `NAME.rank<k>.json` for each further rank.
pub fn skepu_files(trace: &Trace, path: &Path) -> Vec<PathBuf> {
    let ranks = trace.hosts().iter().filter_map(|host| rank_in(host.name())).filter(|&rank| rank > 0);
    [path.to_owned()].into_iter().chain(ranks.map(|rank| file_of_rank(path, rank))).collect()
}

fn file_of_rank(path: &Path, rank: u32) -> PathBuf {
    path.with_extension(format!("rank{rank}.json"))
}

/// What the trace has and SkePU's format cannot hold, each kind with its count.
pub fn lost_in_skepu(trace: &Trace) -> Vec<String> {
    let mut events: BTreeMap<&str, u64> = BTreeMap::new();
    for (label, count) in trace.labels().zip(label_counts(trace)) {
        if count > 0 && program::kind(trace, label).is_none() {
            *events.entry(trace.category(label)).or_default() += count;
        }
    }
    let events =
        events.into_iter().map(|(category, count)| (count, format!("events of the category {category:?}")));
    let others = [
        (trace.flows().len(), "flows"),
        (trace.labels().filter(|&label| internals::stated_role(trace, label).is_some()).count(), "roles"),
        (trace.source_paths().len(), "source files"),
        (internals::views(trace).len(), "view files"),
        (trace.warnings().len(), "warnings"),
    ];
    let is_elsewhere =
        |device: &&Device| !matches!(device.name(), "host" | "GPU") || device.tracks().len() > 1;
    let threads =
        trace.devices().iter().filter(is_elsewhere).map(|device| device.tracks().len() as u64).sum();
    let all = events.chain(others.map(|(count, what)| (count as u64, what.to_owned())));
    let all = all.chain([(threads, "threads of their own".to_owned())]);
    all.filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}")).collect()
}

/// As SkePU does: one event a line, and the header last. `rank` comes with the number of ranks.
fn write(
    trace: &Trace,
    program: &Program,
    rank: Option<(u32, u64)>,
    out: &mut dyn Write,
    progress: &Progress,
) -> io::Result<()> {
    let (mut translator, mut separator) = (Translator::new(trace, program), "\n");
    out.write_all(br#"{"data":["#)?;
    for step in &program.steps {
        progress.advance(1).map_err(io::Error::other)?;
        for event in translator.events(step) {
            out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            out.write_all(&serde_json::to_vec(&event)?)?;
        }
    }
    let mut header = translator.into_header();
    if let Some((rank, ranks)) = rank {
        header["mpi"] = json!({ "rank": rank, "ranks": ranks });
        // All times are on the clock of rank 0 already.
        let reading = json!({ "local_us": 0, "offset_us": 0 });
        header["clock"] = json!({ "start": reading, "end": reading });
    }
    writeln!(out, "\n],\"header\":{header}}}")?;
    paging::check(trace)
}
