//! The messages that are under way at the playhead, between the grid's columns.

use std::ops::Range;
use std::sync::Arc;

use tracescape_analysis::communication::message_bytes;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::model::internals;
use tracescape_core::{Error, Nanos, Progress};

use super::canvas::{Canvas, Stage};
use super::layer::SceneLayer;
use super::ribbon::{Ribbon, width_for};
use crate::readout::Readout;
use crate::relief::Relief;

/// Messages are gathered for two stretches of 2^this cells of the terrain at a time.
const STRETCH: u32 = 4;
/// Of more, an even sample is kept.
const MAX_GATHERED: usize = 60_000;
/// Those to the oddest columns come first.
const MAX_DRAWN: usize = 160;
/// A quicker message is shown for so many cells, or no frame would catch it.
const SHORTEST: Nanos = 3;

/// Messages that pass more columns than this are fainter.
const NEAR: f32 = 4.0;

struct Message {
    places: [usize; 2],
    time: Range<Nanos>,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct InFlight(Memo<(Same<Relief>, Range<Nanos>), Vec<Message>>);

fn gather(relief: &Relief, time: &Range<Nanos>, progress: &Progress) -> Result<Vec<Message>, Error> {
    let trace = &relief.field.trace;
    let sizes: Vec<Option<u64>> = trace.labels().map(|label| message_bytes(trace, label)).collect();
    let (mut kept, mut met, mut stride) = (Vec::new(), 0_usize, 1);
    for page in internals::flows(trace).pages_near(time) {
        progress.advance(0)?;
        for flow in page.read().filter(|flow| flow.from.time < time.end && flow.to.time >= time.start) {
            let places = [flow.from, flow.to].map(|end| relief.place_of(end.slice.track));
            let ([Some(from), Some(to)], Some(bytes)) = (places, sizes[flow.label.index()]) else { continue };
            met += 1;
            // The golden ratio scatters the sample over a rank's neighbours.
            let turn = met.wrapping_mul(0x9e37_79b9) >> 16;
            if turn.is_multiple_of(stride) {
                kept.push((turn, Message { places: [from, to], time: flow.from.time..flow.to.time, bytes }));
            }
            if kept.len() > MAX_GATHERED {
                stride *= 2;
                kept.retain(|(turn, _)| turn.is_multiple_of(stride));
            }
        }
    }
    kept.sort_by_key(|(turn, _)| turn.reverse_bits());
    Ok(kept.into_iter().map(|(_, message)| message).collect())
}

impl SceneLayer for InFlight {
    fn prepare(&mut self, stage: &Stage, _: &mut Readout) -> bool {
        let seen = stage.visible.relief.as_ref().filter(|_| stage.view.style.shows_flows);
        let Some((seen, now)) = seen.and_then(|seen| Some((seen, seen.settled_grid()?.section.moment?)))
        else {
            return true;
        };
        let (cell, level) = (1 << seen.survey.level, seen.survey.level + STRETCH);
        let start = now >> level << level;
        let question =
            (Same(seen.survey.relief.clone()), start - SHORTEST * cell..start.saturating_add(2 << level));
        let (Same(relief), time) = question.clone();
        self.0.cancel_unless(|running| !stage.waits || *running == question);
        self.0.ask(&question, stage.patience(), move |progress| Ok(gather(&relief, &time, progress)?))
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let Some(seen) = canvas.visible.relief.as_ref().filter(|_| canvas.view.style.shows_flows) else {
            return;
        };
        let Some((grid, now)) = seen.settled_grid().and_then(|grid| Some((grid, grid.section.moment?)))
        else {
            return;
        };
        let Some((_, messages)) =
            self.0.latest().filter(|(asked, _)| Arc::ptr_eq(&asked.0.0, &seen.survey.relief))
        else {
            return;
        };
        let under_way = messages.iter().filter_map(|message| {
            let length = (message.time.end - message.time.start).max(SHORTEST << seen.survey.level);
            let share = Some((now - message.time.start) as f32 / length as f32)
                .filter(|share| (0.0..1.0).contains(share))?;
            let [from, to] = message.places.map(|place| grid.column_of(place));
            Some((from?, to?, share, message.bytes)).filter(|(from, to, ..)| from.place != to.place)
        });
        let mut under_way: Vec<_> = under_way.collect();
        let oddness = |value: f32| (4.0 * seen.scale.shade(value).abs()) as i32;
        under_way.sort_by_key(|(from, to, ..)| -oddness(from.value).max(oddness(to.value)));
        let most = under_way.iter().map(|own| own.3).max().unwrap_or(0);
        for (from, to, share, bytes) in under_way.into_iter().take(MAX_DRAWN) {
            let ends = [from, to].map(|column| column.bounds.centre().with_y(column.bounds.max.y));
            // Those that wrap around a periodic grid would hide the rest.
            let squares =
                ends[0].with_y(0.0).distance(ends[1].with_y(0.0)) / (from.bounds.max.x - from.bounds.min.x);
            let strength = (NEAR / squares as f32).clamp(0.2, 0.9);
            let (head, colour) = (0.35 + 0.65 * share, canvas.theme.text.0.gamma_multiply(strength));
            let ribbon = Ribbon::arrow(ends, width_for(bytes, most, 1.3), colour);
            canvas.ribbon(Ribbon { part: [(head - 0.75).max(0.0), head], head: 4.5, ..ribbon });
        }
    }
}
