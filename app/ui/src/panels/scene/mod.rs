//! The scenes' pictures as panels: the first run's in either time, and the second run's.

mod pointer;
mod track_menu;

use egui::{Color32, Mesh, Painter, Rect, Ui, UiBuilder};
use tracescape_core::text;

use crate::actions::{Pane, Tab};
use crate::context::{Context, Loading, Run};
use crate::logical_time::Switch;
use crate::panel::{About, Panel, Place};
use crate::widgets::describe::RangeCount;
use crate::widgets::rows::placeholder;
use pointer::WHOLE_TEXTURE;

/// The share of the switch in which a picture fades.
const FADE: f32 = 0.2;

fn about(tab: Tab, title: &'static str) -> About {
    About { margin: egui::Margin::ZERO, command: None, ..About::new(tab, title, Place::Half) }
}

#[derive(Default)]
pub struct ScenePanel(RangeCount);

impl Panel for ScenePanel {
    fn about() -> About {
        about(Tab::SCENE, "Scene")
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let (room, logical) = (ui.available_rect_before_wrap(), cx.state.logical);
        match cx.state.run(Pane::Logical) {
            Some(steps) if logical.switch.blend == 1.0 => pointer::show(ui, steps, &mut self.0, cx),
            Some(steps) if logical.switch.blend > 0.0 => {
                switch(&ui.painter_at(room), room, [cx.run, steps], &logical.switch)
            }
            _ => pointer::show(ui, cx.run, &mut self.0, cx),
        }
        if let Some(done) = logical.progress().filter(|_| logical.is_on) {
            let words = format!("Working out the steps, {:.0}%", 100.0 * done);
            pointer::banner(&ui.new_child(UiBuilder::new().id_salt("logical")), room, words);
        }
    }
}

#[derive(Default)]
pub struct SecondScenePanel(RangeCount);

impl Panel for SecondScenePanel {
    fn about() -> About {
        about(Tab::SECOND_SCENE, "Second run")
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        match (cx.state.load(Pane::Second), cx.state.run(Pane::Second)) {
            (Some(Loading { origin, progress, .. }), _) => {
                let words = format!("Opening {}, {:.0}%", origin.name(), 100.0 * progress.fraction());
                placeholder(ui, &text::printable(&words));
            }
            (None, Some(run)) => pointer::show(ui, run, &mut self.0, cx),
            (None, None) => placeholder(ui, "File → Compare with another run would fill this."),
        }
    }
}

/// On the way from physical to logical time, or back.
fn switch(painter: &Painter, room: Rect, runs: [Run; 2], &Switch { blend, ref flights, .. }: &Switch) {
    painter.rect_filled(room, 0.0, runs[0].view.theme().ground.0);
    let shares = [1.0 - blend / FADE, (blend - 1.0) / FADE + 1.0].map(|share| share.clamp(0.0, 1.0));
    for (run, share) in runs.into_iter().zip(shares) {
        painter.image(run.texture, room, WHOLE_TEXTURE, Color32::WHITE.gamma_multiply(share));
    }
    let along = ((blend - FADE / 2.0) / (1.0 - FADE)).clamp(0.0, 1.0);
    let (along, mut mesh) = (along * along * (3.0 - 2.0 * along), Mesh::default());
    for flight in flights {
        let (first, colour) =
            (mesh.vertices.len() as u32, flight.colour.gamma_multiply(1.0 - shares[0].max(shares[1])));
        for (from, to) in flight.faces[0].into_iter().zip(flight.faces[1]) {
            mesh.colored_vertex(from.lerp(to, along) + room.min.to_vec2(), colour);
        }
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
    painter.add(mesh);
}
