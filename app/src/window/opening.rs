//! Loads a trace on a thread of its own. A slow import shows what it has so far, and the trace
//! that was open comes back if it fails.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use bevy::prelude::*;
use tracescape_trace::Progress;
use tracescape_trace::paging::{Opener, Stamp, TimeUnit};

use super::notices::Notices;
use super::picture::Viewport;
use super::preferences::Preferences;
use super::viewing::{DISK_TROUBLE, Open, OpenTrace, discard};
use super::wake::Waker;
use super::watching::stamps;
use super::{Step, TITLE};
use crate::actions::Action;
use crate::scene::{Document, Origin, ViewAction, Viewer};
use crate::settings::Settings;

pub struct Load {
    pub origin: Origin,
    pub progress: Arc<Progress>,
    pub is_reload: bool,
    /// The file changed again while it was being read.
    is_stale: bool,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// The newest that has not been shown.
    preview: Arc<Mutex<Option<Document>>>,
    thread: JoinHandle<anyhow::Result<Document>>,
}

#[derive(Resource)]
pub struct Opening(pub Opener);

#[derive(Resource, Default)]
pub struct Loading {
    pub load: Option<Load>,
    /// The units of time that the user gave, the latest last.
    pub units: Vec<(Origin, TimeUnit)>,
    /// Set while a preview is shown: what was open before it.
    displaced: Option<Option<Open>>,
}

impl Loading {
    pub fn is_previewing(&self) -> bool {
        self.displaced.is_some()
    }

    fn end_preview(&mut self, open: &mut OpenTrace, viewport: &mut Viewport) {
        if let Some(mut displaced) = self.displaced.take() {
            displaced.iter_mut().for_each(|open| open.painted = None);
            viewport.painter.forget_document();
            open.replace(displaced);
        }
    }
}

pub fn plugin(app: &mut App) {
    let systems = (start, show_preview, finish, entitle);
    app.init_resource::<Loading>()
        .add_systems(Last, systems.chain().in_set(Step::Act).after(super::viewing::act));
}

fn start(
    mut actions: MessageReader<Action>,
    mut loading: ResMut<Loading>,
    mut open: ResMut<OpenTrace>,
    mut viewport: ResMut<Viewport>,
    preferences: Res<Preferences>,
    opening: Res<Opening>,
) {
    for action in actions.read() {
        let (origin, is_reload) = match (action, &mut loading.load, &open.0) {
            (Action::Open(origin), ..) => (Some(absolute(origin)), false),
            // Starting over at each change would never finish a file that keeps growing.
            (Action::Reload, Some(load), _) => {
                load.is_stale = load.is_reload;
                continue;
            }
            (Action::Reload, None, Some(open)) => (Some(open.document.origin.clone()), true),
            (Action::CancelLoad | Action::Close, ..) => (None, false),
            _ => continue,
        };
        if *action == Action::Close {
            viewport.painter.forget_document();
            discard(loading.displaced.take().flatten());
        }
        loading.end_preview(&mut open, &mut viewport);
        let load = origin.map(|origin| {
            let (progress, preview) = (Arc::<Progress>::default(), Arc::<Mutex<Option<Document>>>::default());
            let (gpu, look, mut opener) =
                (viewport.gpu.clone(), preferences.settings.look, opening.0.clone());
            let given = loading.units.iter().rfind(|(known, _)| *known == origin);
            opener.time_unit = given.map(|(_, unit)| *unit).or(opener.time_unit);
            let (own_origin, own_progress, own_preview) = (origin.clone(), progress.clone(), preview.clone());
            let stamps = stamps(origin.files());
            let thread = std::thread::spawn(move || {
                let show =
                    |document: Document| drop(own_preview.lock().map(|mut newest| newest.replace(document)));
                // A reload has the old picture to show, which is the better one.
                Document::open(
                    &gpu,
                    own_origin,
                    &opener,
                    look,
                    (!is_reload).then_some(&show as _),
                    &own_progress,
                )
            });
            Load { stamps, origin, progress, is_reload, is_stale: false, preview, thread }
        });
        if let Some(abandoned) = std::mem::replace(&mut loading.load, load) {
            abandoned.progress.cancel();
        }
    }
}

