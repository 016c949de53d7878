//! A slice's class is its shade and its standing. Rows are [recast](Recast) with these for labels.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::memory::locked;
use tracescape_core::paging::Part;
use tracescape_core::recast::{Classifier, Recast};
use tracescape_core::remote::{Shelves, TrackOutlines, far_side};
use tracescape_core::{Arguments, Error, Layer, Nanos, Progress, Slice, Trace, TrackId};

use crate::cache::AnswerCache;
use crate::filter::{Matcher, Query, Scope};
use crate::procedure::Procedure;

/// The shades of durations begin here, each ten times as long as the last.
pub const SHORTEST_SHADE: Nanos = 100;
pub const DURATION_SHADES: u32 = 9;
pub const BACKEND: &str = "backend";
/// Further ones count as none.
const MAX_BACKENDS: usize = 64;

/// The scope's query marks. With the shelf's key, the query that keeps, and the shading.
type Question = (u64, Option<Query>, Shading);

pub(crate) const RECAST: Procedure<Question, (TrackOutlines, Option<u64>, Shading)> = Procedure {
    name: "recast",
    run: |Scope { trace, matcher, .. }, (key, kept, shading), cache, progress| {
        let marked = (!matcher.is_everything()).then(|| matcher.clone());
        let kept = kept.map(|query| Matcher::new(trace, &query).into());
        let (Recast { tracks, hits }, shading) =
            recast(trace, &Highlight { marked, kept }, shading, progress)?;
        Ok((TrackOutlines::of(&tracks, key, &*shelves(cache)?), hits, shading))
    },
};

