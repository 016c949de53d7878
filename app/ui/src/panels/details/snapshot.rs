//! A selected snapshot of a container, as a heat map.

use std::path::{Path, PathBuf};

use egui::{Button, Mesh, Rect, Sense, Ui, vec2};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_common::theme::Theme;
use tracescape_core::{SliceId, text};
use tracescape_scene::view::ViewRef;

use crate::actions::{Action, Asked, Wanted};
use crate::snapshot::Snapshot;
use crate::widgets::rows::{command_button, fact, section};

const HEIGHTS: [f32; 2] = [24.0, 320.0];

#[derive(Default)]
pub struct SnapshotView(Memo<(PathBuf, String), Snapshot>);

impl SnapshotView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: ViewRef,
        id: SliceId,
        folder: Option<&Path>,
        asked: &mut Asked,
    ) {
        let slice = view.trace().slice(id);
        let arguments =
            (view.trace().category(slice.label) == "external").then(|| view.trace().arguments(&slice));
        let Some((_, name)) = arguments.into_iter().flatten().find(|(key, _)| key == "data_file") else {
            return;
        };
        section(ui, "Snapshot");
        let loaded = folder.map(|folder| {
            let (question, (folder, name)) = ((folder.to_owned(), name.clone()), (folder.to_owned(), name));
            self.0.ask(&question, MOMENT, move |_| Snapshot::load(&folder, &name))
        });
        match (loaded, self.0.outcome()) {
            (Some(true), Some(Ok(snapshot))) => return heat_map(ui, snapshot, view.theme()),
            (Some(true), Some(Err(fault))) => {
                ui.colored_label(ui.visuals().warn_fg_color, format!("{fault}."))
            }
            (Some(_), _) => ui.spinner(),
            (None, _) => ui.weak("Its elements are in a file of their own."),
        };
        command_button(ui, Button::new("Folder…"), Action::Choose(Wanted::Sources), asked);
    }
}

fn heat_map(ui: &mut Ui, snapshot: &Snapshot, theme: &Theme) {
    let Snapshot { extents, columns, cells, bounds: [least, greatest], not_finite } = snapshot;
    let (grid, width) = (vec2(*columns as f32, (cells.len() / columns) as f32), ui.available_width());
    let across = extents.last().map_or(1.0, |&last| last as f32);
    let height = width * extents.iter().product::<usize>() as f32 / (across * across);
    let size = vec2(width, height.clamp(HEIGHTS[0], HEIGHTS[1]));
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let (mut mesh, mut pointed) = (Mesh::default(), None);
    for (nth, &value) in cells.iter().enumerate() {
        let corner = rect.min + vec2((nth % columns) as f32, (nth / columns) as f32) * size / grid;
        let cell = Rect::from_min_size(corner, size / grid);
        let share = (value - least) / (greatest - least).max(f64::MIN_POSITIVE);
        let colour = if value.is_finite() { theme.magnitude(share as f32) } else { theme.warning.0 };
        mesh.add_colored_rect(cell, colour);
        pointed = pointed.or(response.hover_pos().filter(|&at| cell.contains(at)).map(|_| value));
    }
    ui.painter().add(mesh);
    if let Some(value) = pointed {
        let is_mean = cells.len() < extents.iter().product();
        response.on_hover_text_at_pointer(format!("{}{}", if is_mean { "mean " } else { "" }, value as f32));
    }
    fact(ui, "Extents", extents.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "));
    if least <= greatest {
        fact(ui, "Values", format!("{least} to {greatest}"));
    }
    if *not_finite > 0 {
        fact(ui, "Not finite", text::count(*not_finite as u64));
    }
}
