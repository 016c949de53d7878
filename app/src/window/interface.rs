//! Shows the shell and its panels, and hands them the actions.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::window::RequestRedraw;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};
use egui::{LayerId, Ui, UiBuilder};
use tracescape_analysis::corrections::Corrections;
use tracescape_core::line::hurried;
use tracescape_scene::document::Document;
use tracescape_scene::styled::Styled;
use tracescape_ui::actions::Pane;
use tracescape_ui::context::{Run, State};
use tracescape_ui::insights::Insights;
use tracescape_ui::link::Link;
use tracescape_ui::logical_time::LogicalTime;
use tracescape_ui::panels::Panels;
use tracescape_ui::shell::Shell;
use tracescape_ui::view_files::ViewFiles;

use super::entities::{Painter, Picture, Shows};
use super::opening::Load;
use super::parts::{Global, Part, Sent, Step};
use super::preferences::Preferences;
use super::view_parts::ViewPartsReadOnly;
use super::viewing::Pace;
use super::wake::Waker;

type Viewport = (
    &'static Part<Pane>,
    &'static Shows,
    ViewPartsReadOnly,
    &'static Part<Styled>,
    &'static Picture,
    &'static Painter,
);

/// All that a [`State`] is made of.
#[derive(SystemParam)]
pub struct Surroundings<'w, 's> {
    viewports: Query<'w, 's, Viewport>,
    documents: Query<'w, 's, (&'static Part<Document>, &'static Part<Insights>)>,
    loads: Query<'w, 's, &'static Load>,
    link: Query<'w, 's, &'static Part<Link>>,
    logical: Res<'w, Global<LogicalTime>>,
    view_files: Res<'w, Global<ViewFiles>>,
    preferences: Res<'w, Preferences>,
    corrections: Res<'w, Global<Corrections>>,
    pace: Res<'w, Pace>,
}

impl Surroundings<'_, '_> {
    pub fn state(&self) -> State<'_> {
        let runs = self.viewports.iter().filter_map(|(pane, shows, view, styled, picture, painter)| {
            let (document, insights) = self.documents.get(shows.0).ok()?;
            let (view, painted, layers, texture) =
                (view.read(), picture.painted.as_ref(), painter.scene.layers(), painter.texture);
            Some(Run { pane: pane.0, document, insights, view, styled, painted, layers, texture })
        });
        State {
            runs: runs.collect(),
            loads: self.loads.iter().map(Load::status).collect(),
            link: self.link.single().map(|link| link.0).unwrap_or_default(),
            logical: &self.logical,
            view_files: &self.view_files,
            settings: &self.preferences.settings,
            clocks: self.corrections.clocks,
            seconds: self.pace.seconds,
        }
    }

    /// The first run's.
    fn panels<'a>(&self, all: &'a mut Query<&mut Part<Panels>>) -> Option<&'a mut Panels> {
        let (_, shows, ..) = self.viewports.iter().find(|(pane, ..)| pane.0 == Pane::First)?;
        Some(&mut all.get_mut(shows.0).ok()?.into_inner().0)
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Global<Shell>>()
        .add_systems(EguiPrimaryContextPass, show)
        .add_systems(Last, (dispatch.in_set(Step::Dispatch), show_notices.in_set(Step::Report)));
}

fn show(
    mut contexts: EguiContexts,
    mut shell: ResMut<Global<Shell>>,
    surroundings: Surroundings,
    mut panels: Query<&mut Part<Panels>>,
    mut actions: MessageWriter<Sent>,
) -> Result {
    let context = contexts.ctx_mut()?;
    let whole = UiBuilder::new().layer_id(LayerId::background()).max_rect(context.viewport_rect());
    let mut ui = Ui::new(context.clone(), "root".into(), whole);
    let (asked, _) = hurried(|| shell.show(&mut ui, &surroundings.state(), surroundings.panels(&mut panels)));
    actions.write_batch(asked.into_iter().map(Sent));
    Ok(())
}

fn dispatch(
    mut actions: MessageMutator<Sent>,
    mut shell: ResMut<Global<Shell>>,
    surroundings: Surroundings,
    mut panels: Query<&mut Part<Panels>>,
    waker: Res<Waker>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    for Sent(action) in actions.read() {
        let answers = shell.act(action, &surroundings.state(), surroundings.panels(&mut panels));
        answers.into_iter().for_each(|action| waker.send(action));
        // The panels of this frame were drawn before the action.
        redraw.write(RequestRedraw);
    }
}

fn show_notices(mut shell: ResMut<Global<Shell>>, mut redraw: MessageWriter<RequestRedraw>) {
    redraw.write_batch(std::mem::take(&mut shell.notices.has_news).then_some(RequestRedraw));
}
