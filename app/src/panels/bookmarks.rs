//! The list of bookmarks.

use bevy_egui::egui::{Align, Button, Layout, ScrollArea, TextEdit, Ui};

use super::{Asked, command_button};
use crate::actions::Action;
use crate::scene::places::PlaceAction;
use crate::scene::{ViewAction, Viewer};
use crate::text;

pub(super) fn show(ui: &mut Ui, viewer: &Viewer, asked: &mut Asked) {
    let action = |action: PlaceAction| Action::View(ViewAction::Places(action));
    ui.horizontal(|ui| {
        let [back, forward] = viewer.places.ways();
        let buttons = [
            ("Set here", true, PlaceAction::Add),
            ("Back", back, PlaceAction::Back),
            ("Forward", forward, PlaceAction::Forward),
        ];
        for (title, is_possible, own) in buttons {
            ui.add_enabled_ui(is_possible, |ui| command_button(ui, Button::new(title), action(own), asked));
        }
    });
    ui.separator();
    if viewer.places.bookmarks.is_empty() {
        ui.weak("A bookmark keeps the view, and flags the selection on the ruler. A saved workspace keeps the bookmarks.");
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for (index, bookmark) in viewer.places.bookmarks.iter().enumerate() {
            ui.horizontal(|ui| {
                let time =
                    Button::new(text::duration(bookmark.time.start as f64)).min_size([64.0, 0.0].into());
                if ui.add(time).on_hover_text("Return to its view").clicked() {
                    asked.push(action(PlaceAction::Visit(index)));
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if ui
                        .add(Button::new("×").frame_when_inactive(false))
                        .on_hover_text("Remove it")
                        .clicked()
                    {
                        asked.push(action(PlaceAction::Remove(index)));
                    }
                    let mut name = bookmark.name.clone();
                    if ui
                        .add(TextEdit::singleline(&mut name).desired_width(f32::INFINITY))
                        .on_hover_text("Rename it")
                        .changed()
                    {
                        asked.push(action(PlaceAction::Rename(index, name)));
                    }
                });
            });
        }
    });
}
