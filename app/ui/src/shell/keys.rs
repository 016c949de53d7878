//! Turns keys into actions: the commands' shortcuts, and the keys that are held to move.

use egui::{InputState, Key, KeyboardShortcut, Pos2};
use glam::{DVec3, dvec3};
use tracescape_scene::view::{Move, ViewAction};

use super::all_commands::ALL_COMMANDS;
use crate::actions::{Action, Asked, Pane};
use crate::context::{Slots, State};

const POINTS_PER_SECOND: f64 = 900.0;
/// The natural logarithm of a second's zoom.
const ZOOM_PER_SECOND: f64 = 4.0;
/// Of the speed of a held key.
const COASTING: f64 = 0.35;
const HURRY: f64 = 3.0;
/// A tap moves as far as a hold of this long.
const TAP_SECONDS: f64 = 0.05;

pub(super) fn pressed(context: &egui::Context, state: &State, slots: &mut Slots) -> Asked {
    let mut asked = Asked::new();
    let (is_typing, in_menu) = (context.text_edit_focused(), egui::Popup::is_any_open(context));
    // Keys go to the scene under the pointer.
    let pointed = state.run(Pane::Second).filter(|_| slots.of(Pane::Second).pointer.is_some());
    let aimed = |action: Action| action.within(pointed.map_or(Pane::First, |run| run.pane));
    context.input(|input| {
        for event in &input.events {
            let &egui::Event::Key { key, pressed: true, modifiers, .. } = event else { continue };
            // Shift and AltGr are how some keyboards reach these keys, so only Ctrl tells.
            let key = if key == Key::Plus { Key::Equals } else { key };
            let is_chord = modifiers.command && !modifiers.alt;
            let is_own = |own: KeyboardShortcut| own.logical_key == key && own.modifiers.command == is_chord;
            if !in_menu && (is_chord || !is_typing || key == Key::Escape) {
                let found = ALL_COMMANDS.iter().find(|command| command.shortcut.is_some_and(is_own));
                asked.extend(found.map(|command| aimed(command.action.clone())));
            }
        }
        let moved = pointed.or(state.steps()).or(state.run(Pane::First));
        if let Some(run) = moved.filter(|_| !is_typing && !input.modifiers.command) {
            let at = slots.of(run.pane).pointer.unwrap_or(run.view.rig.screen().plot(0.0).center());
            let moves = held_moves(input, state.seconds, run.view.rig.target.is_3d(), at);
            let coast = coasting(input).filter(|_| moves.is_empty() && run.view.rig.target.is_3d());
            let actions = moves.into_iter().map(ViewAction::Move).chain(coast.map(ViewAction::Coast));
            asked.extend(actions.map(|action| aimed(Action::View(action))));
        }
    });
    asked
}

/// A flight goes on a little after its key is let go.
fn coasting(input: &InputState) -> Option<Move> {
    let ways = [(Key::D, Key::A, DVec3::X), (Key::E, Key::Q, DVec3::Y), (Key::W, Key::S, DVec3::Z)];
    let is_let_go = |key: Key| f64::from(u8::from(input.key_released(key)));
    let way: DVec3 =
        ways.into_iter().map(|(plus, minus, way)| way * (is_let_go(plus) - is_let_go(minus))).sum();
    (way != DVec3::ZERO).then_some(Move::Fly(way * POINTS_PER_SECOND * COASTING))
}

fn held_moves(input: &InputState, seconds: f64, in_3d: bool, at: Pos2) -> Vec<Move> {
    let held = |key: &Key| {
        let taps = input.events.iter().filter(|event| matches!(event, egui::Event::Key { key: own, pressed: true, repeat: false, modifiers, .. } if own == key && !modifiers.command));
        (taps.count() as f64 * TAP_SECONDS).max(if input.key_down(*key) { seconds } else { 0.0 })
    };
    let axis = |plus: &[Key], minus: &[Key]| {
        (plus.iter().map(held).sum::<f64>() - minus.iter().map(held).sum::<f64>())
            * if input.modifiers.shift { HURRY } else { 1.0 }
    };
    let (right, forward) =
        (axis(&[Key::D, Key::ArrowRight], &[Key::A, Key::ArrowLeft]), axis(&[Key::W], &[Key::S]));
    let (rise, up) = (axis(&[Key::E], &[Key::Q]), axis(&[Key::ArrowUp], &[Key::ArrowDown]));
    let fly = Move::Fly(dvec3(right, rise, forward + up) * POINTS_PER_SECOND);
    let pan = Move::Pan(egui::vec2(-right as f32, up as f32) * POINTS_PER_SECOND as f32);
    let moves = match in_3d {
        true => vec![(right.abs() + rise.abs() + (forward + up).abs(), fly)],
        false => vec![
            (right.abs() + up.abs(), pan),
            (forward, Move::ZoomTime { at, factor: (forward * ZOOM_PER_SECOND).exp() }),
            (rise, Move::ScaleRows { at, factor: (rise * ZOOM_PER_SECOND / 2.0).exp() }),
        ],
    };
    moves.into_iter().filter(|(amount, _)| *amount != 0.0).map(|(_, movement)| movement).collect()
}
