//! The user's view files, which are read again as they are saved, and the open trace's catalogue.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;

use super::Step;
use super::viewing::OpenTrace;
use super::wake::Waker;
use super::watching::{Watcher, watcher};
use crate::actions::Action;
use crate::panels::{Dialogs, Tab};
use crate::scene::Origin;
use crate::text;
use crate::views::{Catalogue, Provider, Source, ViewName};
use crate::workspace::Workspace;

#[derive(Clone, Debug, PartialEq)]
pub enum ViewsAction {
    Show(ViewName),
    Use(PathBuf),
    /// The same, without showing the panel.
    Restore(PathBuf),
    Forget(PathBuf),
    /// One of the user's files.
    Changed(PathBuf),
}

#[derive(Resource, Default)]
pub struct Library {
    users: Vec<(Source, Watcher)>,
    /// Counts the changes of `users`.
    revision: u64,
    chosen: Option<ViewName>,
    /// The trace whose own views have been shown. A reload does not show them again.
    announced: Option<Origin>,
}

impl Library {
    /// The user's, oldest first.
    pub fn files(&self) -> Vec<PathBuf> {
        let path = |(source, _): &(Source, _)| {
            if let Provider::User(path) = &source.provider { Some(path.clone()) } else { None }
        };
        self.users.iter().rev().filter_map(path).collect()
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Library>().add_systems(
        Last,
        (
            take_view_files.in_set(Step::Follow),
            (act, catalogue).chain().after(Step::Act).before(Step::Report),
        ),
    );
}

fn is_view_file(path: &Path) -> bool {
    text::has_extension(path, &["ron"]) && !Workspace::is_at(path)
}

/// Out of the files that are to be opened as a trace.
fn take_view_files(mut actions: MessageMutator<Action>, waker: Res<Waker>) {
    for action in actions.read() {
        let Action::Open(Origin::Files(files)) = action else { continue };
        let taken: Vec<PathBuf> = files.extract_if(.., |file| is_view_file(file)).collect();
        let mut uses = taken.into_iter().map(|path| Action::Views(ViewsAction::Use(path)));
        if files.is_empty()
            && let Some(first) = uses.next()
        {
            *action = first;
        }
        uses.for_each(|action| waker.send(action));
    }
}

fn act(
    mut actions: MessageReader<Action>,
    mut library: ResMut<Library>,
    mut dialogs: ResMut<Dialogs>,
    waker: Res<Waker>,
) {
    let is_of = |(source, _): &(Source, _), path: &Path| matches!(&source.provider, Provider::User(own) if own == path);
    for action in actions.read() {
        let Action::Views(action) = action else { continue };
        match action {
            ViewsAction::Show(name) => {
                library.chosen = Some(name.clone());
                dialogs.dock_layout.show(Tab::Views);
                continue;
            }
            ViewsAction::Use(path) | ViewsAction::Restore(path) => {
                let path = std::path::absolute(path).unwrap_or(path.clone());
                let change = Action::Views(ViewsAction::Changed(path.clone()));
                let waker = waker.clone();
                let watcher = watcher(std::slice::from_ref(&path), move || waker.send(change.clone()));
                library.users.retain(|user| !is_of(user, &path));
                library.users.insert(0, (Source::of_user(&path), watcher));
                library.chosen = Some(ViewName { provider: Provider::User(path), position: 0 });
                if matches!(action, ViewsAction::Use(_)) {
                    dialogs.dock_layout.show(Tab::Views);
                }
            }
            ViewsAction::Forget(path) => library.users.retain(|user| !is_of(user, path)),
            ViewsAction::Changed(path) => {
                for (source, _) in library.users.iter_mut().filter(|user| is_of(user, path)) {
                    *source = source.clone().read_again();
                }
            }
        }
        library.revision += 1;
    }
}

fn catalogue(
    mut open: ResMut<OpenTrace>,
    mut library: ResMut<Library>,
    mut dialogs: ResMut<Dialogs>,
    mut redraw: MessageWriter<RequestRedraw>,
    waker: Res<Waker>,
) {
    let Some(open) = open.0.as_mut().filter(|open| !open.document.is_preview) else { return };
    let (panel, trace) = (&mut open.panels.views, open.document.trace.clone());
    // A growing trace is looked through again only when it has something of a new kind, and at its end.
    let state =
        open.live.as_ref().map(|_| trace.labels().len() + trace.tracks().len() + trace.flows().len().min(1));
    let users: Vec<Source> = library.users.iter().map(|(source, _)| source.clone()).collect();
    let (question, before) = ((state, library.revision), panel.catalogue.latest().map(|known| known.0));
    let work = move |progress: &_| {
        Catalogue::of(&trace, &users, progress).map(Arc::new).map_err(|error| error.to_string())
    };
    panel.is_current = panel.catalogue.ask(&question, Duration::ZERO, work);
    if !panel.is_current {
        waker.wake_soon();
    }
    if let Some((answered, catalogue)) = panel.catalogue.latest().filter(|known| Some(known.0) != before) {
        // The panels of this frame were drawn without it.
        redraw.write(RequestRedraw);
        panel.is_current = false;
        let is_new =
            answered.1 == library.revision && library.announced.as_ref() != Some(&open.document.origin);
        if let Some(catalogue) = catalogue.as_ref().ok().filter(|_| is_new) {
            library.announced = Some(open.document.origin.clone());
            let is_own = |provider: &Provider| matches!(provider, Provider::Trace(_));
            let own =
                catalogue.offers.iter().find(|offer| offer.lack.is_none() && is_own(&offer.name.provider));
            if own.is_some() || catalogue.problems.iter().any(|(provider, _)| is_own(provider)) {
                library.chosen.take_if(|name| !matches!(name.provider, Provider::User(_)));
                dialogs.dock_layout.show(Tab::Views);
            }
        }
    }
    panel.chosen.clone_from(&library.chosen);
}
