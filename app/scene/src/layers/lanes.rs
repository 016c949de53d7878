//! The slices and counters themselves, which the GPU draws from its tiles.

use egui::Pos2;
use tracescape_shaders::LaneView;

use super::canvas::Canvas;
use super::layer::{Pick, SceneLayer};
use crate::aggregation::TimeLevel;
use crate::picking;
use crate::view::ViewRef;
use crate::visible::VisibleSet;

/// Flat lanes this tall show load as bars.
const BARS_FROM: f64 = 6.0;

#[derive(Default)]
pub(super) struct Lanes;

impl SceneLayer for Lanes {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (visible, readout) = (canvas.visible, canvas.readout);
        let lanes = visible
            .back_to_front()
            .into_iter()
            .flat_map(|seen| seen.lanes.iter().map(move |lane| (seen, lane)));
        let views = lanes.zip(&readout.lane_events).map(|((seen, lane), &events)| {
            let (min, max) = (lane.bounds.min.as_vec3(), lane.bounds.max.as_vec3());
            let is_raw = lane.slices().is_some() && readout.raw_up_to.is_some_and(|most| events <= most);
            LaneView {
                content: lane.content.clone(),
                y: [min.y, max.y],
                z: [min.z, max.z],
                tiles: seen.tiles.clone(),
                bars: visible.projection.is_flat()
                    && !seen.strip.is_crowd
                    && lane.bounds.max.z - lane.bounds.min.z >= BARS_FROM,
                raw: is_raw.then(|| visible.projection.time_of(&seen.x())),
            }
        });
        canvas.drawing.lanes = views.collect();
    }

    fn pick(&self, at: Pos2, view: ViewRef, visible: &VisibleSet) -> Option<Pick> {
        picking::pick(visible, view.trace(), at, view.style.time_level == TimeLevel::Raw).map(Pick::Data)
    }
}