pub(crate) fn shelves(cache: &AnswerCache) -> Result<Arc<Shelves>, Error> {
    cache.answer((), || Ok(Shelves::default()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Plain,
    Hit,
    Dimmed,
    Hidden,
}

impl Standing {
    /// A class is its shade times their number, plus a position here.
    pub const ALL: [Self; 4] = [Self::Plain, Self::Hit, Self::Dimmed, Self::Hidden];

    #[inline]
    pub fn of_class(class: usize) -> Self {
        Self::ALL[class % Self::ALL.len()]
    }
}

#[derive(Clone, Default)]
pub struct Highlight {
    /// None while nothing is searched for.
    pub marked: Option<Arc<Matcher>>,
    /// What it does not keep is hidden.
    pub kept: Option<Arc<Matcher>>,
}

impl Highlight {
    pub fn is_by_label(&self) -> bool {
        self.marked.iter().all(|matcher| !matcher.looks_at_rows() && !matcher.looks_at_slices())
    }

    /// `accepts` is asked of the marking matcher (0), and perhaps of the keeping one (1).
    #[inline]
    pub fn standing(&self, mut accepts: impl FnMut(usize, &Matcher) -> bool) -> Standing {
        match (&self.marked, &self.kept) {
            (None, _) => Standing::Plain,
            (Some(marked), _) if accepts(0, marked) => Standing::Hit,
            (_, Some(kept)) if !accepts(1, kept) => Standing::Hidden,
            _ => Standing::Dimmed,
        }
    }
}

/// Tells each slice's position among the shades.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub enum Shading {
    Label(Vec<u32>),
    Track(Vec<u32>),
    Duration,
    /// The values met so far, of which the first is empty.
    OwnBackend(Vec<String>),
}

struct Classes {
    trace: Arc<Trace>,
    highlight: Highlight,
    shading: Shading,
    backends: Arc<Mutex<Vec<String>>>,
}

impl Classes {
    fn shades_by_slice(&self) -> bool {
        matches!(self.shading, Shading::Duration | Shading::OwnBackend(_))
    }

    #[inline]
    fn shade(&self, track: TrackId, slice: &Slice, arguments: &mut Arguments) -> u32 {
        match &self.shading {
            Shading::Label(shade_of) => shade_of.get(slice.label.index()).copied().unwrap_or(0),
            Shading::Track(shade_of) => shade_of[track.index()],
            Shading::Duration => (slice.duration() / SHORTEST_SHADE)
                .checked_ilog10()
                .map_or(0, |tens| tens + 1)
                .min(DURATION_SHADES - 1),
            Shading::OwnBackend(_) => {
                let Some(backend) = arguments.get(&self.trace, slice, BACKEND) else { return 0 };
                let mut met = locked(&self.backends);
                if met.len() < MAX_BACKENDS && !met.contains(&backend) {
                    met.push(backend.clone());
                }
                met.iter().position(|known| *known == backend).unwrap_or(0) as u32
            }
        }
    }
}

impl Classifier for Classes {
    fn looks_at_slices(&self) -> bool {
        self.shades_by_slice() || self.highlight.marked.iter().any(|matcher| matcher.looks_at_slices())
    }

    fn is_hit(&self, class: u32) -> bool {
        Standing::of_class(class as usize) == Standing::Hit
    }

    fn misses(&self, part: &Part) -> bool {
        let Highlight { marked, kept } = &self.highlight;
        let may_accept = |own: &Arc<Matcher>| own.may_accept(&self.trace, part, &mut Arguments::default());
        let is_decided = |own: &Arc<Matcher>| !own.looks_at_slices() || !may_accept(own);
        !self.shades_by_slice() && !marked.iter().any(may_accept) && kept.iter().all(is_decided)
    }

    fn of_row(
        &self,
        track: TrackId,
        layer: Layer,
        is_missed: bool,
    ) -> impl FnMut(&Slice, &mut Arguments) -> u32 {
        let takes_row = [&self.highlight.marked, &self.highlight.kept].map(|matcher| {
            matcher
                .as_ref()
                .is_some_and(|own| own.accepts_row(track, layer) && !(is_missed && own.looks_at_slices()))
        });
        move |slice, arguments| {
            let standing = self
                .highlight
                .standing(|nth, matcher| takes_row[nth] && matcher.accepts(&self.trace, slice, arguments));
            let shade = if standing == Standing::Hidden { 0 } else { self.shade(track, slice, arguments) };
            shade * Standing::ALL.len() as u32 + standing as u32
        }
    }
}

/// With the shading once every slice has been shaded.
pub fn recast(
    trace: &Arc<Trace>,
    highlight: &Highlight,
    shading: Shading,
    progress: &Progress,
) -> Result<(Recast, Shading), Error> {
    let (mut all, shading) = match recast_far(trace, highlight, &shading, progress) {
        Some(far) => far?,
        None => (Recast { tracks: Vec::new(), hits: Some(0) }, shading),
    };
    if all.tracks.len() == trace.tracks().len() {
        return Ok((all, shading));
    }
    let met = if let Shading::OwnBackend(met) = &shading { met.clone() } else { Vec::new() };
    let backends = Arc::new(Mutex::new(met));
    let classes = Classes {
        trace: trace.clone(),
        highlight: highlight.clone(),
        shading: shading.clone(),
        backends: backends.clone(),
    };
    let Recast { tracks, hits } = Recast::of_tracks_from(all.tracks.len(), trace, classes, progress)?;
    all.tracks.extend(tracks);
    all.hits = all.hits.zip(hits).map(|(far, near)| far + near);
    let is_met = matches!(shading, Shading::OwnBackend(_));
    Ok((all, if is_met { Shading::OwnBackend(locked(&backends).clone()) } else { shading }))
}

/// Of the recorded tracks of a trace on another machine.
fn recast_far(
    trace: &Arc<Trace>,
    Highlight { marked, kept }: &Highlight,
    shading: &Shading,
    progress: &Progress,
) -> Option<Result<(Recast, Shading), Error>> {
    static KEYS: AtomicU64 = AtomicU64::new(1);
    let (remote, key) = (far_side(trace)?, KEYS.fetch_add(1, Relaxed));
    let scope = Scope { matcher: marked.clone().unwrap_or_default(), ..Scope::whole(trace.clone()) };
    let kept = kept.as_ref().map(|kept| kept.query().clone());
    let ask = move |shading: &Shading, progress: &Progress| {
        RECAST.far(&scope, || (key, kept.clone(), shading.clone()), progress)
    };
    Some(ask(shading, progress)?.map(|(outlines, hits, shading)| {
        let settled = shading.clone();
        let restock = move || ask(&settled, &Progress::default()).transpose().map(drop);
        (Recast { tracks: outlines.into_recast(trace, remote, Box::new(restock)), hits }, shading)
    }))
}
