//! What the panels about calls have in common.

use std::ops::Range;

use egui::{Align, Button, Color32, FontId, Layout, Painter, Pos2, Rect, Ui, UiBuilder, vec2};
use rustc_hash::FxHashMap;
use tracescape_analysis::calls::Calls;
use tracescape_analysis::calls::Unit;
use tracescape_analysis::filter::Query;
use tracescape_core::{Nanos, text};
use tracescape_scene::view::ViewAction;

use super::rows::{elided, fact, is_pressed, placeholder};
use crate::actions::Action;
use crate::context::Context;

const GAP: f32 = 12.0;

/// A name, and whether it is a GPU's.
pub type RowKey = (String, bool);

/// The name and the durations that a panel has marked in the scene. It follows the spotlight, so
/// a name that is chosen in one panel is chosen in all.
#[derive(Default)]
pub struct Chosen {
    pub name: Option<String>,
    pub durations: Option<Range<Nanos>>,
    /// The row that was clicked, for two may have one name, and the term that finds its calls.
    row: Option<(RowKey, String)>,
    seen: String,
}

impl Chosen {
    fn query(&self) -> String {
        let term =
            |name: &String| self.own_row().map_or_else(|| Query::exactly("name", name), |row| row.1.clone());
        let name = self.name.as_ref().map(term);
        name.into_iter().chain(self.durations.as_ref().map(Query::lasting)).collect::<Vec<_>>().join(" ")
    }

    fn own_row(&self) -> Option<&(RowKey, String)> {
        self.row.as_ref().filter(|((name, _), _)| self.name.as_ref() == Some(name))
    }

    pub fn row_among(&self, rows: &FxHashMap<RowKey, usize>) -> Option<usize> {
        let (name, is_gpu) = (self.name.as_ref()?, self.own_row().is_some_and(|((_, is_gpu), _)| *is_gpu));
        [is_gpu, !is_gpu].into_iter().find_map(|is_gpu| rows.get(&(name.clone(), is_gpu)).copied())
    }

    /// With `toggles`, a second click lets go of it.
    pub fn choose_row(&mut self, key: RowKey, term: String, toggles: bool, cx: &mut Context) {
        let lets_go =
            toggles && self.name.as_ref() == Some(&key.0) && self.own_row().is_none_or(|row| row.0 == key);
        let name = (!lets_go).then(|| key.0.clone());
        self.row = Some((key, term));
        self.choose(name, None, cx);
    }

    pub fn follow(&mut self, cx: &Context) {
        let spotlight = &cx.view.search.spotlight;
        if self.seen != *spotlight {
            self.seen.clone_from(spotlight);
            if self.query() != *spotlight {
                let query = Query::parse(spotlight).unwrap_or_default();
                (self.name, self.durations) = (query.only_name().map(str::to_owned), None);
            }
        }
    }

    pub fn choose(&mut self, name: Option<String>, durations: Option<Range<Nanos>>, cx: &mut Context) {
        (self.name, self.durations) = (name, durations);
        cx.asked.push(Action::spotlight(self.query()));
    }

    /// A second click lets go of it.
    pub fn toggle(&mut self, name: &str, cx: &mut Context) {
        self.choose((self.name.as_deref() != Some(name)).then(|| name.to_owned()), None, cx);
    }
}

/// Side by side if the first has `least_width` left, and else one above the other.
pub fn split(ui: &mut Ui, least_width: f32, second_width: f32, second_height: f32) -> [Ui; 2] {
    let room = ui.available_rect_before_wrap();
    let rects = if room.width() - second_width >= least_width {
        let edge = room.right() - second_width;
        [room.with_max_x(edge - GAP), room.with_min_x(edge)]
    } else {
        let edge = room.bottom() - second_height.min(room.height() / 2.0);
        [room.with_max_y(edge - GAP / 2.0), room.with_min_y(edge)]
    };
    [0, 1].map(|nth| {
        let part = UiBuilder::new().id_salt(nth).max_rect(rects[nth]).layout(Layout::top_down(Align::Min));
        let mut part = ui.new_child(part);
        part.shrink_clip_rect(rects[nth].expand(2.0));
        part
    })
}

