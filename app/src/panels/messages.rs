//! Who sends to whom: the communication matrix, the edge bundle and their table.

use std::cmp::Reverse;
use std::sync::Arc;

use bevy_egui::egui::{Button, Label, Rect, RichText, Ui, UiBuilder};
use tracescape_trace::workbench::Scope;
use tracescape_trace::workbench::communication::{Pair, Traffic, traffic};
use tracescape_trace::workbench::views::{TRAFFIC_MEASURES, ViewData};
use tracescape_trace::{Error, Progress, SliceId};

use super::Shared;
use super::shared::Inquiry;
use super::table::Table;
use super::views::picture;
use crate::actions::Action;
use crate::scene::job::{Job, MOMENT, Same};
use crate::sheet::{Column, Sheet, Value};
use crate::text;
use crate::views::bundle::Ring;

/// A panel this wide has both pictures.
const WIDE: f32 = 720.0;
const MAX_ROWS: usize = 250_000;
const MAX_BLOCKS: usize = 256;
const MAX_LEAVES: usize = 64;
const WAIT: usize = 2;

#[derive(Clone, Copy, Default, PartialEq)]
enum Shown {
    #[default]
    Matrix,
    Bundle,
    Table,
}

#[derive(Default)]
pub struct MessagesView {
    inquiry: Inquiry<(), Answer>,
    /// For a measure, and the most blocks that there is room for.
    pictures: Job<(Same<Traffic>, usize, usize), Pictures>,
    table: Table,
    shown: Shown,
    measure: usize,
}

struct Answer {
    traffic: Arc<Traffic>,
    sheet: Arc<Sheet>,
    /// By row.
    examples: Vec<Option<SliceId>>,
}

struct Pictures {
    matrix: ViewData,
    bundle: ViewData,
    ring: Ring,
}

impl Answer {
    fn of(scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let traffic = Arc::new(traffic(scope, progress)?);
        let mut pairs: Vec<&Pair> = traffic.pairs.iter().collect();
        pairs.sort_by_key(|pair| Reverse((pair.load.wait_ns, pair.load.bytes)));
        pairs.truncate(MAX_ROWS);
        let row = |&&Pair { from, to, load }: &&Pair| {
            let counts = [from.into(), to.into(), load.count].map(Value::Count);
            let waits = [load.wait_ns, load.late_sender_ns, load.late_receiver_ns]
                .map(|time| Value::Nanos(time.into()));
            counts.into_iter().chain([Value::Bytes(load.bytes as f64)]).chain(waits).collect()
        };
        let columns = [("From", "The sending rank."), ("To", "The receiving rank.")]
            .into_iter()
            .chain(TRAFFIC_MEASURES.map(|(title, _, meaning)| (title, meaning)))
            .chain([
                ("For send", "How long the receiver waited for a late sender."),
                ("For recv", "How long the sender waited for a late receiver."),
            ]);
        let columns = columns.map(|(title, tooltip)| Column::new(title, tooltip)).collect();
        let sheet = Arc::new(Sheet { columns, rows: pairs.iter().map(row).collect() });
        Ok(Self { sheet, examples: pairs.iter().map(|pair| pair.load.example()).collect(), traffic })
    }

    fn summary(&self) -> String {
        let Self { traffic, sheet, .. } = self;
        let mut words =
            format!("{}, {}", text::counted(traffic.count, "message"), text::bytes(traffic.bytes as f64));
        if sheet.rows.len() < traffic.pairs.len() {
            words += &format!(
                ". The table has {} of {} pairs",
                text::count(MAX_ROWS as u64),
                text::count(traffic.pairs.len() as u64)
            );
        }
        let waits = [
            (traffic.late_sender_ns, "for senders"),
            (traffic.late_receiver_ns, "for receivers"),
            (traffic.collective_wait_ns, "at collectives"),
        ];
        let waits = waits.iter().filter(|wait| wait.0 > 0);
        match waits.map(|&(time, what)| format!("{} {what}", text::duration(time as f64))).collect::<Vec<_>>()
        {
            waits if waits.is_empty() => words,
            waits if traffic.clock_error_ns == 0 => format!("{words}. Ranks waited {}", waits.join(", ")),
            waits => format!(
                "{words}. Ranks waited {}, by clocks that disagree by {}",
                waits.join(", "),
                text::duration(traffic.clock_error_ns as f64)
            ),
        }
    }
}

