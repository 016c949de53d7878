//! Whether a trace has what a view needs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use tracescape_core::Role;
use tracescape_core::{Arguments, Error, Progress, Stretch, Trace, Walk};

use super::format::{Need, Subject, View};
use super::reading::Filter;
use crate::dataflow::call_count;
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const HAS_SLICE: Procedure<(), bool> =
    Procedure { name: "has slice", run: |scope, (), _, progress| any_slice(scope, &scope.walk(), progress) };

/// Asks one trace, and each query once.
pub struct Inspector {
    whole: Scope,
    /// By label: whether any measured slice has it.
    is_used: Vec<bool>,
    answers: FxHashMap<String, bool>,
}

impl Inspector {
    pub fn new(trace: Arc<Trace>) -> Self {
        let totals = tracescape_core::totals::label_totals(&trace);
        let is_used = trace
            .labels()
            .map(|label| totals[label.index()].slices > 0 && trace.role(label) != Role::Sample)
            .collect();
        Self { whole: Scope::whole(trace), is_used, answers: FxHashMap::default() }
    }

    /// What the trace lacks, in words that follow "it needs". None if the view applies.
    pub fn lack(&mut self, view: &View, progress: &Progress) -> Result<Option<String>, Error> {
        let trace = self.whole.trace.clone();
        let of_subject = (view.of == Subject::Flows).then_some(Need::Flows);
        for need in view.needs.iter().chain(&of_subject).chain([&Need::Has(view.select.clone())]) {
            let (is_met, words) = match need {
                Need::Has(filter) if filter.text.is_empty() => {
                    (trace.slice_count() > 0 && self.is_used.contains(&true), "slices".to_owned())
                }
                Need::Has(filter) => {
                    (self.has(filter, progress)?, format!("slices that match {}", filter.text))
                }
                Need::Flows => (trace.flows().len() > 0, "flows".to_owned()),
                Need::Hosts(least) => (trace.hosts().len() >= *least, format!("{least} or more hosts")),
                Need::Devices(least) => (trace.devices().len() >= *least, format!("{least} or more devices")),
                Need::Tracks(least) => (trace.tracks().len() >= *least, format!("{least} or more tracks")),
            };
            if !is_met {
                return Ok(Some(words));
            }
        }
        Ok((view.of == Subject::Dataflow && call_count(&trace) == 0).then(|| "skeleton calls".to_owned()))
    }

    fn has(&mut self, filter: &Filter, progress: &Progress) -> Result<bool, Error> {
        if let Some(&answer) = self.answers.get(&filter.text) {
            return Ok(answer);
        }
        let scope = self.whole.clone().matching(&filter.query);
        let (trace, matcher) = (&scope.trace, &scope.matcher);
        let mut answer =
            trace.labels().any(|label| self.is_used[label.index()] && matcher.accepts_label(label));
        if answer && (matcher.looks_at_rows() || matcher.looks_at_slices()) {
            answer = HAS_SLICE
                .far(&scope, || (), progress)
                .unwrap_or_else(|| any_slice(&scope, &scope.walk(), progress))?;
        }
        self.answers.insert(filter.text.clone(), answer);
        Ok(answer)
    }
}

/// The walk has a progress of its own, which the first match cancels.
fn any_slice(scope: &Scope, walk: &Walk, progress: &Progress) -> Result<bool, Error> {
    let (search, is_found) = (Progress::default(), AtomicBool::new(false));
    let visit = |arguments: &mut Arguments, stretch: &Stretch| {
        let has_match = stretch.slices().any(|slice| {
            scope.trace.role(slice.label) != Role::Sample
                && scope.matcher.accepts(&scope.trace, &slice, arguments)
        });
        if is_found.fetch_or(has_match, Relaxed) || has_match || progress.is_cancelled() {
            search.cancel();
        }
    };
    let outcome = walk.fold(&search, Arguments::default, visit, |first, _| first);
    if is_found.into_inner() { Ok(true) } else { outcome.map(|_| false) }
}
