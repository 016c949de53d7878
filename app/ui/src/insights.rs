//! What is worked out of a document unasked, in the background.

use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::analyses::critical_path::CriticalPathAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::causes::Chain;
use tracescape_analysis::dataflow::Findings;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::findings::findings;
use tracescape_analysis::views::Catalogue;
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_core::added::shared_recorded;
use tracescape_core::model::Busy;
use tracescape_core::{Error, Nanos, Progress, Role, SliceId};
use tracescape_scene::document::Document;
use tracescape_scene::marks::{Marked, Marks};
use tracescape_scene::view::{Sight, ViewMut, ViewRef};

use crate::diagnosis::Diagnosis;
use crate::explanation::{Explanation, MAX_CALLS};
use crate::notices::Notices;
use crate::queries::Queries;

/// Of more slices, the details list the ready sums and not the statistics.
pub const MAX_SLICES: u64 = 5_000_000;

/// Work is given so long before a new question cancels it, so that answers follow a range that is dragged.
const QUICK: Duration = Duration::from_millis(250);

/// Something worked out from a scope. The key holds whatever else it depends on.
pub type Inquiry<Key, Answer> = Memo<(Scope, Key), Answer>;

/// Tells whether its latest outcome is that of this question.
pub fn inquire<Key: Clone + PartialEq, Answer: Send + 'static>(
    inquiry: &mut Inquiry<Key, Answer>,
    subject: Subject,
    key: Key,
    work: impl FnOnce(&Subject, &Progress) -> Result<Answer, Error> + Send + 'static,
) -> bool {
    let question = (subject.scope.clone(), key);
    // An earlier state of a growing trace is seen through, or there would never be an answer.
    let is_quick = inquiry.elapsed() < QUICK;
    inquiry.cancel_unless(|running| {
        is_quick || *running == question || running.0.trace.duration() != question.0.trace.duration()
    });
    inquiry.ask(&question, MOMENT, move |progress| Ok(work(&subject, progress)?))
}

/// Each is for the trace as it was at a duration.
#[derive(Default)]
pub struct Insights {
    pub explanation: Memo<Nanos, Explanation>,
    pub findings: Memo<Nanos, Findings>,
    pub diagnosis: Memo<Nanos, Diagnosis>,
    /// For a selected slice.
    chain: Memo<(Nanos, SliceId), Option<Arc<Chain>>>,
    /// Unless the overview came with it.
    busy: Memo<Nanos, Arc<Busy>>,
    /// Set while the scene is to mark the critical path of a trace without dataflow.
    trail: Option<Inquiry<(), Arc<Marks>>>,
    /// For a state of the trace, and a revision of the user's files.
    pub catalogue: Memo<(Option<usize>, u64), Arc<Catalogue>>,
    pub queries: Queries,
}

/// While the view follows a growing trace, each state would be outdated before it was explained.
pub fn is_followed(document: &Document, view: ViewRef) -> bool {
    document.is_live && view.rig.follows
}

fn expects_dataflow(document: &Document) -> bool {
    (1..=MAX_CALLS).contains(&document.overview.calls)
}

fn is_steady(document: &Document, view: ViewRef) -> bool {
    !document.is_preview && !is_followed(document, view)
}

/// On threads of its own. In the usual pool, what the user asks for would queue behind minutes of this.
fn apart<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> anyhow::Result<T> {
    Ok(rayon::ThreadPoolBuilder::new().build()?.install(work)?)
}

impl Insights {
    /// Works out a skeleton trace's dataflow, and gives it to the view.
    pub fn explain(&mut self, document: &Document, view: &mut ViewMut) {
        if !is_steady(document, view.read()) || !expects_dataflow(document) || view.marking.dataflow.is_some()
        {
            return;
        }
        let trace = shared_recorded(&document.trace).clone();
        let work = move |progress: &_| apart(|| Explanation::of(&trace, progress));
        if self.explanation.ask(&document.trace.duration(), Duration::ZERO, work)
            && let Some(explanation) = self.explanation.answer()
        {
            view.use_dataflow(explanation.dataflow.clone());
        }
    }

