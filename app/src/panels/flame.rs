//! The call tree as a flame graph, from the callers down or from the self time up.

use std::sync::Arc;

use bevy_egui::egui::{Color32, Label, RichText, Ui};
use tracescape_trace::workbench::calls::{self, Flame, Frame, Named};
use tracescape_trace::workbench::{Query, Scope};
use tracescape_trace::{Error, Progress, Trace};

use super::Shared;
use super::calls::facts;
use super::describe::fact;
use super::flame_canvas::{FlameCanvas, Flaming, caveat};
use super::shared::Inquiry;
use crate::actions::Action;
use crate::text;
use crate::theme::Look;

struct Paths {
    trace: Arc<Trace>,
    flame: Flame<Named>,
    is_bottom_up: bool,
}

impl Paths {
    fn both_ways(scope: &Scope, progress: &Progress) -> Result<[Arc<Self>; 2], Error> {
        let tree = calls::call_tree(scope, progress)?;
        let flames = [(calls::top_down(&tree), false), (calls::bottom_up(&tree), true)];
        Ok(flames
            .map(|(flame, is_bottom_up)| Arc::new(Self { trace: scope.trace.clone(), flame, is_bottom_up })))
    }
}

impl Flaming for Paths {
    type Value = Named;

    fn flame(&self) -> &Flame<Named> {
        &self.flame
    }

    fn name(&self, value: &Named) -> &str {
        self.trace.name(value.name)
    }

    fn colour(&self, value: &Named, look: Look) -> Color32 {
        look.colour_of(self.name(value))
    }

    fn to_longest(&self, value: &Named) -> Option<Action> {
        value.calls.example().map(Action::go_to)
    }

    fn describe(&self, ui: &mut Ui, frame: &Frame<Named>) {
        if !self.is_bottom_up {
            return facts(ui, &frame.value.calls, self.flame.width);
        }
        let root = std::iter::successors(frame.parent, |&at| self.flame.frames[at].parent).last();
        if let Some(root) = root {
            fact(ui, "Leads to", text::short_name(self.name(&self.flame.frames[root].value)));
        }
        fact(ui, "Calls", text::count(frame.value.calls.count));
        let share = text::percent(frame.width as f64 / self.flame.width as f64);
        fact(ui, "Self", format!("{}, {share}", text::duration(frame.width as f64)));
    }

    fn title(&self) -> String {
        format!("All: {}", text::duration(self.flame.width as f64))
    }
}

#[derive(Default)]
pub struct FlameView {
    paths: Inquiry<(), [Arc<Paths>; 2]>,
    is_bottom_up: bool,
    canvases: [FlameCanvas<Paths>; 2],
}

impl FlameView {
    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let Some(paths) = shared.answer(ui, &mut self.paths, (), Paths::both_ways) else { return };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.selectable_value(&mut self.is_bottom_up, false, "Top-down")
                .on_hover_text("Each caller above what it calls");
            ui.selectable_value(&mut self.is_bottom_up, true, "Bottom-up")
                .on_hover_text("Each name by its self time, above who calls it");
            ui.add_space(6.0);
            let usual = if self.is_bottom_up {
                "Self time, and below it the callers."
            } else {
                "Total time, and below it the callees."
            };
            let note = match caveat(&paths[usize::from(self.is_bottom_up)].flame) {
                Some(caveat) => RichText::new(caveat).color(ui.visuals().warn_fg_color),
                None => RichText::new(usual).weak(),
            };
            ui.add(Label::new(note).truncate());
        });
        let way = usize::from(self.is_bottom_up);
        if let Some(name) = ui.push_id(way, |ui| self.canvases[way].show(ui, &paths[way], shared)).inner {
            shared
                .asked
                .push(Action::spotlight(name.map(|name| Query::exactly("name", &name)).unwrap_or_default()));
        }
    }
}
