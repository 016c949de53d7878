//! A saved workspace: the trace's files, and the camera, filter, tracks, panels and bookmarks, as RON.

mod line;
mod picked;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};
use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_core::added::recorded;
use tracescape_core::{Nanos, TrackId, text, text_file};
use tracescape_remote::Address;
use tracescape_scene::aggregation::{Grouping, Stack, TimeLevel};
use tracescape_scene::arrangement::{Arrangement, Sorting, tracks_at};
use tracescape_scene::camera::{Camera, Moment};
use tracescape_scene::colouring::Colouring;
use tracescape_scene::relief::Height;
use tracescape_scene::view::{Bookmark, Places, QueryTrack, ViewAction, ViewMut, ViewRef};
use tracescape_shaders::MAX_LEVEL;

use crate::dock_layout::{DockLayout, Docked};
use picked::Picked;

const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 64 << 20;

/// A field may be added, with a default. None may change its meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workspace {
    version: u32,
    /// None stands for `demo`. Those beside the workspace are named from its folder.
    pub files: Vec<PathBuf>,
    demo: Demo,
    pub compared_with: Vec<PathBuf>,
    pub views: Vec<PathBuf>,
    camera: Option<Stand>,
    filter: String,
    spotlight: String,
    hides: bool,
    colouring: Colouring,
    /// None is the stack.
    height: Option<Height>,
    playhead_ns: Option<Nanos>,
    flows: bool,
    bins: TimeLevel,
    grouping: Grouping,
    stack: Stack,
    sorting: Sorting,
    /// Tracks go by their paths, so that they are found in a new recording too.
    pinned: Vec<Vec<String>>,
    hidden: Vec<Vec<String>>,
    /// The first track and the last.
    isolated: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    query_tracks: Vec<QueryTrack>,
    picked: Picked,
    bookmarks: Vec<Mark>,
    panels: Option<Docked>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stand {
    centre_ns: Nanos,
    span_ns: f64,
    in_3d: bool,
    /// The height of a row, and the first one in view.
    rows: (f64, f64),
    yaw: f64,
    pitch: f64,
    zoom: f64,
    spacing: f64,
    /// The slot and height of the focus, and its place on the screen.
    focus: (f64, f64, f64, f64),
    /// Set if the floor is the grid: how far across that the focus is.
    #[serde(default)]
    grid: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Mark {
    name: String,
    from_ns: Nanos,
    to_ns: Nanos,
    camera: Stand,
}

impl From<Camera> for Stand {
    fn from(camera: Camera) -> Self {
        Self {
            centre_ns: camera.centre.nanos,
            span_ns: camera.span,
            in_3d: camera.is_3d(),
            rows: (camera.row_points, camera.top_row),
            yaw: camera.yaw,
            pitch: camera.pitch,
            zoom: camera.zoom,
            spacing: camera.spacing,
            focus: (camera.slot, camera.height, camera.shift.x, camera.shift.y),
            grid: camera.is_grid().then_some(camera.across),
        }
    }
}

impl From<Stand> for Camera {
    /// Whatever the file says, it is one that can be drawn with.
    fn from(stand: Stand) -> Self {
        let within = |value: f64, least: f64, most: f64| value.max(least).min(most);
        let bounded = |value: f64| within(value, -1e9, 1e9);
        Self {
            centre: Moment::at(stand.centre_ns),
            span: within(stand.span_ns, 1.0, 1e19),
            solidity: f64::from(u8::from(stand.in_3d)),
            row_points: bounded(stand.rows.0),
            top_row: bounded(stand.rows.1),
            yaw: within(stand.yaw, -4.0, 4.0),
            pitch: within(stand.pitch, -0.3, std::f64::consts::FRAC_PI_2 - 0.01),
            zoom: within(stand.zoom, 0.01, 1e9),
            slot: bounded(stand.focus.0),
            height: bounded(stand.focus.1),
            spacing: within(stand.spacing, 0.25, 8.0),
            shift: DVec2::new(within(stand.focus.2, -2.0, 2.0), within(stand.focus.3, -2.0, 2.0)),
            relief: 0.0,
            grid: f64::from(u8::from(stand.grid.is_some())),
            across: stand.grid.map_or(0.0, |across| within(across, -0.5, 0.5)),
        }
    }
}

impl Workspace {
    pub fn of(
        origin: &Origin,
        second: Option<&Origin>,
        views: Vec<PathBuf>,
        view: ViewRef,
        dock_layout: &DockLayout,
    ) -> Self {
        let (trace, arrangement) = (view.trace(), &view.layout().arrangement);
        let path = |&track: &TrackId| trace.path(track).into_iter().map(str::to_owned).collect();
        let is_recorded = |track: &&TrackId| track.index() < recorded(trace).tracks().len();
        let isolated = arrangement.isolated.iter().flat_map(|devices| &trace.devices()[devices.clone()]);
        let mut isolated = isolated.flat_map(|device| device.tracks().take(1)).map(TrackId::new);
        let ends = [isolated.next(), isolated.next_back()];
        let mark = |Bookmark { name, time, camera }: &Bookmark| Mark {
            name: name.clone(),
            from_ns: time.start,
            to_ns: time.end,
            camera: (*camera).into(),
        };
        Self {
            version: VERSION,
            files: origin.files().to_vec(),
            demo: if let Origin::Demo(demo) = origin { *demo } else { Demo::default() },
            compared_with: second.map(Origin::files).unwrap_or_default().to_vec(),
            views,
            camera: Some(view.rig.target.into()),
            filter: view.search.text.clone(),
            spotlight: view.search.spotlight.clone(),
            hides: view.search.hides,
            colouring: view.style.colouring,
            height: Some(view.style.height),
            playhead_ns: view.playback.playhead.map(|moment| moment.nanos),
            flows: view.style.shows_flows,
            bins: view.style.time_level,
            grouping: arrangement.grouping,
            stack: arrangement.stack,
            sorting: arrangement.sorting,
            pinned: arrangement.pinned.iter().filter(is_recorded).map(path).collect(),
            hidden: arrangement.hidden.iter().filter(is_recorded).map(path).collect(),
            isolated: ends.iter().flatten().map(path).collect(),
            query_tracks: view.style.query_tracks.clone(),
            picked: Picked::of(view),
            bookmarks: view.places.bookmarks.iter().map(mark).collect(),
            panels: Some(dock_layout.docked()),
        }
    }

    pub fn origin(&self) -> Origin {
        if self.files.is_empty() { Origin::Demo(self.demo) } else { Origin::Files(self.files.clone()) }
    }

    /// Gives a warning if the trace lacks any of its tracks.
    pub fn apply(&self, view: &mut ViewMut, dock_layout: &mut DockLayout) -> Option<String> {
        let (trace, mut missing) = (view.rig.trace.clone(), 0);
        let [pinned, hidden, isolated] = [&self.pinned, &self.hidden, &self.isolated].map(|paths| {
            let paths: Vec<Vec<&str>> =
                paths.iter().map(|path| path.iter().map(String::as_str).collect()).collect();
            let tracks = tracks_at(&trace, &paths);
            missing += paths.len() - tracks.len();
            tracks
        });
        let devices = isolated.iter().map(|&track| trace.track(track).device());
        view.arrange(Arrangement {
            grouping: self.grouping,
            stack: self.stack,
            isolated: devices.clone().min().zip(devices.max()).map(|(first, last)| first..last + 1),
            sorting: self.sorting,
            hidden: hidden.into_iter().filter(|track| !pinned.contains(track)).collect(),
            pinned,
        });
        view.apply(ViewAction::Search(self.filter.clone()));
        view.apply(ViewAction::Spotlight(self.spotlight.clone()));
        (view.search.hides, view.style.colouring, view.style.shows_flows) =
            (self.hides, self.colouring, self.flows);
        view.style.query_tracks = self.query_tracks.clone();
        self.picked.apply(view);
        view.style.height = self.height.unwrap_or(Height::Stack);
        view.playback.playhead = self.playhead_ns.map(|at| Moment::at(at.clamp(0, trace.duration())));
        view.style.time_level = match self.bins {
            TimeLevel::Fixed(level) => TimeLevel::Fixed(level.min(MAX_LEVEL)),
            other => other,
        };
        let bookmark = |mark: &Mark| Bookmark {
            name: mark.name.clone(),
            time: mark.from_ns..mark.to_ns,
            camera: mark.camera.into(),
        };
        *view.places = Places::with(self.bookmarks.iter().map(bookmark).collect());
        self.camera.into_iter().for_each(|camera| view.rig.stand_at(camera.into()));
        view.arrive();
        *dock_layout = self.panels.as_ref().map(DockLayout::from).unwrap_or_default();
        (missing > 0)
            .then(|| format!("The trace lacks {} that it names.", text::counted(missing as u64, "track")))
    }

    /// By its first word. A pipe is never one, and is left unread.
    pub fn is_at(path: &Path) -> bool {
        let start = text_file::read(path, 4096).unwrap_or_default();
        let first = start.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
        first
            .and_then(|line| line.strip_prefix("Workspace"))
            .is_some_and(|rest| rest.trim_start().starts_with('('))
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename = "Workspace")]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = ron::from_str(text)?;
        ensure!(version <= VERSION, "it is of version {version}, which needs a later Tracescape");
        let workspace: Self = ron::from_str(text)?;
        workspace.panels.iter().try_for_each(Docked::check)?;
        Ok(workspace)
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            ensure!(
                path.metadata()?.len() <= LARGEST_FILE,
                "a workspace has {} MiB at most",
                LARGEST_FILE >> 20
            );
            let mut workspace = Self::parse(&text_file::read(path, LARGEST_FILE)?)?;
            let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
            let is_here = |file: &&mut PathBuf| Address::of(file).is_local() || folder.join(&**file).exists();
            workspace.paths().filter(is_here).for_each(|file| *file = folder.join(&file));
            anyhow::Ok(workspace)
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn save(mut self, path: &Path) -> anyhow::Result<()> {
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        self.paths().for_each(|file| *file = file.strip_prefix(&folder).map_or(file.clone(), Path::to_owned));
        let style = ron::ser::PrettyConfig::default().compact_arrays(true).depth_limit(2);
        let text = format!("Workspace{}\n", ron::ser::to_string_pretty(&self, style)?);
        Ok(tracescape_core::write_whole(path, |out| out.write_all(text.as_bytes()))?)
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.files.iter_mut().chain(&mut self.compared_with).chain(&mut self.views)
    }
}
