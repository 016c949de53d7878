//! Slices and instants are numbered from 0, row after row.

use std::convert::Infallible;
use std::sync::Arc;

use tracescape_core::added::recorded;
use tracescape_core::model::internals;
use tracescape_core::{Layer, SliceId, Trace, TrackId};

pub struct Ids {
    /// The first id of each row, and then their count.
    firsts: Vec<i64>,
    /// The position of each track's first row among those, and then their count.
    rows: Vec<usize>,
}

impl Ids {
    pub fn of(trace: &Trace) -> Arc<Self> {
        let trace = recorded(trace);
        let Ok(ids) = internals::derived(trace, || {
            let (mut firsts, mut rows) = (vec![0], vec![0]);
            for track in trace.tracks() {
                for layer in track.layers() {
                    firsts.push(firsts[firsts.len() - 1] + track.row(layer).len() as i64);
                }
                rows.push(firsts.len() - 1);
            }
            Ok::<_, Infallible>(Self { firsts, rows })
        });
        ids
    }

    #[inline]
    pub(crate) fn id(&self, SliceId { track, layer, index, .. }: SliceId) -> i64 {
        let row = match layer {
            Layer::Depth(depth) => self.rows[track.index()] + depth as usize,
            _ => self.rows[track.index() + 1] - 1,
        };
        self.firsts[row] + index as i64
    }

    pub fn slice(&self, id: i64) -> Option<SliceId> {
        let row = self.firsts.partition_point(|&first| first <= id).checked_sub(1)?;
        let track = self.rows.partition_point(|&first| first <= row) - 1;
        let is_last = row + 1 == *self.rows.get(track + 1)?;
        let layer = if is_last { Layer::Instants } else { Layer::Depth((row - self.rows[track]) as u32) };
        Some(SliceId::new(TrackId::new(track), layer, (id - self.firsts[row]) as usize))
    }
}
