//! The efficiencies and the causes, in the summary and in the Causes panel. Each row leads to its slices.

use egui::Ui;
use tracescape_analysis::causes::{Cause, CauseKind, Causes};
use tracescape_analysis::efficiency::Efficiency;
use tracescape_common::theme::Look;
use tracescape_core::text::{self, time};

use super::cards::{bar_row, time_row};
use super::rows::is_clicked;
use crate::actions::{Action, Asked};

pub fn efficiencies(ui: &mut Ui, efficiency: &Efficiency, look: Look, asked: &mut Asked) {
    let ranks = || efficiency.ranks.iter();
    let (least, most) = (ranks().min_by_key(|own| own.useful_ns), ranks().max_by_key(|own| own.useful_ns));
    let leads = [
        (
            "The mean share of time outside communication.",
            least,
            "the longest wait of the rank that works least",
        ),
        (
            "The ranks' mean useful time, against the greatest.",
            least,
            "the longest wait of the rank that works least",
        ),
        (
            "The greatest useful time, against the runtime.",
            most,
            "the longest wait of the rank that works most",
        ),
    ];
    for ((name, figure), (meaning, rank, place)) in efficiency.figures().zip(leads) {
        let row = bar_row(
            ui,
            look.theme().magnitude(2.0 / 3.0),
            &capitalised(name),
            format!("{:.0}%", 100.0 * figure),
            figure,
        );
        if is_clicked(row, format!("{meaning}\nClick to go to {place}.")) {
            asked.extend(rank.map(|own| Action::go_to(own.example)));
        }
    }
}

fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A bar is its share of all waiting. A slow rank's is red.
pub fn cause_row(ui: &mut Ui, all: &Causes, cause: &Cause, look: Look, asked: &mut Asked) {
    let (theme, share) = (look.theme(), cause.cost_ns as f64 / all.wait_ns.max(1) as f64);
    let colour = match cause.rank {
        Some(_) if cause.is_slow => theme.change(1.0),
        Some(_) => theme.communication.0,
        None => theme.faint_text.0,
    };
    let row = time_row(ui, colour, &all.title(cause), cause.cost_ns, share);
    let meaning = match cause.kind {
        CauseKind::Work => {
            let path = cause.path.iter().rev().take(12).rev().map(|name| text::short_name(name));
            let verdict = if cause.is_slow {
                "This rank does markedly more work than its peers"
            } else {
                "This rank does not stand out by its total work"
            };
            format!("{}\n{verdict}", Vec::from_iter(path).join(" → "))
        }
        CauseKind::Structure => "Ranks wait for work that they then do themselves".to_owned(),
        CauseKind::Transfers => "Partners were late from longer communication, not from more work".to_owned(),
        CauseKind::Unknown => "The trace does not tell whom these calls waited for".to_owned(),
        CauseKind::StartUp => "Waiting up to the first collective of all ranks".to_owned(),
    };
    let costs =
        format!("{} of waiting for it, and {} passed on", time(cause.direct_ns), time(cause.indirect_ns));
    if is_clicked(row, format!("{meaning}.\n{costs}.\nClick to go to the worst case.")) {
        asked.push(match cause.rank {
            Some(_) => Action::go_to_cause(cause.example, cause.start_ns..cause.end_ns, all.title(cause)),
            None => Action::go_to(cause.example),
        });
    }
}
