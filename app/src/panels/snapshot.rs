//! A selected snapshot of a container, as a heat map.

use std::path::{Path, PathBuf};

use bevy_egui::egui::{Button, Mesh, Rect, Sense, Ui, vec2};
use tracescape_trace::SliceId;

use super::describe::fact;
use super::details::section;
use super::{Asked, command_button};
use crate::actions::{Action, Wanted};
use crate::scene::Viewer;
use crate::scene::job::{Job, MOMENT};
use crate::snapshot::Snapshot;
use crate::text;
use crate::theme::Theme;

const HEIGHTS: [f32; 2] = [24.0, 320.0];

#[derive(Default)]
pub struct SnapshotView(Job<(PathBuf, String), anyhow::Result<Snapshot>>);

impl SnapshotView {
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        viewer: &Viewer,
        id: SliceId,
        folder: Option<&Path>,
        asked: &mut Asked,
    ) {
        let slice = viewer.trace.slice(id);
        let arguments =
            (viewer.trace.category(slice.label) == "external").then(|| viewer.trace.arguments(&slice));
        let Some((_, name)) = arguments.into_iter().flatten().find(|(key, _)| key == "data_file") else {
            return;
        };
        section(ui, "Snapshot");
        let loaded = folder.map(|folder| {
            let (question, (folder, name)) = ((folder.to_owned(), name.clone()), (folder.to_owned(), name));
            self.0.ask(&question, MOMENT, move |_| Snapshot::load(&folder, &name))
        });
        match (loaded, self.0.latest()) {
            (Some(true), Some((_, Ok(snapshot)))) => return heat_map(ui, snapshot, viewer.look.theme()),
            (Some(true), Some((_, Err(fault)))) => {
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
    let size = vec2(
        width,
        (width * extents.iter().product::<usize>() as f32 / (across * across)).clamp(HEIGHTS[0], HEIGHTS[1]),
    );
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let (mut mesh, mut pointed) = (Mesh::default(), None);
    for (nth, &value) in cells.iter().enumerate() {
        let corner = rect.min + vec2((nth % columns) as f32, (nth / columns) as f32) * size / grid;
        let cell = Rect::from_min_size(corner, size / grid);
        let share = (value - least) / (greatest - least).max(f64::MIN_POSITIVE);
        mesh.add_colored_rect(
            cell,
            if value.is_finite() { theme.magnitude(share as f32) } else { theme.warning.0 },
        );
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
