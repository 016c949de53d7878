//! What the window gives to send: a report, a line that opens this view, or the selection as a trace.

use bevy::prelude::*;
use tracescape_analysis::corrections::Corrections;
use tracescape_common::outputs;
use tracescape_common::page::Page;
use tracescape_core::added::shared_recorded;
use tracescape_formats::Opener;
use tracescape_scene::document::Document;
use tracescape_scene::film::illustrate;
use tracescape_scene::view::ViewRef;
use tracescape_shaders::Gpu;
use tracescape_ui::actions::{Action, Pane, Shared};
use tracescape_ui::shell::Shell;
use tracescape_ui::workspace::Workspace;

use super::entities::Runs;
use super::opening::Units;
use super::parts::{Global, Sent, Step};
use super::wake::Waker;

pub fn plugin(app: &mut App) {
    app.add_systems(Last, share.in_set(Step::Act));
}

fn share(
    mut actions: MessageReader<Sent>,
    mut runs: Runs,
    mut shell: ResMut<Global<Shell>>,
    (gpu, opener): (Res<Global<Gpu>>, Res<Global<Opener>>),
    (corrections, units): (Res<Global<Corrections>>, Res<Units>),
    waker: Res<Waker>,
) {
    for Sent(action) in actions.read() {
        let &Action::Share(shared) = action else { continue };
        let [Some(first), second] = runs.both([Pane::First, Pane::Second]) else { continue };
        let (document, view) = (Document::clone(first.document), first.view.read());
        let second = second.map(|second| Document::clone(second.document));
        match shared {
            Shared::Report | Shared::ReportWithSources => {
                let sources = (shared == Shared::ReportWithSources).then(|| shell.sources.clone());
                let (gpu, memory, look) = (gpu.0.clone(), opener.gpu_memory(), view.look());
                waker.send(Action::export("Save a report", "report.html", move |path, progress| {
                    let page = Page {
                        run: (&document.origin, shared_recorded(&document.trace).clone()),
                        second: second.as_ref().map(|own| (&own.origin, own.trace.clone())),
                        draw: Some(&|_, findings, progress| {
                            illustrate((&gpu, memory), &document, look, findings, progress)
                        }),
                        sources: sources.as_ref().map(Option::as_deref),
                    };
                    page.save(path, progress)
                }));
            }
            Shared::Selection => waker.send(export_selection(document, view)),
            Shared::View => {
                let second = second.as_ref().map(|own| &own.origin);
                let workspace = Workspace::of(&document.origin, second, Vec::new(), view, &shell.dock);
                match workspace.line(&corrections, units.of(&document.origin).or(opener.time_unit)) {
                    Ok(line) => {
                        shell.copied = Some(line);
                        shell.notices.confirm("Copied", "Paste the line into a shell to open this view.");
                    }
                    Err(error) => shell.notices.post("Cannot copy the view", &format!("{error:#}")),
                }
            }
        }
    }
}

fn export_selection(Document { origin, trace, .. }: Document, view: ViewRef) -> Action {
    let Some(time) = view.selection().map(|selection| selection.time(&trace)) else {
        return Action::Notify("Nothing to export", "Select a range or a slice first.".to_owned());
    };
    Action::export("Export the selection", "selection.json", move |path, progress| {
        outputs::spare_all(origin.files(), path)?;
        outputs::spare_folder(origin.files(), path, false)?;
        Ok(tracescape_formats::save(&trace, path, time.start..time.end.max(time.start + 1), progress)?)
    })
}
