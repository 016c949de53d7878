//! The open trace: carries out the view's actions, and moves the camera on.

use std::sync::Arc;
use std::time::Instant;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use bevy_egui::egui::Pos2;
use tracescape_trace::analysis::Busy;
use tracescape_trace::analysis::dataflow::Findings;
use tracescape_trace::workbench::staging::Staging;
use tracescape_trace::{Nanos, TrackId, paging};

use super::Step;
use super::comparing::SecondRun;
use super::following::Live;
use super::logical_time::LogicalTime;
use super::notices::Notices;
use super::preferences::Preferences;
use super::wake::Waker;
use crate::actions::Action;
use crate::panels::Panels;
use crate::scene::explanation::Explanation;
use crate::scene::job::{Job, MOMENT};
use crate::scene::range_summary::RangeSummary;
use crate::scene::selection::Selection;
use crate::scene::{Document, Painted, Viewer};

pub const DISK_TROUBLE: &str = "Trouble with the disk";

/// A longer frame is a stall, and the camera does not leap over it.
const LONGEST_FRAME: f64 = 0.3;
const FIRST_FRAME: f64 = 1.0 / 60.0;

pub struct Open {
    pub document: Document,
    pub viewer: Viewer,
    /// What the last picture showed.
    pub painted: Option<Painted>,
    /// In the picture's own points.
    pub pointer: Option<Pos2>,
    /// Set while the file is still being written.
    pub live: Option<Live>,
    /// For the trace as it was at that duration, or why there is none.
    pub explanation: Job<Nanos, Result<Explanation, String>>,
    /// Of the whole trace, likewise.
    pub findings: Job<Nanos, Result<Findings, String>>,
    /// Likewise, unless the overview came with it.
    pub busy: Job<Nanos, Option<Arc<Busy>>>,
    /// The scene is to mark the critical path of a trace without dataflow, once that is known.
    pub marks_trail: bool,
    pub panels: Panels,
    /// Set if this is the logical time of another trace.
    pub staging: Option<Staging>,
    /// The selection's, and that of what is under the pointer. None for one that cannot be read.
    range_summaries: [Job<RangeQuestion, Option<RangeSummary>>; 2],
    /// How many of the trace's faults the user has been told of.
    told_faults: usize,
    /// A panel has asked in this frame for something that is not ready.
    pub is_waiting: bool,
}

/// With the tracks that are shown and the filter that hides, and the duration of a trace that may be growing.
type RangeQuestion = (Selection, (Arc<[TrackId]>, Option<String>), Nanos);

#[derive(Clone, Copy)]
pub enum Uncounted {
    /// From 0 to 1.
    Counting(f32),
    Unreadable,
}

impl Open {
    /// None until it is worked out, and if that failed.
    pub fn explained(&self) -> Option<&Explanation> {
        self.explanation.latest()?.1.as_ref().ok()
    }

    pub fn new(document: Document, viewer: Viewer) -> Self {
        Self {
            document,
            viewer,
            painted: None,
            pointer: None,
            live: None,
            panels: Panels::default(),
            staging: None,
            explanation: Job::default(),
            findings: Job::default(),
            busy: Job::default(),
            marks_trail: false,
            range_summaries: Default::default(),
            told_faults: 0,
            is_waiting: false,
        }
    }

    /// For when the trace's ids have changed.
    pub fn forget_answers(&mut self) {
        (self.range_summaries, self.panels, self.explanation, self.findings, self.busy) = Default::default();
    }

