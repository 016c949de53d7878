//! Turns keys into actions: the commands' shortcuts, and the keys that are held to move.

use bevy::prelude::*;
use bevy_egui::egui::{self, InputState, Key, Pos2};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};
use glam::dvec3;

use super::comparing::SecondRun;
use super::logical_time::LogicalTime;
use super::viewing::{OpenTrace, Pace};
use crate::actions::{Action, COMMANDS};
use crate::panels::Layer;
use crate::scene::{Move, ViewAction};

const POINTS_PER_SECOND: f64 = 900.0;
/// The natural logarithm of a second's zoom.
const ZOOM_PER_SECOND: f64 = 4.0;
const HURRY: f64 = 3.0;
/// A tap moves as far as a hold of this long.
const TAP_SECONDS: f64 = 0.05;

pub fn plugin(app: &mut App) {
    app.add_systems(EguiPrimaryContextPass, send_keys.before(Layer::Panels));
}

fn send_keys(
    mut contexts: EguiContexts,
    open: Res<OpenTrace>,
    (second, logical): (Res<SecondRun>, Res<LogicalTime>),
    pace: Res<Pace>,
    mut actions: MessageWriter<Action>,
) -> Result {
    let context = contexts.ctx_mut()?;
    let (is_typing, in_menu) = (context.text_edit_focused(), egui::Popup::is_any_open(context));
    // Keys go to the scene under the pointer.
    let pointed = second.scene.as_ref().map(|(open, _)| open).filter(|open| open.pointer.is_some());
    let aimed = |action: Action| if pointed.is_some() { action.in_second_run() } else { action };
    context.input(|input| {
        for event in &input.events {
            let &egui::Event::Key { key, pressed: true, modifiers, .. } = event else { continue };
            // Shift and AltGr are how some keyboards reach these keys, so only Ctrl tells.
            let key = if key == Key::Plus { Key::Equals } else { key };
            let is_chord = modifiers.command && !modifiers.alt;
            let found = COMMANDS.iter().find(|command| {
                command
                    .shortcut
                    .is_some_and(|own| own.logical_key == key && own.modifiers.command == is_chord)
            });
            actions.write_batch(
                found
                    .filter(|_| !in_menu && (is_chord || !is_typing || key == Key::Escape))
                    .map(|command| aimed(command.action.clone())),
            );
        }
        if let Some(open) =
            pointed.or(logical.shown()).or(open.0.as_ref()).filter(|_| !is_typing && !input.modifiers.command)
        {
            let at = open.pointer.unwrap_or(open.viewer.screen().plot(0.0).center());
            let moves = held_moves(input, pace.seconds, open.viewer.target.is_3d(), at);
            actions.write_batch(
                moves.into_iter().map(|movement| aimed(Action::View(ViewAction::Move(movement)))),
            );
        }
    });
    Ok(())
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
    let moves = match in_3d {
        true => vec![(
            right.abs() + rise.abs() + (forward + up).abs(),
            Move::Fly(dvec3(right, rise, forward + up) * POINTS_PER_SECOND),
        )],
        false => vec![
            (
                right.abs() + up.abs(),
                Move::Pan(egui::vec2(-right as f32, up as f32) * POINTS_PER_SECOND as f32),
            ),
            (forward, Move::ZoomTime { at, factor: (forward * ZOOM_PER_SECOND).exp() }),
            (rise, Move::ScaleRows { at, factor: (rise * ZOOM_PER_SECOND / 2.0).exp() }),
        ],
    };
    moves.into_iter().filter(|(amount, _)| *amount != 0.0).map(|(_, movement)| movement).collect()
}
