//! ParaGraph's displays: how many workers are busy, which ones, how often, and just now.

mod count;
mod figures;
mod kiviat;
mod summary;

use egui::{Align, Color32, Key, Layout, Rect, ScrollArea, Sense, Ui, UiBuilder, vec2};
use tracescape_analysis::analyses::utilisation::UtilisationAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::utilisation::WorkerUse;
use tracescape_common::theme::Theme;
use tracescape_core::{Layer, SliceId};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::growing::Growing;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::columns;
use crate::widgets::rows::placeholder;
use figures::Figures;

const BINS: usize = 1024;
const STATES: [&str; 3] = ["busy", "communicating", "idle"];

#[derive(Default)]
pub struct OverviewPanel {
    figures: Growing<Figures>,
}

impl Panel for OverviewPanel {
    fn about() -> About {
        About::new(Tab("Overview"), "Overview", Place::Workbench(Opens::WithTimeline))
            .with_key(ctrl(Key::Num4))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if !cx.document.trace.has_timeline() {
            return placeholder(ui, "A trace with a timeline would fill this. A profile has only sums.");
        }
        let work = |subject: &Subject, progress: &_| {
            subject.answer(&UtilisationAnalysis { bins: BINS }, progress).map(Figures::of)
        };
        let Some(figures) = cx.growing_answer(ui, &mut self.figures, work) else { return };
        if figures.usage.workers.is_empty() || figures.usage.busy.is_empty() {
            ui.weak("Threads or GPUs that work in this time would fill this.");
            return;
        }
        let room = ui.available_size();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let displays = [count::show, summary::workers, summary::concurrency, kiviat::show];
            let (places, origin) = (figures::places(room), ui.cursor().min.to_vec2());
            for (nth, (display, place)) in displays.into_iter().zip(places).enumerate() {
                let own = UiBuilder::new().id_salt(nth).max_rect(place.translate(origin));
                display(&mut ui.new_child(own), figures, cx);
            }
            ui.allocate_exact_size(places.into_iter().fold(Rect::ZERO, Rect::union).size(), Sense::hover());
        });
    }
}

/// In the order of [`STATES`].
fn colours(theme: &Theme) -> [Color32; 3] {
    [theme.magnitude(2.0 / 3.0), theme.communication.0, theme.raised.0]
}

/// A display's title, with `extras` to its right.
fn title(ui: &mut Ui, title: &str, tooltip: &str, extras: impl FnOnce(&mut Ui)) {
    let size = vec2(ui.available_width(), 20.0);
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        columns::title(ui, title, tooltip);
        ui.with_layout(Layout::right_to_left(Align::Center), extras);
    });
}

/// To what the worker does at the playhead, or else next or last.
fn go_to_worker(worker: &WorkerUse, cx: &mut Context) {
    let Some(track) = cx.view.trace().tracks().get(worker.track.index()) else { return };
    let (row, now) = (track.row(Layer::Depth(0)), cx.view.playhead());
    let index = row.len().checked_sub(1).map(|last| row.touching(now..now + 1).start.min(last));
    cx.asked.extend(index.map(|index| Action::go_to(SliceId::new(worker.track, Layer::Depth(0), index))));
}