pub fn absolute(origin: &Origin) -> Origin {
    match origin {
        Origin::Files(files) => Origin::Files(
            files.iter().map(|file| std::path::absolute(file).unwrap_or(file.clone())).collect(),
        ),
        Origin::Demo => Origin::Demo,
    }
}

/// `extends` tells that what is open is an earlier part of the same trace.
fn show(
    document: Document,
    extends: bool,
    open: &mut OpenTrace,
    viewport: &mut Viewport,
    settings: &Settings,
) -> Option<Open> {
    viewport.painter.forget_document();
    let viewer = match open.0.take_if(|_| extends) {
        Some(Open { mut viewer, document: earlier, .. }) => {
            viewer.extend(document.trace.clone());
            viewer.shows_flows |= document.overview.has_messages && !earlier.overview.has_messages;
            std::thread::spawn(move || drop(earlier));
            viewer
        }
        None => {
            let mut viewer = Viewer::new(
                document.trace.clone(),
                settings.look,
                viewport.pixels,
                viewport.pixels_per_point,
            );
            viewer.hide_summaries();
            viewer.shows_flows = document.overview.has_messages;
            if settings.open_in_3d {
                viewer.apply(ViewAction::SwitchView);
                viewer.arrive();
            }
            viewer
        }
    };
    open.0.replace(Open::new(document, viewer))
}

fn show_preview(
    mut loading: ResMut<Loading>,
    mut open: ResMut<OpenTrace>,
    mut viewport: ResMut<Viewport>,
    preferences: Res<Preferences>,
) {
    let Some(document) = loading.load.as_ref().and_then(|load| load.preview.try_lock().ok()?.take()) else {
        return;
    };
    let displaced = show(document, loading.is_previewing(), &mut open, &mut viewport, &preferences.settings);
    loading.displaced.get_or_insert(displaced);
}

fn finish(
    mut loading: ResMut<Loading>,
    mut open: ResMut<OpenTrace>,
    mut viewport: ResMut<Viewport>,
    mut preferences: ResMut<Preferences>,
    mut notices: ResMut<Notices>,
    mut actions: MessageWriter<Action>,
    waker: Res<Waker>,
) {
    if loading.load.is_some() {
        waker.wake_soon();
    }
    let Some(load) = loading.load.take_if(|load| load.thread.is_finished()) else { return };
    // A file is watched only once it is open.
    if load.is_stale || (!load.is_reload && load.stamps != stamps(load.origin.files())) {
        actions.write(Action::FileChanged);
    }
    let document = match load
        .thread
        .join()
        .unwrap_or_else(|_| Err(anyhow::anyhow!("{}: the loader failed", load.origin.name())))
    {
        Ok(document) => document,
        Err(error) => {
            loading.end_preview(&mut open, &mut viewport);
            let title = if load.is_reload { "Cannot reload" } else { "Cannot open" };
            return notices.post_for(Some(load.origin), title, &format!("{error:#}"));
        }
    };
    notices.0.retain(|notice| !(notice.title.starts_with("Cannot") || notice.title == DISK_TROUBLE));
    match open.0.as_ref().filter(|_| load.is_reload) {
        Some(old) => {
            let viewer = old.viewer.reloaded(document.trace.clone());
            viewport.painter.forget_document();
            open.replace(Some(Open::new(document, viewer)));
        }
        None => {
            preferences.settings.remember(document.origin.files());
            let old =
                show(document, loading.is_previewing(), &mut open, &mut viewport, &preferences.settings);
            discard(old.or(loading.displaced.take().flatten()));
        }
    }
}

fn entitle(open: Res<OpenTrace>, loading: Res<Loading>, mut window: Single<&mut Window>) {
    let whole = open.0.as_ref().filter(|_| !loading.is_previewing());
    let title = whole.map_or(TITLE.to_owned(), |open| format!("{} - {TITLE}", open.document.origin.name()));
    if window.title != title {
        window.title = title;
    }
}
