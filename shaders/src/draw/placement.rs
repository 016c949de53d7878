//! Places the cached tiles in the scene, cropped to the stage.

use super::{Frame, LaneView, TimeAxis};
use crate::Content;
use crate::layout::{BARS, BEGINS, ENDS, ONLY_MARKS, PLOT, Prism};
use crate::tiles::{Piece, TileCache};

/// The frame's tiles, the most boxes that they can hold, and the share for which nothing stands in.
pub(super) fn place(frame: &Frame, cache: &mut TileCache) -> (Vec<Prism>, usize, f32) {
    let (mut prisms, mut most_boxes) = (Vec::new(), 0);
    let (mut tiles, mut blank) = (0, 0);
    for lane in &frame.lanes {
        for &tile in lane.tiles.iter() {
            let is_covered = cache.cover(&lane.content, tile, &mut |piece| {
                most_boxes += piece.filled.most_spans;
                prisms.extend(prism(lane, &frame.axis, &piece));
            });
            (tiles, blank) = (tiles + 1, blank + usize::from(!is_covered));
        }
    }
    (prisms, most_boxes, blank as f32 / tiles.max(1) as f32)
}

fn prism(lane: &LaneView, axis: &TimeAxis, piece: &Piece) -> Option<Prism> {
    let x = [axis.x(piece.time.start).max(axis.stage.start), axis.x(piece.time.end).min(axis.stage.end)];
    let (tile_x, cell_width) =
        (axis.x(piece.tile.time().start), axis.x_per_nano * (1_u64 << piece.tile.level) as f64);
    let cells = x.map(|x| ((x - tile_x) / cell_width) as f32);
    let flags = [
        (x[0] == axis.stage.start, BEGINS),
        (x[1] == axis.stage.end, ENDS),
        (lane.bars, BARS),
        (lane.raw.is_some(), ONLY_MARKS),
        (matches!(lane.content, Content::Counter(_)), PLOT),
    ];
    let style = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
    (cells[0] < cells[1]).then_some(Prism {
        x: x.map(|x| x as f32),
        y: lane.y,
        z: lane.z,
        cells,
        slot: piece.filled.slot,
        style,
    })
}
