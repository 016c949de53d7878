//! The far end of the line: opens one trace, and answers until its input ends.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::corrections::Corrections;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::procedure::Request;
use tracescape_analysis::procedures;
use tracescape_core::line::Reply;
use tracescape_core::memory::locked;
use tracescape_core::remote::{Outline, READ, STYLE, Shelves};
use tracescape_core::{Error, Progress, Trace, paging, wire};
use tracescape_formats::{Opened, Opener};

use crate::protocol::{self, GREETING, OPENING, Opening, Order, Welcome, edition};

/// They have threads of their own, so that no analysis holds them up.
const READERS: usize = 2;
const PROGRESS_PAUSE: Duration = Duration::from_millis(250);

struct Server<W> {
    output: Mutex<W>,
    running: Mutex<FxHashMap<u64, Arc<Progress>>>,
    open: OnceLock<(Subject, Arc<Shelves>)>,
}

/// `opener` is given the near side's budget, if that has one.
pub fn serve(
    input: impl Read,
    mut output: impl Write + Send,
    opener: impl FnOnce(Option<u64>) -> Opener,
) -> io::Result<()> {
    // The first line break ends what a login script may have printed.
    write!(output, "\n{GREETING}{}\n", edition()).and_then(|()| output.flush())?;
    let mut input = BufReader::new(input);
    let Ok(Order::Open(opening)) = protocol::read(&mut input) else { return Ok(()) };
    let (opener, (reads, unread), (is_serving, has_ended)) =
        (opener(opening.memory), mpsc::channel(), mpsc::channel::<()>());
    let server = &Server { output: output.into(), running: Mutex::default(), open: OnceLock::new() };
    let unread = &Mutex::new(unread);
    std::thread::scope(|scope| {
        let start = |number: u64| locked(&server.running).entry(number).or_default().clone();
        let progress = start(OPENING);
        scope.spawn(move || server.finish(OPENING, || server.open(opener, opening, &progress)));
        scope.spawn(move || {
            while has_ended.recv_timeout(PROGRESS_PAUSE) == Err(RecvTimeoutError::Timeout) {
                server.tell_progress();
            }
        });
        for _ in 0..READERS {
            scope.spawn(|| {
                let next = || locked(unread).recv().ok();
                while let Some((number, question)) = next() {
                    let question: Vec<u8> = question;
                    server.finish(number, || {
                        server
                            .opened()
                            .and_then(|(whole, shelves)| shelves.read(&whole.scope.trace, &question))
                    });
                }
            });
        }
        while let Ok(order) = protocol::read(&mut input) {
            match order {
                Order::Call { number, procedure, question } if procedure == READ => {
                    _ = reads.send((number, question))
                }
                Order::Call { procedure, question, .. } if procedure == STYLE => {
                    server.open.get().into_iter().for_each(|(_, shelves)| shelves.style(&question))
                }
                Order::Call { number, procedure, question } => {
                    let progress = start(number);
                    scope.spawn(move || {
                        server.finish(number, || server.answer(number, &procedure, &question, &progress))
                    });
                }
                Order::Cancel(number) => {
                    locked(&server.running).get(&number).into_iter().for_each(|own| own.cancel())
                }
                Order::Open(_) => break,
            }
        }
        // Each removes what it has half written.
        locked(&server.running).values().for_each(|progress| progress.cancel());
        drop((reads, is_serving));
    });
    Ok(())
}

impl<W: Write + Send> Server<W> {
    /// If that fails, the input ends too.
    fn send(&self, number: u64, reply: Reply) {
        let (frame, mut output) = (protocol::frame(&(number, reply)), locked(&self.output));
        let _ = frame.and_then(|frame| output.write_all(&frame)).and_then(|()| output.flush());
    }

