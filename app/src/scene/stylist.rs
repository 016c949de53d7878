//! Keeps a document's styling as the viewer wishes it, and finds where its hits are, off the main thread.

use std::sync::Arc;
use std::time::Duration;

use tracescape_trace::analysis::{Stretch, Walk};
use tracescape_trace::workbench;
use tracescape_trace::{Error, Progress, TrackId};

use super::document::Overview;
use super::errand::{Errand, MOMENT};
use super::styling::{Styling, Wish};

pub struct Hits {
    pub count: u64,
    /// As the overview's activity.
    pub map: Vec<Vec<bool>>,
}

pub struct Stylist {
    /// It stays until the next one is ready.
    pub styling: Arc<Styling>,
    next: Errand<Wish, Option<Arc<Styling>>>,
    hits: Errand<Wish, Option<Arc<Hits>>>,
    /// From 0 to 1, while the styling lags behind the wish.
    pub progress: Option<f32>,
}

impl Stylist {
    pub fn new(wish: Wish, progress: &Progress) -> Result<Self, Error> {
        let styling = Arc::new(Styling::new(wish, progress)?);
        Ok(Self { styling, next: Errand::default(), hits: Errand::default(), progress: None })
    }

    /// Tells whether the styling and its hits are those of the wish.
    pub fn update(&mut self, wish: &Wish, overview: &Overview, waits: bool) -> bool {
        let patience = if waits { Duration::MAX } else { MOMENT };
        // An earlier state of a growing trace is seen through, or there would never be an answer.
        let is_wanted =
            |running: &Wish| running == wish || !waits && !Arc::ptr_eq(&running.trace, &wish.trace);
        self.next.cancel_unless(is_wanted);
        self.hits.cancel_unless(is_wanted);
        self.progress = None;
        if self.styling.wish != *wish {
            let asked = wish.clone();
            let is_done =
                self.next.ask(wish, patience, |progress| Styling::new(asked, progress).ok().map(Arc::new));
            // Labels that came since would have no paint.
            let serves = |next: &&Arc<Styling>| next.recast.is_some() || next.wish == *wish;
            if let Some(next) = self.next.latest().and_then(|(_, next)| next.as_ref()).filter(serves) {
                self.styling = next.clone();
            }
            self.progress = (!is_done).then(|| self.next.progress());
        }
        let (styling, overview) = (self.styling.clone(), overview.clone());
        let find = move |progress: &Progress| Hits::of(&styling, &overview, progress).ok().map(Arc::new);
        (self.styling.wish.marked.is_none() || self.hits.ask(&self.styling.wish, patience, find))
            && self.progress.is_none()
    }

    /// For a later state of the trace. A recast one that the trace `appends` to stands meanwhile.
    pub fn grow(&mut self, wish: Wish, appends: bool) {
        let (plain, progress) = (Wish::plain(wish.trace.clone(), wish.look), &Progress::default());
        if !appends {
            (self.next, self.hits) = Default::default();
        }
        if (!appends || self.styling.recast.is_none())
            && let Ok(styling) = Styling::new(if wish.is_by_label() { wish } else { plain }, progress)
        {
            self.styling = Arc::new(styling);
        }
    }

    pub fn hits(&self) -> Option<&Arc<Hits>> {
        let (asked, hits) = self.hits.latest().filter(|_| self.styling.wish.marked.is_some())?;
        hits.as_ref().filter(|_| {
            asked.is_like(&self.styling.wish) || !Arc::ptr_eq(&asked.trace, &self.styling.wish.trace)
        })
    }
}

impl Hits {
    fn of(styling: &Styling, overview: &Overview, progress: &Progress) -> Result<Self, Error> {
        let (tracks, trace) = (styling.tracks(), &styling.wish.trace);
        let bins = (overview.activity_level, overview.activity[0].len());
        let map = workbench::hit_map(
            tracks,
            &Overview::bands(tracks.len()),
            bins,
            |label| styling.is_hit(label),
            progress,
        )?;
        let count = match &styling.wish.marked {
            _ if let Some(hits) = styling.recast.as_ref().and_then(|recast| recast.hits) => hits,
            Some(marked) if marked.looks_at_rows() => {
                let ids = (0..tracks.len()).map(TrackId::new);
                let count = |count: &mut u64, stretch: &Stretch| {
                    *count +=
                        stretch.slices().filter(|slice| marked.accepts_label(slice.label)).count() as u64
                };
                Walk::of_some_rows(trace, ids, |id, layer| marked.accepts_row(id, layer)).fold(
                    progress,
                    || 0,
                    count,
                    |a, b| a + b,
                )?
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
