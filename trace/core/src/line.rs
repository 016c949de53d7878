//! The line to a trace on another machine: calls and their replies, and how a frame avoids waiting for them.

use std::cell::Cell;
use std::fmt::{self, Debug};
use std::panic::{AssertUnwindSafe, RefUnwindSafe};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Error, Progress, wire};

/// How soon a wait notices that it is cancelled.
const GLANCE: Duration = Duration::from_millis(25);

pub trait Line: Send + Sync + RefUnwindSafe {
    /// Never waits. A call outlasts a dropped link, and is made again once that is back.
    fn call(&self, procedure: &str, question: Vec<u8>) -> Call;
    /// For as long as this is asked, a dropped link is tried again.
    fn state(&self) -> LineState;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineState {
    Up,
    /// With why it is down.
    Reconnecting(String),
    /// It is back, and the files over there are no longer those that were opened.
    Changed,
    Lost(String),
}

#[derive(BorshSerialize, BorshDeserialize)]
pub enum Reply {
    /// A stage, and how much of it is done.
    Progress(String, f32),
    /// Of a long answer.
    Part(Vec<u8>),
    Last(Result<Vec<u8>, String>),
}

pub struct Call {
    pub host: String,
    pub replies: Receiver<Reply>,
    /// Dropping it calls the work off.
    pub ticket: Box<dyn Send>,
}

impl Call {
    pub fn wait(
        self,
        progress: &Progress,
        mut take_part: impl FnMut(Vec<u8>) -> Result<(), Error>,
    ) -> Result<Vec<u8>, Error> {
        const STEPS: f32 = 1000.0;
        loop {
            progress.advance(0)?;
            match self.replies.recv_timeout(GLANCE) {
                Ok(Reply::Progress(stage, done)) => {
                    progress.begin(wire::lasting(stage), STEPS as u64);
                    progress.advance((done * STEPS) as u64)?;
                }
                Ok(Reply::Part(part)) => take_part(part)?,
                Ok(Reply::Last(last)) => return last.map_err(|cause| Error::unusable(&self.host, cause)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::unusable(&self.host, "the link is closed"));
                }
            }
        }
    }
}

/// The far side of a trace.
pub struct Remote {
    pub host: String,
    pub line: Box<dyn Line>,
    /// Its own, so that a dropped link holds up no other trace's reads.
    pager: AssertUnwindSafe<rayon::ThreadPool>,
}

impl Remote {
    pub fn new(host: String, line: impl Line + 'static) -> Result<Self, Error> {
        let pager = rayon::ThreadPoolBuilder::new().num_threads(2).thread_name(|_| "remote pager".to_owned());
        let pager = pager.build().map_err(|cause| Error::unusable(&host, cause.to_string()))?;
        Ok(Self { host, line: Box::new(line), pager: AssertUnwindSafe(pager) })
    }

    pub fn ask<A: BorshDeserialize>(
        &self,
        procedure: &str,
        question: &impl BorshSerialize,
        progress: &Progress,
    ) -> Result<A, Error> {
        wire::unpack(&self.line.call(procedure, wire::pack(question)?).wait(progress, |_| Ok(()))?)
    }

    pub(crate) fn page_in(&self, read: impl FnOnce() + Send + 'static) {
        self.pager.spawn_fifo(read);
    }
}

impl Debug for Remote {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Remote({})", self.host)
    }
}

thread_local! {
    /// While this thread is in a hurry: whether it has gone without something.
    static HAS_MISSED: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Within `work`, what would have to cross the line is sent for, and meanwhile reads as empty.
/// Tells whether that happened. The result is then wrong, and must be neither shown nor kept.
pub fn hurried<T>(work: impl FnOnce() -> T) -> (T, bool) {
    struct Restore(Option<bool>);
    impl Drop for Restore {
        fn drop(&mut self) {
            HAS_MISSED.set(self.0);
        }
    }
    let _outer = Restore(HAS_MISSED.replace(Some(false)));
    (work(), HAS_MISSED.get() == Some(true))
}

/// Whether this thread goes without what is not here yet.
pub(crate) fn goes_without() -> bool {
    HAS_MISSED.replace(HAS_MISSED.get().map(|_| true)).is_some()
}
