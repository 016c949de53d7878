//! Corrects the input that bevy_egui gathers, for a window that sleeps and may draw slowly.

use std::collections::VecDeque;

use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy::window::WindowEvent;
use bevy_egui::helpers::bevy_to_egui_physical_key;
use bevy_egui::{EguiInput, EguiPostUpdateSet, EguiPreUpdateSet};
use egui::{Event, Modifiers, MouseWheelUnit};

pub fn plugin(app: &mut App) {
    // Or else a new letter may reach the font's texture a frame after its text.
    app.configure_sets(
        PostUpdate,
        EguiPostUpdateSet::PostProcessOutput.before(bevy::asset::AssetEventSystems),
    );
    let corrections = (drop_unchanged_modifiers, use_real_time, restore_modifiers, scroll_in_points);
    app.add_systems(
        PreUpdate,
        corrections.after(EguiPreUpdateSet::ProcessInput).before(EguiPreUpdateSet::BeginPass),
    );
}

/// They are reported every frame, and any event makes egui ask for another frame.
fn drop_unchanged_modifiers(mut input: Single<&mut EguiInput>, mut known: Local<Modifiers>) {
    input.events.retain(|event| match event {
        Event::ModifiersChanged(now) => std::mem::replace(&mut *known, *now) != *now,
        _ => true,
    });
}

/// Bevy's clocks skip the time asleep, or report it a frame late. Either garbles clicks.
fn use_real_time(mut input: Single<&mut EguiInput>, time: Res<Time<Real>>) {
    input.time = Some(time.startup().elapsed().as_secs_f64());
}

/// A touchpad scrolls by pixels, which are passed on as points: twice as far on a Retina screen.
fn scroll_in_points(mut input: Single<&mut EguiInput>, window: Single<&Window>) {
    for event in &mut input.events {
        if let Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } = event {
            *delta /= window.scale_factor();
        }
    }
}

/// Every event gets the modifiers of the frame's end, so a quick Ctrl+F would be a plain F, and what is typed
/// just before a Ctrl+Enter would be lost.
fn restore_modifiers(
    mut input: Single<&mut EguiInput>,
    mut events: MessageReader<WindowEvent>,
    mut held: Local<Modifiers>,
) {
    let (mut presses, mut letters, mut turns) = (Vec::new(), Vec::new(), VecDeque::new());
    for event in events.read() {
        match event {
            WindowEvent::KeyboardInput(key) => {
                let is_down = key.state.is_pressed();
                match key.logical_key {
                    Key::Shift => held.shift = is_down,
                    Key::Alt => held.alt = is_down,
                    Key::Control => held.ctrl = is_down,
                    Key::Super | Key::Meta => held.mac_cmd = is_down && cfg!(target_os = "macos"),
                    _ if is_down => {
                        presses.push((bevy_to_egui_physical_key(&key.key_code), *held, &key.text))
                    }
                    _ => {}
                }
                if let (Key::Character(letter), true) = (&key.logical_key, is_down) {
                    letters.push((letter, held.command && !held.alt));
                }
                held.command = if cfg!(target_os = "macos") { held.mac_cmd } else { held.ctrl };
            }
            WindowEvent::MouseWheel(_) => turns.push_back(*held),
            WindowEvent::KeyboardFocusLost(_) => *held = Modifiers::NONE,
            _ => {}
        }
    }
    // It would also be typed.
    input.events.retain(|event| {
        let typed = letters
            .iter()
            .position(|(letter, _)| matches!(event, Event::Text(text) if text == letter.as_str()));
        typed.is_none_or(|at| !letters.remove(at).1)
    });
    for mut event in std::mem::take(&mut input.events) {
        match &mut event {
            Event::Key { physical_key, pressed: true, modifiers, .. } => {
                if let Some(index) = presses.iter().position(|(key, ..)| key == physical_key) {
                    let (_, own, text) = presses.remove(index);
                    let is_lost = held.command && !held.alt && !own.command;
                    let text = text.as_ref().filter(|text| is_lost && !text.contains(char::is_control));
                    input.events.extend(text.map(|text| Event::Text(text.to_string())));
                    *modifiers = own;
                }
            }
            Event::MouseWheel { modifiers, .. } => *modifiers = turns.pop_front().unwrap_or(*modifiers),
            _ => {}
        }
        input.events.push(event);
    }
}
