//! Who sends to whom: the communication matrix, the edge bundle and their table.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{Button, Key, Label, Rect, RichText, Ui, UiBuilder};
use tracescape_analysis::analyses::messages::MessagesAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::communication::{Pair, Traffic};
use tracescape_analysis::sheet::{Column, Sheet, Value};
use tracescape_analysis::views::{TRAFFIC_MEASURES, ViewData};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::{Error, Progress, SliceId, text};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::insights::Inquiry;
use crate::layouts::bundle::Ring;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::table::Table;
use crate::widgets::views::picture;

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
pub struct MessagesPanel {
    inquiry: Inquiry<(), Answer>,
    /// For a measure, and the most blocks that there is room for.
    pictures: Memo<(Same<Traffic>, usize, usize), Pictures>,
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
    fn of(subject: &Subject, progress: &Progress) -> Result<Self, Error> {
        let traffic = subject.answer(&MessagesAnalysis, progress)?;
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
            let [kept, all] = [MAX_ROWS, traffic.pairs.len()].map(|pairs| text::count(pairs as u64));
            words += &format!(". The table has {kept} of {all} pairs");
        }
        let waits = [
            (traffic.late_sender_ns, "for senders"),
            (traffic.late_receiver_ns, "for receivers"),
            (traffic.collective_wait_ns, "at collectives"),
        ];
        let waits = waits.iter().filter(|wait| wait.0 > 0);
        let waits: Vec<_> = waits.map(|&(time, what)| format!("{} {what}", text::time(time))).collect();
        if !waits.is_empty() {
            words += &format!(". Ranks waited {}", waits.join(", "));
            if traffic.clock_error_ns != 0 {
                words += &format!(", by clocks that disagree by {}", text::time(traffic.clock_error_ns));
            }
        }
        words
    }
}

impl Panel for MessagesPanel {
    fn about() -> About {
        About::new(Tab("Messages"), "Messages", Place::Workbench(Opens::WithMessages))
            .with_key(ctrl(Key::Num8))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Self { inquiry, pictures, table, shown, measure } = self;
        let Some(answer) = cx.answer(ui, inquiry, (), Answer::of) else { return };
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
            table.buttons(ui, &answer.sheet, "messages.csv", cx);
            if is_wide {
                ui.add_space(8.0);
                ui.add(Label::new(RichText::new(answer.summary()).weak()).truncate());
            }
        });
        if *shown == Shown::Table {
            let clicked = table.show(ui, &answer.sheet, None, "Click to go to the longest", cx);
            let example = clicked.and_then(|(row, _)| answer.examples[row]);
            return cx.asked.extend(example.map(Action::go_to));
        }

        let room = ui.available_rect_before_wrap();
        // In steps, so that dragging the panel's edge does not ask again in each frame.
        let blocks =
            ((room.height().min(room.width() - 120.0) - 40.0) as usize / 32 * 32).clamp(16, MAX_BLOCKS);
        let (traffic, trace, drawn) = (answer.traffic.clone(), cx.scope.trace.clone(), *measure);
        pictures.ask(&(Same(traffic.clone()), drawn, blocks), MOMENT, move |_| {
            let bundle = ViewData::bundle(&traffic, &trace, MAX_LEAVES, drawn);
            let ring = Ring::new(&bundle.cells.iter().map(|cell| &cell.at[..]).collect::<Vec<_>>());
            Ok(Pictures { matrix: ViewData::matrix(&traffic, blocks), bundle, ring })
        });
        let Some((&(_, drawn, _), Pictures { matrix, bundle, ring })) = pictures.latest() else {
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
            picture(ui, data, ring, drawn, cx);
        };
        let (left, right) = room.split_left_right_at_fraction(0.48);
        if is_wide || *shown == Shown::Matrix {
            draw(if is_wide { left } else { room }, matrix, "Senders are rows, and receivers columns.");
        }
        if is_wide || *shown == Shown::Bundle {
            let place = if is_wide { right.with_min_x(right.left() + 16.0) } else { room };
            draw(place, bundle, "Links are bundled by machine, or by neighbouring ranks.");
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
