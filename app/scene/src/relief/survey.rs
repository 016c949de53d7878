//! A relief's values at one level of detail, or over one time.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rayon::prelude::*;
use tracescape_analysis::measures::{Spread, odd_ones};
use tracescape_core::running_sums::{Cells, RunningSums, Windows};
use tracescape_core::{Error, Nanos, Progress, paging};
use tracescape_shaders::{Patch, TILE_CELLS, Tile};

use super::{Relief, level_for};

/// The most cells across the span.
pub(super) const SPAN_CELLS: usize = 192;
/// A value is the mean over this many cells, or the nearest whole number of iterations.
const WINDOW_CELLS: f64 = 9.0;
/// Of several periods, the longest of up to so many cells counts.
const SHORT_PERIOD: f64 = 14.0;
/// An iteration of more cells is shown from the inside, through a narrow window.
const LONGEST_PERIOD: f64 = 100.0;
/// A peak is looked for at every so many edges.
const PEAK_EDGES: usize = 8;
const SAMPLED: usize = 65;
const MAX_ODD: usize = 3;
/// Of the greatest value. A site that differs by less is not pointed at.
pub(super) const ODD: f32 = 0.04;
/// Up to so many sites get sums of cells half as long, for a truer window.
const FINELY_SUMMED: usize = 8_192;

#[derive(Clone)]
struct Surveyed {
    patch: Patch,
    spread: Spread,
    /// By place: the sum of its values at the edges.
    totals: Arc<[f32]>,
    edges: usize,
    peaks: Vec<Peak>,
}

/// The highest site at one time.
#[derive(Clone, Copy)]
pub struct Peak {
    pub time: Nanos,
    pub place: usize,
    pub value: f32,
    /// Among all sites then.
    pub usual: f32,
}

fn usual_within(sums: &RunningSums, window: [f32; 2]) -> f32 {
    Spread::of(&Vec::from_iter(
        paging::sample(0..sums.sites(), SAMPLED).map(|place| sums.mean(place, window)),
    ))
    .usual
}

pub struct Survey {
    pub relief: Arc<Relief>,
    pub level: u32,
    /// Each value is the mean over this many nanoseconds.
    pub window: f64,
    pub spread: Spread,
    /// The places that stand out over all its time, the oddest first.
    pub odd: Vec<usize>,
    tiles: Vec<Surveyed>,
}

/// The indices of the tiles that `time` touches within the range of work.
pub(super) fn tiles_of(relief: &Relief, level: u32, time: &Range<Nanos>) -> RangeInclusive<u64> {
    let work = relief.work();
    let index = |at: Nanos| Tile::at(at.min(work.end - 1).max(work.start), level).index;
    index(time.start)..=index(time.end - 1).max(index(time.start))
}

fn window_at(relief: &Relief, level: u32) -> f64 {
    let cell = f64::from(level).exp2();
    let periods = &relief.field.sites.periods;
    match periods.iter().find(|&&period| period <= SHORT_PERIOD * cell).or(periods.last()).copied() {
        _ if level == 0 => cell,
        Some(period) if period > LONGEST_PERIOD * cell => 2.0 * cell,
        Some(period) => period * (WINDOW_CELLS * cell / period).round().max(1.0),
        None => WINDOW_CELLS * cell,
    }
}

