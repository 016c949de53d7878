//! How each slice is drawn, given the search and the colouring.
//!
//! Where a label decides, this is one paint for each label, and the GPU does the rest. Anything
//! else takes the trace [recast](Recast), with a shade and a hit bit for a label.

use std::sync::Arc;

use egui::Color32;
use tracescape_analysis::filter::Matcher;
use tracescape_common::theme::{Look, rgb};
use tracescape_core::paging::Part;
use tracescape_core::paging::{Fetcher, RowView};
use tracescape_core::recast::{Classifier, Recast};
use tracescape_core::{Arguments, Error, LabelId, Layer, Progress, Slice, Trace, Track, TrackId};
use tracescape_shaders::Paint;

use crate::colouring::{Colouring, Shade, ShadeBy};

/// How much of its colour a slice keeps when a search does not find it.
const DIMMED: f32 = 0.24;

/// What a styling is made for.
#[derive(Clone)]
pub struct StyleRequest {
    pub trace: Arc<Trace>,
    /// None while nothing is searched for.
    pub marked: Option<Arc<Matcher>>,
    /// What it does not keep is hidden.
    pub kept: Option<Arc<Matcher>>,
    pub colouring: Colouring,
    pub look: Look,
}

impl PartialEq for StyleRequest {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.trace, &other.trace) && self.is_like(other)
    }
}

impl StyleRequest {
    pub fn plain(trace: Arc<Trace>, look: Look) -> Self {
        Self { trace, marked: None, kept: None, colouring: Colouring::Name, look }
    }

    /// But perhaps for the state of its trace.
    pub fn is_like(&self, other: &Self) -> bool {
        let matchers = |request: &Self| {
            [&request.marked, &request.kept].map(|matcher| matcher.as_ref().map(Arc::as_ptr))
        };
        matchers(self) == matchers(other) && (self.colouring, self.look) == (other.colouring, other.look)
    }

    /// Whether a label is known to decide, so that no slice need be read.
    pub fn is_by_label(&self) -> bool {
        matches!(self.colouring, Colouring::Name | Colouring::Category) && self.matches_by_label()
    }

    fn matches_by_label(&self) -> bool {
        self.marked.iter().all(|matcher| !matcher.looks_at_rows() && !matcher.looks_at_slices())
    }

    /// `accepts` is asked of the marking matcher (0), and perhaps of the keeping one (1).
    #[inline]
    fn standing(&self, mut accepts: impl FnMut(usize, &Matcher) -> bool) -> Standing {
        match (&self.marked, &self.kept) {
            (None, _) => Standing::Plain,
            (Some(marked), _) if accepts(0, marked) => Standing::Hit,
            (_, Some(kept)) if !accepts(1, kept) => Standing::Hidden,
            _ => Standing::Dimmed,
        }
    }

