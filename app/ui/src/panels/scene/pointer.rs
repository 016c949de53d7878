//! The scene's picture, and what the mouse does on it.

use egui::{
    Color32, CursorIcon, Event, MouseWheelUnit, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui, Vec2,
    vec2,
};
use tracescape_core::Nanos;
use tracescape_scene::layers::{Pick, outline};
use tracescape_scene::painter::Painted;
use tracescape_scene::picking::Target;
use tracescape_scene::projection::{FOOTER, Room};
use tracescape_scene::selection::Selection;
use tracescape_scene::view::{Move, PlaceAction, ViewAction};
use tracescape_shaders::Tracks;

use crate::actions::{Action, Asked, Pane};
use crate::commands::ZOOM_WHEEL;
use crate::context::{Context, Run};
use crate::widgets::describe::{self, RangeCount};
use crate::widgets::rows::tooltip_area;

pub(super) const WHOLE_TEXTURE: Rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
const POINTS_PER_NOTCH: f32 = 60.0;
/// The natural logarithm of the zoom for each point that the wheel turns.
const ZOOM_PER_POINT: f64 = 0.005;

/// In points a second.
const LEAST_FLING: f32 = 150.0;
const FASTEST_FLING: f32 = 900.0;

/// Where the left button went down, which decides what its drag does.
#[derive(Clone, Copy)]
enum Grip {
    Minimap(Rect),
    Scrubber(Rect, [Nanos; 2]),
    Time(Nanos),
}

pub(super) fn show(ui: &mut Ui, run: Run, count: &mut RangeCount, cx: &mut Context) {
    let (slot, view) = (cx.slots.of(run.pane), run.view);
    let scale = ui.pixels_per_point();
    let room = ui.available_rect_before_wrap();
    let rect = Rect::from_min_max(((room.min * scale).round()) / scale, ((room.max * scale).round()) / scale);
    let pixels = [rect.width(), rect.height()].map(|side| (side * scale).round() as u32);
    slot.room = Room { pixels, pixels_per_point: scale };
    ui.painter().image(run.texture, rect, WHOLE_TEXTURE, Color32::WHITE);
    let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
    let origin = rect.min.to_vec2();
    slot.pointer = response.hover_pos().map(|at| at - origin);
    let Some(painted) = run.painted else { return };

    let mut actions = Vec::from_iter(drag(&response, origin, run, painted));
    if let Some(caveat) = painted.readout.caveat() {
        banner(ui, rect, caveat);
    }
    if response.secondary_clicked() {
        ui.data_mut(|data| data.insert_temp(response.id, None::<Tracks>));
    }
    for (button, way) in
        [(PointerButton::Extra1, PlaceAction::Back), (PointerButton::Extra2, PlaceAction::Forward)]
    {
        actions.extend(response.clicked_by(button).then_some(ViewAction::Places(way)));
    }
    if let Some(at) = slot.pointer.filter(|_| !response.dragged() && !response.context_menu_opened()) {
        actions.extend(wheel(ui, at, painted, view.rig.target.is_3d()).into_iter().map(ViewAction::Move));
        match run.layers.pick(at, view, &painted.visible) {
            Some(Pick::Map(map)) => {
                let tip = "The whole run; a stronger colour is a deeper stack.\nClick or drag to go there.";
                actions.extend(control(&response, tip).then(|| ViewAction::Move(jump(map, at))));
            }
            Some(Pick::Control { tip, action, tracks }) => {
                if response.secondary_clicked() {
                    ui.data_mut(|data| data.insert_temp(response.id, tracks));
                }
                actions.extend(control(&response, &tip).then_some(action));
            }
            Some(Pick::Scrubber(bar, time)) => {
                let tip =
                    format!("Click or drag to move the playhead. {ZOOM_WHEEL} shows more or less time.");
                actions.extend(control(&response, &tip).then(|| scrub(bar, [time.start, time.end], at)));
            }
            Some(Pick::Reading { words, selection }) => {
                if view.is_still() {
                    tooltip(&response, |ui| drop(ui.add(egui::Label::new(words).extend())));
                }
                actions.extend(click(&response, Some(selection)));
            }
            Some(Pick::Data(target)) => {
                // A tooltip that changes with every frame of a move cannot be read.
                if view.is_still() {
                    let staging = cx.state.logical.staging.as_ref().filter(|_| run.pane == Pane::Logical);
                    highlight(ui, &response, run, painted, &target);
                    tooltip(&response, |ui| describe::briefly(ui, run, staging, count, &target));
                }
                let selection =
                    if let Target::Selectable(selection) = target { Some(selection) } else { None };
                actions.extend(click(&response, selection));
            }
            None => actions.extend(click(&response, None)),
        }
        if painted.visible.fetcher.has_missed() {
            ui.ctx().request_repaint();
        }
    }
    let mut asked: Asked = actions.into_iter().map(Action::View).collect();
    if let Some(tracks) = ui.data(|data| data.get_temp::<Option<Tracks>>(response.id)).flatten() {
        response.context_menu(|ui| super::track_menu::show(ui, view, tracks.iter().collect(), &mut asked));
    }
    cx.asked.extend(asked.into_iter().map(|action| action.within(run.pane)));
}

