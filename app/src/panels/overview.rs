use bevy_egui::egui::Ui;

use super::Shared;

#[derive(Default)]
pub struct OverviewView {}

impl OverviewView {
    pub(super) fn show(&mut self, _: &mut Ui, _: &mut Shared) {}
}
