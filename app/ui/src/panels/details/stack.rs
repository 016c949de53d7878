//! Slices as rows that lead to them.

use egui::{Response, Ui};
use tracescape_core::{SliceId, text};
use tracescape_scene::view::ViewRef;

use crate::actions::{Action, Asked};
use crate::widgets::describe::colour;
use crate::widgets::rows::{is_clicked, named_row};

pub(super) fn stack(ui: &mut Ui, view: ViewRef, callers: &[SliceId], asked: &mut Asked) {
    for &caller in callers {
        let (trace, slice) = (view.trace(), view.trace().slice(caller));
        let row = slice_row(ui, view, caller, text::time(slice.duration()));
        if is_clicked(row, format!("{}\nClick to go there.", text::short_name(trace.name(slice.label)))) {
            asked.push(Action::go_to(caller));
        }
    }
}

pub(super) fn slice_row(ui: &mut Ui, view: ViewRef, id: SliceId, figures: String) -> Response {
    let label = view.trace().slice(id).label;
    named_row(ui, colour(view, label), view.trace().name(label), figures)
}
