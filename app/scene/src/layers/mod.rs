//! Everything that is drawn. Each layer shows in the window and in `render`, flat and in 3D.

mod backdrop;
mod bundles;
mod canvas;
mod caption;
mod chain;
mod flows;
mod in_flight;
mod labels;
mod lanes;
mod layer;
mod legend;
mod marks;
mod minimap;
mod moments;
mod names;
mod pins;
mod relief;
mod ribbon;
mod ruler;
mod scale;
mod scrubber;
mod sites;
mod steps;

use egui::Pos2;

use crate::readout::Readout;
use crate::view::ViewRef;
use crate::visible::VisibleSet;

pub use bundles::MAX_BUNDLES;
pub use canvas::{Canvas, Drawing, Stage};
pub use layer::{Pick, SceneLayer};
pub use marks::outline;
pub use ribbon::Ribbon;
pub use ruler::{Ticks, ticks};

/// In the order of drawing. An earlier layer claims the room for its words first, and a later one is picked first.
const LAYERS: &[fn() -> Box<dyn SceneLayer>] = &[
    layer::<lanes::Lanes>,
    layer::<relief::Surface>,
    layer::<minimap::Minimap>,
    layer::<legend::Legend>,
    layer::<caption::Caption>,
    layer::<scrubber::Scrubber>,
    layer::<backdrop::Backdrop>,
    layer::<names::Ground>,
    layer::<pins::Pins>,
    layer::<sites::OddSites>,
    layer::<moments::Moments>,
    layer::<scale::Post>,
    layer::<ruler::Ruler>,
    layer::<steps::Steps>,
    layer::<names::Names>,
    layer::<bundles::Bundles>,
    layer::<in_flight::InFlight>,
    layer::<marks::MarkedSteps>,
    layer::<marks::SelectionBox>,
    layer::<marks::Callout>,
    layer::<chain::ChainOfCauses>,
    layer::<sites::SiteNames>,
    layer::<labels::Labels>,
    layer::<flows::Flows>,
];

fn layer<L: SceneLayer + Default + 'static>() -> Box<dyn SceneLayer> {
    Box::<L>::default()
}

pub struct Layers(Vec<Box<dyn SceneLayer>>);

impl Default for Layers {
    fn default() -> Self {
        Self(LAYERS.iter().map(|layer| layer()).collect())
    }
}

impl Layers {
    pub(crate) fn prepare(&mut self, stage: &Stage, readout: &mut Readout) -> bool {
        self.0.iter_mut().map(|layer| layer.prepare(stage, readout)).filter(|is_ready| !is_ready).count() == 0
    }

    pub(crate) fn draw(&mut self, stage: &Stage, readout: &Readout) -> Drawing {
        let mut canvas = Canvas::new(stage, readout);
        self.0.iter_mut().for_each(|layer| layer.draw(&mut canvas));
        canvas.finish()
    }

    pub fn pick(&self, at: Pos2, view: ViewRef, visible: &VisibleSet) -> Option<Pick> {
        self.0.iter().rev().find_map(|layer| layer.pick(at, view, visible))
    }
}
