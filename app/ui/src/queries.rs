//! Keeps the SQL that a view rests on answered: its filter's `sql=` terms, and its added tracks.

use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::filter::QueryError;
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::added::{shared_recorded, with_tracks};
use tracescape_core::{Error, Progress, Trace};
use tracescape_scene::document::Document;
use tracescape_scene::overview::Overview;
use tracescape_scene::view::{QueryTrack, ViewMut};
use tracescape_shaders::Source;

use crate::notices::Notices;

const NO_TRACK: &str = "Cannot add the track";

/// The trace with the tracks whose queries were answered.
#[derive(Clone)]
pub struct Extended {
    pub source: Source,
    pub overview: Overview,
    tracks: Vec<QueryTrack>,
    failures: Vec<String>,
}

#[derive(Default)]
pub struct Queries {
    terms: Memo<(Same<Trace>, String), ()>,
    extended: Memo<Vec<QueryTrack>, Extended>,
    /// Those that the document has.
    added: Vec<QueryTrack>,
}

impl Queries {
    /// Until then the filter keeps nothing. A failure shows as the filter's error.
    pub fn answer_terms(&mut self, view: &mut ViewMut) {
        if !view.search.marked.awaits_sql() {
            return self.terms = Memo::default();
        }
        let (trace, query) = (view.rig.trace.clone(), view.search.marked.query().clone());
        let question = (Same(trace.clone()), query.text().to_owned());
        self.terms.cancel_unless(|running| *running == question);
        if !self.terms.ask(&question, MOMENT, move |progress| {
            Ok(tracescape_sql::answer_terms(&trace, &query, progress)?)
        }) {
            return;
        }
        match self.terms.outcome() {
            Some(Err(message)) => {
                let error = QueryError { place: 0..view.search.text.len(), message: message.clone() };
                view.search.error.get_or_insert(error);
            }
            _ => {
                *view.search = view.search.of(&question.0.0);
                view.revision.advance();
                self.terms = Memo::default();
            }
        }
    }

    /// Gives what the document is to take on, once the view's tracks have changed. One that fails is dropped.
    pub fn extend(
        &mut self,
        document: &Document,
        view: &mut ViewMut,
        notices: &mut Notices,
    ) -> Option<Extended> {
        let wanted = view.style.query_tracks.clone();
        self.extended.cancel_unless(|running| *running == wanted);
        if wanted == self.added || document.is_preview || document.is_live {
            return None;
        }
        let (trace, tracks) = (shared_recorded(&document.trace).clone(), wanted.clone());
        self.extended
            .ask(&wanted, Duration::ZERO, move |progress| extended(&trace, tracks, progress))
            .then_some(())?;
        let outcome = std::mem::take(&mut self.extended).outcome()?.clone();
        match &outcome {
            Ok(extended) => {
                extended.failures.iter().for_each(|failure| notices.post(NO_TRACK, failure));
                self.added = extended.tracks.clone();
            }
            Err(error) => notices.post(NO_TRACK, error),
        }
        view.style.query_tracks = self.added.clone();
        outcome.ok()
    }
}

fn extended(trace: &Arc<Trace>, wanted: Vec<QueryTrack>, progress: &Progress) -> anyhow::Result<Extended> {
    let (mut tracks, mut spans, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for track in wanted {
        match tracescape_sql::spans(trace, &track.sql, progress) {
            Ok(own) if own.is_empty() => failures.push(format!("{}: the query has no rows", track.name)),
            Ok(own) => {
                spans.push((track.name.clone(), own));
                tracks.push(track);
            }
            Err(Error::Cancelled) => return Err(Error::Cancelled.into()),
            Err(error) => failures.push(format!("{}: {error}", track.name)),
        }
    }
    let trace = with_tracks(trace, spans)?;
    Ok(Extended { overview: Overview::of(&trace, progress)?, source: Source::new(trace), tracks, failures })
}