    fn finish(&self, number: u64, work: impl FnOnce() -> Result<Vec<u8>, Error>) {
        let outcome = catch_unwind(AssertUnwindSafe(work))
            .map_err(|_| "this is a fault in Tracescape: it panicked".to_owned());
        locked(&self.running).remove(&number);
        self.send(number, Reply::Last(outcome.and_then(|own| own.map_err(|error| error.to_string()))));
    }

    fn tell_progress(&self) {
        let running =
            Vec::from_iter(locked(&self.running).iter().map(|(&number, own)| (number, own.clone())));
        for (number, progress) in running {
            self.send(number, Reply::Progress(progress.stage().to_owned(), progress.fraction()));
        }
    }

    fn opened(&self) -> Result<&(Subject, Arc<Shelves>), Error> {
        self.open.get().ok_or_else(|| Error::unusable("the trace", "it is not open"))
    }

    fn open(&self, mut opener: Opener, opening: Opening, progress: &Progress) -> Result<Vec<u8>, Error> {
        let corrections: Option<Corrections> =
            opening.corrections.as_deref().map(wire::unpack).transpose()?;
        opener.correction = corrections.as_ref().map(Corrections::hook);
        (opener.uses_cache, opener.time_unit) =
            (opening.uses_cache, opening.time_unit.and_then(|own| own.parse().ok()));
        let paths = Vec::from_iter(opening.paths.iter().map(|path| local(path)));
        let (trace, mut faults) = open_as_next_time(&opener, &paths, progress)?;
        let whole = Subject::new(Scope::whole(trace.into()));
        let (shelves, trace) = (procedures::shelves(&whole.cache)?, &whole.scope.trace);
        progress.begin("Summarising", 0);
        let mut outline = wire::pack(&Outline::of(trace, &shelves))?;
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(&outline);
        if opening.known.is_some() {
            outline.clear();
        }
        faults.extend(paging::faults(trace));
        self.open.get_or_init(|| (whole, shelves));
        wire::pack(&Welcome { fingerprint, outline, faults })
    }

    fn answer(
        &self,
        number: u64,
        procedure: &str,
        question: &[u8],
        progress: &Progress,
    ) -> Result<Vec<u8>, Error> {
        let (whole, _) = self.opened()?;
        let trace = &whole.scope.trace;
        if let Some(answer) = Outline::answer(trace, procedure, progress) {
            return answer;
        }
        let answer = if procedure == tracescape_sql::PROCEDURE {
            tracescape_sql::serve(trace, question, progress, &|part| self.send(number, Reply::Part(part)))?
        } else {
            let request: Request = wire::unpack(question)?;
            tracescape_sql::answer_terms(trace, &request.query, progress)?;
            procedures::serve(whole, procedure, request, progress)?
        };
        paging::check(trace).map_err(|cause| Error::unusable("the trace", cause.to_string()))?;
        Ok(answer)
    }
}

/// A new link finds the cached copy, whose blocks are cut elsewhere than those of the import. With any warning.
fn open_as_next_time(
    opener: &Opener,
    paths: &[PathBuf],
    progress: &Progress,
) -> Result<(Trace, Vec<String>), Error> {
    let Opened { trace, to_cache } = opener.open(paths, None, progress)?;
    match to_cache.map(|entry| entry.write(&trace, progress)) {
        None => Ok((trace, Vec::new())),
        Some(Err(error)) => {
            progress.advance(0).map(|()| (trace, vec![format!("The trace is not cached: {error}")]))
        }
        Some(Ok(())) => {
            drop(trace);
            Ok((opener.open(paths, None, progress)?.trace, Vec::new()))
        }
    }
}

/// `ssh` starts the program in the user's home.
fn local(path: &[u8]) -> PathBuf {
    let path = path.strip_prefix(b"~/").or((path == b"~").then_some(&[])).unwrap_or(path);
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).to_owned();
    #[cfg(not(unix))]
    let path = std::ffi::OsString::from(String::from_utf8_lossy(path).into_owned());
    // A dash would be the line itself.
    if path.is_empty() || path == "-" { Path::new(".").join(path) } else { path.into() }
}
