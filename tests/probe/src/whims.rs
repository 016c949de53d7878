//! Random actions. Like a panel's, they name only slices and tracks that the trace has.

use std::path::{Path, PathBuf};

use egui::{Vec2, vec2};
use fastrand::Rng;
use tracescape_analysis::views::{Provider, ViewName};
use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_core::{Layer, SliceId, Trace, TrackId};
use tracescape_scene::aggregation::{Grouping, Stack, TimeLevel};
use tracescape_scene::arrangement::TrackChange;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::{Move, PlaceAction, ViewAction};
use tracescape_ui::actions::{Action, LogicalAction, Pane, ViewsAction};
use tracescape_ui::context::{Run, State};
use tracescape_ui::panels::PANELS;
use tracescape_ui::shell::ALL_COMMANDS;

pub fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// In points: mostly small, and now and then far past any screen.
pub fn offset(random: &mut Rng) -> Vec2 {
    vec2(random.f32() - 0.5, random.f32() - 0.5) * pick(random, &[0.0, 10.0, 300.0, 300.0, 1e5])
}

/// Queries, pieces of them, and other scripts.
pub fn words(random: &mut Rng) -> String {
    let words =
        "a e MPI conv dur>1us dur<1ms cat=kernel depth=0 track~1 -e name~( \" = > or 行列 שלום سلام é́ 🦀";
    let words: Vec<&str> = words.split(' ').collect();
    (0..random.usize(..3)).map(|_| pick(random, &words)).collect::<Vec<_>>().join(" ")
}

pub struct Whims<'a> {
    pub random: &'a mut Rng,
    pub folder: &'a Path,
    pub state: &'a State<'a>,
}

