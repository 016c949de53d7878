//! The list of procedures, from which the machine that has a trace answers.

use std::sync::Arc;

use tracescape_core::remote::Shelves;
use tracescape_core::{Error, Progress};

use crate::analyses::ANALYSES;
use crate::analysis::{self, Subject};
use crate::cache::AnswerCache;
use crate::filter::{Matcher, Scope};
use crate::procedure::{Request, Served};
use crate::{
    activity, bundles, calls, causes, communication, findings, gpu, listing, logical, marking, measures,
};
use crate::{range_summary, steps, summary, views};

static PROCEDURES: &[&dyn Served] = &[
    &activity::SKYLINE,
    &analysis::DATAFLOW_WARNINGS,
    &bundles::BUNDLES,
    &calls::CALL_TREE,
    &calls::HISTOGRAM,
    &calls::PROFILE,
    &calls::RUN,
    &calls::SHARES,
    &causes::CHAIN,
    &communication::HAS_MESSAGES,
    &communication::RANKS,
    &findings::FINDINGS,
    &gpu::PROVENANCE,
    &listing::COUNT,
    &listing::ROWS,
    &logical::STRUCTURE,
    &marking::HITS,
    &marking::NEXT_HIT,
    &marking::RECAST,
    &measures::BOARD,
    &measures::SITES,
    &measures::SUMS,
    &range_summary::RANGE_SUMMARY,
    &steps::FIRST_STEPS,
    &summary::SAMPLES,
    &views::EVALUATE,
    &views::HAS_SLICE,
];

/// `whole` is the subject of all calls. The `sql=` terms of the request's query have been answered.
pub fn serve(whole: &Subject, name: &str, request: Request, progress: &Progress) -> Result<Vec<u8>, Error> {
    let (Request { time, tracks, query, question }, Subject { scope, cache, .. }) = (request, whole);
    // Scopes are equal, and their answers cached, only if they share their matcher.
    let matcher = cache.answer(query.text().to_owned(), || Ok(Matcher::new(&scope.trace, &query)))?;
    let tracks = tracks.map_or_else(|| scope.tracks.clone(), Arc::from);
    let scope = Scope { tracks, matcher, ..scope.clone() }.within(time);
    if let Some(analysis) = ANALYSES.iter().find(|analysis| analysis.name == name) {
        let (subject, _) = Subject { scope, ..whole.clone() }.prepared(analysis.needs, progress)?;
        return (analysis.serve)(&subject, &question, progress);
    }
    let procedure = PROCEDURES.iter().find(|procedure| procedure.name() == name);
    procedure
        .ok_or_else(|| Error::unusable(name, "there is no such procedure"))?
        .serve(&scope, &question, cache, progress)
}

/// Those that blocks are read from.
pub fn shelves(cache: &AnswerCache) -> Result<Arc<Shelves>, Error> {
    marking::shelves(cache)
}

#[test]
fn no_two_procedures_share_a_name() {
    let names = PROCEDURES.iter().map(|own| own.name()).chain(ANALYSES.iter().map(|own| own.name));
    assert_eq!(std::collections::BTreeSet::from_iter(names).len(), PROCEDURES.len() + ANALYSES.len());
}