pub(super) fn banner(ui: &Ui, rect: Rect, caveat: String) {
    let area = egui::Area::new(ui.id().with("caveat"))
        .interactable(false)
        .pivot(egui::Align2::CENTER_BOTTOM)
        .fixed_pos(rect.center_bottom() - vec2(0.0, FOOTER + 4.0));
    area.show(ui.ctx(), |ui| {
        egui::Frame::popup(ui.style()).show(ui, |ui| {
            ui.add(egui::Label::new(egui::RichText::new(caveat).color(ui.visuals().warn_fg_color)).extend())
        });
    });
}

fn drag(response: &Response, origin: Vec2, run: Run, painted: &Painted) -> Option<ViewAction> {
    let (context, projection, in_3d) =
        (&response.ctx, &painted.visible.projection, run.view.rig.target.is_3d());
    let (axis, middle) = (&projection.axis, projection.plot.center().x);
    let time_at = |at: Pos2| axis.time(f64::from(at.x - middle).clamp(axis.stage.start, axis.stage.end));
    let pointer = response.interact_pointer_pos().filter(|_| response.dragged() || response.drag_stopped());
    let at = pointer? - origin;
    let pressed_at =
        context.input(|input| input.pointer.press_origin()).map_or(at, |pressed| pressed - origin);
    let grip = context.data_mut(|data| {
        if response.drag_started() {
            let grip = match run.layers.pick(pressed_at, run.view, &painted.visible) {
                Some(Pick::Map(map)) => Grip::Minimap(map),
                Some(Pick::Scrubber(bar, time)) => Grip::Scrubber(bar, [time.start, time.end]),
                _ => Grip::Time(time_at(pressed_at)),
            };
            data.insert_temp(response.id, grip);
        }
        data.get_temp::<Grip>(response.id)
    });
    // The first step includes the distance that told a drag from a click.
    let by =
        if response.drag_started() { at - pressed_at } else { context.input(|input| input.pointer.delta()) };
    let is_dragged = |button: PointerButton| response.dragged_by(button) || response.drag_stopped_by(button);
    // Let go in mid-move, the 3D camera goes on at that speed.
    let speed = context.input(|input| input.pointer.velocity());
    let coasts = response.drag_stopped()
        && in_3d
        && matches!(grip, Some(Grip::Time(_)))
        && speed.length() > LEAST_FLING;
    let by = if coasts { speed.normalized() * speed.length().min(FASTEST_FLING) } else { by };
    let movement = match (grip, is_dragged(PointerButton::Primary), in_3d) {
        _ if by == Vec2::ZERO => return None,
        (Some(Grip::Scrubber(bar, time)), true, _) => return Some(scrub(bar, time, at)),
        (Some(Grip::Minimap(map)), true, _) => jump(map, at),
        (_, true, _) if context.input(|input| input.modifiers.shift) => Move::Pan(by),
        (Some(Grip::Time(from)), true, false) => {
            let range = from.min(time_at(at)).max(0)..from.max(time_at(at)) + 1;
            return Some(ViewAction::Select(Some(Selection::Range(range))));
        }
        (_, true, _) => Move::Orbit(by),
        (_, false, true) if is_dragged(PointerButton::Secondary) => Move::Look(by),
        (_, false, _) => Move::Pan(by),
    };
    context.set_cursor_icon(CursorIcon::Grabbing);
    Some(if coasts { ViewAction::Coast(movement) } else { ViewAction::Move(movement) })
}

