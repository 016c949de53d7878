//! Why the selected call waited, and where the selected kernel comes from.

use std::time::Duration;

use egui::{Button, Ui};
use tracescape_analysis::causes::{Chain, Origin};
use tracescape_analysis::gpu::Provenance;
use tracescape_common::memo::Memo;
use tracescape_core::added::shared_recorded;
use tracescape_core::text::{self, time};
use tracescape_core::{Nanos, SliceId};
use tracescape_scene::document::Edition;
use tracescape_scene::selection::around;
use tracescape_scene::view::ViewRef;

use super::stack::{slice_row, stack};
use crate::actions::{Action, Asked};
use crate::context::Run;
use crate::widgets::describe::path;
use crate::widgets::rows::{and_more, fact, is_clicked, is_pressed, section};

const MAX_LINKS: usize = 24;
const MAX_SHAPES: usize = 16;

pub(super) fn chain(
    ui: &mut Ui,
    view: ViewRef,
    chain @ Chain { waits, origin, share }: &Chain,
    asked: &mut Asked,
) {
    let trace = view.trace();
    section(ui, "Why it waited");
    ui.label(format!("{}.", chain.verdict()));
    if *share < 0.95 {
        let sort = if matches!(origin, Origin::Work { is_structure: false, .. }) {
            "That rank's extra work"
        } else {
            "That"
        };
        ui.weak(format!(
            "{sort} accounts for {:.0}% of this wait, more than anything else does.",
            100.0 * share
        ));
    }
    if let Origin::Work { example, time, .. } = origin
        && is_pressed(ui, Button::new("Go to the cause"), "To that work. Z comes back")
    {
        asked.push(Action::go_to_cause(*example, time.clone(), chain.verdict()));
    }
    for wait in waits.iter().take(MAX_LINKS) {
        let row = slice_row(
            ui,
            view,
            wait.call,
            format!("{}, {}", Chain::place(trace, wait.call.track), time(wait.length())),
        );
        let partner =
            wait.awaited.map_or("an unknown partner".to_owned(), |partner| path(trace, partner.slice.track));
        asked.extend(
            is_clicked(row, format!("It waited for {partner}. Click to go there."))
                .then(|| Action::go_to(wait.call)),
        );
    }
    and_more(ui, waits.len(), MAX_LINKS);
}

/// Of the last kernel that was selected.
#[derive(Default)]
pub(super) struct Launcher(Memo<(Edition, Nanos, SliceId), Option<Provenance>>);

impl Launcher {
    /// Tells whether it has shown the stack of the launch.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        Run { view, document, .. }: Run,
        id: SliceId,
        asked: &mut Asked,
    ) -> bool {
        let trace = view.trace();
        if !trace.is_on_gpu(trace.slice(id).label) {
            return false;
        }
        let (question, own) = ((document.edition, trace.duration(), id), shared_recorded(trace).clone());
        self.0.ask(&question, Duration::from_millis(20), move |progress| {
            Ok(Provenance::of(&own, id, progress)?)
        });
        let known = self.0.latest().filter(|(asked, _)| (asked.0, asked.2) == (document.edition, id));
        let Some(Provenance { launch, operator, shapes, module, forward }) =
            known.and_then(|(_, known)| known.as_ref())
        else {
            return false;
        };
        section(ui, "Launched by");
        for (role, owner) in [("operator", operator), ("module", module)]
            .into_iter()
            .filter_map(|(role, id)| Some((role, (*id)?)))
        {
            asked.extend(
                is_clicked(slice_row(ui, view, owner, role.to_owned()), "Click to go there.")
                    .then(|| Action::go_to(owner)),
            );
        }
        inputs(ui, shapes);
        fact(ui, "Launch delay", time(launch.time.start - launch.launched));
        for (title, call) in
            [("Its launch, and the calls around that", Some(launch.call)), ("In the forward pass", *forward)]
        {
            let Some(call) = call else { continue };
            section(ui, title);
            ui.push_id(title, |ui| stack(ui, view, &[vec![call], around(trace, call)].concat(), asked));
        }
        true
    }
}

pub(super) fn inputs(ui: &mut Ui, shapes: &[String]) {
    if !shapes.is_empty() {
        let listed = shapes
            .iter()
            .take(MAX_SHAPES)
            .map(|shape| text::printable(&shape[..shape.floor_char_boundary(200)]));
        fact(ui, "Inputs", Vec::from_iter(listed).join("\n"));
        and_more(ui, shapes.len(), MAX_SHAPES);
    }
}
