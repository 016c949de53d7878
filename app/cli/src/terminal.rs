//! What the commands share: a progress bar, warnings, and the two forms of a result.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tracescape_analysis::filter::Query;
use tracescape_analysis::report::{Report, write_json};
use tracescape_common::origin::Origin;
use tracescape_core::{Progress, Trace, paging};
use tracescape_formats::{Opened, Opener};

/// Shows a bar while `job` runs, if stderr is a terminal.
pub fn with_progress<T>(job: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{msg:12} {bar:40} {percent}%")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1000).with_style(style);
            while finished.recv_timeout(Duration::from_millis(150)) == Err(RecvTimeoutError::Timeout) {
                bar.set_message(progress.stage());
                bar.set_position((progress.fraction() * 1000.0) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        job(progress)
    })
}

type Check = Box<dyn Fn() -> io::Result<()> + Send>;

/// One for each trace that has been read. A paged one meets its damage only when a block is asked for.
static CHECKS: Mutex<Vec<Check>> = Mutex::new(Vec::new());

/// Fails if a result may lack a part of a trace.
pub fn check_traces() -> anyhow::Result<()> {
    Ok(CHECKS.lock().map_or(Ok(()), |checks| checks.iter().try_for_each(|check| check()))?)
}

pub fn read(origin: &Origin, opener: &Opener) -> anyhow::Result<Trace> {
    let trace = read_unchecked(origin, opener)?;
    CHECKS.lock().iter_mut().for_each(|checks| checks.push(Box::new(paging::checker(&trace))));
    Ok(trace)
}

/// For a command that tells of damage itself.
pub fn read_unchecked(origin: &Origin, opener: &Opener) -> anyhow::Result<Trace> {
    let Opened { trace, to_cache } = with_progress(|progress| origin.read(opener, None, progress))?;
    trace.warnings().iter().chain(&paging::faults(&trace)).for_each(|warning| warn(warning));
    if let Some(Err(error)) = to_cache.map(|entry| with_progress(|progress| entry.write(&trace, progress))) {
        warn(&format!("The trace is not cached: {error}"));
    }
    Ok(trace)
}

/// Before a matcher is made of the filter.
pub fn answer_terms(trace: &Arc<Trace>, filter: &Query) -> anyhow::Result<()> {
    Ok(with_progress(|progress| tracescape_sql::answer_terms(trace, filter, progress))?)
}

pub fn warn(warning: &str) {
    tracescape_common::tell("warning", warning);
}

/// To stdout, unless the result may lack a part of a trace.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    check_traces()?;
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

pub fn report<T: Serialize>(
    result: &T,
    as_json: bool,
    table: impl FnOnce(&T) -> Report,
) -> anyhow::Result<()> {
    print(
        |out| if as_json { write_json(result, out) } else { out.write_all(table(result).text().as_bytes()) },
    )
}
