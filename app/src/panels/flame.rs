use bevy_egui::egui::Ui;

use super::Shared;

#[derive(Default)]
pub struct FlameView {}

impl FlameView {
    pub(super) fn show(&mut self, _: &mut Ui, _: &mut Shared) {}
}
