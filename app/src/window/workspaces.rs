//! Saves the workspace, and opens one in place of a trace.

use bevy::prelude::*;
use tracescape_cli::options::TimeRange;
use tracescape_common::origin::Origin;
use tracescape_ui::actions::{Action, Pane, ViewsAction};
use tracescape_ui::shell::Shell;
use tracescape_ui::view_files::ViewFiles;
use tracescape_ui::workspace::Workspace;

use super::entities::Runs;
use super::opening::{self, Load};
use super::parts::{Global, Sent, Step};
use super::wake::Waker;

/// It waits for its trace to load.
#[derive(Resource, Default)]
struct Pending {
    workspace: Option<Workspace>,
    /// The user has asked for a second run since, which stands in place of the workspace's.
    has_second: bool,
}

/// What `--show` gave, until its trace is opened.
#[derive(Resource)]
pub struct Shown(pub Option<Workspace>);

/// The time that the first trace opens on.
#[derive(Resource)]
pub struct FirstRange(pub Option<TimeRange>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Pending>().add_systems(
        Last,
        (
            intercept.in_set(Step::Rewrite),
            save.in_set(Step::Act),
            (apply, show_first_range).chain().in_set(Step::Work),
        ),
    );
}

fn intercept(mut actions: MessageMutator<Sent>, mut pending: ResMut<Pending>, mut shown: ResMut<Shown>) {
    for Sent(action) in actions.read() {
        pending.has_second |= matches!(action, Action::CompareWith(_));
        let Action::Open(origin) = action else { continue };
        *pending = Pending {
            workspace: shown.0.take().map(|view| view.onto(&origin.absolute())),
            has_second: false,
        };
        let [file] = origin.files() else { continue };
        if Workspace::is_at(file) {
            *action = match Workspace::load(file) {
                Ok(workspace) => Action::Open(pending.workspace.insert(workspace).origin()),
                Err(error) => Action::Notify("Cannot open the workspace", format!("{error:#}")),
            };
        }
    }
}

fn apply(
    mut pending: ResMut<Pending>,
    loads: Query<&Load>,
    mut runs: Runs,
    mut shell: ResMut<Global<Shell>>,
    waker: Res<Waker>,
    mut commands: Commands,
) {
    let is_loading = loads.iter().any(|load| load.status().pane == Pane::First);
    let Some(workspace) = pending.workspace.take_if(|_| !is_loading) else { return };
    let Some(mut run) = runs.get(Pane::First).filter(|run| run.document.origin == workspace.origin()) else {
        return;
    };
    if let Some(warning) = workspace.apply(&mut run.view, &mut shell.dock) {
        shell.notices.post("A part of the workspace does not apply", &warning);
    }
    if pending.has_second {
        shell.dock.show_comparison();
    } else {
        commands.queue(|world: &mut World| {
            opening::close(world, Pane::Second);
            if !workspace.compared_with.is_empty() {
                opening::start(world, Pane::Second, Origin::Files(workspace.compared_with), false);
            }
        });
    }
    workspace.views.into_iter().for_each(|file| waker.send(Action::Views(ViewsAction::Restore(file))));
    waker.wake();
}

fn show_first_range(mut range: ResMut<FirstRange>, mut runs: Runs) {
    if let Some(mut run) = runs.get(Pane::First).filter(|run| !run.document.is_preview)
        && let Some(range) = range.0.take()
    {
        run.view.rig.show_time(range.within(run.document.trace.duration()));
        run.view.arrive();
    }
}

fn save(
    mut actions: MessageReader<Sent>,
    mut runs: Runs,
    (shell, files): (Res<Global<Shell>>, Res<Global<ViewFiles>>),
    waker: Res<Waker>,
) {
    let is_asked = actions.read().filter(|sent| sent.0 == Action::SaveWorkspace).count() > 0;
    let (true, [Some(first), second]) = (is_asked, runs.both([Pane::First, Pane::Second])) else { return };
    let second = second.map(|second| &second.document.origin);
    let workspace =
        Workspace::of(&first.document.origin, second, files.paths(), first.view.read(), &shell.dock);
    waker.send(Action::export("Save the workspace", "workspace.ron", move |path, _| {
        workspace.clone().save(path)
    }));
}
