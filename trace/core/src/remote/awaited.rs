//! A question that frames come back to until it is answered. No thread waits for it meanwhile.

use std::io;
use std::sync::Mutex;
use std::sync::mpsc::TryRecvError;

use super::filling::Answer;
use super::serve::{Question, READ};
use crate::line::{self, Call, Reply};
use crate::memory::locked;
use crate::{Trace, wire};

pub(super) enum Awaited {
    Sent(Mutex<Call>),
    Answered(Result<Answer, String>),
}

impl Awaited {
    pub fn send(trace: &Trace, question: &Question) -> Self {
        match (&trace.filed.remote, wire::pack(question)) {
            (Some(remote), Ok(question)) => Self::Sent(remote.line.call(READ, question).into()),
            _ => Self::Answered(Err("it cannot be asked".to_owned())),
        }
    }

    /// A thread that is in a hurry never `waits`.
    pub fn poll(&mut self, waits: bool) -> Option<&Result<Answer, String>> {
        if let Self::Sent(call) = self {
            let call = locked(call);
            let reply = match call.replies.try_recv() {
                Err(TryRecvError::Empty) if !waits || line::goes_without() => return None,
                Err(TryRecvError::Empty) => call.replies.recv().ok(),
                reply => reply.ok(),
            };
            drop(call);
            let Some(Reply::Last(last)) = reply else {
                *self = Self::Answered(Err("the link is closed".to_owned()));
                return self.poll(waits);
            };
            *self =
                Self::Answered(last.and_then(|own| wire::unpack(&own).map_err(|error| error.to_string())));
        }
        if let Self::Answered(answer) = self { Some(answer) } else { None }
    }
}

/// What has failed counts as a block that could not be read.
pub(super) fn report(trace: &Trace, cause: &str) {
    let host = trace.filed.remote.as_ref().map_or("", |remote| &remote.host);
    trace.memory.report_loss(host, &io::Error::other(cause.to_owned()));
}
