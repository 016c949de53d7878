//! Where the user stands. One camera serves both views, so they share their time and place.

use glam::{DVec2, FloatExt};
use tracescape_core::Nanos;

/// A move covers 95% of its way in three of these.
const EASING_SECONDS: f64 = 0.05;
const SWITCH_SECONDS: f64 = 0.35;
const RELIEF_SECONDS: f64 = 0.5;
const GRID_SECONDS: f64 = 0.7;

/// A time finer than a nanosecond. An `f64` alone would move in visible steps far into a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub nanos: Nanos,
    pub fraction: f64,
}

impl Moment {
    pub fn at(nanos: Nanos) -> Self {
        Self { nanos, fraction: 0.0 }
    }

    pub fn plus(self, nanos: f64) -> Self {
        let sum = self.fraction + nanos;
        Self { nanos: self.nanos.saturating_add(sum.floor() as Nanos), fraction: sum - sum.floor() }
    }

    pub fn since(self, earlier: Self) -> f64 {
        self.nanos.saturating_sub(earlier.nanos) as f64 + self.fraction - earlier.fraction
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Camera {
    pub centre: Moment,
    /// The nanoseconds across the plot. In 3D, across the stage if that is narrower.
    pub span: f64,
    /// 0 when flat, 1 in 3D.
    pub solidity: f64,

    // The flat view.
    pub row_points: f64,
    pub top_row: f64,

    // The 3D view orbits a focus at `centre`, `slot` and `height`.
    pub yaw: f64,
    pub pitch: f64,
    pub zoom: f64,
    pub slot: f64,
    /// In rows above the ground.
    pub height: f64,
    /// Stretches the ground, so that towers hide less.
    pub spacing: f64,
    /// Where the focus is on the screen, in plot sizes from the plot's centre.
    pub shift: DVec2,
    /// Up to a half the skylines sink, and from there a measure rises.
    pub relief: f64,
    /// 0 on the tracks, 1 on the grid.
    pub grid: f64,
    /// The focus on the grid, from -0.5 at its left to 0.5. The other way it goes by `slot`.
    pub across: f64,
}

impl Camera {
    pub fn is_3d(&self) -> bool {
        self.solidity > 0.5
    }

    pub fn is_grid(&self) -> bool {
        self.is_3d() && self.grid > 0.5
    }

    /// Moves towards `target` as far as `seconds` allow, the same however they are split up. `leisure` is
    /// how many times as long as usual that takes.
    pub fn ease(&mut self, target: &Self, seconds: f64, leisure: f64) {
        let left = (-seconds / (EASING_SECONDS * leisure)).exp();
        let switch =
            |from: f64, to: f64, whole: f64| to.clamp(from - seconds / whole, from + seconds / whole);
        let ease = |from: f64, to: f64| to + (from - to) * left;
        // Centre and span ease alike, which keeps the point under the cursor still. So do
        // the rows' scale and offset, by way of the rows that fit in a point.
        *self = Self {
            centre: target.centre.plus(self.centre.since(target.centre) * left),
            span: ease(self.span, target.span),
            solidity: switch(self.solidity, target.solidity, SWITCH_SECONDS),
            relief: switch(self.relief, target.relief, RELIEF_SECONDS),
            grid: switch(self.grid, target.grid, GRID_SECONDS),
            across: ease(self.across, target.across),
            row_points: ease(self.row_points.recip(), target.row_points.recip()).recip(),
            top_row: ease(self.top_row, target.top_row),
            yaw: ease(self.yaw, target.yaw),
            pitch: ease(self.pitch, target.pitch),
            zoom: ease(self.zoom.recip(), target.zoom.recip()).recip(),
            slot: ease(self.slot, target.slot),
            height: ease(self.height, target.height),
            spacing: ease(self.spacing, target.spacing),
            shift: target.shift.lerp(self.shift, left),
        };
        if self.is_at(target) {
            *self = *target;
        }
    }

    /// To within a fraction of a pixel.
    fn is_at(&self, target: &Self) -> bool {
        let apart = [
            self.centre.since(target.centre) / target.span,
            self.span / target.span - 1.0,
            self.row_points / target.row_points - 1.0,
            (self.top_row - target.top_row) * target.row_points / 1000.0,
            self.yaw - target.yaw,
            self.pitch - target.pitch,
            self.zoom / target.zoom - 1.0,
            (self.slot - target.slot) / 10.0,
            (self.height - target.height) / 30.0,
            self.spacing / target.spacing - 1.0,
            self.shift.distance(target.shift),
            self.across - target.across,
        ];
        (self.solidity, self.relief, self.grid) == (target.solidity, target.relief, target.grid)
            && apart.iter().all(|apart| apart.abs() < 3e-4)
    }

    /// The switch between the views starts and ends gently.
    pub fn eased_solidity(&self) -> f64 {
        (self.solidity * self.solidity).lerp(1.0 - (1.0 - self.solidity).powi(2), self.solidity)
    }
}
