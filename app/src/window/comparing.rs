//! Links the view of a second run with that of the first.

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_ui::actions::Pane;
use tracescape_ui::link::Link;

use super::entities::Runs;
use super::parts::{Part, Sent, Step};

pub fn plugin(app: &mut App) {
    app.add_systems(Last, link.in_set(Step::Work));
}

fn link(
    mut actions: MessageReader<Sent>,
    mut runs: Runs,
    mut link: Query<&mut Part<Link>>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    match (runs.both([Pane::First, Pane::Second]), link.single_mut()) {
        ([Some(mut first), Some(mut second)], Ok(mut link)) => {
            first.view.compare_with(Some(&second.document.trace).filter(|trace| trace.has_timeline()));
            actions.read().for_each(|Sent(action)| link.act(action, [first.view.rig, second.view.rig]));
            redraw.write_batch(link.follow(&mut first.view, &mut second.view).then_some(RequestRedraw));
        }
        ([first, _], _) => {
            actions.clear();
            if let Some(mut first) = first {
                first.view.rig.reach_to(0);
                first.view.compare_with(None);
            }
        }
    }
}
