//! The small parts of a view.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tracescape_analysis::causes::Chain;
use tracescape_analysis::dataflow::Dataflow;
use tracescape_common::job::Job;
use tracescape_common::theme::Look;
use tracescape_core::{Flow, Nanos, SliceId, Trace};

use super::focus::Focus;
use super::guide::{Ride, Sight, Tour};
use crate::aggregation::TimeLevel;
use crate::camera::Moment;
use crate::colouring::Colouring;
use crate::marks::Marks;
use crate::relief::Height;
use crate::selection::Selection;
use crate::styling::Styling;

/// How the slices are drawn.
#[derive(Clone, Default)]
pub struct Style {
    pub look: Look,
    pub colouring: Colouring,
    pub height: Height,
    pub time_level: TimeLevel,
    /// Every flow in view is drawn, in bundles.
    pub shows_flows: bool,
    /// That of the last picture.
    pub drawn: Option<Arc<Styling>>,
    /// They follow the trace's own, once their queries are answered.
    pub query_tracks: Vec<QueryTrack>,
}

/// Workspaces store it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueryTrack {
    pub name: String,
    pub sql: String,
}

impl Style {
    pub(super) fn add_track(&mut self, sql: String) {
        let mut names = (1..).map(|nth| format!("Query {nth}"));
        let name = names.find(|name| self.query_tracks.iter().all(|own| own.name != *name));
        self.query_tracks.extend(name.map(|name| QueryTrack { name, sql }));
    }
}

/// What is selected, and what the panels analyse.
#[derive(Default)]
pub struct Selected {
    pub(super) selection: Option<Selection>,
    pub flows: Vec<Flow>,
    /// The slices inside the selection have more flows than are worth drawing.
    pub hides_flows: bool,
    pub focus: Focus,
    /// Set while a match is being looked for.
    pub(super) seeking: Option<Job<Option<SliceId>>>,
}

#[derive(Default)]
pub struct Playback {
    /// None until it is played or placed.
    pub playhead: Option<Moment>,
    /// The playhead is moving.
    pub sweeps: bool,
    /// It stops here.
    pub until: Option<Nanos>,
    pub tour: Option<Tour>,
    pub ride: Option<Ride>,
    /// While the program is played call by call: the seconds that it has stayed on this one.
    pub on_call: Option<f64>,
}

impl Playback {
    pub fn is_on(&self) -> bool {
        self.sweeps || self.on_call.is_some()
    }
}

/// Work that made others wait. It may have no slice of its own, and then goes by the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    pub slice: SliceId,
    pub time: Range<Nanos>,
    pub words: String,
}

/// What analyses add to the picture.
#[derive(Clone, Default)]
pub struct Marking {
    pub marks: Option<Arc<Marks>>,
    /// A slice that the picture points at, and why.
    pub callout: Option<(SliceId, String)>,
    /// The selected slice stands for that work, which others waited for.
    pub cause: Option<Culprit>,
    /// Of the selection, if it waited.
    pub chain: Option<Arc<Chain>>,
    /// Once it is worked out, a selected call shows its producers and consumers too.
    pub dataflow: Option<Arc<Dataflow>>,
    /// The finding that the view was flown to.
    pub sight: Option<Sight>,
    /// The run that this one is compared with.
    pub second: Option<Arc<Trace>>,
}

/// Counts the changes that the camera and the screen do not show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    pub fn advance(&mut self) {
        self.0 += 1;
    }
}
