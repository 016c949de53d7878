//! Where in the scene a click on a view leads.

use tracescape_analysis::views::{Cell, ViewData};
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use super::canvas::Target;
use crate::actions::Action;
use crate::context::Context;

/// For its slices at any time.
pub fn query_of(data: &ViewData, cell: &Cell) -> Option<String> {
    let ticks = cell.at.iter().copied().enumerate().filter(|&(axis, _)| !data.axes[axis].is_temporal);
    data.query(ticks).filter(|_| !data.is_relation)
}

/// A click marks slices in the scene, and frames their time if they have one. Where no query can
/// name them, it goes to the longest, as a double click always does.
pub fn follow(data: &ViewData, target: Target, is_double: bool, cx: &mut Context) {
    let toggle = |query: String| Action::toggle_spotlight(cx.view, query);
    let cell = match target {
        Target::Cell(cell) => &data.cells[cell],
        Target::Tick { axis, tick, heaviest } => match data.query([(axis, tick)]) {
            Some(query) if !is_double && !data.is_relation => return cx.asked.push(toggle(query)),
            _ => &data.cells[heaviest],
        },
    };
    let is_temporal = matches!(target, Target::Cell(_)) && data.axes[0].is_temporal && !data.is_relation;
    let query = query_of(data, cell).filter(|_| matches!(target, Target::Cell(_)));
    match query {
        Some(query) if !is_double && !is_temporal => cx.asked.push(toggle(query)),
        _ if !is_double && is_temporal => {
            let time = data.tick(cell, 0).time.clone().unwrap_or(cell.time.clone());
            cx.asked.push(Action::spotlight(query.unwrap_or_default()));
            cx.asked.push(Action::View(ViewAction::GoTo(Selection::Range(time))));
        }
        _ => cx.asked.extend(cell.example.map(Action::go_to)),
    }
}
