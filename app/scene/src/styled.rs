//! Keeps a trace on the GPU, styled as a view asks for it, and finds where its hits are, off the main thread.

use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::marking::Hits;
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_common::theme::Look;
use tracescape_core::{Error, Progress, Trace};
use tracescape_shaders::{Gpu, Source, Store};

use crate::overview::Overview;
use crate::styling::{StyleRequest, Styling};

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
        let (styling, bins) = (self.styling.clone(), (overview.activity_level, overview.activity[0].len()));
        let find = move |progress: &Progress| {
            let StyleRequest { trace, highlight, .. } = &styling.request;
            let (marked, bands) =
                (highlight.marked.clone().unwrap_or_default(), Overview::bands(trace.tracks().len()));
            Ok(Hits::of(trace, &marked, styling.recast.as_deref(), (bands, bins), progress)?.into())
        };
        (self.styling.request.highlight.marked.is_none()
            || self.hits.ask(&self.styling.request, patience, find))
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
        let (asked, hits) = self.hits.latest().filter(|_| self.styling.request.highlight.marked.is_some())?;
        Some(hits).filter(|_| {
            asked.is_like(&self.styling.request) || !Arc::ptr_eq(&asked.trace, &self.styling.request.trace)
        })
    }
}
