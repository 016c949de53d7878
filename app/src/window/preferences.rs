//! Keeps the settings, saves them when they change, and dresses the window in them.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_egui::EguiContexts;
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::corrections::Corrections;
use tracescape_common::settings::Settings;
use tracescape_common::theme::Look;
use tracescape_formats::Opener;
use tracescape_scene::fonts::Lettering;
use tracescape_ui::actions::{Action, Pane};
use tracescape_ui::shell::Shell;

use super::entities::Runs;
use super::parts::{Global, Sent, Step};
use super::wake::Waker;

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

fn load(mut preferences: ResMut<Preferences>, mut shell: ResMut<Global<Shell>>) {
    let Some(path) = Settings::path() else { return };
    match Settings::load(&path) {
        Ok(settings) => *preferences = Preferences { saved: settings.clone(), settings, path: Some(path) },
        Err(error) => {
            shell.notices.post("The settings cannot be read, and will not be saved", &format!("{error:#}"))
        }
    }
}

fn act(
    mut actions: MessageReader<Sent>,
    mut preferences: ResMut<Preferences>,
    mut opener: ResMut<Global<Opener>>,
    mut corrections: ResMut<Global<Corrections>>,
    mut runs: Runs,
    waker: Res<Waker>,
) {
    for Sent(action) in actions.read() {
        match action {
            Action::ToggleTheme => preferences.settings.look.light ^= true,
            Action::ToggleColourBlind => preferences.settings.look.colour_blind ^= true,
            Action::AddRoleRule(text) => {
                let Ok(rule) =
                    text.parse().map_err(|cause| waker.send(Action::Notify("Cannot change the role", cause)))
                else {
                    continue;
                };
                corrections.roles.push(rule);
                let query = |rule: &str| rule.split_once(':').map(|(_, query)| query.to_owned());
                preferences.settings.roles.retain(|old| query(old) != query(text));
                preferences.settings.roles.push(text.clone());
            }
            Action::RememberQuery(sql) => preferences.settings.remember_query(sql),
            Action::ToggleClocks => {
                let is_aligned = corrections.clocks == ClockMode::Aligned;
                corrections.clocks = if is_aligned { ClockMode::Recorded } else { ClockMode::Aligned };
            }
            _ => {}
        }
        if matches!(action, Action::AddRoleRule(_) | Action::ToggleClocks) {
            tracescape_remote::correct(&mut opener, &corrections);
            waker.send(Action::Reload);
            runs.get(Pane::Second)
                .into_iter()
                .for_each(|run| waker.send(Action::CompareWith(run.document.origin.clone())));
        }
    }
}

fn save(mut preferences: ResMut<Preferences>, mut shell: ResMut<Global<Shell>>) {
    if preferences.settings == preferences.saved {
        return;
    }
    preferences.saved = preferences.settings.clone();
    if let Some(Err(error)) = preferences.path.as_ref().map(|path| preferences.settings.save(path)) {
        shell.notices.post("The settings cannot be saved", &format!("{error:#}"));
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
        context.set_global_style(tracescape_ui::style::style(look));
    }
}
