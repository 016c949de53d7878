use bevy_egui::egui::Ui;

use super::Shared;

#[derive(Default)]
pub struct CallGraphView {}

impl CallGraphView {
    pub(super) fn show(&mut self, _: &mut Ui, _: &mut Shared) {}
}
