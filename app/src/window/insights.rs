//! Has each document's insights worked out, and tells of its faults.

use bevy::prelude::*;
use tracescape_core::line::hurried;
use tracescape_core::paging;
use tracescape_scene::document::Document;
use tracescape_ui::actions::{Action, Pane};
use tracescape_ui::shell::Shell;

use super::entities::{RunMut, Runs, ToldFaults};
use super::parts::{Global, Part, Sent, Step};

pub const DISK_TROUBLE: &str = "Trouble with the disk";

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (mark.in_set(Step::Act), (work_out, tell_faults).in_set(Step::Work)));
}

fn mark(mut actions: MessageReader<Sent>, mut runs: Runs) {
    for Sent(action) in actions.read() {
        if let &Action::Mark(kind) = action
            && let Some(mut run) = runs.get(Pane::First)
        {
            run.insights.mark(kind, run.document, &mut run.view);
        }
    }
}

fn work_out(mut runs: Runs, mut shell: ResMut<Global<Shell>>) {
    runs.for_each(|RunMut { pane, document, insights, mut view, picture, .. }| {
        if pane == Pane::First {
            insights.explain(document, &mut view);
            insights.follow_trail(document, &mut view, &mut shell.notices);
        }
        if pane != Pane::Logical {
            hurried(|| insights.follow_wait(document, &mut view));
        }
        // The picture comes first.
        if pane == Pane::First && picture.is_final {
            insights.diagnose(document, view.read());
        }
        if pane != Pane::Logical && picture.painted.is_some() {
            insights.measure(document, &mut view);
        }
    });
}

fn tell_faults(mut documents: Query<(&Part<Document>, &mut ToldFaults)>, mut shell: ResMut<Global<Shell>>) {
    for (document, mut told) in &mut documents {
        let faults = paging::faults(&document.trace);
        faults.iter().skip(told.0).for_each(|fault| shell.notices.post(DISK_TROUBLE, fault));
        told.0 = faults.len();
    }
}
