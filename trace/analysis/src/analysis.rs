//! What an analysis is, and the cache of answers.

use std::sync::Arc;

use serde::Serialize;
use tracescape_core::remote::far_side;
use tracescape_core::wire::Wire;
use tracescape_core::{Error, Progress, Trace, sampled};

pub use crate::cache::AnswerCache;
use crate::dataflow::{Dataflow, call_count};
use crate::filter::Scope;
use crate::procedure::{Procedure, ask_far};
use crate::report::Report;
use crate::sheet::Sheet;

pub(crate) const DATAFLOW_WARNINGS: Procedure<(), Vec<String>> = Procedure {
    name: "dataflow warnings",
    run: |scope, (), cache, progress| Ok(dataflow(scope, cache, progress)?.warnings().to_vec()),
};

/// A value is the analysis with its options, which are the flags of its `analyze` command.
pub trait Analysis: clap::Args + Clone + PartialEq + Wire + Send + Sync + 'static {
    /// On the command line.
    const NAME: &str;
    const ABOUT: &str;
    const NEEDS: Needs = Needs::Timeline;
    /// Gives it `--csv`.
    const CSV: Option<SheetOf<Self::Answer>> = None;
    /// It reads the user's files, so only its parts run where a remote trace lies.
    const STAYS_HERE: bool = false;

    /// It is the JSON.
    type Answer: Serialize + Wire + Send + Sync;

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

fn dataflow(scope: &Scope, cache: &AnswerCache, progress: &Progress) -> Result<Arc<Dataflow>, Error> {
    cache.answer((), || Dataflow::of(&scope.trace, progress))
}

impl Subject {
    pub fn new(scope: Scope) -> Self {
        Self { scope, dataflow: None, cache: Arc::default() }
    }

    /// The whole of a trace, with its dataflow if it has skeleton calls.
    pub fn whole(trace: Arc<Trace>, progress: &Progress) -> Result<Self, Error> {
        Ok(Self::new(Scope::whole(trace)).prepared(Needs::TimelineOrDataflow, progress)?.0)
    }

    /// With all that an analysis of those needs takes, and what to warn of.
    pub fn prepared(mut self, needs: Needs, progress: &Progress) -> Result<(Self, Vec<String>), Error> {
        let (trace, mut warnings) = (&self.scope.trace, Vec::new());
        let has_calls = needs.takes_dataflow() && call_count(trace) > 0;
        if needs != Needs::Sums && !trace.has_timeline() {
            warnings.push("The trace is a profile, and this analysis needs a timeline".to_owned());
        }
        if needs != Needs::Sums && trace.has_timeline() && sampled::is_all(trace) {
            warnings.push("The trace has only samples, and this analysis needs measured time".to_owned());
        }
        if needs == Needs::Dataflow && !has_calls {
            warnings.push("The trace has no skeleton calls, which this analysis is of".to_owned());
        }
        if has_calls && far_side(trace).is_none() {
            warnings.extend_from_slice(
                self.dataflow.insert(dataflow(&self.scope, &self.cache, progress)?).warnings(),
            );
        } else if has_calls && let Some(theirs) = DATAFLOW_WARNINGS.far_whole(trace, || (), progress) {
            warnings.extend(theirs?);
        }
        Ok((self, warnings))
    }

    /// From the cache if it is there.
    pub fn answer<A: Analysis>(&self, analysis: &A, progress: &Progress) -> Result<Arc<A::Answer>, Error> {
        let knows_dataflow = A::NEEDS.takes_dataflow() && self.dataflow.is_some();
        self.cache.answer((analysis.clone(), self.scope.clone(), knows_dataflow), || {
            let far = (!A::STAYS_HERE).then(|| ask_far(A::NAME, &self.scope, || analysis.clone(), progress));
            far.flatten().unwrap_or_else(|| analysis.run(self, progress))
        })
    }

    /// That which is known, or else it is worked out now.
    pub fn dataflow(&self, progress: &Progress) -> Result<Arc<Dataflow>, Error> {
        self.dataflow.clone().map_or_else(|| Ok(Dataflow::of(&self.scope.trace, progress)?.into()), Ok)
    }
}
