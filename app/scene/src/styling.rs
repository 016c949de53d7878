//! How each slice is drawn, given the search and the colouring.
//!
//! Where a label decides, this is one paint for each label, and the GPU does the rest. Anything
//! else takes the trace [recast](Recast), with a shade and a hit bit for a label.

use std::sync::Arc;

use egui::Color32;
pub use tracescape_analysis::marking::Standing;
use tracescape_analysis::marking::{self, Highlight, Shading};
use tracescape_common::theme::{Look, rgb};
use tracescape_core::paging::{Fetcher, RowView};
use tracescape_core::recast::Recast;
use tracescape_core::{Error, LabelId, Layer, Progress, Slice, Trace, Track, TrackId};
use tracescape_shaders::Paint;

use crate::colouring::{self, Colouring, Shade};

/// How much of its colour a slice keeps when a search does not find it.
const DIMMED: f32 = 0.24;

/// What a styling is made for.
#[derive(Clone)]
pub struct StyleRequest {
    pub trace: Arc<Trace>,
    pub highlight: Highlight,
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
        Self { trace, highlight: Highlight::default(), colouring: Colouring::Name, look }
    }

    /// But perhaps for the state of its trace.
    pub fn is_like(&self, other: &Self) -> bool {
        let matchers = |request: &Self| {
            [&request.highlight.marked, &request.highlight.kept]
                .map(|matcher| matcher.as_ref().map(Arc::as_ptr))
        };
        matchers(self) == matchers(other) && (self.colouring, self.look) == (other.colouring, other.look)
    }

    /// Whether a label is known to decide, so that no slice need be read.
    pub fn is_by_label(&self) -> bool {
        matches!(self.colouring, Colouring::Name | Colouring::Category) && self.highlight.is_by_label()
    }

    fn paint(&self, colour: Color32, standing: Standing, votes_as: u32) -> Paint {
        let strength = if standing == Standing::Dimmed { DIMMED } else { 1.0 };
        // Once the rest is gone, hits need no marks.
        let needs_no_marks = matches!((&self.highlight.kept, &self.highlight.marked), (Some(kept), Some(marked)) if Arc::ptr_eq(kept, marked));
        Paint {
            colour: rgb(self.look.theme().ground.0.lerp_to_gamma(colour, strength)),
            votes_as,
            is_marked: standing == Standing::Hit && !needs_no_marks,
            is_hidden: standing == Standing::Hidden,
        }
    }
}

pub struct Styling {
    pub request: StyleRequest,
    pub recast: Option<Arc<Recast>>,
    /// By label, or by class if it is recast.
    pub paints: Vec<Paint>,
    standings: Vec<Standing>,
    /// Empty when names have the colours.
    pub legend: Vec<Shade>,
}

impl Styling {
    /// Reads every slice, unless the request [is by label](StyleRequest::is_by_label) or by track.
    pub fn new(request: StyleRequest, progress: &Progress) -> Result<Self, Error> {
        let (shading, mut shades) = colouring::shading(&request.trace, request.colouring, request.look);
        let (recast, (paints, standings)) = match shading {
            Shading::Label(shade_of) if request.highlight.is_by_label() => {
                (None, paint_labels(&request, &shade_of, &shades))
            }
            shading => {
                let (recast, shading) =
                    marking::recast(&request.trace, &request.highlight, shading, progress)?;
                if let Shading::OwnBackend(met) = shading {
                    shades = colouring::backend_shades(&met, request.look);
                }
                let classes =
                    shades.iter().flat_map(|shade| Standing::ALL.map(|standing| (shade.colour, standing)));
                let paint = |((colour, standing), class)| (request.paint(colour, standing, class), standing);
                (Some(recast), classes.zip(0..).map(paint).unzip())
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
    let mut first_alike = vec![[None; Standing::ALL.len()]; shades.len()];
    let paint = |(label, &shade): (LabelId, &u32)| {
        let standing = request.highlight.standing(|_, matcher| matcher.accepts_label(label));
        let votes_as = *first_alike[shade as usize][standing as usize].get_or_insert(label.index() as u32);
        (request.paint(shades[shade as usize].colour, standing, votes_as), standing)
    };
    request.trace.labels().zip(shade_of).map(paint).unzip()
}
