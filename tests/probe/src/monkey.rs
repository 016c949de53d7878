//! Sends the app random actions and raw input, and then prints what it came across.
//!
//! The seed fixes its choices. What they meet depends on the timing of threads too.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use bevy_egui::{EguiInput, EguiPreUpdateSet};
use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Pos2};
use fastrand::Rng;
use tracescape::window::interface::Surroundings;
use tracescape::window::parts::{Global, Sent, Step};
use tracescape_ui::actions::{Action, Pane, Wanted};
use tracescape_ui::shell::Shell;

use crate::whims::{self, Whims, pick};

const ACTIONS: usize = 10_000;
/// It takes turns at a flurry of actions, and at handling one panel for long enough to see it filled.
const FLURRY: (usize, usize) = (8, 32);
const HANDLING: (usize, usize) = (24, 3);

#[derive(Resource)]
pub struct Monkey {
    random: Rng,
    folder: PathBuf,
    sent: usize,
    frames: usize,
    pointer: Pos2,
    /// They are let go of in a later frame.
    held: Vec<Event>,
    met: BTreeSet<String>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        PreUpdate,
        play.after(EguiPreUpdateSet::ProcessInput).before(EguiPreUpdateSet::BeginPass),
    )
    .add_systems(Last, (stand_in.in_set(Step::Rewrite), observe.in_set(Step::Report)));
}

impl Monkey {
    pub fn new(seed: u64, folder: PathBuf) -> Self {
        let random = Rng::with_seed(seed);
        Self { random, folder, sent: 0, frames: 0, pointer: Pos2::ZERO, held: Vec::new(), met: default() }
    }

    fn modifiers(&mut self) -> Modifiers {
        let chord = pick(&mut self.random, &[Modifiers::SHIFT, Modifiers::ALT, Modifiers::COMMAND]);
        if self.random.u8(..4) == 0 { chord } else { Modifiers::NONE }
    }

    fn move_pointer(&mut self, size: Vec2) -> Event {
        let share = egui::vec2(self.random.f32(), self.random.f32());
        self.pointer = match self.random.u8(..3) {
            // Into the menu that has just opened, or a short drag.
            0 => self.pointer + share * 120.0 - egui::vec2(30.0, 20.0),
            _ => egui::pos2(share.x * size.x, share.y * size.y),
        };
        Event::PointerMoved(self.pointer)
    }

    fn handle(&mut self, events: &mut Vec<Event>) {
        use PointerButton::{Extra1, Extra2, Middle, Primary, Secondary};
        let (modifiers, pos, random) = (self.modifiers(), self.pointer, &mut self.random);
        let button =
            pick(random, &[Primary, Primary, Primary, Primary, Primary, Secondary, Middle, Extra1, Extra2]);
        let click = |pressed| Event::PointerButton { pos, button, pressed, modifiers };
        let key = pick(random, Key::ALL);
        let press = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        events.push(Event::ModifiersChanged(modifiers));
        match random.u8(..12) {
            0..=3 => events.extend([true, false].repeat(random.usize(1..=2)).into_iter().map(click)),
            4 | 5 => {
                events.push(click(true));
                self.held.push(click(false));
            }
            6 | 7 => {
                let delta = whims::offset(random) / 30.0;
                let phase = egui::TouchPhase::Move;
                events.push(Event::MouseWheel { unit: MouseWheelUnit::Line, delta, phase, modifiers });
            }
            8 | 9 => {
                events.push(press(true));
                self.held.push(press(false));
            }
            10 => events.push(Event::Text(whims::words(random))),
            _ => events.push(pick(random, &[Event::Zoom(0.3), Event::Zoom(4.0), Event::PointerGone])),
        }
    }

    fn let_go(&mut self, events: &mut Vec<Event>) {
        for mut event in self.held.extract_if(.., |_| self.random.bool()) {
            if let Event::PointerButton { pos, .. } = &mut event {
                *pos = self.pointer;
            }
            events.push(event);
        }
    }
}

fn play(
    monkey: ResMut<Monkey>,
    surroundings: Surroundings,
    (mut input, mut window): (Single<&mut EguiInput>, Single<&mut Window>),
    mut actions: MessageWriter<Sent>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let (monkey, state) = (monkey.into_inner(), &surroundings.state());
    redraw.write(RequestRedraw);
    // Or else it would cancel nearly every load.
    if !state.loads.is_empty() && monkey.random.u8(..8) > 0 {
        return;
    }
    let turn = monkey.frames % (FLURRY.0 + HANDLING.0);
    let count = if turn < FLURRY.0 { FLURRY.1 } else { HANDLING.1 }.min(ACTIONS - monkey.sent);
    (monkey.frames, monkey.sent) = (monkey.frames + 1, monkey.sent + count);
    let random = &mut monkey.random.fork();
    let mut whims = Whims { random, folder: &monkey.folder, state };
    if turn < FLURRY.0 {
        actions.write_batch((0..count).map(|_| Sent(whims.action())));
    } else if turn == FLURRY.0 {
        actions.write_batch([Action::Escape, whims.opening(), whims.panel()].map(Sent));
    } else {
        input.events.push(monkey.move_pointer(window.size()));
        monkey.let_go(&mut input.events);
        (1..count).for_each(|_| monkey.handle(&mut input.events));
    }
    if turn == 0 || turn == FLURRY.0 {
        let odd = [1, 30, 200, 700].map(|most| random.u32(1..=most));
        let [width, height] = if turn == 0 { [pick(random, &odd), pick(random, &odd)] } else { [900, 600] };
        window.resolution.set_physical_resolution(width, height);
    }
}

/// Takes the place of the file dialog, and does not let the app quit.
fn stand_in(mut actions: MessageMutator<Sent>, monkey: Res<Monkey>) {
    for Sent(action) in actions.read() {
        match action {
            Action::Choose(Wanted::Export(export)) => {
                // An animation would take minutes.
                let progress = tracescape_core::Progress::default();
                progress.cancel();
                drop((export.write)(&monkey.folder.join(&export.file_name), &progress))
            }
            Action::Choose(_) | Action::Quit => {}
            _ => continue,
        }
        *action = Action::Escape;
    }
}

fn observe(
    mut monkey: ResMut<Monkey>,
    surroundings: Surroundings,
    shell: Res<Global<Shell>>,
    mut exit: MessageWriter<AppExit>,
) {
    let state = surroundings.state();
    if let Some(run) = state.run(Pane::First) {
        monkey.met.insert(run.document.origin.name());
        monkey.met.extend(shell.dock.shown().map(|tab| format!("{tab:?}")));
        monkey.met.extend(state.run(Pane::Second).map(|_| "a second run".to_owned()));
        monkey.met.extend(state.steps().map(|_| "logical time".to_owned()));
    }
    if monkey.sent == ACTIONS {
        exit.write(AppExit::Success);
        println!(
            "{}",
            serde_json::json!({ "actions": monkey.sent, "frames": monkey.frames, "met": monkey.met })
        );
    }
}
