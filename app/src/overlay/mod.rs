//! Everything in the picture but the lanes: the ground below them, and the words above.

mod canvas;
mod flows;
mod labels;
mod legend;
mod marks;
mod minimap;
mod moments;
mod names;
mod ruler;

use crate::scene::colouring::Shade;
use bevy_egui::egui::{Context, Rect, TextureId, epaint::ClippedShape};
use tracescape_trace::paging::Bundle;

pub use marks::outline;
pub use minimap::image as minimap_image;
pub use names::{gutter_width, strip_title};
pub use ruler::{Ticks, ticks};

use crate::scene::{Document, Readout, Viewer, VisibleSet};
use canvas::Canvas;

/// The parts of the picture that answer to the pointer.
#[derive(Clone, Debug, Default)]
pub struct Hotspots {
    pub minimap: Option<Rect>,
    pub legend: Vec<(Rect, Shade)>,
    /// Their flags on the ruler, each with its position among them.
    pub bookmarks: Vec<(Rect, usize)>,
    /// Names, each with its strip's position among the visible ones.
    pub names: Vec<(Rect, usize)>,
}

#[derive(Default)]
pub struct Drawing {
    pub under: Vec<ClippedShape>,
    pub over: Vec<ClippedShape>,
    pub hotspots: Hotspots,
}

/// Earlier parts claim their room first, and later words keep clear of them.
pub fn draw(
    fonts: &Context,
    document: &Document,
    viewer: &Viewer,
    visible: &VisibleSet,
    minimap: TextureId,
    bundles: &[Bundle],
    caption: Option<&Readout>,
) -> Drawing {
    let mut canvas = Canvas::new(fonts, viewer, visible);
    minimap::draw(&mut canvas, document, minimap);
    legend::draw(&mut canvas, caption);
    names::draw_ground(&mut canvas);
    moments::draw(&mut canvas);
    ruler::draw(&mut canvas);
    names::draw(&mut canvas, document.overview.busy.as_deref());
    flows::draw_bundles(&mut canvas, bundles);
    marks::draw_marked(&mut canvas);
    marks::draw(&mut canvas);
    marks::draw_callout(&mut canvas);
    labels::draw(&mut canvas);
    flows::draw(&mut canvas);
    canvas.finish()
}
