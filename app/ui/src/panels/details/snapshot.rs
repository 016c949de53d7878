//! The snapshots of containers as they were at the selection, as heat maps. So they play along with the calls.

use std::path::{Path, PathBuf};

use egui::{Button, Mesh, Rect, Sense, Ui, vec2};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_common::theme::Theme;
use tracescape_core::snapshot::Snapshot;
use tracescape_core::{SliceId, text};
use tracescape_scene::view::ViewRef;

use crate::actions::{Action, Asked, Wanted};
use crate::widgets::rows::{and_more, command_button, fact, section, warn};

const HEIGHTS: [f32; 2] = [24.0, 240.0];
const MAX_SERIES: usize = 4;

/// While the next one of a series is read, the last stays.
#[derive(Default)]
pub struct SnapshotView([Memo<(Option<PathBuf>, SliceId), Snapshot>; MAX_SERIES]);

impl SnapshotView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: ViewRef,
        id: SliceId,
        folder: Option<&Path>,
        asked: &mut Asked,
    ) {
        let (Some(dataflow), trace) = (&view.marking.dataflow, view.trace()) else { return };
        let slice = trace.slice(id);
        let mut all = Vec::from_iter(dataflow.snapshots_at(slice.start.max(slice.end - 1)));
        if let Some(own) = all.iter().skip(MAX_SERIES).position(|&own| own == id) {
            all.swap(MAX_SERIES - 1, MAX_SERIES + own);
        }
        for (&shown, memo) in all.iter().zip(&mut self.0) {
            section(ui, &text::short_name(trace.name(trace.slice(shown).label)));
            let question = (folder.map(Path::to_owned), shown);
            let (own, folder) = (trace.clone(), question.0.clone());
            memo.ask(&question, MOMENT, move |_| crate::snapshot::load(&own, shown, folder.as_deref()));
            match memo.question().zip(memo.outcome()) {
                Some((&(_, drawn), Ok(snapshot))) => {
                    heat_map(ui, snapshot, view.theme());
                    fact(ui, "Taken at", text::time(dataflow.time_of(drawn).map_or(0, |time| time.start)));
                }
                Some((_, Err(fault))) => {
                    warn(ui, &format!("{fault}."));
                    command_button(ui, Button::new("Folder…"), Action::Choose(Wanted::Sources), asked);
                }
                None => drop(ui.spinner()),
            }
        }
        and_more(ui, all.len(), MAX_SERIES);
    }
}

fn heat_map(ui: &mut Ui, snapshot: &Snapshot, theme: &Theme) {
    let Snapshot { extents, columns, cells, bounds, not_finite } = snapshot;
    let ([least, greatest], len) =
        (bounds.unwrap_or_default(), extents.iter().map(|&own| own as f32).product::<f32>());
    let (grid, width) = (vec2(*columns as f32, (cells.len() / columns) as f32), ui.available_width());
    let across = extents.last().map_or(1.0, |&last| last as f32);
    let height = width * len / (across * across).max(1.0);
    let size = vec2(width, height.clamp(HEIGHTS[0], HEIGHTS[1]));
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let (mut mesh, mut pointed) = (Mesh::default(), None);
    for (nth, &value) in cells.iter().enumerate() {
        let corner = rect.min + vec2((nth % columns) as f32, (nth / columns) as f32) * size / grid;
        let cell = Rect::from_min_size(corner, size / grid);
        let share = |value: f32| (f64::from(value) - least) / (greatest - least).max(f64::MIN_POSITIVE);
        let colour = value.map_or(theme.warning.0, |value| theme.magnitude(share(value) as f32));
        mesh.add_colored_rect(cell, colour);
        pointed = pointed
            .or(response.hover_pos().filter(|&at| cell.contains(at)).map(|_| value.unwrap_or(f32::NAN)));
    }
    ui.painter().add(mesh);
    if let Some(value) = pointed {
        let is_mean = (cells.len() as f32) < len;
        response.on_hover_text_at_pointer(format!("{}{value}", if is_mean { "mean " } else { "" }));
    }
    fact(ui, "Extents", extents.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "));
    if bounds.is_some() {
        fact(ui, "Values", format!("{} to {}", least as f32, greatest as f32));
    }
    if *not_finite > 0 {
        fact(ui, "Not finite", text::count(*not_finite as u64));
    }
}