impl MessagesView {
    /// For the window tests.
    pub fn cell_count(&self) -> Option<usize> {
        Some(self.pictures.latest()?.1.matrix.cells.len())
    }

    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let Self { inquiry, pictures, table, shown, measure } = self;
        let Some(answer) = shared.answer(ui, inquiry, (), Answer::of) else { return };
        if answer.traffic.pairs.is_empty() {
            ui.weak(
                "Messages between ranks in this time would fill this, as an MPI or Charm++ trace has them.",
            );
            if answer.traffic.count > 0 || answer.traffic.collective_wait_ns > 0 {
                ui.weak(answer.summary());
            }
            return;
        }
        let is_wide = ui.available_width() >= WIDE;
        ui.horizontal_wrapped(|ui| {
            choices(ui, is_wide, shown, measure);
            table.buttons(ui, &answer.sheet, "messages.csv", shared);
            if is_wide {
                ui.add_space(8.0);
                ui.add(Label::new(RichText::new(answer.summary()).weak()).truncate());
            }
        });
        if *shown == Shown::Table {
            let input = table.show(ui, &answer.sheet, None, "Click to go to the longest", shared);
            let example = input.clicked.or(input.double_clicked).and_then(|row| answer.examples[row]);
            return shared.asked.extend(example.map(Action::go_to));
        }

        let room = ui.available_rect_before_wrap();
        // In steps, so that dragging the panel's edge does not ask again in each frame.
        let blocks =
            ((room.height().min(room.width() - 120.0) - 40.0) as usize / 32 * 32).clamp(16, MAX_BLOCKS);
        let (traffic, trace, drawn) = (answer.traffic.clone(), shared.scope.trace.clone(), *measure);
        shared.is_waiting |= !pictures.ask(&(Same(traffic.clone()), drawn, blocks), MOMENT, move |_| {
            let bundle = ViewData::bundle(&traffic, &trace, MAX_LEAVES, drawn);
            let ring = Ring::new(&bundle.cells.iter().map(|cell| &cell.at[..]).collect::<Vec<_>>());
            Pictures { matrix: ViewData::matrix(&traffic, blocks), bundle, ring }
        });
        let Some(&((_, drawn, _), Pictures { ref matrix, ref bundle, ref ring })) = pictures.latest() else {
            return;
        };
        if bundle.cells.is_empty() {
            let lack =
                if drawn == WAIT { "No rank waited for a message" } else { "No message has any of this" };
            return drop(ui.weak(format!("{lack} in this time.")));
        }
        let mut draw = |place: Rect, data: &ViewData, title: &str| {
            let ui = &mut ui.new_child(UiBuilder::new().id_salt(title).max_rect(place));
            ui.add(Label::new(RichText::new(title).weak().size(11.5)).truncate());
            picture(ui, data, ring, drawn, shared);
        };
        let (left, right) = room.split_left_right_at_fraction(0.48);
        if is_wide || *shown == Shown::Matrix {
            draw(if is_wide { left } else { room }, matrix, "Senders are rows, and receivers columns.");
        }
        if is_wide || *shown == Shown::Bundle {
            draw(
                if is_wide { right.with_min_x(right.left() + 16.0) } else { room },
                bundle,
                "Links are bundled by machine, or by neighbouring ranks.",
            );
        }
    }
}

fn choices(ui: &mut Ui, is_wide: bool, shown: &mut Shown, measure: &mut usize) {
    for (at, (title, _, meaning)) in TRAFFIC_MEASURES.into_iter().enumerate() {
        let button = Button::selectable(*shown != Shown::Table && *measure == at, title);
        if ui.add(button).on_hover_text(format!("Draw this measure. {meaning}")).clicked() {
            (*measure, *shown) = (at, if *shown == Shown::Table { Shown::Matrix } else { *shown });
        }
    }
    let kinds = [
        (Shown::Matrix, "Matrix", "Show senders by receivers"),
        (Shown::Bundle, "Bundle", "Show the ranks on a ring"),
        (Shown::Table, "Table", "Show the figures of each pair"),
    ];
    ui.add_space(8.0);
    for (kind, title, tooltip) in kinds.into_iter().filter(|kind| !is_wide || kind.0 == Shown::Table) {
        if ui.add(Button::selectable(*shown == kind, title)).on_hover_text(tooltip).clicked() {
            *shown = if *shown == kind && kind == Shown::Table { Shown::Matrix } else { kind };
        }
    }
    ui.add_space(8.0);
}
