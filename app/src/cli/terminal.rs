//! What the commands share: a progress bar, warnings, and the two forms of a result.

use std::io::{self, BufWriter, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tracescape_trace::paging::{self, Opened, Opener};
use tracescape_trace::{Progress, Trace};

use crate::scene::Origin;
use crate::text;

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

pub fn warn(warning: &str) {
    tell("warning", warning);
}

/// One line on stderr. If that is full or closed, there is nowhere left to say so.
pub fn tell(title: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{title}: {}", text::printable(message));
}

/// JSON lets DEL and the C1 controls stand as they are, and a terminal obeys some of those.
struct WithoutControls;

impl serde_json::ser::Formatter for WithoutControls {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        out.write_all(text::escaped(fragment).as_bytes())
    }
}

pub fn report<T: Serialize>(
    result: &T,
    as_json: bool,
    table: impl FnOnce(&T, &mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    check_traces()?;
    let mut out = BufWriter::new(io::stdout().lock());
    if as_json {
        result
            .serialize(&mut serde_json::Serializer::with_formatter(&mut out, WithoutControls))
            .map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        table(result, &mut out)?;
    }
    Ok(out.flush()?)
}
