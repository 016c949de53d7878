//! The list of bookmarks.

use egui::{Align, Button, Key, Layout, ScrollArea, TextEdit, Ui};
use tracescape_core::text;
use tracescape_scene::view::{PlaceAction, ViewAction};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::panel::{About, Panel, Place};
use crate::widgets::rows::{command_button, is_pressed};

#[derive(Default)]
pub struct BookmarksPanel;

impl Panel for BookmarksPanel {
    fn about() -> About {
        About::new(Tab("Bookmarks"), "Bookmarks", Place::Side).with_key(ctrl(Key::B))
    }

    fn show(&mut self, ui: &mut Ui, &mut Context { view, ref mut asked, .. }: &mut Context) {
        let action = |action: PlaceAction| Action::View(ViewAction::Places(action));
        ui.horizontal(|ui| {
            let [back, forward] = view.places.ways();
            let buttons = [
                ("Set here", true, PlaceAction::Add),
                ("Back", back, PlaceAction::Back),
                ("Forward", forward, PlaceAction::Forward),
            ];
            for (title, is_possible, own) in buttons {
                ui.add_enabled_ui(is_possible, |ui| {
                    command_button(ui, Button::new(title), action(own), asked)
                });
            }
        });
        ui.separator();
        if view.places.bookmarks.is_empty() {
            ui.weak("A bookmark keeps the view, and flags the selection on the ruler. A saved workspace keeps the bookmarks.");
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (index, bookmark) in view.places.bookmarks.iter().enumerate() {
                ui.horizontal(|ui| {
                    let time = Button::new(text::time(bookmark.time.start)).min_size([64.0, 0.0].into());
                    if ui.add(time).on_hover_text("Return to its view").clicked() {
                        asked.push(action(PlaceAction::Visit(index)));
                    }
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        if is_pressed(ui, Button::new("×").frame_when_inactive(false), "Remove it") {
                            asked.push(action(PlaceAction::Remove(index)));
                        }
                        let mut name = bookmark.name.clone();
                        let field = TextEdit::singleline(&mut name).desired_width(f32::INFINITY);
                        if ui.add(field).on_hover_text("Rename it").changed() {
                            asked.push(action(PlaceAction::Rename(index, name)));
                        }
                    });
                });
            }
        });
    }
}
