//! What a layer is.

use std::ops::Range;

use egui::{Pos2, Rect};
use tracescape_core::Nanos;
use tracescape_shaders::Tracks;

use super::canvas::{Canvas, Stage};
use crate::picking::Target;
use crate::readout::Readout;
use crate::selection::Selection;
use crate::view::{ViewAction, ViewRef};
use crate::visible::VisibleSet;

/// Its state lasts for as long as a viewport shows one trace.
pub trait SceneLayer: Send + Sync {
    /// Gets what it needs for this frame, from a `Memo` if that is slow, and may add to the readout.
    /// False while something is missing: the frame is then painted again.
    fn prepare(&mut self, _stage: &Stage, _readout: &mut Readout) -> bool {
        true
    }

    fn draw(&mut self, canvas: &mut Canvas);

    /// What the pointer is on, among what was last drawn.
    fn pick(&self, _at: Pos2, _view: ViewRef, _visible: &VisibleSet) -> Option<Pick> {
        None
    }
}

pub enum Pick {
    /// A slice, a cell or a counter.
    Data(Target),
    /// It has a tooltip, and a click sends the action. With tracks, a right click has their menu.
    Control { tip: String, action: ViewAction, tracks: Option<Tracks> },
    /// What a relief says there, and what a click selects.
    Reading { words: String, selection: Selection },
    /// A bar that stands for this time, on which a click or a drag puts the playhead.
    Scrubber(Rect, Range<Nanos>),
    /// A map of the whole run, on which a click or a drag moves the view.
    Map(Rect),
}
