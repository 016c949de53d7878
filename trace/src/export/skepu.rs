//! SkePU's trace format, which SkeVU reads. `docs/formats.md` says what becomes of each event.

mod event;
mod program;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use super::write_whole;
use crate::{Error, Nanos, Progress, Trace};
use event::Translator;
use program::Program;

/// SkeVU takes the latest event with a region's label for that region. So one that shares its name
/// with a call or a container is written with this, and read without.
pub(crate) const REGION_SUFFIX: &str = " (region)";

/// Writes the events of a skeleton program that touch `time`, whole, in SkePU's format.
///
/// The trace may be a recording of `tracescape-runtime` or one of SkePU's. Of an MPI run, rank 0 is
/// written. A trace without skeleton calls is refused, and so is one of several programs.
pub fn save_skepu(trace: &Trace, path: &Path, time: Range<Nanos>, progress: &Progress) -> Result<(), Error> {
    let refuse =
        |cause: &str| Error::unusable(&path.display().to_string(), format!("not written, because {cause}"));
    let mut programs = Vec::new();
    progress.begin("Sorting", trace.tracks().len() as u64);
    for host in trace.hosts() {
        programs.extend(Program::of(trace, host, &time, progress)?);
    }
    let program = match &programs[..] {
        [program] => program,
        [] if time.start <= 0 && time.end > trace.duration() => {
            return Err(refuse("the trace has no skeleton calls, which SkePU's format is for"));
        }
        [] => return Err(refuse("no skeleton call lies in that range")),
        _ => return Err(refuse("the trace holds several programs, and SkePU's format only one")),
    };
    progress.begin("Writing", program.steps.len() as u64);
    write_whole(path, |out| write(trace, program, out, progress))
        .map_err(|error| if progress.is_cancelled() { Error::Cancelled } else { error })
}

/// As SkePU does: one event a line, and the header last.
fn write(trace: &Trace, program: &Program, out: &mut dyn Write, progress: &Progress) -> io::Result<()> {
    let (mut translator, mut separator) = (Translator::new(trace, program), "\n");
    out.write_all(br#"{"data":["#)?;
    for step in &program.steps {
        progress.advance(1).map_err(io::Error::other)?;
        for event in translator.events(step) {
            out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            out.write_all(&serde_json::to_vec(&event)?)?;
        }
    }
    writeln!(out, "\n],\"header\":{}}}", translator.into_header())
}
