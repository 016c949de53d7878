//! Lateness step by step, and where delay begins.

use egui::{Align2, CursorIcon, Key, Mesh, Rect, ScrollArea, Sense, Ui, pos2};
use tracescape_analysis::logical::UNLIKE_STEPS;
use tracescape_analysis::logical::staging::{STEP, Staging};
use tracescape_core::text::{self, time};
use tracescape_scene::colouring::Colouring;
use tracescape_scene::fonts::regular;
use tracescape_scene::logical::{Lateness, Rows};
use tracescape_scene::view::{ViewAction, ViewRef};

use crate::actions::{Action, Asked, LogicalAction, Tab};
use crate::commands::{LOGICAL_TIME, ctrl};
use crate::context::{Context, State};
use crate::panel::{About, Panel, Place};
use crate::widgets::calls::{column, column_at, greatest_by_column, split};
use crate::widgets::cards::bar_row;
use crate::widgets::columns::title;
use crate::widgets::rows::{command_toggle, is_clicked, placeholder};

#[derive(Default)]
pub struct LatenessPanel;

impl Panel for LatenessPanel {
    fn about() -> About {
        let about = About::new(Tab("Lateness"), "Lateness", Place::Below);
        about.in_menu(LOGICAL_TIME, "Lateness step by step", ctrl(Key::Num9))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let (state, logical, view, asked) = (cx.state, cx.state.logical, cx.view, &mut *cx.asked);
        if cx.document.overview.communicates && !logical.is_watched {
            asked.push(Action::Logical(LogicalAction::WorkOut));
        }
        let Some(lateness) = logical.lateness.as_ref().filter(|own| !own.steps.is_empty()) else {
            return match logical.progress() {
                Some(done) => placeholder(ui, &format!("Working out the steps, {:.0}%", 200.0 * done)),
                None => placeholder(ui, "A trace with messages or collectives would fill this."),
            };
        };
        let [main, side] = &mut split(ui, 420.0, 340.0, 130.0);
        main.horizontal_wrapped(|ui| {
            let own = state.steps();
            let is_clustered = own.and(logical.staging.as_ref()).map(Staging::is_clustered);
            command_toggle(ui, "Logical time", logical.is_on, Action::Logical(LogicalAction::Toggle), asked);
            ui.separator();
            for (title, rows, clusters) in [("Clusters", Rows::Clusters, true), ("Ranks", Rows::Ranks, false)]
            {
                let show = Action::Logical(LogicalAction::ShowRows(rows));
                command_toggle(ui, title, is_clustered == Some(clusters), show, asked);
            }
            ui.separator();
            if let Some(current) = own.map(|own| own.view.style.colouring) {
                for colouring in [Colouring::Lateness, Colouring::Differential] {
                    let colour = Action::View(ViewAction::ColourBy(colouring));
                    command_toggle(ui, colouring.title(), current == colouring, colour, asked);
                }
            }
            let steps = text::counted(lateness.steps.len() as u64, "step");
            ui.weak(format!("{steps}. Bars: the mean lateness, under the greatest"));
        });
        chart(main, lateness, state, view, asked);
        title(side, "Where delay begins", "Lateness that an event did not take over from any before it");
        ScrollArea::vertical().auto_shrink(false).show(side, |ui| origins(ui, lateness, view, asked));
    }
}

fn chart(ui: &mut Ui, lateness: &Lateness, state: &State, view: ViewRef, asked: &mut Asked) {
    let (room, painter, theme, steps) =
        (ui.available_rect_before_wrap(), ui.painter().clone(), view.theme(), &lateness.steps);
    let label =
        |at, anchor, words: String| painter.text(at, anchor, words, regular(11.0), theme.faint_text.0);
    let latest = steps.iter().map(|step| step.most).max().unwrap_or(0).max(1);
    let top = label(room.min, Align2::LEFT_TOP, time(latest));
    let plot =
        Rect::from_min_max(pos2(top.right() + 6.0, room.top()), pos2(room.right(), room.bottom() - 16.0));
    label(pos2(plot.left(), room.bottom()), Align2::LEFT_BOTTOM, "step 0".to_owned());
    label(room.max, Align2::RIGHT_BOTTOM, text::count(steps.len() as u64));
    painter.rect_filled(plot, 0.0, theme.floor.0);
    // Where steps share a column, it shows the latest of them.
    let shown = greatest_by_column(plot, steps.len(), |step| steps[step].most);
    let count = shown.len();
    let mut mesh = Mesh::default();
    for (nth, step) in shown.iter().map(|&step| steps[step]).enumerate() {
        let [most, mean] = [step.most as f64, step.mean].map(|late| (late / latest as f64) as f32);
        mesh.add_colored_rect(column(plot, nth, count, most), theme.lateness(most).gamma_multiply(0.4));
        mesh.add_colored_rect(column(plot, nth, count, mean), theme.lateness(most));
    }
    painter.add(mesh);
    let x_of = |step: f64| plot.left() + plot.width() * (step / steps.len() as f64).clamp(0.0, 1.0) as f32;
    if let Some(own) = state.steps().filter(|own| !own.view.rig.shows_whole_run()) {
        let seen = own.view.rig.projection(&own.view.rig.camera).time();
        let [left, right] = [seen.start, seen.end].map(|time| x_of(time as f64 / STEP as f64));
        let in_view = Rect::from_x_y_ranges(left..=right, plot.y_range());
        painter.rect_filled(in_view, 0.0, theme.text.0.gamma_multiply(0.08));
    }
    if let Some(event) = state.logical.selected {
        let x = x_of(f64::from(lateness.structure.events[event].step) + 0.5);
        painter.vline(x, plot.y_range(), (1.5, theme.accent.0));
    }
    let response = ui.allocate_rect(plot, Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
    let Some(number) = response.hover_pos().map(|pointer| shown[column_at(plot, count, pointer)]) else {
        return;
    };
    let step = steps[number];
    let words = format!(
        "Step {number}: {} late on average\n{} on {}\nClick to go there.",
        text::duration(step.mean),
        time(step.most),
        lateness.timeline_name(step.latest)
    );
    if response.on_hover_text_at_pointer(words).clicked() {
        asked.push(Action::Logical(LogicalAction::GoTo(step.latest)));
    }
}

fn origins(ui: &mut Ui, lateness: &Lateness, view: ViewRef, asked: &mut Asked) {
    let events = &lateness.structure.events;
    let Some(most) = lateness.worst.first().map(|&event| events[event].differential) else {
        return drop(ui.weak("No event is later than those before it."));
    };
    if lateness.structure.overstates(lateness.worst[0]) {
        return drop(ui.weak(format!("{UNLIKE_STEPS}: open the panel Causes.")));
    }
    ui.spacing_mut().item_spacing.y = 3.0;
    for &event in &lateness.worst {
        let share = events[event].differential as f64 / most as f64;
        let call = text::short_name(lateness.name_of(view.trace(), event));
        let name = format!("{}, {call}", lateness.timeline_name(event));
        let figures = format!("step {}, {}", events[event].step, time(events[event].differential));
        let row = bar_row(ui, view.theme().lateness(0.7 * share as f32), &name, figures, share);
        if is_clicked(row, "Click to go there.") {
            asked.push(Action::Logical(LogicalAction::GoTo(event)));
        }
    }
}
