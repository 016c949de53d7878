//! The selection, and the part that the panels analyse, as a workspace stores them.

use serde::{Deserialize, Serialize};
use tracescape_core::{Layer, Nanos, SliceId, TrackId};
use tracescape_scene::arrangement::tracks_at;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::{Focus, ViewMut, ViewRef};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Picked {
    selected: Option<Selected>,
    analysed: Analysed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Selected {
    Range(Nanos, Nanos),
    /// An instant has no depth. It is selected only if that slice still starts then.
    Slice {
        track: Vec<String>,
        depth: Option<u32>,
        index: usize,
        start_ns: Nanos,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Analysed {
    #[default]
    All,
    InView,
    Part(Nanos, Nanos, Option<Vec<String>>),
}

impl Picked {
    pub fn of(view: ViewRef) -> Self {
        let trace = view.trace();
        let path = |track: TrackId| trace.path(track).into_iter().map(str::to_owned).collect();
        let selected = |selection: &Selection| match (selection, selection.time(trace)) {
            (Selection::Slice(id), time) => {
                let depth = if let Layer::Depth(depth) = id.layer { Some(depth) } else { None };
                Selected::Slice { track: path(id.track), depth, index: id.index, start_ns: time.start }
            }
            (_, time) => Selected::Range(time.start, time.end),
        };
        let analysed = match &view.selected.focus {
            Focus::All => Analysed::All,
            Focus::InView => Analysed::InView,
            Focus::Part { time, track } => Analysed::Part(time.start, time.end, track.map(path)),
        };
        Self { selected: view.selection().map(selected), analysed }
    }

    pub fn apply(&self, view: &mut ViewMut) {
        let trace = view.rig.trace.clone();
        let track = |path: &Vec<String>| {
            tracks_at(&trace, &[path.iter().map(String::as_str).collect()]).first().copied()
        };
        let range = |from: Nanos, to: Nanos| {
            Some(from.clamp(0, trace.duration())..to.clamp(0, trace.duration() + 1))
                .filter(|time| !time.is_empty())
        };
        let selection = |selected: &Selected| match *selected {
            Selected::Range(from, to) => range(from, to).map(Selection::Range),
            Selected::Slice { track: ref path, depth, index, start_ns } => {
                let id = SliceId::new(track(path)?, depth.map_or(Layer::Instants, Layer::Depth), index);
                let is_there =
                    index < trace.track(id.track).row(id.layer).len() && trace.slice(id).start == start_ns;
                is_there.then_some(Selection::Slice(id))
            }
        };
        view.select(self.selected.as_ref().and_then(selection));
        view.selected.focus = match &self.analysed {
            Analysed::All => Focus::All,
            Analysed::InView => Focus::InView,
            Analysed::Part(from, to, path) => range(*from, *to)
                .map_or(Focus::All, |time| Focus::Part { time, track: path.as_ref().and_then(track) }),
        };
    }
}
