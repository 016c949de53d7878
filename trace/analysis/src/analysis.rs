//! What an analysis is, and the cache of answers.

use std::any::Any;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tracescape_core::memory::locked;
use tracescape_core::{Error, Progress, Trace};

use crate::dataflow::{Dataflow, call_count};
use crate::filter::Scope;
use crate::report::Report;
use crate::sheet::Sheet;

/// Enough for a whole trace's answer to outlast that of one part.
const CACHED_PER_ANALYSIS: usize = 2;

/// A value is the analysis with its options, which are the flags of its `analyze` command.
pub trait Analysis: clap::Args + Clone + PartialEq + Send + Sync + 'static {
    /// On the command line.
    const NAME: &str;
    const ABOUT: &str;
    const NEEDS: Needs = Needs::Timeline;
    /// Gives it `--csv`.
    const CSV: Option<SheetOf<Self::Answer>> = None;

    /// It is the JSON.
    type Answer: Serialize + Send + Sync;

    /// Of the options, before the trace is read.
    fn check(&self) -> Result<(), Problem> {
        Ok(())
    }

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Self::Answer, Error>;

    fn report(&self, answer: &Self::Answer, trace: &Trace) -> Report;

    fn warnings(_answer: &Self::Answer) -> Vec<String> {
        Vec::new()
    }
}

pub type SheetOf<Answer> = fn(&Answer, &Trace) -> Sheet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// A profile without a timeline will do.
    Sums,
    Timeline,
    /// It follows a skeleton program's dataflow where there is one.
    TimelineOrDataflow,
    Dataflow,
}

impl Needs {
    pub fn takes_dataflow(self) -> bool {
        matches!(self, Self::TimelineOrDataflow | Self::Dataflow)
    }
}

/// What is wrong with a file of the user's.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// With the file, and the line and column if there are any.
    pub message: String,
    pub excerpt: String,
}

/// What an analysis is run on.
#[derive(Clone)]
pub struct Subject {
    pub scope: Scope,
    /// Of the whole trace, if it has one and that has been worked out.
    pub dataflow: Option<Arc<Dataflow>>,
    pub cache: Arc<AnswerCache>,
}

/// The latest answers of one trace, oldest first.
#[derive(Default)]
pub struct AnswerCache(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

struct Cached<A: Analysis> {
    /// With whether the dataflow was known.
    question: (A, Scope, bool),
    /// It is locked while the answer is worked out, so that a second asker waits for the first.
    answer: Mutex<Option<Arc<A::Answer>>>,
}

impl Subject {
    pub fn new(scope: Scope) -> Self {
        Self { scope, dataflow: None, cache: Arc::default() }
    }

    /// The whole of a trace, with its dataflow if it has skeleton calls.
    pub fn whole(trace: Arc<Trace>, progress: &Progress) -> Result<Self, Error> {
        let dataflow = (call_count(&trace) > 0).then(|| Dataflow::of(&trace, progress)).transpose()?;
        Ok(Self { dataflow: dataflow.map(Arc::new), ..Self::new(Scope::whole(trace)) })
    }

    /// From the cache if it is there.
    pub fn answer<A: Analysis>(&self, analysis: &A, progress: &Progress) -> Result<Arc<A::Answer>, Error> {
        let knows_dataflow = A::NEEDS.takes_dataflow() && self.dataflow.is_some();
        let cached = self.cache.entry((analysis.clone(), self.scope.clone(), knows_dataflow));
        match &mut *locked(&cached.answer) {
            Some(answer) => Ok(answer.clone()),
            unknown => Ok(unknown.insert(analysis.run(self, progress)?.into()).clone()),
        }
    }

    /// That which is known, or else it is worked out now.
    pub fn dataflow(&self, progress: &Progress) -> Result<Arc<Dataflow>, Error> {
        self.dataflow.clone().map_or_else(|| Ok(Dataflow::of(&self.scope.trace, progress)?.into()), Ok)
    }
}

impl AnswerCache {
    fn entry<A: Analysis>(&self, question: (A, Scope, bool)) -> Arc<Cached<A>> {
        let mut all = locked(&self.0);
        let mut own: Vec<Arc<Cached<A>>> = all
            .extract_if(.., |entry| entry.is::<Cached<A>>())
            .filter_map(|entry| entry.downcast().ok())
            .collect();
        let known = own.extract_if(.., |cached| cached.question == question).next();
        let entry = known.unwrap_or_else(|| Arc::new(Cached { question, answer: Mutex::default() }));
        own.push(entry.clone());
        all.extend(own.drain(own.len().saturating_sub(CACHED_PER_ANALYSIS)..).map(|cached| cached as _));
        entry
    }
}
