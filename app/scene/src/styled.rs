//! Keeps a trace on the GPU, styled as a view asks for it, and finds where its hits are, off the main thread.

use std::sync::Arc;
use std::time::Duration;

use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_common::theme::Look;
use tracescape_core::recast::hit_map;
use tracescape_core::{Error, Progress, Stretch, Trace, TrackId, Walk};
use tracescape_shaders::{Gpu, Source, Store};

use crate::overview::Overview;
use crate::styling::{StyleRequest, Styling};

pub struct Hits {
    pub count: u64,
    /// As the overview's activity.
    pub map: Vec<Vec<bool>>,
}

pub struct Styled {
    pub store: Store,
    /// It stays until the next one is ready.
    pub styling: Arc<Styling>,
    next: Memo<StyleRequest, Arc<Styling>>,
    hits: Memo<StyleRequest, Arc<Hits>>,
    /// From 0 to 1, while the styling lags behind the request.
    pub progress: Option<f32>,
}

impl Styled {
    pub fn new(gpu: &Gpu, trace: &Arc<Trace>, look: Look, progress: &Progress) -> Result<Self, Error> {
        let styling = Arc::new(Styling::new(StyleRequest::plain(trace.clone(), look), progress)?);
        let store = Store::new(gpu, Source::new(trace.clone()), &styling.paints);
        Ok(Self { store, styling, next: Memo::default(), hits: Memo::default(), progress: None })
    }

    /// Tells whether it looks as requested, and its hits are known. If not, it is getting there.
    pub fn restyle(&mut self, gpu: &Gpu, request: &StyleRequest, overview: &Overview, waits: bool) -> bool {
        let before = self.styling.clone();
        let is_done = self.update(request, overview, waits);
        if !Arc::ptr_eq(&before, &self.styling) || !self.store.is_on(gpu) {
            self.store.restyle(gpu, self.styling.recast.clone(), &self.styling.paints);
        }
        is_done
    }

    fn update(&mut self, request: &StyleRequest, overview: &Overview, waits: bool) -> bool {
        let patience = if waits { Duration::MAX } else { MOMENT };
        // An earlier state of a growing trace is seen through, or there would never be an answer.
        let is_wanted = |running: &StyleRequest| {
            running == request || !waits && !Arc::ptr_eq(&running.trace, &request.trace)
        };
        self.next.cancel_unless(is_wanted);
        self.hits.cancel_unless(is_wanted);
        self.progress = None;
        if self.styling.request != *request {
            let asked = request.clone();
            let is_done =
                self.next.ask(request, patience, |progress| Ok(Styling::new(asked, progress)?.into()));
            // Labels that came since would have no paint.
            let serves = |next: &&Arc<Styling>| next.recast.is_some() || next.request == *request;
            if let Some(next) = self.next.answer().filter(serves) {
                self.styling = next.clone();
            }
            self.progress = (!is_done).then(|| self.next.progress());
        }
        let (styling, overview) = (self.styling.clone(), overview.clone());
        let find = move |progress: &Progress| Ok(Hits::of(&styling, &overview, progress)?.into());
        (self.styling.request.marked.is_none() || self.hits.ask(&self.styling.request, patience, find))
            && self.progress.is_none()
    }

    /// For a later state of the trace. A recast one that the trace `appends` to stands meanwhile.
    pub fn grow(&mut self, gpu: &Gpu, source: Source, request: StyleRequest, appends: bool) {
        let looks = |styling: &Styling| (styling.request.colouring, styling.request.look);
        let before = looks(&self.styling);
        let (plain, progress) =
            (StyleRequest::plain(request.trace.clone(), request.look), &Progress::default());
        if !appends {
            (self.next, self.hits) = Default::default();
        }
        if (!appends || self.styling.recast.is_none())
            && let Ok(styling) = Styling::new(if request.is_by_label() { request } else { plain }, progress)
        {
            self.styling = Arc::new(styling);
        }
        let source = source.with(self.styling.recast.clone());
        if appends && before == looks(&self.styling) {
            self.store.grow(gpu, source, &self.styling.paints);
        } else {
            self.store = Store::new(gpu, source, &self.styling.paints);
        }
    }

    pub fn hits(&self) -> Option<&Arc<Hits>> {
        let (asked, hits) = self.hits.latest().filter(|_| self.styling.request.marked.is_some())?;
        Some(hits).filter(|_| {
            asked.is_like(&self.styling.request) || !Arc::ptr_eq(&asked.trace, &self.styling.request.trace)
        })
    }
}

impl Hits {
    fn of(styling: &Styling, overview: &Overview, progress: &Progress) -> Result<Self, Error> {
        let (tracks, trace) = (styling.tracks(), &styling.request.trace);
        let bins = (overview.activity_level, overview.activity[0].len());
        let map =
            hit_map(tracks, &Overview::bands(tracks.len()), bins, |label| styling.is_hit(label), progress)?;
        let count = match &styling.request.marked {
            _ if let Some(hits) = styling.recast.as_ref().and_then(|recast| recast.hits) => hits,
            Some(marked) if marked.looks_at_rows() => {
                let ids = (0..tracks.len()).map(TrackId::new);
                let count = |count: &mut u64, stretch: &Stretch| {
                    *count +=
                        stretch.slices().filter(|slice| marked.accepts_label(slice.label)).count() as u64
                };
                let walk = Walk::of_some_rows(trace, ids, |id, layer| marked.accepts_row(id, layer));
                walk.fold(progress, || 0, count, |a, b| a + b)?
            }
            marked => {
                let counts = trace.labels().zip(overview.label_counts.iter());
                counts
                    .filter(|&(label, _)| marked.iter().all(|own| own.accepts_label(label)))
                    .map(|(_, count)| count)
                    .sum()
            }
        };
        Ok(Self { count, map })
    }
}
