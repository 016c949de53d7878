//! Loads a trace on a thread of its own. The open trace stays until the new one is whole.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::SystemTime;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_trace::Progress;

use super::notices::Notices;
use super::picture::Easel;
use super::preferences::Preferences;
use super::viewing::OpenTrace;
use super::{Step, TITLE};
use crate::actions::Action;
use crate::scene::{Document, Origin, ViewAction, Viewer};

pub struct Load {
    pub origin: Origin,
    pub progress: Arc<Progress>,
    pub is_reload: bool,
    /// The file changed again while it was being read.
    is_stale: bool,
    stamps: Vec<Option<(u64, SystemTime)>>,
    thread: JoinHandle<anyhow::Result<Document>>,
}

#[derive(Resource, Default)]
pub struct Loading(pub Option<Load>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Loading>().add_systems(Last, (start, finish, entitle).chain().in_set(Step::Act));
}

fn start(
    mut actions: MessageReader<Action>,
    mut loading: ResMut<Loading>,
    open: Res<OpenTrace>,
    easel: Res<Easel>,
    preferences: Res<Preferences>,
) {
    for action in actions.read() {
        let (origin, is_reload) = match (action, &mut loading.0, &open.0) {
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
        let load = origin.map(|origin| {
            let (progress, stamps) = (Arc::new(Progress::default()), stamps(&origin));
            let (gpu, look, own_origin, own_progress) =
                (easel.gpu.clone(), preferences.settings.look, origin.clone(), progress.clone());
            let thread = std::thread::spawn(move || Document::open(&gpu, own_origin, look, &own_progress));
            Load { stamps, origin, progress, is_reload, is_stale: false, thread }
        });
        if let Some(abandoned) = std::mem::replace(&mut loading.0, load) {
            abandoned.progress.cancel();
        }
    }
}

fn stamps(origin: &Origin) -> Vec<Option<(u64, SystemTime)>> {
    let stamp = |file: std::fs::Metadata| {
        Some((file.len(), file.modified().ok()?)).filter(|_| file.is_file() || file.is_dir())
    };
    origin.files().iter().map(|file| file.metadata().ok().and_then(stamp)).collect()
}

fn absolute(origin: &Origin) -> Origin {
    match origin {
        Origin::Files(files) => Origin::Files(
            files.iter().map(|file| std::path::absolute(file).unwrap_or(file.clone())).collect(),
        ),
        Origin::Demo => Origin::Demo,
    }
}

fn finish(
    mut loading: ResMut<Loading>,
    mut open: ResMut<OpenTrace>,
    mut easel: ResMut<Easel>,
    mut preferences: ResMut<Preferences>,
    mut notices: ResMut<Notices>,
    mut actions: MessageWriter<Action>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    if loading.0.is_some() {
        redraw.write(RequestRedraw);
    }
    let Some(load) = loading.0.take_if(|load| load.thread.is_finished()) else { return };
    // A file is watched only once it is open.
    if load.is_stale || (!load.is_reload && load.stamps != stamps(&load.origin)) {
        actions.write(Action::FileChanged);
    }
    let document = match load
        .thread
        .join()
        .unwrap_or_else(|_| Err(anyhow::anyhow!("{}: the loader failed", load.origin.name())))
    {
        Ok(document) => document,
        Err(error) => {
            return notices
                .post(if load.is_reload { "Cannot reload" } else { "Cannot open" }, &format!("{error:#}"));
        }
    };
    notices.0.retain(|notice| !notice.title.starts_with("Cannot"));
    let settings = &mut preferences.settings;
    let viewer = match &open.0 {
        Some(old) if load.is_reload => old.viewer.reloaded(document.trace.clone()),
        _ => {
            let mut viewer =
                Viewer::new(document.trace.clone(), settings.look, easel.pixels, easel.pixels_per_point);
            if settings.open_in_3d {
                viewer.apply(ViewAction::SwitchView);
                viewer.arrive();
            }
            settings.remember(document.origin.files());
            viewer
        }
    };
    easel.painter.forget_document();
    open.replace(Some((document, viewer)));
}

fn entitle(open: Res<OpenTrace>, mut window: Single<&mut Window>) {
    let title =
        open.0.as_ref().map_or(TITLE.to_owned(), |open| format!("{} - {TITLE}", open.document.origin.name()));
    if window.title != title {
        window.title = title;
    }
}
