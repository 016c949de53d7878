//! The call tree as a flame graph, from the callers down or from the self time up.

use std::sync::Arc;

use egui::{Color32, Key, Label, RichText, Ui};
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls;
use tracescape_analysis::calls::{Flame, Frame, Named, Unit};
use tracescape_common::theme::Look;
use tracescape_core::{Error, Progress, Trace, text};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::growing::Growing;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::{amount_and_share, count_fact, facts, samples_switch};
use crate::widgets::flame_canvas::{FlameCanvas, Flaming, caveat};
use crate::widgets::rows::fact;

struct Paths {
    trace: Arc<Trace>,
    crowds: Arc<calls::Crowds>,
    flame: Flame<Named>,
    is_bottom_up: bool,
}

impl Paths {
    fn both_ways(Subject { scope, .. }: &Subject, progress: &Progress) -> Result<[Arc<Self>; 2], Error> {
        let tree = calls::call_tree(scope, progress)?;
        let flames = [(calls::top_down(&tree), false), (calls::bottom_up(&tree), true)];
        Ok(flames.map(|(flame, is_bottom_up)| {
            Arc::new(Self { trace: scope.trace.clone(), crowds: tree.crowds.clone(), flame, is_bottom_up })
        }))
    }
}

impl Flaming for Paths {
    type Value = Named;

    fn flame(&self) -> &Flame<Named> {
        &self.flame
    }

    fn name(&self, value: &Named) -> &str {
        self.crowds.name(&self.trace, value.name)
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
        count_fact(ui, &frame.value.calls);
        fact(ui, "Self", amount_and_share(self.flame.unit, frame.width, self.flame.width));
    }

    fn title(&self) -> String {
        format!("All: {}", self.flame.unit.text(self.flame.width))
    }
}

#[derive(Default)]
pub struct FlamePanel {
    paths: Growing<[Arc<Paths>; 2]>,
    is_bottom_up: bool,
    canvases: [FlameCanvas<Paths>; 2],
}

impl Panel for FlamePanel {
    fn about() -> About {
        About::new(Tab::FLAME, "Flame graph", Place::Workbench(Opens::Always)).with_key(ctrl(Key::Num2))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(paths) = cx.growing_answer(ui, &mut self.paths, Paths::both_ways) else { return };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.selectable_value(&mut self.is_bottom_up, false, "Top-down")
                .on_hover_text("Each caller above what it calls");
            ui.selectable_value(&mut self.is_bottom_up, true, "Bottom-up")
                .on_hover_text("Each name by its self time, above who calls it");
            ui.add_space(6.0);
            samples_switch(ui, cx);
            let usual = match (paths[0].flame.unit, self.is_bottom_up) {
                (Unit::Time, true) => "Self time, and below it the callers.",
                (Unit::Time, false) => "Total time, and below it the callees.",
                (Unit::Samples, true) => "Samples by their innermost frame, and below it the callers.",
                (Unit::Samples, false) => "Samples, and below each frame its callees.",
            };
            let note = match caveat(&paths[usize::from(self.is_bottom_up)].flame) {
                Some(caveat) => RichText::new(caveat).color(ui.visuals().warn_fg_color),
                None => RichText::new(usual).weak(),
            };
            ui.add(Label::new(note).truncate());
        });
        let way = usize::from(self.is_bottom_up);
        if let Some(name) = ui.push_id(way, |ui| self.canvases[way].show(ui, &paths[way], cx)).inner {
            cx.asked.push(Action::spotlight(
                name.map(|name| paths[way].crowds.query(&paths[way].trace, &name)).unwrap_or_default(),
            ));
        }
    }
}
