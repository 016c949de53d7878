//! A second run beside the open one: its loading, and the link between the two views.

use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_trace::Nanos;

use super::Step;
use super::notices::Notices;
use super::opening::{Opening, absolute};
use super::picture::{SECOND_PICTURE, Viewport};
use super::viewing::{Open, OpenTrace, Pace, discard};
use super::wake::Waker;
use crate::actions::Action;
use crate::panels::{Dialogs, Tab};
use crate::scene::camera::Camera;
use crate::scene::job::Job;
use crate::scene::{Document, Origin, Viewer};

#[derive(Resource, Default)]
pub struct SecondRun {
    pub scene: Option<(Open, Viewport)>,
    /// What is being loaded.
    pub wanted: Option<Origin>,
    pub load: Job<Origin, anyhow::Result<Document>>,
    /// It was the last of the two to be moved or clicked.
    pub leads: bool,
    pub is_unlinked: bool,
    /// How much later its view is than the first run's.
    offset: Nanos,
    /// The leader, as it was when the other last followed.
    followed: Option<(bool, Camera, u64)>,
}

impl SecondRun {
    /// Lets go of the run that there is, and loads another if one is given.
    pub fn start_over(&mut self, wanted: Option<Origin>) {
        discard(std::mem::replace(self, Self { wanted, ..default() }).scene.map(|(open, _)| open));
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<SecondRun>()
        .add_systems(Last, (act, load, link).chain().after(Step::Act).before(Step::Paint));
}

fn act(
    mut actions: MessageReader<Action>,
    mut second: ResMut<SecondRun>,
    first: Res<OpenTrace>,
    mut dialogs: ResMut<Dialogs>,
) {
    for action in actions.read() {
        match action {
            Action::CompareWith(origin) => {
                (second.wanted, second.load) = (Some(absolute(origin)), Job::default());
                [Tab::SecondScene, Tab::Compare].into_iter().for_each(|tab| dialogs.dock_layout.show(tab));
            }
            Action::CancelLoad => (second.wanted, second.load) = Default::default(),
            Action::StopComparing | Action::Close => {
                second.start_over(None);
                [Tab::SecondScene, Tab::Compare].into_iter().for_each(|tab| dialogs.dock_layout.close(tab));
            }
            Action::ToggleLink => {
                let centre = |open: &Open| open.viewer.target.centre.nanos;
                let both = first.0.as_ref().zip(second.scene.as_ref());
                second.offset = both.map_or(0, |(first, (own, _))| centre(own) - centre(first));
                (second.is_unlinked, second.followed) = (!second.is_unlinked, None);
            }
            Action::View(_) | Action::Open(_) | Action::Reload => second.leads = false,
            Action::InSecondRun(action) => {
                second.leads = true;
                second.scene.iter_mut().for_each(|(open, _)| open.viewer.apply(action.clone()));
            }
            _ => {}
        }
    }
}

fn load(
    mut second: ResMut<SecondRun>,
    (viewport, opening, mut first): (Res<Viewport>, Res<Opening>, ResMut<OpenTrace>),
    mut textures: ResMut<bevy_egui::EguiUserTextures>,
    (mut notices, mut dialogs): (ResMut<Notices>, ResMut<Dialogs>),
    waker: Res<Waker>,
) {
    let Some((origin, first)) = second.wanted.clone().zip(first.0.as_mut()) else { return };
    waker.wake_soon();
    let (gpu, opener, look, asked) =
        (viewport.gpu.clone(), opening.0.clone(), first.viewer.look, origin.clone());
    let open = move |progress: &_| Document::open(&gpu, asked, &opener, look, None, progress);
    second.load.ask(&origin, Duration::ZERO, open);
    match second.load.take() {
        None => return,
        Some(Err(error)) => {
            notices.post("Cannot open the second run", &format!("{error:#}"));
            if second.scene.is_none() {
                dialogs.dock_layout.close(Tab::SecondScene);
            }
        }
        Some(Ok(document)) => {
            // Its answer names slices of the run that goes.
            first.panels.compare = default();
            if !document.trace.has_timeline() {
                dialogs.dock_layout.close(Tab::SecondScene);
            }
            let mut viewer =
                Viewer::new(document.trace.clone(), look, viewport.pixels, viewport.pixels_per_point);
            viewer.hide_summaries();
            let viewport = Viewport::new(viewport.gpu.clone(), &opening.0, SECOND_PICTURE, &mut textures);
            second.start_over(None);
            second.scene = Some((Open::new(document, viewer), viewport));
        }
    }
    second.wanted = None;
}

fn link(
    mut first: ResMut<OpenTrace>,
    second: ResMut<SecondRun>,
    pace: Res<Pace>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let SecondRun { scene, leads, is_unlinked, offset, followed, .. } = second.into_inner();
    let Some(Open { viewer: first, .. }) = &mut first.0 else { return };
    first.reach_to(scene.as_ref().map_or(0, |(open, _)| open.viewer.trace.run_length()));
    let Some((Open { viewer: own, .. }, _)) = scene else { return };
    own.reach_to(first.trace.run_length());
    own.look = first.look;
    let (leader, other, offset) =
        if *leads { (&*own, first, -*offset) } else { (&*first, &mut *own, *offset) };
    let state = (*leads, leader.target, leader.revision);
    if followed.replace(state) != Some(state) {
        other.look_like(leader, offset);
        if !*is_unlinked {
            other.stand_like(leader, offset);
        }
        redraw.write(RequestRedraw);
    }
    own.advance(pace.seconds);
}
