//! Sweeps a track's stack for each slice's parent and self time, as the profile has them.

use std::cell::Cell;
use std::ops::Range;

use datafusion::common::{DataFusionError, Result};
use tracescape_core::model::{Part, internals};
use tracescape_core::sweep::{Cursor, lasting, sweep};
use tracescape_core::{Layer, Nanos, Role, Slice, SliceId, Trace, TrackId};

use super::scan::{BATCH_ROWS, Output};
use super::slice_rows::{Kinship, NULL, Rows};

/// The slice that was last taken from a row. Its children are yet to come.
#[derive(Clone, Copy)]
struct Open {
    id: SliceId,
    slice: Slice,
    kinship: Kinship,
    /// Until when its children cover it.
    covered: Nanos,
    /// The row of the slice that its children take their time from: an echo has none of its own.
    timed: Option<usize>,
}

/// Adds those that start within `time` and that it `keeps`. Self times are right only if it `needs_children`.
pub(super) fn add_track(
    (trace, id): (&Trace, TrackId),
    time: &Range<Nanos>,
    needs_children: bool,
    mut keeps: impl FnMut(SliceId, &Slice) -> bool,
    (rows, output): (&mut Rows, &Output),
) -> Result<()> {
    let track = trace.track(id);
    let last_end = |row| {
        Some(internals::first_from(row, time.end))
            .filter(|&after| after > 0)
            .map(|after| row.get(after - 1).end)
    };
    let end = track.rows().iter().filter(|_| needs_children).filter_map(last_end).fold(time.end, Nanos::max);
    // One of no length has a parent that ends just as it starts.
    let swept = time.start - 1..end;
    let (layers, has_failed, mut outcome) = (Vec::from_iter(track.layers()), Cell::new(false), Ok(()));
    let (skips, mut open) = (|_: &Part| has_failed.get(), vec![None::<Open>; layers.len()]);
    let mut close = |done: Option<Open>, rows: &mut Rows| {
        let kept = done.filter(|own| time.contains(&own.slice.start) && keeps(own.id, &own.slice));
        kept.map_or(Ok(()), |own| rows.add(own.id, std::iter::once((0, own.slice)), own.kinship))
    };
    let (cursors, mut taken) =
        (layers.iter().map(|&layer| (Cursor::new(track.row(layer), &swept, Some(&skips)), ())), 0);
    let whole = sweep(trace, (), cursors, |outer, level| {
        let (row, part, at) = (outer.len() - 1, level.cursor.part(), level.cursor.within.start);
        let (slice, id) = (part.get(at), SliceId::new(id, layers[row], part.first_index() + at));
        let reach = slice.end + Nanos::from(id.layer == Layer::Instants);
        let parent = lasting(outer, reach)
            .checked_sub(1)
            .filter(|_| internals::nests(track))
            .and_then(|row| open[row]);
        let (is_echo, timed) =
            (trace.role(slice.label) == Role::Echo, parent.and_then(|parent| parent.timed));
        let caller = timed.filter(|_| !is_echo && !slice.unfinished).and_then(|row| open[row].as_mut());
        if let Some(Open { kinship, covered, .. }) = caller.filter(|own| !own.slice.unfinished) {
            kinship.self_time -= (slice.end - slice.start.max(*covered)).max(0);
            *covered = slice.end.max(*covered);
        }
        let kinship = Kinship {
            parent: parent.map_or(NULL, |parent| rows.id(parent.id)),
            self_time: if slice.unfinished {
                NULL
            } else if is_echo {
                0
            } else {
                slice.duration()
            },
        };
        let timed = if is_echo { timed } else { Some(row) };
        let mut step =
            close(open[row].replace(Open { id, slice, kinship, covered: slice.start, timed }), rows);
        taken += 1;
        if taken % BATCH_ROWS == 0 {
            step = step.and_then(|()| output.advance(BATCH_ROWS));
        }
        if step.is_err() && !has_failed.replace(true) {
            outcome = step;
        }
        level.end = slice.end;
        level.cursor.step();
    });
    outcome?;
    whole.map_err(|error| DataFusionError::External(error.into()))?;
    open.into_iter().try_for_each(|last| close(last, rows))?;
    output.advance(taken % BATCH_ROWS)
}
