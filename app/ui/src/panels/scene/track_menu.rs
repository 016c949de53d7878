//! The menu of a right click on a name in the scene.

use egui::Ui;
use tracescape_core::TrackId;
use tracescape_scene::arrangement::TrackChange;
use tracescape_scene::view::{ViewAction, ViewRef};

use crate::actions::{Action, Asked, Tab};

pub(super) fn show(ui: &mut Ui, view: ViewRef, tracks: Vec<TrackId>, asked: &mut Asked) {
    let Some(&first) =
        tracks.first().filter(|_| tracks.iter().all(|track| track.index() < view.trace().tracks().len()))
    else {
        return ui.close();
    };
    let change = |change: TrackChange| Action::View(ViewAction::Tracks(change));
    let arrangement = &view.layout().arrangement;
    let device =
        view.trace().devices()[view.trace().track(first).device()].tracks().map(TrackId::new).collect();
    let pin = match arrangement.pinned.contains(&first) {
        true => ("Unpin", change(TrackChange::Unpin(tracks.clone()))),
        false => ("Pin to the top", change(TrackChange::Pin(tracks.clone()))),
    };
    let show_all =
        (!arrangement.hidden.is_empty()).then(|| ("Show all tracks", change(TrackChange::ShowAll)));
    let entries = [
        pin,
        ("Hide", change(TrackChange::Hide(tracks))),
        ("Hide its device", change(TrackChange::Hide(device))),
        ("List the tracks", Action::Show(Tab::TRACKS)),
    ];
    for (title, action) in entries.into_iter().chain(show_all) {
        if ui.button(title).clicked() {
            asked.push(action);
        }
    }
}
