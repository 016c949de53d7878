//! The list of tracks, where they are hidden, pinned and sorted.

use egui::{Align, Button, Checkbox, ComboBox, Key, Label, Layout, RichText, ScrollArea, TextEdit, Ui};
use tracescape_core::{Nanos, Trace, TrackId, text};
use tracescape_scene::arrangement::{Sorting, TrackChange};
use tracescape_scene::document::Document;
use tracescape_scene::fonts::medium;
use tracescape_scene::view::{ViewAction, ViewRef};

use crate::actions::{Action, Asked, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::panel::{About, Panel, Place};
use crate::widgets::describe::path;
use crate::widgets::rows::{choose, is_pressed, rest_of_row};

const ROW_HEIGHT: f32 = 20.0;

enum Line {
    /// With those of its tracks that are listed.
    Device(usize, Vec<TrackId>),
    Track(TrackId),
}

#[derive(Default)]
pub struct TracksPanel {
    words: String,
    lines: Vec<Line>,
    /// The words, the order, and the trace's duration.
    listed_for: Option<(String, Sorting, (Nanos, bool))>,
}

fn change(change: TrackChange) -> Action {
    Action::View(ViewAction::Tracks(change))
}

fn lines(trace: &Trace, words: &str, sorting: Sorting) -> Vec<Line> {
    let words = words.to_lowercase();
    let of_device = |(device, mut tracks): (usize, Vec<TrackId>)| {
        tracks.retain(|&track| words.is_empty() || path(trace, track).to_lowercase().contains(&words));
        let heading = (!tracks.is_empty()).then(|| Line::Device(device, tracks.clone()));
        heading.into_iter().chain(tracks.into_iter().map(Line::Track))
    };
    tracescape_scene::arrangement::sorted(trace, sorting).into_iter().flat_map(of_device).collect()
}

impl Panel for TracksPanel {
    fn about() -> About {
        About::new(Tab::TRACKS, "Tracks", Place::Side).in_menu("Tracks", "List the tracks", ctrl(Key::T))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let (view, document, asked) = (cx.view, cx.document, &mut *cx.asked);
        let (trace, arrangement) = (view.trace(), &view.layout().arrangement);
        let field = TextEdit::singleline(&mut self.words)
            .hint_text("List only tracks with…")
            .desired_width(f32::INFINITY);
        ui.add(field).on_hover_text("A part of the host's, the device's or the track's name");
        let wanted =
            (self.words.clone(), arrangement.sorting, (trace.duration(), document.overview.busy.is_some()));
        if self.listed_for.replace(wanted.clone()) != Some(wanted) {
            self.lines = lines(trace, &self.words, arrangement.sorting);
        }
        ui.horizontal_wrapped(|ui| self.controls(ui, arrangement.sorting, asked));
        ui.separator();
        if self.lines.is_empty() {
            ui.weak("No track has that in its name.");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().button_padding.y = 1.0;
        ui.spacing_mut().scroll.floating_allocated_width = 8.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, self.lines.len(), |ui, shown| {
            for line in &self.lines[shown] {
                let size = [ui.available_width(), ROW_HEIGHT].into();
                ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                    row(ui, line, view, document, asked)
                });
            }
        });
    }
}

impl TracksPanel {
    fn controls(&self, ui: &mut Ui, sorting: Sorting, asked: &mut Asked) {
        let (menu, tooltip) =
            (ComboBox::from_id_salt("sorting").width(116.0), "The order of hosts, devices and tracks");
        let chosen = choose(ui, menu, tooltip, sorting, Sorting::ALL, |own| own.title().to_owned());
        asked.extend(chosen.map(|own| change(TrackChange::Sort(own))));
        let listed = || {
            self.lines
                .iter()
                .filter_map(|line| if let Line::Track(track) = line { Some(*track) } else { None })
        };
        if ui.button("Show").on_hover_text("Show all the tracks that are listed").clicked() {
            asked.push(change(TrackChange::Unhide(listed().collect())));
        }
        if ui.button("Hide").on_hover_text("Hide all the tracks that are listed").clicked() {
            asked.push(change(TrackChange::Hide(listed().collect())));
        }
    }
}

fn row(ui: &mut Ui, line: &Line, view: ViewRef, document: &Document, asked: &mut Asked) {
    let (trace, arrangement) = (view.trace(), &view.layout().arrangement);
    let (tracks, name) = match line {
        Line::Device(device, tracks) => {
            let path = trace.path(tracks[0]);
            let name = if trace.hosts().len() > 1 {
                path[..path.len() - 1].join(" · ")
            } else {
                trace.devices()[*device].name().into()
            };
            (&tracks[..], RichText::new(text::printable(&name)).font(medium(12.5)))
        }
        Line::Track(track) => {
            ui.add_space(14.0);
            (std::slice::from_ref(track), RichText::new(text::printable(trace.track(*track).name())))
        }
    };
    let hidden = tracks.iter().filter(|track| arrangement.hidden.contains(track)).count();
    let mut is_shown = hidden == 0;
    let tick = Checkbox::without_text(&mut is_shown).indeterminate((1..tracks.len()).contains(&hidden));
    if ui.add(tick).on_hover_text("Show it, and count it in the panels").changed() {
        asked.push(change(if is_shown { TrackChange::Unhide } else { TrackChange::Hide }(tracks.to_vec())));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let mut toggle = |ui: &mut Ui, is_on: bool, [title, tooltip]: [&str; 2], action: Action| {
            let title = if is_on { RichText::new(title) } else { RichText::new(title).weak() };
            if is_pressed(ui, Button::selectable(is_on, title.small()), tooltip) {
                asked.push(action);
            }
        };
        match *line {
            Line::Device(device, _) => {
                let is_isolated = arrangement.isolated == Some(device..device + 1);
                let isolate = ViewAction::Isolate((!is_isolated).then_some(device..device + 1));
                toggle(ui, is_isolated, ["Only", "Isolate this device (I)"], Action::View(isolate));
            }
            Line::Track(track) => {
                let is_pinned = arrangement.pinned.contains(&track);
                let pin = if is_pinned { TrackChange::Unpin } else { TrackChange::Pin }(vec![track]);
                toggle(ui, is_pinned, ["Pin", "Keep it at the top (Y)"], change(pin));
                if let Some(busy) = document.overview.busy.as_ref().and_then(|busy| busy.of_track(track)) {
                    ui.weak(format!("{:.0}%", 100.0 * busy))
                        .on_hover_text("The share of the run that it is busy");
                }
            }
        }
        rest_of_row(ui, Label::new(name).selectable(false));
    });
}
