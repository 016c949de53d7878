//! A relief as one camera sees it.

use std::ops::Range;
use std::sync::Arc;

use egui::{Color32, Pos2};
use glam::DVec3;
use tracescape_analysis::measures::{Measure, Spread};
use tracescape_common::theme::{Theme, rgb};
use tracescape_core::{Nanos, TrackId};
use tracescape_shaders::{TerrainRow, TerrainScale};

use super::{Grid, Relief, Shown, Survey, terrain};
use crate::projection::{Bounds, Projection};

/// What is 0 still stands this high, and anything more by as much again.
const PLINTH: f64 = 3.0;
/// Of the scale's height. The ramp reaches this far at least, so that noise stays calm.
const LEAST_REACH: f32 = 0.2;
const NEEDLE_SHADE: f32 = 0.2;

pub struct SeenRelief {
    pub survey: Arc<Survey>,
    pub next: Option<Arc<Survey>>,
    pub spread: Spread,
    /// The values at the floor and at full height.
    pub limits: [f32; 2],
    pub scale: TerrainScale,
    /// None once the terrain has made way for the grid.
    pub rows: Vec<TerrainRow>,
    pub grid: Option<Grid>,
}

/// Where a ray meets the relief.
pub struct Spot {
    pub point: DVec3,
    /// The site whose value shows there, and how many it stands for.
    pub place: usize,
    pub among: usize,
    pub value: f32,
    pub time: Range<Nanos>,
}

/// To a figure whose half is round too.
fn rounded_up(value: f32) -> f32 {
    let power = 10_f32.powf(value.log10().floor());
    let steps = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0].map(|factor| factor * power);
    steps.into_iter().find(|&step| step >= value * 0.9999).unwrap_or(10.0 * power)
}

fn limits(measure: Measure, spread: &Spread) -> [f32; 2] {
    let least_top = match measure {
        Measure::Load | Measure::Lateness | Measure::Cost => 1.0,
        Measure::Wait | Measure::Change => 0.1,
    };
    let top = if measure == Measure::Load { 1.0 } else { rounded_up(spread.most.max(least_top)) };
    [
        if spread.least < -0.001 { -rounded_up(-spread.least) } else { 0.0 },
        if measure.is_share() { top.min(1.0) } else { top },
    ]
}

pub(super) fn smooth(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

impl SeenRelief {
    /// None while the skylines stand.
    pub fn new(projection: &Projection, shown: &Shown, theme: &Theme) -> Option<Self> {
        let lift = Some(smooth(2.0 * projection.relief - 1.0)).filter(|_| projection.relief >= 0.5)?;
        let grid = shown.board.clone().zip(shown.section.clone()).filter(|_| projection.grid > 0.0);
        let has_terrain = grid.is_none() || projection.grid < 0.5;
        let spread = grid.as_ref().filter(|_| !has_terrain).map_or(shown.survey.spread, |own| own.1.spread);
        let measure = shown.survey.relief.measure();
        let limits @ [bottom, top] = limits(measure, &spread);
        // The terrain sinks as the columns set out, and those grow as they arrive.
        let lift = lift * if grid.is_some() { smooth((2.0 * projection.grid - 1.0).abs()) } else { 1.0 };
        let rise = (projection.proportions.relief * lift) as f32 / (top - bottom);
        let least_reach = LEAST_REACH * (top - bottom);
        let scale = TerrainScale {
            ramp: TerrainScale::ramp_of(theme.relief_ramp().map(rgb)),
            zero: (projection.y(0.0) + PLINTH) as f32 - bottom * rise,
            rise,
            least: if measure.is_share() { (PLINTH * lift) as f32 } else { 0.0 },
            usual: spread.usual,
            reach: [spread.usual - spread.least, spread.most - spread.usual]
                .map(|reach| reach.max(least_reach)),
            least_shade: if measure.is_share() { NEEDLE_SHADE } else { 0.0 },
            padding: 0.0,
        };
        let relief = &shown.survey.relief;
        Some(Self {
            rows: if has_terrain {
                terrain::rows(projection, relief, scale.y(top).into())
            } else {
                Vec::new()
            },
            grid: grid.map(|(board, section)| Grid::new(projection, relief, board, section, &scale)),
            survey: shown.survey.clone(),
            next: shown.next.clone(),
            spread,
            limits,
            scale,
        })
    }

    pub fn relief(&self) -> &Relief {
        &self.survey.relief
    }

    /// The grid, once the terrain has made way for it.
    pub fn settled_grid(&self) -> Option<&Grid> {
        self.grid.as_ref().filter(|_| self.rows.is_empty())
    }

    pub fn colour(&self, value: f32, theme: &Theme) -> Color32 {
        theme.relief(self.scale.shade(value))
    }

    /// The most sites that one row or column stands for.
    pub fn most_merged(&self) -> usize {
        let of_rows = self.rows.iter().map(|row| row.band.sites.len());
        let of_columns = self.settled_grid().into_iter().flat_map(|grid| &grid.columns).map(|own| own.among);
        of_rows.chain(of_columns).max().unwrap_or(0)
    }

    /// The floor that it covers.
    pub fn footprint(&self, projection: &Projection) -> Bounds {
        match self.settled_grid() {
            Some(grid) => grid.footprint(projection, [0, 0], grid.board.size),
            None => {
                terrain::bounds(projection, self.relief(), &(0..self.relief().shown.len()), projection.y(0.0))
            }
        }
    }

    /// That site's column, or its stretch of the surface during `time`. Along x it may reach past the stage.
    pub fn box_of(&self, projection: &Projection, place: usize, time: &Range<Nanos>) -> Option<Bounds> {
        if let Some(grid) = self.settled_grid() {
            return grid.column_of(place).map(|column| column.bounds);
        }
        let merged = self.rows.get(self.rows.partition_point(|row| row.band.sites.end <= place));
        let places = merged.map(|row| row.band.sites.clone()).filter(|own| own.contains(&place));
        let shown = projection.time();
        let middle = time.start.max(shown.start).midpoint(time.end.min(shown.end));
        let top = f64::from(self.scale.y(self.survey.value(place, middle)));
        let bounds = terrain::bounds(projection, self.relief(), &places.unwrap_or(place..place + 1), top);
        let bounds = Bounds { min: bounds.min.with_y(top - PLINTH), ..bounds };
        Some(bounds.with_x(projection.axis.x(time.start)..projection.axis.x(time.end)))
    }

    /// From the least track in view to the greatest.
    pub fn tracks(&self) -> Option<[TrackId; 2]> {
        let (first, last) = (self.rows.first()?, self.rows.last()?);
        let [a, b] = [first.band.sites.start, last.band.sites.end - 1]
            .map(|place| &self.relief().site(place).worker.tracks);
        Some([a[0].min(b[0]), a[a.len() - 1].max(b[b.len() - 1])])
    }

    pub fn spot(&self, projection: &Projection, at: Pos2) -> Option<Spot> {
        let ray = Some(projection.ray(at)).filter(|_| projection.plot.contains(at))?;
        match self.settled_grid() {
            Some(grid) => grid.spot(ray),
            None => terrain::spot(self, projection, ray),
        }
    }
}