fn scrub(bar: Rect, [start, end]: [Nanos; 2], at: Pos2) -> ViewAction {
    let share = f64::from((at.x - bar.left()) / bar.width()).clamp(0.0, 0.9999);
    ViewAction::PlacePlayhead(start + (share * (end - start) as f64) as Nanos)
}

fn jump(map: Rect, at: Pos2) -> Move {
    Move::Jump(((at - map.min) / map.size()).clamp(Vec2::ZERO, Vec2::splat(0.9999)))
}

/// Takes the wheel's own steps, not egui's smoothed ones: the camera does its own easing.
fn wheel(ui: &Ui, at: Pos2, painted: &Painted, in_3d: bool) -> Vec<Move> {
    let plot = painted.visible.projection.plot;
    let at = plot.clamp(at);
    let movement = |event: &Event| match *event {
        Event::Zoom(factor) if in_3d => Some(Move::Approach { at, factor: factor.into() }),
        Event::Zoom(factor) => Some(Move::ZoomTime { at, factor: factor.into() }),
        Event::MouseWheel { unit, delta, modifiers, .. } => {
            let by = delta
                * match unit {
                    MouseWheelUnit::Point => 1.0,
                    MouseWheelUnit::Line => POINTS_PER_NOTCH,
                    MouseWheelUnit::Page => plot.height(),
                };
            let factor = (f64::from(by.y) * ZOOM_PER_POINT).exp();
            Some(match in_3d {
                _ if modifiers.command || modifiers.ctrl => Move::ZoomTime { at, factor },
                _ if modifiers.shift => Move::Pan(vec2(by.x + by.y, 0.0)),
                true if by.y.abs() >= by.x.abs() => Move::Approach { at, factor: factor.sqrt() },
                false if modifiers.alt => Move::ScaleRows { at, factor: factor.sqrt() },
                _ => Move::Pan(by),
            })
        }
        _ => None,
    };
    ui.input(|input| input.events.iter().filter_map(movement).collect())
}

/// Tells whether it was clicked.
fn control(response: &Response, tip: &str) -> bool {
    response.ctx.set_cursor_icon(CursorIcon::PointingHand);
    tooltip(response, |ui| drop(ui.label(tip)));
    response.clicked()
}

fn highlight(ui: &Ui, response: &Response, run: Run, Painted { visible, .. }: &Painted, target: &Target) {
    let (Target::Selectable(selection), origin) = (target, response.rect.min.to_vec2()) else { return };
    let painter = ui.painter_at(visible.projection.plot.translate(origin));
    for mut shape in outline(visible, run.view.trace(), selection, Stroke::new(1.0, run.view.theme().text.0))
    {
        shape.translate(origin);
        painter.add(shape);
    }
}

fn click(response: &Response, selection: Option<Selection>) -> Option<ViewAction> {
    // A third quick click, a little later and elsewhere, counts as a triple one.
    match (response.double_clicked() || response.triple_clicked(), selection) {
        (true, Some(selection)) => Some(ViewAction::GoTo(selection)),
        (_, Some(other)) if response.clicked() && response.ctx.input(|input| input.modifiers.shift) => {
            Some(ViewAction::MeasureTo(other))
        }
        (_, selection) => response.clicked().then_some(ViewAction::Select(selection)),
    }
}

/// Shows at once, unlike a control's.
fn tooltip(response: &Response, contents: impl FnOnce(&mut Ui)) {
    let Some(at) = response.hover_pos() else { return };
    let screen = response.ctx.content_rect();
    let fits = [at.x < screen.right() - 380.0, at.y < screen.bottom() - 240.0];
    let pivot = egui::Align2(fits.map(|fits| if fits { egui::Align::Min } else { egui::Align::Max }));
    let area = tooltip_area(response.id.with("tooltip"));
    area.pivot(pivot).fixed_pos(at - pivot.to_sign() * 16.0).show(&response.ctx, |ui| {
        ui.set_max_width(340.0);
        egui::Frame::popup(ui.style()).show(ui, contents);
    });
}
