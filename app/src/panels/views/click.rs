//! Where in the scene a click on a view leads.

use tracescape_trace::workbench::views::{Cell, ViewData};

use super::super::Shared;
use super::canvas::Target;
use crate::actions::Action;
use crate::scene::ViewAction;
use crate::scene::selection::Selection;

/// For its slices at any time.
pub fn query_of(data: &ViewData, cell: &Cell) -> Option<String> {
    let ticks = cell.at.iter().copied().enumerate().filter(|&(axis, _)| !data.axes[axis].is_temporal);
    data.query(ticks).filter(|_| !data.is_relation)
}

/// A click marks slices in the scene, and frames their time if they have one. Where no query can
/// name them, it goes to the longest, as a double click always does.
pub fn follow(data: &ViewData, target: Target, is_double: bool, shared: &mut Shared) {
    let toggle = |query: String| {
        Action::spotlight(if query == shared.viewer.search.spotlight { String::new() } else { query })
    };
    let cell = match target {
        Target::Cell(cell) => &data.cells[cell],
        Target::Tick { axis, tick, heaviest } => match data.query([(axis, tick)]) {
            Some(query) if !is_double && !data.is_relation => return shared.asked.push(toggle(query)),
            _ => &data.cells[heaviest],
        },
    };
    let is_temporal = matches!(target, Target::Cell(_)) && data.axes[0].is_temporal && !data.is_relation;
    let query = query_of(data, cell).filter(|_| matches!(target, Target::Cell(_)));
    let actions = match query {
        Some(query) if !is_double && !is_temporal => vec![toggle(query)],
        _ if !is_double && is_temporal => {
            let time = data.tick(cell, 0).time.clone().unwrap_or(cell.time.clone());
            vec![
                Action::spotlight(query.unwrap_or_default()),
                Action::View(ViewAction::GoTo(Selection::Range(time))),
            ]
        }
        _ => cell.example.map(Action::go_to).into_iter().collect(),
    };
    shared.asked.extend(actions);
}
