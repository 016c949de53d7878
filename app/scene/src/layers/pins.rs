//! Search hits and outliers on a relief, which shows no slices to carry their marks.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use egui::{Rect, Shape, vec2};
use rayon::prelude::*;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::paging::{self, PackedSlice, RowView};
use tracescape_core::running_sums::Cells;
use tracescape_core::{Error, Nanos, Progress, TrackId};

use super::canvas::{Canvas, Stage};
use super::layer::SceneLayer;
use crate::readout::Readout;
use crate::relief::Relief;
use crate::styling::Styling;

/// One pin stands for 2^this cells of the terrain, and for one of so many bands of its sites.
const CELLS_A_PIN: u32 = 1;
const BANDS: usize = 96;
/// Outliers at one time on more than one in so many bands, and on so many at least, get no pins.
const CROWD: usize = 16;

#[derive(Clone, Copy)]
struct Pin {
    place: usize,
    time: Nanos,
    is_hit: bool,
}

/// With the places that are looked at, and how many of them share a pin.
type Question = (Same<Relief>, Same<Styling>, Cells, Range<usize>, usize);

#[derive(Default)]
pub(super) struct Pins(Memo<Question, Vec<Pin>>);

/// A hit comes before an outlier.
fn find(
    (Same(relief), Same(styling), cells, places, shared): &Question,
    progress: &Progress,
) -> Result<Vec<Pin>, Error> {
    let (tracks, time, has_hits) =
        (styling.tracks(), cells.time(), styling.request.highlight.marked.is_some());
    let level = cells.length.ilog2().saturating_sub(2);
    let placed = (0..tracks.len()).filter(|&track| has_hits || paging::has_outlier(&tracks[track]));
    let placed = placed.filter_map(|track| Some((relief.place_of(TrackId::new(track))?, track)));
    let mut placed: Vec<(usize, usize)> = placed.filter(|(place, _)| places.contains(place)).collect();
    placed.sort_unstable();
    let of_band = |band: &[(usize, usize)]| {
        let mut pins: Vec<Option<Pin>> = vec![None; cells.count];
        for &(place, track) in band {
            progress.advance(0)?;
            for row in tracks[track].layers().map(|layer| tracks[track].row(layer)) {
                RowView { only_outliers: !has_hits, ..RowView::new(row, level) }.parts(&time, |part| {
                    let part = part.read_through();
                    for (slice, packed) in part.touching(&time).map(|at| (part.get(at), part.packed()[at])) {
                        let is_hit = styling.is_hit(slice.label);
                        if is_hit || packed.label & PackedSlice::OUTLIER != 0 {
                            let time = slice.start.max(time.start).midpoint(slice.end.min(time.end));
                            let pin = &mut pins[(cells.position(time) as usize).min(cells.count - 1)];
                            *pin =
                                pin.filter(|own| own.is_hit >= is_hit).or(Some(Pin { place, time, is_hit }));
                        }
                    }
                });
            }
        }
        Ok(Vec::from_iter(pins.into_iter().flatten()))
    };
    let bands = placed.par_chunk_by(|a, b| a.0 / shared == b.0 / shared).map(of_band);
    let mut pins = bands.collect::<Result<Vec<_>, Error>>()?.concat();
    // What many sites do at once is no outlier among them.
    let (mut counts, cell) =
        (vec![0; cells.count + 2], |pin: &Pin| (cells.position(pin.time) as usize).min(cells.count - 1));
    pins.iter().filter(|pin| !pin.is_hit).for_each(|pin| counts[cell(pin) + 1] += 1);
    let many = (places.len().min(relief.shown.len()) / shared / CROWD).max(CROWD);
    pins.retain(|pin| pin.is_hit || counts[cell(pin)..][..3].iter().sum::<usize>() <= many);
    Ok(pins)
}

impl SceneLayer for Pins {
    fn prepare(&mut self, stage: &Stage, _: &mut Readout) -> bool {
        let Some(seen) = &stage.visible.relief else { return true };
        let (survey, all) = (&seen.survey, 0..seen.relief().shown.len());
        let (cells, places, shared) = match (seen.settled_grid(), seen.rows.first().zip(seen.rows.last())) {
            (Some(grid), _) => (Cells::one(&grid.section.time), all, 1),
            (None, Some((first, last))) => {
                let shared = ((last.band.sites.end - first.band.sites.start) / BANDS).next_power_of_two();
                let round = BANDS.next_power_of_two() * shared;
                let places =
                    first.band.sites.start / round * round..last.band.sites.end.next_multiple_of(round);
                let mut times = survey.patches().map(|patch| patch.tile.time());
                let Some(first) = times.next() else { return true };
                let time = first.start..times.last().unwrap_or(first).end;
                (Cells::covering(&time, survey.level + CELLS_A_PIN), places, shared)
            }
            (None, None) => return true,
        };
        let question =
            (Same(survey.relief.clone()), Same(stage.styled.styling.clone()), cells, places, shared);
        let asked = question.clone();
        self.0.cancel_unless(|running| !stage.waits || *running == question);
        self.0.ask(&question, if stage.waits { Duration::MAX } else { Duration::ZERO }, move |progress| {
            Ok(find(&asked, progress)?)
        })
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let (Some(seen), projection, theme) = (&canvas.visible.relief, canvas.projection, canvas.theme)
        else {
            return;
        };
        let Some((_, pins)) =
            self.0.latest().filter(|(asked, _)| Arc::ptr_eq(&asked.0.0, &seen.survey.relief))
        else {
            return;
        };
        let time = seen.settled_grid().map_or(projection.time(), |grid| grid.section.time.clone());
        let mut taken = rustc_hash::FxHashSet::default();
        for is_hit in [true, false] {
            for pin in pins.iter().filter(|pin| pin.is_hit == is_hit && time.contains(&pin.time)) {
                let top = seen
                    .box_of(projection, pin.place, &(pin.time..pin.time))
                    .map(|own| own.centre().with_y(own.max.y));
                let at = top.and_then(|top| projection.project(top));
                if let Some(at) =
                    at.filter(|at| taken.insert([at.x / 6.0, at.y / 4.0].map(|side| side as i32)))
                {
                    let (colour, size) = if is_hit {
                        (theme.accent.0, vec2(6.0, 4.0))
                    } else {
                        (theme.outlier.0, vec2(4.0, 2.0))
                    };
                    canvas.over_plot(Shape::rect_filled(
                        Rect::from_center_size(at.round(), size),
                        0.0,
                        colour,
                    ));
                }
            }
        }
    }
}
