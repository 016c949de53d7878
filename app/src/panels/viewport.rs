//! The scene's picture, and what the mouse does on it.

use bevy_egui::egui::{
    self, Color32, CursorIcon, Event, MouseWheelUnit, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui,
    Vec2, pos2, vec2,
};

use crate::scene::places::PlaceAction;
use tracescape_shaders::Tracks;

use super::{Asked, describe};
use crate::actions::Action;
use crate::overlay;
use crate::scene::aggregation::TimeLevel;
use crate::scene::picking::{self, Target};
use crate::scene::projection::FOOTER;
use crate::scene::selection::Selection;
use crate::scene::{Move, Painted, ViewAction};
use crate::text;
use crate::window::picture::Viewport;
use crate::window::viewing::Open;

const POINTS_PER_NOTCH: f32 = 60.0;
/// The natural logarithm of the zoom for each point that the wheel turns.
const ZOOM_PER_POINT: f64 = 0.005;

/// Where the left button went down, which decides what its drag does.
#[derive(Clone, Copy)]
enum Grip {
    Minimap(Rect),
    Time(i64),
}

pub(super) fn show(ui: &mut Ui, open: &mut Open, viewport: &mut Viewport, asked: &mut Asked) {
    let scale = ui.pixels_per_point();
    let room = ui.available_rect_before_wrap();
    let rect = Rect::from_min_max(((room.min * scale).round()) / scale, ((room.max * scale).round()) / scale);
    (viewport.pixels, viewport.pixels_per_point) =
        ([rect.width(), rect.height()].map(|side| (side * scale).round() as u32), scale);
    ui.painter().image(
        viewport.texture,
        rect,
        Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
        Color32::WHITE,
    );
    let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
    let origin = rect.min.to_vec2();
    open.pointer = response.hover_pos().map(|at| at - origin);
    let Some(painted) = &open.painted else { return };

    let mut actions = drags(&response, origin, painted, open.viewer.target.is_3d());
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
    if let Some(at) = open.pointer.filter(|_| !response.dragged() && !response.context_menu_opened()) {
        actions.extend(wheel(ui, at, painted, open.viewer.target.is_3d()).into_iter().map(ViewAction::Move));
        match hotspot(&response, at, open, painted) {
            Some(clicked) => actions.extend(clicked),
            None => actions.extend(point_at_lanes(ui, &response, at, open)),
        }
    }
    asked.extend(actions.into_iter().map(Action::View));
    if let Some(tracks) = ui.data(|data| data.get_temp::<Option<Tracks>>(response.id)).flatten() {
        response.context_menu(|ui| super::tracks::menu(ui, &open.viewer, tracks.iter().collect(), asked));
    }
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

fn drags(response: &Response, origin: Vec2, painted: &Painted, in_3d: bool) -> Vec<ViewAction> {
    let (context, projection) = (&response.ctx, &painted.visible.projection);
    let time_at = |at: Pos2| {
        projection.axis.time(
            f64::from(at.x - projection.plot.center().x)
                .clamp(projection.axis.stage.start, projection.axis.stage.end),
        )
    };
    let Some(at) = response
        .interact_pointer_pos()
        .filter(|_| response.dragged() || response.drag_stopped())
        .map(|at| at - origin)
    else {
        return Vec::new();
    };
    let pressed_at =
        context.input(|input| input.pointer.press_origin()).map_or(at, |pressed| pressed - origin);
    let grip = context.data_mut(|data| {
        if response.drag_started() {
            let minimap = painted.hotspots.minimap.filter(|map| map.contains(pressed_at));
            data.insert_temp(response.id, minimap.map_or(Grip::Time(time_at(pressed_at)), Grip::Minimap));
        }
        data.get_temp::<Grip>(response.id)
    });
    // The first step includes the distance that told a drag from a click.
    let by =
        if response.drag_started() { at - pressed_at } else { context.input(|input| input.pointer.delta()) };
    let is_dragged = |button: PointerButton| response.dragged_by(button) || response.drag_stopped_by(button);
    let movement = match (grip, is_dragged(PointerButton::Primary), in_3d) {
        _ if by == Vec2::ZERO => return Vec::new(),
        (Some(Grip::Minimap(map)), true, _) => jump(map, at),
        (_, true, _) if context.input(|input| input.modifiers.shift) => Move::Pan(by),
        (Some(Grip::Time(from)), true, false) => {
            let range = from.min(time_at(at)).max(0)..from.max(time_at(at)) + 1;
            return vec![ViewAction::Select(Some(Selection::Range(range)))];
        }
        (_, true, _) => Move::Orbit(by),
        (_, false, true) if is_dragged(PointerButton::Secondary) => Move::Look(by),
        (_, false, _) => Move::Pan(by),
    };
    context.set_cursor_icon(CursorIcon::Grabbing);
    vec![ViewAction::Move(movement)]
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

/// The minimap, the legend and the names. None if the pointer is on none of them.
fn hotspot(response: &Response, at: Pos2, open: &Open, painted: &Painted) -> Option<Option<ViewAction>> {
    let (hotspots, viewer) = (&painted.hotspots, &open.viewer);
    let (tip, action) = if let Some(map) = hotspots.minimap.filter(|map| map.contains(at)) {
        (
            "The whole run; a stronger colour is a deeper stack.\nClick or drag to go there.".to_owned(),
            ViewAction::Move(jump(map, at)),
        )
    } else if let Some((_, shade)) = hotspots.legend.iter().find(|(rect, _)| rect.expand(3.0).contains(at)) {
        let wanted = if viewer.search.spotlight == shade.query { "" } else { &shade.query };
        (
            format!("{}\nClick to mark these.", text::short_name(&shade.title)),
            ViewAction::Spotlight(wanted.to_owned()),
        )
    } else if let Some(&(_, index)) = hotspots.bookmarks.iter().find(|(rect, _)| rect.contains(at)) {
        ("A bookmark. Click to return to its view.".to_owned(), ViewAction::Places(PlaceAction::Visit(index)))
    } else {
        let strip =
            &painted.visible.strips[hotspots.names.iter().find(|(rect, _)| rect.contains(at))?.1].strip;
        let devices = viewer.layout().arrangement.isolated.is_none().then(|| strip.devices.range());
        let hint = if devices.is_some() { "isolate the device" } else { "show all devices" };
        if response.secondary_clicked() {
            response.ctx.data_mut(|data| data.insert_temp(response.id, Some(strip.tracks())));
        }
        let title = overlay::strip_title(&viewer.trace, strip);
        (
            format!(
                "{title}\nIts share is how busy its busiest thread is, or the GPU as a whole.\nClick to {hint} (I), right-click to pin or hide."
            ),
            ViewAction::Isolate(devices),
        )
    };
    response.ctx.set_cursor_icon(CursorIcon::PointingHand);
    tooltip(response, |ui| drop(ui.label(tip)));
    Some(response.clicked().then_some(action))
}

fn point_at_lanes(ui: &Ui, response: &Response, at: Pos2, open: &mut Open) -> Option<ViewAction> {
    let (visible, trace) = (&open.painted.as_ref()?.visible, open.viewer.trace.clone());
    let target = picking::pick(visible, &trace, at, open.viewer.time_level == TimeLevel::Raw);
    if visible.fetcher.has_missed() {
        ui.ctx().request_repaint();
    }
    let selection =
        if let Some(Target::Selectable(selection)) = &target { Some(selection.clone()) } else { None };
    // A tooltip that changes with every frame of a move cannot be read.
    if let Some(target) = target.filter(|_| open.viewer.is_still()) {
        let painter = ui.painter_at(visible.projection.plot.translate(response.rect.min.to_vec2()));
        let stroke = Stroke::new(1.0, open.viewer.look.theme().text.0);
        for mut shape in
            selection.iter().flat_map(|selection| overlay::outline(visible, &trace, selection, stroke))
        {
            shape.translate(response.rect.min.to_vec2());
            painter.add(shape);
        }
        tooltip(response, |ui| describe::briefly(ui, open, &target));
    }
    // A third quick click, a little later and elsewhere, counts as a triple one.
    match (response.double_clicked() || response.triple_clicked(), selection) {
        (true, Some(selection)) => Some(ViewAction::GoTo(selection)),
        (_, Some(other)) if response.clicked() && ui.input(|input| input.modifiers.shift) => {
            Some(ViewAction::MeasureTo(other))
        }
        (_, selection) => response.clicked().then_some(ViewAction::Select(selection)),
    }
}

/// Shows at once, unlike a control's.
fn tooltip(response: &Response, contents: impl FnOnce(&mut Ui)) {
    let Some(at) = response.hover_pos() else { return };
    let screen = response.ctx.content_rect();
    let (on_right, below) = (at.x < screen.right() - 380.0, at.y < screen.bottom() - 240.0);
    let pivot = egui::Align2([
        if on_right { egui::Align::Min } else { egui::Align::Max },
        if below { egui::Align::Min } else { egui::Align::Max },
    ]);
    let area = egui::Area::new(response.id.with("tooltip"))
        .order(egui::Order::Tooltip)
        .interactable(false)
        .fade_in(false);
    area.pivot(pivot).fixed_pos(at - pivot.to_sign() * 16.0).show(&response.ctx, |ui| {
        ui.set_max_width(340.0);
        egui::Frame::popup(ui.style()).show(ui, contents);
    });
}
