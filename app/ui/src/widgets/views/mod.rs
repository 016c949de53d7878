//! The pictures of views, and the list of those on offer.

mod bundle;
mod canvas;
mod chart;
mod click;
mod heat_map;
pub mod list;

use egui::Ui;
use tracescape_analysis::views::{Mark, ViewData};

use crate::context::Context;
use crate::layouts::bundle::Ring;
use canvas::Canvas;

pub use canvas::{CELL_HINT, Target};
pub use click::{follow, query_of};

/// Fills the room that is left with the data's mark, and follows a click on it.
pub fn picture(ui: &mut Ui, data: &ViewData, ring: &Ring, measure: usize, cx: &mut Context) {
    let mut canvas = Canvas::new(ui, data, measure, cx.view.look());
    let target = match data.mark {
        Mark::HeatMap => heat_map::draw(&mut canvas),
        Mark::Bundle => bundle::draw(&mut canvas, ring),
        _ => chart::draw(&mut canvas),
    };
    if let Some((target, is_double)) = canvas.finish(target) {
        follow(data, target, is_double, cx);
    }
}
