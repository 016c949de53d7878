//! The terrain or the grid's columns, and what the pointer reads from them.

use egui::Pos2;
use tracescape_core::{Layer, text};
use tracescape_shaders::{Lane, Terrain};

use super::canvas::Canvas;
use super::layer::{Pick, SceneLayer};
use crate::projection::Bounds;
use crate::relief::Spot;
use crate::selection::{Cell, Selection};
use crate::view::ViewRef;
use crate::visible::VisibleSet;

#[derive(Default)]
pub(super) struct Surface;

impl SceneLayer for Surface {
    fn draw(&mut self, canvas: &mut Canvas) {
        let Some(seen) = &canvas.visible.relief else { return };
        canvas.drawing.terrain = (!seen.rows.is_empty()).then(|| Terrain {
            rows: seen.rows.clone(),
            patches: seen.survey.patches().cloned().collect(),
            next: seen.next.iter().flat_map(|next| next.patches()).cloned().collect(),
            time: seen.relief().work().clone(),
            scale: seen.scale,
        });
        for column in seen.grid.iter().flat_map(|grid| &grid.columns) {
            let bounds = Bounds { min: column.bounds.min.with_y(column.foot), ..column.bounds };
            canvas.column(bounds, seen.colour(column.value, canvas.theme));
        }
    }

    fn pick(&self, at: Pos2, _: ViewRef, visible: &VisibleSet) -> Option<Pick> {
        let seen = visible.relief.as_ref()?;
        let (Spot { place, among, value, time, .. }, relief) =
            (seen.spot(&visible.projection, at)?, seen.relief());
        let (site, length) = (relief.site(place), (time.end - time.start).max(1));
        let [from, to] = [time.start, time.end].map(|edge| text::exact(edge, (length / 20).max(1)));
        let mut words = format!(
            "{}: {}\nfrom {from} to {to}",
            text::printable(&site.name),
            relief.measure().reading(value)
        );
        if among > 1 {
            words +=
                &format!("\nthe farthest from the median of {}", text::counted(among as u64, relief.noun()));
        }
        let track = site.worker.tracks[0].index();
        let lane = Lane { folded: true, ..Lane::new(track..track + 1, Layer::Depth(0)) };
        // The widest bin that lies about within that time.
        let level = length.ilog2();
        let cell = Cell { lane, level, bin: (time.start.midpoint(time.end) >> level) as u64 };
        Some(Pick::Reading { words, selection: Selection::Cell(cell) })
    }
}
