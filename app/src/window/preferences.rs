//! Keeps the settings, saves them when they change, and dresses the window in them.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, egui};

use super::Step;
use super::comparing::SecondRun;
use super::notices::Notices;
use super::opening::Opening;
use super::wake::Waker;
use crate::actions::Action;
use crate::fonts::Lettering;
use crate::settings::Settings;
use crate::theme::Look;

#[derive(Resource, Default)]
pub struct Preferences {
    pub settings: Settings,
    saved: Settings,
    /// None when the file cannot be read: a typo in it must not cost the user the rest.
    path: Option<PathBuf>,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Preferences>()
        .add_systems(PreStartup, load)
        .add_systems(Update, dress)
        .add_systems(Last, (act.in_set(Step::Act), save.in_set(Step::Report)));
}

fn load(mut preferences: ResMut<Preferences>, mut notices: ResMut<Notices>) {
    let Some(path) = Settings::path() else { return };
    match Settings::load(&path) {
        Ok(settings) => *preferences = Preferences { saved: settings.clone(), settings, path: Some(path) },
        Err(error) => {
            notices.post("The settings cannot be read, and will not be saved", &format!("{error:#}"))
        }
    }
}

fn act(
    mut actions: MessageReader<Action>,
    mut preferences: ResMut<Preferences>,
    (mut opening, second, waker): (ResMut<Opening>, Res<SecondRun>, Res<Waker>),
) {
    for action in actions.read() {
        match action {
            Action::ToggleTheme => preferences.settings.look.light ^= true,
            Action::ToggleColourBlind => preferences.settings.look.colour_blind ^= true,
            Action::AddRoleRule(text) => {
                let Ok(rule) =
                    text.parse().map_err(|cause| waker.send(Action::Notify("Cannot change the role", cause)))
                else {
                    continue;
                };
                opening.0.rules.push(rule);
                let query = |rule: &str| rule.split_once(':').map(|(_, query)| query.to_owned());
                preferences.settings.roles.retain(|old| query(old) != query(text));
                preferences.settings.roles.push(text.clone());
                waker.send(Action::Reload);
                second
                    .scene
                    .iter()
                    .for_each(|(open, _)| waker.send(Action::CompareWith(open.document.origin.clone())));
            }
            _ => {}
        }
    }
}

fn save(mut preferences: ResMut<Preferences>, mut notices: ResMut<Notices>) {
    if preferences.settings == preferences.saved {
        return;
    }
    preferences.saved = preferences.settings.clone();
    if let Some(Err(error)) = preferences.path.as_ref().map(|path| preferences.settings.save(path)) {
        notices.post("The settings cannot be saved", &format!("{error:#}"));
        preferences.path = None;
    }
}

fn dress(mut contexts: EguiContexts, preferences: Res<Preferences>, mut worn: Local<Option<Look>>) {
    let (Ok(context), look) = (contexts.ctx_mut(), preferences.settings.look) else { return };
    if worn.is_none() {
        context.add_plugin(Lettering::default());
    }
    if worn.replace(look) != Some(look) {
        context.set_theme(if look.light { egui::Theme::Light } else { egui::Theme::Dark });
        context.set_global_style(look.style());
    }
}
