//! Which tracks are shown, and in what order: the pinned ones, then the others by host and device.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracescape_core::model::Busy;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::Roster;
use tracescape_core::{Role, Row, Trace, Track, TrackId};

use crate::aggregation::{Grouping, Stack};

/// What the user chose.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arrangement {
    pub grouping: Grouping,
    pub stack: Stack,
    /// The only devices shown.
    pub isolated: Option<Range<usize>>,
    pub sorting: Sorting,
    /// They come first, whatever is isolated.
    pub pinned: Vec<TrackId>,
    pub hidden: BTreeSet<TrackId>,
}

/// Workspaces store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Sorting {
    #[default]
    Recorded,
    Name,
    Busiest,
    Idlest,
    MostSlices,
}

impl Sorting {
    pub const ALL: [Self; 5] = [Self::Recorded, Self::Name, Self::Busiest, Self::Idlest, Self::MostSlices];

    pub fn title(self) -> &'static str {
        ["As recorded", "By name", "Busiest first", "Idlest first", "Most slices first"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrackChange {
    Pin(Vec<TrackId>),
    Unpin(Vec<TrackId>),
    Hide(Vec<TrackId>),
    Unhide(Vec<TrackId>),
    Sort(Sorting),
    /// The selection's track.
    TogglePin,
    HideSelected,
    ShowAll,
}

impl TrackChange {
    pub fn names_tracks(&self) -> bool {
        matches!(self, Self::Pin(_) | Self::Unpin(_) | Self::Hide(_) | Self::Unhide(_))
    }
}

impl Arrangement {
    pub(crate) fn changed(mut self, change: TrackChange, selected: Option<TrackId>) -> Self {
        let set = |tracks: Vec<TrackId>| tracks.into_iter().collect::<BTreeSet<_>>();
        match change {
            TrackChange::Pin(tracks) => {
                self = self.changed(TrackChange::Unpin(tracks.clone()), None);
                self.hidden = &self.hidden - &set(tracks.clone());
                self.pinned.extend(tracks);
            }
            TrackChange::Unpin(tracks) => {
                let tracks = set(tracks);
                self.pinned.retain(|track| !tracks.contains(track));
            }
            TrackChange::Hide(tracks) => {
                self.hidden.extend(&tracks);
                self.pinned.retain(|track| !self.hidden.contains(track));
            }
            TrackChange::Unhide(tracks) => self.hidden = &self.hidden - &set(tracks),
            TrackChange::Sort(sorting) => self.sorting = sorting,
            TrackChange::TogglePin => {
                let is_pinned = selected.is_some_and(|track| self.pinned.contains(&track));
                let change = if is_pinned { TrackChange::Unpin } else { TrackChange::Pin };
                return self.changed(change(selected.into_iter().collect()), None);
            }
            TrackChange::HideSelected => {
                return self.changed(TrackChange::Hide(selected.into_iter().collect()), None);
            }
            TrackChange::ShowAll => (self.hidden, self.isolated) = Default::default(),
        }
        self
    }
}

/// By device: whether it is a GPU that the trace's threads launch work on, through CUDA or its like.
pub fn fed_gpus(trace: &Trace) -> Vec<bool> {
    match Kind::any(trace, |kind| kind == Kind::GpuCall) {
        true => Roster::whole(trace).gpu_devices(),
        false => vec![false; trace.devices().len()],
    }
}

/// The devices in order, each with all its tracks in order. A device ranks as its foremost thread does,
/// and a GPU by all its streams together. Tracks that are neither busy nor idle come last.
pub fn sorted(trace: &Trace, sorting: Sorting) -> Vec<(usize, Vec<TrackId>)> {
    let busy = matches!(sorting, Sorting::Busiest | Sorting::Idlest).then(|| Busy::at_once(trace)).flatten();
    let rank_by = |share: fn(&Busy, TrackId) -> Option<f64>, track: usize| {
        let share = busy.and_then(|busy| share(busy, TrackId::new(track)));
        match sorting {
            Sorting::Recorded | Sorting::Name => 0.0,
            Sorting::Busiest => share.map_or(f64::MAX, |share| -share),
            Sorting::Idlest => share.unwrap_or(f64::MAX),
            Sorting::MostSlices => -(trace.tracks()[track].slice_count() as f64),
        }
    };
    let rank = |track: usize| rank_by(Busy::of_track, track);
    let device_rank = |device: usize| {
        trace.devices()[device]
            .tracks()
            .map(|track| rank_by(Busy::of_worker, track))
            .fold(f64::INFINITY, f64::min)
    };
    let host_rank =
        |host: usize| trace.hosts()[host].devices().map(device_rank).fold(f64::INFINITY, f64::min);
    let hosts = in_order(0..trace.hosts().len(), sorting, host_rank, |host| trace.hosts()[host].name());
    // As recorded, a host's GPUs come first: their streams are what a training run is about.
    let is_fed = fed_gpus(trace);
    let device_rank = |device: usize| {
        if sorting == Sorting::Recorded { -f64::from(u8::from(is_fed[device])) } else { device_rank(device) }
    };
    let devices = hosts.into_iter().flat_map(|host| {
        in_order(trace.hosts()[host].devices(), sorting, device_rank, |device| trace.devices()[device].name())
    });
    let with_tracks = |device: usize| {
        let tracks =
            in_order(trace.devices()[device].tracks(), sorting, rank, |track| trace.tracks()[track].name());
        (device, tracks.into_iter().map(TrackId::new).collect())
    };
    devices.map(with_tracks).collect()
}

fn in_order<'a>(
    indices: Range<usize>,
    sorting: Sorting,
    rank: impl Fn(usize) -> f64,
    name: impl Fn(usize) -> &'a str,
) -> Vec<usize> {
    let mut ranked: Vec<(f64, usize)> = indices.map(|index| (rank(index), index)).collect();
    match sorting {
        Sorting::Name => {
            ranked.sort_by_cached_key(|&(_, index)| tracescape_core::text::natural_key(name(index)))
        }
        _ => ranked.sort_by(|a, b| a.0.total_cmp(&b.0)),
    }
    ranked.into_iter().map(|(_, index)| index).collect()
}

/// The tracks that have these paths. Where several have one, each mention of it takes the next.
pub fn tracks_at(trace: &Trace, paths: &[Vec<&str>]) -> Vec<TrackId> {
    let mut by_path: FxHashMap<Vec<&str>, Vec<TrackId>> = FxHashMap::default();
    for track in (0..trace.tracks().len()).rev().map(TrackId::new).take_while(|_| !paths.is_empty()) {
        by_path.entry(trace.path(track)).or_default().push(track);
    }
    paths.iter().filter_map(|path| by_path.get_mut(path)?.pop()).collect()
}

/// Those that hold just one echo, as clang's sums do, and would crowd out the build itself.
pub fn summary_tracks(trace: &Trace) -> Vec<TrackId> {
    let is_sum = |label| trace.role(label) == Role::Echo && !trace.is_on_gpu(label);
    let tracks = (0..if trace.labels().any(is_sum) { trace.tracks().len() } else { 0 }).map(TrackId::new);
    let is_summary = |track: &Track| {
        track.slice_count() == 1 && track.rows().iter().flat_map(Row::iter).all(|slice| is_sum(slice.label))
    };
    tracks.filter(|&track| is_summary(trace.track(track))).collect()
}