    fn paint(&self, colour: Color32, standing: Standing, votes_as: u32) -> Paint {
        let strength = if standing == Standing::Dimmed { DIMMED } else { 1.0 };
        // Once the rest is gone, hits need no marks.
        let needs_no_marks =
            matches!((&self.kept, &self.marked), (Some(kept), Some(marked)) if Arc::ptr_eq(kept, marked));
        Paint {
            colour: rgb(self.look.theme().ground.0.lerp_to_gamma(colour, strength)),
            votes_as,
            is_marked: standing == Standing::Hit && !needs_no_marks,
            is_hidden: standing == Standing::Hidden,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Plain,
    Hit,
    Dimmed,
    Hidden,
}

const STANDINGS: [Standing; 4] = [Standing::Plain, Standing::Hit, Standing::Dimmed, Standing::Hidden];

pub struct Styling {
    pub request: StyleRequest,
    pub recast: Option<Arc<Recast>>,
    /// By label, or by class if it is recast.
    pub paints: Vec<Paint>,
    standings: Vec<Standing>,
    /// Empty when names have the colours.
    pub legend: Vec<Shade>,
}

struct Classes {
    request: StyleRequest,
    shade_by: Arc<ShadeBy>,
}

impl Classifier for Classes {
    fn looks_at_slices(&self) -> bool {
        self.shade_by.looks_at_slices() || self.request.marked.iter().any(|matcher| matcher.looks_at_slices())
    }

    fn is_hit(&self, class: u32) -> bool {
        STANDINGS[class as usize % STANDINGS.len()] == Standing::Hit
    }

    fn misses(&self, part: &Part) -> bool {
        let StyleRequest { trace, marked, kept, .. } = &self.request;
        let may_accept = |own: &Arc<Matcher>| own.may_accept(trace, part, &mut Arguments::default());
        let is_decided = |own: &Arc<Matcher>| !own.looks_at_slices() || !may_accept(own);
        !self.shade_by.looks_at_slices() && !marked.iter().any(may_accept) && kept.iter().all(is_decided)
    }

    fn of_row(
        &self,
        track: TrackId,
        layer: Layer,
        is_missed: bool,
    ) -> impl FnMut(&Slice, &mut Arguments) -> u32 {
        let StyleRequest { trace, marked, kept, .. } = &self.request;
        let takes_row = [marked, kept].map(|matcher| {
            matcher
                .as_ref()
                .is_some_and(|own| own.accepts_row(track, layer) && !(is_missed && own.looks_at_slices()))
        });
        move |slice, arguments| {
            let standing = self
                .request
                .standing(|nth, matcher| takes_row[nth] && matcher.accepts(trace, slice, arguments));
            let shade = if standing == Standing::Hidden {
                0
            } else {
                self.shade_by.shade(trace, track, slice, arguments)
            };
            shade * STANDINGS.len() as u32 + standing as u32
        }
    }
}

impl Styling {
    /// Reads every slice, unless the request [is by label](StyleRequest::is_by_label) or by track.
    pub fn new(request: StyleRequest, progress: &Progress) -> Result<Self, Error> {
        let shade_by = Arc::new(ShadeBy::new(&request.trace, request.colouring, request.look));
        let by_label = if let ShadeBy::Label(shade_of, _) = &*shade_by { Some(shade_of) } else { None };
        let by_label = by_label.filter(|_| request.matches_by_label());
        let classes = Classes { request: request.clone(), shade_by: shade_by.clone() };
        let recast = by_label.is_none().then(|| Recast::of(&request.trace, classes, progress)).transpose()?;
        let shades = shade_by.shades(request.look);
        let (paints, standings) = match by_label {
            Some(shade_of) => paint_labels(&request, shade_of, &shades),
            None => {
                let classes =
                    shades.iter().flat_map(|shade| STANDINGS.map(|standing| (shade.colour, standing)));
                classes
                    .zip(0..)
                    .map(|((colour, standing), class)| (request.paint(colour, standing, class), standing))
                    .unzip()
            }
        };
        let legend = shades.into_iter().filter(|shade| !shade.title.is_empty()).collect();
        Ok(Self { request, recast: recast.map(Arc::new), paints, standings, legend })
    }

    /// The rows that are drawn.
    pub fn tracks(&self) -> &[Track] {
        self.recast.as_ref().map_or(self.request.trace.tracks(), |recast| &recast.tracks)
    }

    /// Of a label of [those rows](Self::tracks).
    pub fn is_hit(&self, label: LabelId) -> bool {
        self.standings.get(label.index()) == Some(&Standing::Hit)
    }

    /// Of a slice of the trace, as it is drawn at that level. None while its class is being read.
    pub fn look_of(
        &self,
        fetcher: &Fetcher,
        (track, layer, level): (TrackId, Layer, u32),
        slice: &Slice,
    ) -> Option<(Color32, Standing)> {
        let label = match &self.recast {
            None => slice.label,
            Some(recast) => {
                let row = RowView::new(recast.tracks.get(track.index())?.row(layer), level);
                let middle = slice.start.midpoint(slice.end);
                fetcher.outermost(row, &(middle..middle + 1), false)?.label
            }
        };
        let [red, green, blue] = self.paints.get(label.index())?.colour;
        Some((Color32::from_rgb(red, green, blue), self.standings[label.index()]))
    }
}

/// Labels that look the same vote together.
fn paint_labels(request: &StyleRequest, shade_of: &[u32], shades: &[Shade]) -> (Vec<Paint>, Vec<Standing>) {
    let mut first_alike = vec![[None; STANDINGS.len()]; shades.len()];
    let paint = |(label, &shade): (LabelId, &u32)| {
        let standing = request.standing(|_, matcher| matcher.accepts_label(label));
        let votes_as = *first_alike[shade as usize][standing as usize].get_or_insert(label.index() as u32);
        (request.paint(shades[shade as usize].colour, standing, votes_as), standing)
    };
    request.trace.labels().zip(shade_of).map(paint).unzip()
}
