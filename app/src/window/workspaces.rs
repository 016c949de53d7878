//! Saves the workspace, and opens one in place of a trace.

use bevy::prelude::*;

use super::Step;
use super::comparing::SecondRun;
use super::notices::Notices;
use super::opening::Loading;
use super::viewing::OpenTrace;
use super::views::{Library, ViewsAction};
use super::wake::Waker;
use crate::actions::Action;
use crate::panels::{Dialogs, Tab};
use crate::scene::Origin;
use crate::workspace::Workspace;

/// It waits for its trace to load.
#[derive(Resource, Default)]
struct Pending(Option<Workspace>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Pending>().add_systems(
        Last,
        (intercept.in_set(Step::Follow), (save, apply).after(Step::Act).before(Step::Paint)),
    );
}

fn intercept(mut actions: MessageMutator<Action>, mut pending: ResMut<Pending>) {
    for action in actions.read() {
        let Action::Open(origin) = action else { continue };
        pending.0 = None;
        let [file] = origin.files() else { continue };
        if Workspace::is_at(file) {
            *action = match Workspace::load(file) {
                Ok(workspace) => Action::Open(pending.0.insert(workspace).origin()),
                Err(error) => Action::Notify("Cannot open the workspace", format!("{error:#}")),
            };
        }
    }
}

fn apply(
    mut pending: ResMut<Pending>,
    loading: Res<Loading>,
    mut open: ResMut<OpenTrace>,
    (mut dialogs, mut notices): (ResMut<Dialogs>, ResMut<Notices>),
    mut second: ResMut<SecondRun>,
    waker: Res<Waker>,
) {
    let Some(workspace) = pending.0.take_if(|_| loading.load.is_none()) else { return };
    let Some(open) = open.0.as_mut().filter(|open| open.document.origin == workspace.origin()) else {
        return;
    };
    if let Some(warning) = workspace.apply(&mut open.viewer, &mut dialogs.dock_layout) {
        notices.post("A part of the workspace does not apply", &warning);
    }
    if second.wanted.is_some() {
        [Tab::SecondScene, Tab::Compare].into_iter().for_each(|tab| dialogs.dock_layout.show(tab));
    } else {
        second.start_over(
            (!workspace.compared_with.is_empty()).then_some(Origin::Files(workspace.compared_with)),
        );
    }
    workspace.views.into_iter().for_each(|file| waker.send(Action::Views(ViewsAction::Restore(file))));
    waker.wake();
}

fn save(
    mut actions: MessageReader<Action>,
    (open, second): (Res<OpenTrace>, Res<SecondRun>),
    (dialogs, library): (Res<Dialogs>, Res<Library>),
    waker: Res<Waker>,
) {
    let is_asked = actions.read().filter(|action| **action == Action::SaveWorkspace).count() > 0;
    let Some(open) = open.0.as_ref().filter(|_| is_asked) else { return };
    let second = second.scene.as_ref().map(|(second, _)| &second.document.origin);
    let workspace =
        Workspace::of(&open.document.origin, second, library.files(), &open.viewer, &dialogs.dock_layout);
    let write = move |path: &std::path::Path| workspace.clone().save(path);
    waker.send(Action::export("Save the workspace", "workspace.ron", write));
}
