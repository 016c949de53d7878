//! ParaGraph's displays: how many devices are busy, which ones, how often, and just now.

mod count;
mod figures;
mod kiviat;
mod summary;

use bevy_egui::egui::{Align, Color32, Layout, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, vec2};
use figures::Figures;
use tracescape_trace::workbench::{DeviceUse, utilisation};
use tracescape_trace::{Layer, SliceId};

use super::Shared;
use super::shared::Inquiry;
use crate::actions::Action;
use crate::theme::{Theme, medium};

const BINS: usize = 1024;
const STATES: [&str; 3] = ["busy", "communicating", "idle"];

#[derive(Default)]
pub struct OverviewView {
    figures: Inquiry<(), Figures>,
}

impl OverviewView {
    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let work = |scope: &_, progress: &_| utilisation(scope, BINS, progress).map(Figures::of);
        let Some(figures) = shared.answer(ui, &mut self.figures, (), work) else { return };
        if figures.usage.devices.is_empty() || figures.usage.busy.is_empty() {
            ui.weak("Threads or GPUs that work in this time would fill this.");
            return;
        }
        let room = ui.available_size();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let displays = [count::show, summary::devices, summary::concurrency, kiviat::show];
            let (places, origin) = (figures::places(room), ui.cursor().min.to_vec2());
            for (nth, (display, place)) in displays.into_iter().zip(places).enumerate() {
                let own = UiBuilder::new().id_salt(nth).max_rect(place.translate(origin));
                display(&mut ui.new_child(own), figures, shared);
            }
            ui.allocate_exact_size(places.into_iter().fold(Rect::ZERO, Rect::union).size(), Sense::hover());
        });
    }

    /// How many devices it shows.
    pub fn devices(&self) -> Option<usize> {
        Some(self.figures.latest()?.1.as_ref().ok()?.usage.devices.len())
    }
}

/// In the order of [`STATES`].
fn colours(theme: &Theme) -> [Color32; 3] {
    [theme.magnitude(2.0 / 3.0), theme.communication.0, theme.raised.0]
}

/// A display's title, with `extras` to its right.
fn title(ui: &mut Ui, title: &str, tooltip: &str, extras: impl FnOnce(&mut Ui)) {
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), 20.0),
        Layout::left_to_right(Align::Center),
        |ui| {
            ui.label(RichText::new(title).font(medium(12.5))).on_hover_text(tooltip);
            ui.with_layout(Layout::right_to_left(Align::Center), extras);
        },
    );
}

/// To what the device does at the playhead, or else next or last.
fn go_to_device(device: &DeviceUse, shared: &mut Shared) {
    let Some(track) = shared.viewer.trace.tracks().get(device.track.index()) else { return };
    let (row, now) = (track.row(Layer::Depth(0)), shared.viewer.playhead());
    let index = row.len().checked_sub(1).map(|last| row.touching(now..now + 1).start.min(last));
    shared.asked.extend(index.map(|index| Action::go_to(SliceId::new(device.track, Layer::Depth(0), index))));
}