impl Surveyed {
    fn new(relief: &Relief, tile: Tile, progress: &Progress) -> Result<Self, Error> {
        let (work, time, window) = (relief.work(), tile.time(), window_at(relief, tile.level));
        let sums = if relief.base.cells.length <= 1 << tile.level {
            relief.base.clone()
        } else {
            // Near the ends of the run, a window slides inwards by its whole width.
            let reach = window.ceil() as Nanos;
            let read = (time.start - reach).max(work.start)..time.end.saturating_add(reach).min(work.end);
            let level = tile.level.saturating_sub((relief.shown.len() <= FINELY_SUMMED).into());
            relief.field.sums(&relief.shown, Cells::covering(&read, level), progress)?.into()
        };
        let windows = Windows::new(sums.cells, time.start, 1 << tile.level, window, work);
        let edge_at = |at: Nanos| ((at - time.start).max(0) >> tile.level).min(TILE_CELLS as Nanos);
        let edges: Vec<[f32; 2]> = (edge_at(work.start)..=(edge_at(work.end) + 1).min(TILE_CELLS as Nanos))
            .map(|edge| windows.at(edge as f32))
            .collect();
        let of_place = |place: usize| {
            let values = edges.iter().map(|&window| sums.mean(place, window));
            let [least, most, total] = values
                .fold([f32::MAX, f32::MIN, 0.0], |[least, most, total], value| {
                    [least.min(value), most.max(value), total + value]
                });
            // The golden ratio scatters the samples over the edges.
            let usual =
                sums.mean(place, edges[((place as f64 * 0.618).fract() * edges.len() as f64) as usize]);
            (Spread { least, usual, most }, total)
        };
        let (spreads, totals): (Vec<Spread>, Vec<f32>) =
            (0..sums.sites()).into_par_iter().map(of_place).unzip();
        progress.advance(0)?;
        let mut spread = Spread::over(&spreads);
        if sums.sites() < edges.len() {
            let all = (0..sums.sites()).flat_map(|place| edges.iter().map(move |&window| (place, window)));
            spread = Spread::of(&Vec::from_iter(all.map(|(place, window)| sums.mean(place, window))));
        }
        let peak = |(nth, &window): (usize, &[f32; 2])| {
            let values = (0..sums.sites()).map(|place| (sums.mean(place, window), place));
            let (value, place) = values.max_by(|a, b| a.0.total_cmp(&b.0))?;
            let time = time.start.saturating_add((edge_at(work.start) + nth as Nanos) << tile.level);
            Some(Peak { time, place, value, usual: usual_within(&sums, window) })
        };
        let peaks = edges.par_iter().enumerate().step_by(PEAK_EDGES).filter_map(peak).collect();
        Ok(Self {
            peaks,
            patch: Patch { tile, sums, windows },
            spread,
            totals: totals.into(),
            edges: edges.len(),
        })
    }
}

impl Survey {
    /// Of the whole range of work, at the level of an overview.
    pub(super) fn whole(relief: Relief, progress: &Progress) -> Result<Self, Error> {
        let level = level_for(relief.work(), SPAN_CELLS);
        let tiles = tiles_of(&relief, level, relief.work());
        Self::new(relief.into(), level, tiles, None, progress)
    }

    /// The tiles that an `earlier` one of the same relief has are taken from it.
    pub(super) fn new(
        relief: Arc<Relief>,
        level: u32,
        indices: RangeInclusive<u64>,
        earlier: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let known = earlier.filter(|own| Arc::ptr_eq(&own.relief, &relief)).map_or(&[][..], |own| &own.tiles);
        let surveyed = |tile: Tile| match known.iter().find(|own| own.patch.tile == tile) {
            Some(known) => Ok(known.clone()),
            None => Surveyed::new(&relief, tile, progress),
        };
        let tiles: Vec<Surveyed> =
            indices.map(|index| surveyed(Tile { level, index })).collect::<Result<_, _>>()?;
        let mut spread = Spread::over(&Vec::from_iter(tiles.iter().map(|own| own.spread)));
        spread.usual = tiles.iter().max_by_key(|own| own.edges).map_or(0.0, |own| own.spread.usual);
        let edges = tiles.iter().map(|own| own.edges).sum::<usize>() as f32;
        let mean = |place: usize| tiles.iter().map(|own| own.totals[place]).sum::<f32>() / edges;
        let means: Vec<f32> = (0..relief.shown.len()).map(mean).collect();
        let odd = odd_ones(&means, ODD * greatest(&Spread::of(&means)), MAX_ODD);
        Ok(Self { window: window_at(&relief, level), relief, level, spread, odd, tiles })
    }

    pub fn patches(&self) -> impl Iterator<Item = &Patch> {
        self.tiles.iter().map(|own| &own.patch)
    }

