use bevy_egui::egui::Ui;

use super::Shared;

#[derive(Default)]
pub struct CompareView {}

impl CompareView {
    pub(super) fn show(&mut self, _: &mut Ui, _: &mut Shared) {}
}
