//! Height as data: a measure as a terrain over time and sites, or as columns on the machine's own grid.
//!
//! A [`Relief`] is a measure of the tracks that a layout shows. A [`Survey`] is its tiles at one level,
//! and a [`Section`] its values over one time. The [`Surveyor`] has them worked out as the view
//! needs them, and [`SeenRelief`] places them for one camera.

mod choice;
mod grid;
mod seen;
mod survey;
mod surveyor;
mod terrain;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tracescape_analysis::measures::{Board, Field, Measure, Site};
use tracescape_core::running_sums::{Cells, RunningSums};
use tracescape_core::{Error, Nanos, Progress, TrackId};

use crate::layout::Layout;

pub use choice::is_crowd;
pub use grid::{Column, Grid};
pub use seen::{SeenRelief, Spot};
pub use survey::{Peak, Section, Survey};
pub use surveyor::Shown;
pub(crate) use surveyor::Surveyor;

/// The sums of the whole run have at most so many entries, but no fewer cells than an overview needs.
const BASE_ENTRIES: usize = 8 << 20;
const BASE_CELLS: Range<usize> = 256..8_192;

/// What height says in 3D. Workspaces store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Height {
    /// The stack, or for many ranks the measure that tells most
    #[default]
    Auto,
    /// The call stack
    Stack,
    /// The busy share
    Load,
    /// The share that is spent waiting
    Wait,
    /// How far behind the first rank to get as far
    Lateness,
    /// The delay caused: how many ranks the work holds up
    Cost,
    /// The difference in busy time from a second run
    Change,
}

impl Height {
    pub const ALL: [Self; 7] =
        [Self::Auto, Self::Stack, Self::Load, Self::Wait, Self::Lateness, Self::Cost, Self::Change];

    pub fn measure(self) -> Option<Measure> {
        use Measure as M;
        [None, None, Some(M::Load), Some(M::Wait), Some(M::Lateness), Some(M::Cost), Some(M::Change)]
            [self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Auto", "Stack", "Load", "Waiting", "Lateness", "Delay caused", "Change"][self as usize]
    }

    /// What it needs and the run does not have.
    pub fn lack(self, has_ranks: bool, has_second_run: bool) -> Option<&'static str> {
        match self {
            Self::Lateness | Self::Cost if !has_ranks => Some("ranks that communicate"),
            Self::Change if !has_second_run => Some("a second run to compare with"),
            _ => None,
        }
    }
}

/// What the 3D floor is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Placement {
    /// Time by tracks
    #[default]
    Tracks,
    /// The process grid, or else hosts by devices
    Grid,
}

pub struct Relief {
    pub field: Arc<Field>,
    /// The sites that the layout shows, in its order. A *place* is a position among them.
    pub shown: Vec<u32>,
    /// By site.
    places: Vec<Option<u32>>,
    /// The slots of each place. All have the same: the gaps between hosts would show as furrows.
    pitch: f64,
    /// Of the whole range of work. Any level as coarse as its cells is made from it.
    base: Arc<RunningSums>,
}

impl Relief {
    fn new(field: Arc<Field>, layout: &Layout, progress: &Progress) -> Result<Self, Error> {
        let placed = field.sites.all.iter().zip(0..).filter_map(|(site, nth)| {
            Some((site.worker.tracks.iter().filter_map(|track| layout.places[track.index()]).min()?, nth))
        });
        let mut placed: Vec<(u32, u32)> = placed.collect();
        placed.sort_unstable();
        let shown: Vec<u32> = placed.iter().map(|own| own.1).collect();
        let mut places = vec![None; field.sites.all.len()];
        shown.iter().zip(0..).for_each(|(&site, place)| places[site as usize] = Some(place));

        let work = &field.sites.work;
        let cells = (BASE_ENTRIES / shown.len().max(1)).clamp(BASE_CELLS.start, BASE_CELLS.end);
        let base = field.sums(&shown, Cells::covering(work, level_for(work, cells)), progress)?.into();
        let pitch = layout.framed_slots() / shown.len().max(1) as f64;
        Ok(Self { field, shown, places, pitch, base })
    }

    pub fn measure(&self) -> Measure {
        self.field.measure
    }

    pub fn work(&self) -> &Range<Nanos> {
        &self.field.sites.work
    }

    pub fn site(&self, place: usize) -> &Site {
        &self.field.sites.all[self.shown[place] as usize]
    }

    pub fn place_of(&self, track: TrackId) -> Option<usize> {
        Some(self.places[self.field.sites.of_track(track)?]? as usize)
    }

    pub fn slots(&self, places: &Range<usize>) -> Range<f64> {
        places.start as f64 * self.pitch..places.end as f64 * self.pitch
    }

    /// What its sites are called.
    pub fn noun(&self) -> &'static str {
        match &self.field.sites {
            sites if sites.ranks == sites.all.len() => "rank",
            sites if sites.all.iter().take(64).all(|site| site.worker.is_gpu) => "GPU",
            _ => "worker",
        }
    }

    fn board(&self, progress: &Progress) -> Result<Board, Error> {
        Board::of(&self.field, &self.shown, progress)
    }
}

/// The finest level at which `time` is no longer than so many cells.
fn level_for(time: &Range<Nanos>, cells: usize) -> u32 {
    (time.end.abs_diff(time.start).div_ceil(cells as u64)).next_power_of_two().ilog2()
}