pub fn say_empty(ui: &mut Ui) {
    placeholder(ui, "No call is here. A longer time or a looser filter would fill this.");
}

pub fn amount_and_share(unit: Unit, amount: u128, whole: u128) -> String {
    format!("{}, {}", unit.text(amount), text::percent(amount as f64 / whole.max(1) as f64))
}

pub fn in_words(calls: &Calls) -> String {
    let total = calls.unit().text(calls.total());
    calls.unit().choose(format!("{total} in {}", text::counted(calls.count, "call")), total)
}

/// Samples tell nothing of that.
pub fn count_fact(ui: &mut Ui, calls: &Calls) {
    if calls.unit() == Unit::Time {
        fact(ui, "Calls", text::count(calls.count));
    }
}

pub fn facts(ui: &mut Ui, calls: &Calls, whole: u128) {
    count_fact(ui, calls);
    for (key, amount) in [("Total", calls.total()), ("Self", calls.own())] {
        fact(ui, key, amount_and_share(calls.unit(), amount, whole));
    }
}

/// For a trace that has both. It writes its term into the find box, so every panel and the scene follow.
pub fn samples_switch(ui: &mut Ui, cx: &mut Context) {
    const TERM: &str = "role=sample";
    let (summary, search) = (&cx.document.overview.summary, format!(" {} ", cx.view.search.text));
    let mut is_on = search.contains(&format!(" {TERM} "));
    if summary.samples > 0 && summary.slices > 0 {
        let tooltip =
            "Show the sampled stacks in place of the measured calls. It becomes a part of the filter";
        if ui.toggle_value(&mut is_on, "Samples").on_hover_text(tooltip).changed() {
            let search = if is_on { search + TERM } else { search.replacen(&format!(" {TERM} "), " ", 1) };
            cx.asked.push(Action::View(ViewAction::Search(search.trim().to_owned())));
        }
    }
}

pub fn longest_call_button(ui: &mut Ui, calls: &Calls, cx: &mut Context) {
    if let Some(slice) = calls.example()
        && is_pressed(ui, Button::new("Longest call"), "Select it in the scene. A double click does too")
    {
        cx.asked.push(Action::go_to(slice));
    }
}

/// On one line that starts at `left`. A name that is too long loses its namespaces, and then its end.
pub fn write_name(painter: &Painter, left: Pos2, width: f32, name: &str, font: FontId, ink: Color32) {
    let lay_out = |words: &str| elided(painter, words, font.clone(), ink, width);
    let name = super::rows::short(painter.ctx(), name);
    let whole = lay_out(&name);
    let galley =
        text::unqualified(&name).filter(|_| whole.elided).map_or(whole, |rest| lay_out(&format!("…{rest}")));
    painter.galley(left - vec2(0.0, galley.size().y / 2.0), galley, ink);
}

/// One of `count` columns that share `room`, as high as `share` of it. The least is still seen.
pub fn column(room: Rect, nth: usize, count: usize, share: f32) -> Rect {
    let width = room.width() / count as f32;
    let [left, right] = [nth, nth + 1].map(|edge| (room.left() + width * edge as f32).round());
    let height = if share > 0.0 { (room.height() * share).max(2.0) } else { 0.0 };
    let gap = if width >= 3.0 { 1.0 } else { 0.0 };
    Rect::from_x_y_ranges(left..=right - gap, room.bottom() - height..=room.bottom())
}

/// For each column that has room, the position among `len` things of the greatest that it stands for.
pub fn greatest_by_column(room: Rect, len: usize, size: impl Fn(usize) -> Nanos) -> Vec<usize> {
    let count = len.min((room.width() / 2.0) as usize).max(1);
    let greatest = |nth: usize| (nth * len / count..(nth + 1) * len / count).max_by_key(|&at| size(at));
    (0..count).map(|nth| greatest(nth).unwrap_or(0)).collect()
}

pub fn column_at(room: Rect, count: usize, pointer: Pos2) -> usize {
    (((pointer.x - room.left()) / room.width() * count as f32) as usize).min(count - 1)
}