    pub fn peaks(&self) -> impl Iterator<Item = &Peak> {
        self.tiles.iter().flat_map(|own| &own.peaks)
    }

    /// The median of the sites at that time.
    pub fn usual(&self, time: Nanos) -> f32 {
        let (patch, edge) = self.locate(time);
        usual_within(&patch.sums, patch.windows.at(edge))
    }

    pub(super) fn covers(&self, time: &Range<Nanos>) -> bool {
        tiles_of(&self.relief, self.level, time)
            .all(|index| self.patches().any(|patch| patch.tile.index == index))
    }

    /// The patch that has that time or is nearest to it, and the time in its cells.
    pub fn locate(&self, time: Nanos) -> (&Patch, f32) {
        let nth = self
            .tiles
            .iter()
            .position(|own| time < own.patch.tile.time().end)
            .unwrap_or(self.tiles.len() - 1);
        let patch = &self.tiles[nth].patch;
        let cells = time.saturating_sub(patch.tile.time().start) as f64 / f64::from(self.level).exp2();
        (patch, cells.clamp(0.0, TILE_CELLS as f64) as f32)
    }

    pub fn value(&self, place: usize, time: Nanos) -> f32 {
        let (patch, edge) = self.locate(time);
        patch.sums.mean(place, patch.windows.at(edge))
    }

    /// Over the window around that time, on the survey's own scale about what is `usual` in the whole run.
    pub(super) fn section(&self, time: Nanos, usual: f32) -> Section {
        let (patch, edge) = self.locate(time);
        let (window, cells) = (patch.windows.at(edge), patch.sums.cells);
        let [start, end] = window.map(|at| cells.start + (f64::from(at) * cells.length as f64) as Nanos);
        let section = Section::of(&patch.sums, window, start..end);
        let spread = Spread { usual, ..Spread::over(&[self.spread, section.spread, Spread::of(&[usual])]) };
        Section { spread, moment: Some(time), ..section }
    }
}

fn greatest(spread: &Spread) -> f32 {
    spread.most.max(-spread.least)
}

/// Each site's mean over one time.
pub struct Section {
    pub time: Range<Nanos>,
    /// The playhead, if the time is the window around it.
    pub moment: Option<Nanos>,
    /// By place.
    pub values: Vec<f32>,
    /// For the scale. That of a moment is its survey's, so that playback keeps one.
    pub spread: Spread,
    pub usual: f32,
    pub odd: Vec<usize>,
}

impl Section {
    fn of(sums: &RunningSums, window: [f32; 2], time: Range<Nanos>) -> Self {
        let values: Vec<f32> = (0..sums.sites()).map(|place| sums.mean(place, window)).collect();
        let spread = Spread::of(&values);
        Self {
            time,
            moment: None,
            usual: spread.usual,
            odd: odd_ones(&values, ODD * greatest(&spread), MAX_ODD),
            spread,
            values,
        }
    }

    /// From the sums of the whole run, and exact if it is of all the work.
    pub(super) fn estimate(relief: &Relief, time: &Range<Nanos>) -> Self {
        let sums = &relief.base;
        if time == relief.work() {
            // The first cell and the last reach past the work, where there is nothing.
            let mut section = Self::of(sums, [0.0, sums.cells.count as f32], time.clone());
            let stretch = sums.cells.time().end.abs_diff(sums.cells.start) as f32
                / (time.end - time.start).max(1) as f32;
            section.values.iter_mut().for_each(|value| *value *= stretch);
            let spread = Spread::of(&section.values);
            return Self { spread, usual: spread.usual, ..section };
        }
        let windows = Windows::new(sums.cells, time.start, 0, f64::INFINITY, time);
        Self::of(sums, windows.at(0.0), time.clone())
    }

    pub(super) fn exact(relief: &Relief, time: &Range<Nanos>, progress: &Progress) -> Result<Self, Error> {
        Ok(Self::of(&relief.field.sums(&relief.shown, Cells::one(time), progress)?, [0.0, 1.0], time.clone()))
    }
}