impl Whims<'_> {
    pub fn action(&mut self) -> Action {
        let Some(open) = self.state.run(Pane::First) else { return self.command() };
        let events =
            self.state.logical.lateness.as_ref().map_or(0, |lateness| lateness.structure.events.len());
        match (self.random.u8(..100), self.state.run(Pane::Second), self.state.run(Pane::Logical)) {
            (0..40, ..) => self.command(),
            (40..43, ..) => self.panel(),
            (43..46, ..) => self.rarity(),
            (46..56, Some(second), _) => Action::In(Pane::Second, self.view_action(second)),
            (56..64, _, Some(logical)) => Action::In(Pane::Logical, self.view_action(logical)),
            (64..67, ..) if events > 0 => Action::Logical(LogicalAction::GoTo(self.random.usize(..events))),
            _ => Action::View(self.view_action(open)),
        }
    }

    /// Those that throw the view away are rarer, so that odd states have time to build up.
    fn command(&mut self) -> Action {
        match self.random.choice(ALL_COMMANDS.iter()).map(|command| command.action.clone()) {
            Some(
                Action::Open(_)
                | Action::Close
                | Action::Reload
                | Action::ToggleRecording
                | Action::StopComparing,
            ) if self.random.u8(..4) > 0 => self.command(),
            // Its ten million events would take most of the monkey's time.
            Some(Action::Open(Origin::Demo(Demo::Mpi))) => self.command(),
            other => other.unwrap_or(Action::Escape),
        }
    }

    pub fn panel(&mut self) -> Action {
        Action::Show(PANELS[self.random.usize(..PANELS.len())].about.tab)
    }

    /// Always a trace if none is open.
    pub fn opening(&mut self) -> Action {
        match (self.state.run(Pane::First), self.random.u8(..8)) {
            (None, _) | (_, 0..4) => Action::Open(self.origin()),
            (_, 4 | 5) => Action::CompareWith(self.origin()),
            _ => Action::ResetPanels,
        }
    }

    fn file(&mut self) -> PathBuf {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        files.sort();
        self.random.choice(files).unwrap_or_default()
    }

    fn origin(&mut self) -> Origin {
        match self.random.u8(..8) {
            0 | 1 => Origin::Demo(Default::default()),
            2 => Origin::Files(vec![self.file(), self.file()]),
            _ => Origin::Files(vec![self.file()]),
        }
    }

    fn rarity(&mut self) -> Action {
        let file = self.file();
        let view = ViewName { provider: Provider::User(file.clone()), position: self.random.usize(..3) };
        let choices = [
            self.opening(),
            Action::Reload,
            Action::CancelLoad,
            Action::Notify("A notice", words(self.random)),
            Action::UseSources(self.folder.to_owned()),
            Action::Views(ViewsAction::Show(view)),
            Action::Views(ViewsAction::Use(file.clone())),
            Action::Views(ViewsAction::Restore(file.clone())),
            Action::Views(ViewsAction::Forget(file)),
        ];
        pick(self.random, &choices)
    }

    fn view_action(&mut self, run: Run) -> ViewAction {
        use ViewAction as A;
        let (random, trace) = (&mut *self.random, &**run.view.trace());
        let tracks: Vec<TrackId> = match random.u8(..8) {
            0 => (0..trace.tracks().len()).map(TrackId::new).collect(),
            _ => random.choice(0..trace.tracks().len()).map(TrackId::new).into_iter().collect(),
        };
        let nth = random.usize(..4);
        match random.u8(..24) {
            0 => A::Coast(movement(random, run.view.rig.screen().rect().size())),
            1..7 => A::Move(movement(random, run.view.rig.screen().rect().size())),
            7..10 => A::Select(Some(selection(random, trace))),
            10 | 11 => A::GoTo(selection(random, trace)),
            12 => A::MeasureTo(selection(random, trace)),
            13 => A::Isolate(random.choice(0..trace.devices().len()).map(|device| device..device + 1)),
            14 => A::SetTime(TimeLevel::Fixed(random.u32(..=tracescape_shaders::MAX_LEVEL))),
            15 => A::SetGrouping(pick(
                random,
                &[Grouping::Queue, Grouping::Device, Grouping::Host, Grouping::Run],
            )),
            16 => A::SetStack(Stack::Folded(random.u32(..20))),
            17 => A::Search(words(random)),
            18 => A::Spotlight(words(random)),
            19 | 20 => {
                use TrackChange::{Hide, Pin, Unhide, Unpin};
                A::Tracks([Pin, Unpin, Hide, Unhide][nth](tracks))
            }
            21 => {
                let rename = PlaceAction::Rename(nth, words(random));
                A::Places(pick(random, &[rename, PlaceAction::Remove(nth), PlaceAction::Visit(nth)]))
            }
            22 => A::PlacePlayhead(random.i64(0..=trace.duration())),
            _ => pick(random, &[A::ToggleSweep, A::Isolate(None), A::Search(String::new())]),
        }
    }
}

fn movement(random: &mut Rng, size: Vec2) -> Move {
    let (share, by) = (vec2(random.f32(), random.f32()), offset(random));
    let (at, factor) = ((share * size).to_pos2(), pick(random, &[1e-6, 0.1, 0.8, 1.0, 1.3, 10.0, 1e6]));
    let moves = [
        Move::ZoomTime { at, factor },
        Move::ScaleRows { at, factor },
        Move::Approach { at, factor },
        Move::Pan(by),
        Move::Orbit(by),
        Move::Look(by),
        Move::Fly(glam::vec3(by.x, by.y, offset(random).x).as_dvec3()),
        Move::Jump(share),
    ];
    pick(random, &moves)
}

fn selection(random: &mut Rng, trace: &Trace) -> Selection {
    let start = random.i64(0..=trace.duration());
    let range = start..start + 1 + (random.i64(0..=trace.duration()) >> random.u8(..30));
    let mut slice = || {
        let track = TrackId::new(random.choice(0..trace.tracks().len())?);
        let layer = random.choice(trace.track(track).layers().collect::<Vec<Layer>>())?;
        Some(SliceId::new(track, layer, random.choice(0..trace.track(track).row(layer).len())?))
    };
    slice().filter(|_| start % 4 > 0).map_or(Selection::Range(range), Selection::Slice)
}