    /// Works out the summary and the findings of the whole trace.
    pub fn diagnose(&mut self, document: &Document, view: ViewRef) {
        let (trace, duration) = (document.trace.clone(), document.trace.duration());
        if is_steady(document, view) && trace.has_timeline() {
            let whole =
                Subject { cache: document.answers.clone(), ..Subject::new(Scope::whole(trace.clone())) };
            self.diagnosis
                .ask(&duration, Duration::ZERO, move |progress| apart(|| Diagnosis::of(&whole, progress)));
        }
        let lacks_dataflow = expects_dataflow(document) && !self.explanation.answers(&duration);
        if !is_steady(document, view) || lacks_dataflow || self.findings.answers(&duration) {
            return;
        }
        let of_dataflow = self.explanation.answer().map(|known| known.findings.findings.clone());
        self.findings.ask(&duration, Duration::ZERO, move |progress| {
            apart(|| findings(&Scope::whole(trace), of_dataflow.unwrap_or_default(), progress))
        });
    }

    /// Of the first findings of the whole trace. None until they are known.
    pub fn sights(&self, document: &Document) -> Option<Arc<[Sight]>> {
        let findings = self.findings.answers(&document.trace.duration()).then(|| self.findings.answer())?;
        let first = findings.iter().flat_map(|all| &all.findings).take(Findings::FIRST);
        Some(first.map(|finding| Sight::of(finding, &document.trace, &document.overview)).collect())
    }

    /// Gives the view the chain of causes of its selection.
    pub fn follow_wait(&mut self, document: &Document, view: &mut ViewMut) {
        let trace = document.trace.clone();
        let may_wait = |id: &SliceId| {
            !matches!(trace.role(trace.slice(*id).label), Role::Work | Role::Launch | Role::Annotation)
        };
        let call = view
            .read()
            .selected_slice()
            .filter(|_| document.overview.has_ranks && is_steady(document, view.read()));
        let chain = call.filter(may_wait).and_then(|call| {
            let (question, trace) = ((trace.duration(), call), shared_recorded(&trace).clone());
            let is_known = self
                .chain
                .ask(&question, MOMENT, move |progress| Ok(Chain::of(&trace, call, progress)?.map(Arc::new)));
            self.chain.answer().filter(|_| is_known)?.clone()
        });
        if chain.as_ref().map(Arc::as_ptr) != view.marking.chain.as_ref().map(Arc::as_ptr) {
            view.marking.chain = chain;
            view.revision.advance();
        }
    }

    /// Works out how busy the tracks of a large trace are, where its file does not say.
    pub fn measure(&mut self, document: &mut Document, view: &mut ViewMut) {
        if document.overview.busy.is_some() || !is_steady(document, view.read()) {
            return;
        }
        let trace = document.trace.clone();
        // A part that cannot be read is among the trace's faults, which the user is told of.
        let work = move |progress: &_| apart(|| Ok(Arc::new(Busy::of(&trace, progress)?.clone())));
        if self.busy.ask(&document.trace.duration(), Duration::ZERO, work)
            && let Some(busy) = self.busy.answer()
        {
            document.overview.busy = Some(busy.clone());
            view.sort_again();
        }
    }

    /// Asked again, it takes the marks away.
    pub fn mark(&mut self, kind: Marked, document: &Document, view: &mut ViewMut) {
        if kind == Marked::CriticalPath && !expects_dataflow(document) {
            self.trail = self.trail.is_none().then(Memo::default);
            view.mark(None);
        } else if let Some(Explanation { marks, .. }) = self.explanation.answer() {
            view.mark(
                marks.iter().find(|marks| marks.kind == kind && !view.read().is_marking(kind)).cloned(),
            );
        }
    }

    /// The marks of a critical path follow the shared scope, as the Findings panel does.
    pub fn follow_trail(&mut self, document: &Document, view: &mut ViewMut, notices: &mut Notices) {
        let Some(trail) = self.trail.as_mut().filter(|_| view.marking.dataflow.is_none()) else { return };
        let subject = Subject { scope: view.read().scope(), dataflow: None, cache: document.answers.clone() };
        let work = |subject: &Subject, progress: &_| {
            Ok(Marks::of_path(&*subject.answer(&CriticalPathAnalysis, progress)?).into())
        };
        match inquire(trail, subject, (), work).then(|| trail.outcome()).flatten() {
            Some(Ok(marks))
                if !view.marking.marks.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, marks)) =>
            {
                view.mark(Some(marks.clone()))
            }
            Some(Err(error)) => {
                notices.post("Cannot mark the critical path", error);
                self.trail = None;
            }
            _ => {}
        }
    }
}