    pub fn range_summary(&mut self, selection: &Selection) -> Result<&RangeSummary, Uncounted> {
        let job = &mut self.range_summaries[usize::from(self.viewer.selection() != Some(selection))];
        let (trace, tracks, asked) =
            (self.viewer.trace.clone(), self.viewer.shown_tracks(), selection.clone());
        let kept = self.viewer.search.hiding();
        let shown = (tracks.clone(), kept.as_ref().map(|_| self.viewer.search.in_force.clone()));
        let question = (selection.clone(), shown, trace.duration());
        // A growing trace's earlier state will do, or a long count would never be shown.
        let is_alike = |other: &RangeQuestion| other.0 == question.0 && other.1 == question.1;
        job.cancel_unless(is_alike);
        self.is_waiting |= !job.ask(&question, MOMENT, move |progress| {
            RangeSummary::of(&trace, &asked, (&tracks, &kept.unwrap_or_default()), progress).ok()
        });
        match job.latest().filter(|(answered, _)| is_alike(answered)) {
            Some((_, range_summary)) => range_summary.as_ref().ok_or(Uncounted::Unreadable),
            None => Err(Uncounted::Counting(job.progress())),
        }
    }
}

#[derive(Resource, Default)]
pub struct OpenTrace(pub Option<Open>);

impl OpenTrace {
    pub fn replace(&mut self, next: Option<Open>) {
        discard(std::mem::replace(&mut self.0, next));
    }
}

/// Freeing a huge trace takes long enough to be felt.
pub fn discard(old: Option<Open>) {
    if old.is_some() {
        std::thread::spawn(move || drop(old));
    }
}

/// How long this frame counts as, for whatever moves.
#[derive(Resource)]
pub struct Pace {
    pub seconds: f64,
    last_frame: Instant,
    was_moving: bool,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<OpenTrace>()
        .insert_resource(Pace { seconds: FIRST_FRAME, last_frame: Instant::now(), was_moving: false })
        .add_systems(First, measure_pace)
        .add_systems(
            Last,
            ((act, advance).chain().in_set(Step::Act), (tell_faults, await_answers).in_set(Step::Report)),
        );
}

/// The time that the window slept is no part of a move that starts now.
fn measure_pace(mut pace: ResMut<Pace>) {
    let elapsed = std::mem::replace(&mut pace.last_frame, Instant::now()).elapsed().as_secs_f64();
    pace.seconds = elapsed.min(if pace.was_moving { LONGEST_FRAME } else { FIRST_FRAME });
}

/// Whatever replaces the trace runs after it: these actions name slices of the one that was drawn.
pub(super) fn act(
    mut actions: MessageReader<Action>,
    mut open: ResMut<OpenTrace>,
    mut notices: ResMut<Notices>,
    mut exit: MessageWriter<AppExit>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    for action in actions.read() {
        // The panels of this frame were drawn before the action.
        redraw.write(RequestRedraw);
        match (action, &mut open.0) {
            (Action::View(action), Some(open)) => {
                open.viewer.apply(action.clone());
                open.range_summaries[0]
                    .cancel_unless(|question| open.viewer.selection() == Some(&question.0));
            }
            (Action::Close, _) => open.replace(None),
            (Action::Notify(title, text), _) => notices.post(title, text),
            (Action::Quit, _) => drop(exit.write(AppExit::Success)),
            _ => {}
        }
    }
}

fn tell_faults(
    mut second: ResMut<SecondRun>,
    mut open: ResMut<OpenTrace>,
    mut notices: ResMut<Notices>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    for open in open.0.iter_mut().chain(second.scene.as_mut().map(|(open, _)| open)) {
        for fault in paging::faults(&open.document.trace).iter().skip(open.told_faults) {
            notices.post(DISK_TROUBLE, fault);
            open.told_faults += 1;
            redraw.write(RequestRedraw);
        }
    }
}

fn await_answers(open: Res<OpenTrace>, waker: Res<Waker>) {
    if open.0.as_ref().is_some_and(|open| open.is_waiting) {
        waker.wake_soon();
    }
}

fn advance(
    mut open: ResMut<OpenTrace>,
    logical: Res<LogicalTime>,
    mut pace: ResMut<Pace>,
    mut preferences: ResMut<Preferences>,
) {
    pace.was_moving = open.0.as_ref().is_some_and(|open| !open.viewer.is_still())
        || logical.scene.is_some() && !logical.is_settled();
    if let Some(Open { viewer, .. }) = &mut open.0 {
        viewer.advance(pace.seconds);
        viewer.look = preferences.settings.look;
        preferences.settings.open_in_3d = viewer.target.is_3d();
    }
}
