//! Work that runs where the trace lies.
//!
//! A function that goes through slices begins by asking its [`Procedure`]. For a trace on another machine that
//! gives the answer, which the same function has worked out over there.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::added::recorded;
use tracescape_core::model::internals;
use tracescape_core::remote::far_side;
use tracescape_core::wire::{self, Wire};
use tracescape_core::{Error, Nanos, Progress, Trace, TrackId};

use crate::cache::AnswerCache;
use crate::filter::{Query, Scope};

/// A scope, and a packed question about it.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Request {
    pub time: Range<Nanos>,
    /// None for all.
    pub tracks: Option<Vec<TrackId>>,
    pub query: Query,
    pub question: Vec<u8>,
}

pub(crate) struct Procedure<Question, Answer> {
    pub name: &'static str,
    pub run: fn(&Scope, Question, &AnswerCache, &Progress) -> Result<Answer, Error>,
}

/// None for a trace on this machine.
pub(crate) fn ask_far<Q: Wire, A: Wire>(
    name: &str,
    scope: &Scope,
    question: impl FnOnce() -> Q,
    progress: &Progress,
) -> Option<Result<A, Error>> {
    let remote = far_side(&scope.trace)?;
    let tracks = (!scope.has_all_tracks()).then(|| scope.tracks.to_vec());
    let (time, query) = (scope.time.clone(), scope.matcher.query().clone());
    Some(
        wire::pack(&question())
            .and_then(|question| remote.ask(name, &Request { time, tracks, query, question }, progress)),
    )
}

impl<Q: Wire, A: Wire> Procedure<Q, A> {
    /// None for a trace on this machine.
    pub fn far(
        &self,
        scope: &Scope,
        question: impl FnOnce() -> Q,
        progress: &Progress,
    ) -> Option<Result<A, Error>> {
        ask_far(self.name, scope, question, progress)
    }

    /// The same of a whole trace.
    pub fn far_whole(
        &self,
        trace: &Trace,
        question: impl FnOnce() -> Q,
        progress: &Progress,
    ) -> Option<Result<A, Error>> {
        let remote = far_side(trace)?;
        let request =
            |question| Request { time: 0..Nanos::MAX, tracks: None, query: Query::default(), question };
        Some(wire::pack(&question()).and_then(|question| remote.ask(self.name, &request(question), progress)))
    }
}

impl<A: Wire + Clone + Send + Sync + 'static> Procedure<(), A> {
    /// Something small that frames need. It is asked once, and no two facts have the same type.
    pub fn fact(&self, trace: &Trace) -> Option<A> {
        struct Fact<A>(A);
        far_side(trace)?;
        let ask =
            || self.far_whole(trace, || (), &Progress::default()).and_then(Result::ok).map(Fact).ok_or(());
        Some(internals::derived(recorded(trace), ask).ok()?.0.clone())
    }
}

/// A procedure of any types, as the far side sees it.
pub(crate) trait Served: Sync {
    fn name(&self) -> &str;
    fn serve(
        &self,
        scope: &Scope,
        question: &[u8],
        cache: &AnswerCache,
        progress: &Progress,
    ) -> Result<Vec<u8>, Error>;
}

impl<Q: Wire, A: Wire> Served for Procedure<Q, A> {
    fn name(&self) -> &str {
        self.name
    }

    fn serve(
        &self,
        scope: &Scope,
        question: &[u8],
        cache: &AnswerCache,
        progress: &Progress,
    ) -> Result<Vec<u8>, Error> {
        wire::pack(&(self.run)(scope, wire::unpack(question)?, cache, progress)?)
    }
}
