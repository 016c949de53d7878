//! Loads traces into panes, and again when their files change. A slow import shows what it has so
//! far, and the trace that was open comes back if it fails.

use std::time::Duration;

use bevy::ecs::message::MessageCursor;
use bevy::prelude::*;
use tracescape_common::job::{Job, News, Reporter};
use tracescape_common::origin::Origin;
use tracescape_common::theme::Look;
use tracescape_common::watcher::{Stamps, Watcher};
use tracescape_core::{Follower, Growth, Progress, Trace};
use tracescape_formats::{CacheEntry, Opened, Opener, TimeUnit};
use tracescape_scene::document::Document;
use tracescape_scene::styled::Styled;
use tracescape_scene::view::{View, ViewAction};
use tracescape_shaders::Gpu;
use tracescape_ui::actions::{Action, Pane, Tab};
use tracescape_ui::context::Loading;
use tracescape_ui::link::Link;
use tracescape_ui::shell::Shell;

use super::entities::{self, Content, Runs};
use super::following::Live;
use super::insights::DISK_TROUBLE;
use super::parts::{Global, Part, Sent, Step};
use super::preferences::Preferences;
use super::wake::Waker;
use super::writing::Writing;

pub const TITLE: &str = "Tracescape";
const NO_SECOND_RUN: &str = "Cannot open the second run";

#[derive(Component)]
pub struct Load {
    pane: Pane,
    origin: Origin,
    is_reload: bool,
    /// From before the files were read, so that a change meanwhile is noticed.
    stamps: Stamps,
    job: Job<Loaded>,
    /// Set while a preview is shown: what was there before it.
    displaced: Option<Option<Content>>,
}

struct Loaded {
    document: Document,
    styled: Styled,
    /// Set if the file is still being written.
    follower: Option<Follower>,
    to_cache: Option<CacheEntry>,
}

/// The units of time that the user gave, the latest last.
#[derive(Resource, Default)]
pub struct Units(Vec<(Origin, TimeUnit)>);

impl Units {
    pub fn of(&self, origin: &Origin) -> Option<TimeUnit> {
        self.0.iter().rfind(|(known, _)| known == origin).map(|(_, unit)| *unit)
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Units>()
        .add_systems(Last, (act, take_news, reload_changed, entitle).chain().in_set(Step::Load));
}

impl Load {
    pub fn status(&self) -> Loading<'_> {
        let &Self { pane, is_reload, .. } = self;
        Loading { pane, origin: &self.origin, progress: self.job.progress(), is_reload }
    }
}

fn act(world: &mut World, mut cursor: Local<MessageCursor<Sent>>) {
    let actions: Vec<Action> =
        cursor.read(world.resource::<Messages<Sent>>()).map(|sent| sent.0.clone()).collect();
    for action in actions {
        match action {
            Action::Open(origin) => start(world, Pane::First, origin, false),
            Action::OpenIn(origin, unit) => {
                world.resource_mut::<Units>().0.push((origin.clone(), unit));
                start(world, Pane::First, origin, false);
            }
            Action::CompareWith(origin) => start(world, Pane::Second, origin, false),
            // Starting over at each change would never finish a file that keeps growing.
            Action::Reload if load_of(world, Pane::First).is_none() => {
                let origin =
                    entities::document_in(world, Pane::First).map(|document| document.origin.clone());
                origin.into_iter().for_each(|origin| start(world, Pane::First, origin, true));
            }
            Action::CancelLoad => {
                [Pane::First, Pane::Second].into_iter().for_each(|pane| cancel(world, pane))
            }
            Action::StopComparing => close(world, Pane::Second),
            Action::Close => [Pane::First, Pane::Second].into_iter().for_each(|pane| close(world, pane)),
            _ => {}
        }
    }
}

pub fn load_of(world: &mut World, pane: Pane) -> Option<Entity> {
    world.query::<(Entity, &Load)>().iter(world).find(|(_, load)| load.pane == pane).map(|(entity, _)| entity)
}

fn take_load(world: &mut World, pane: Pane) -> Option<Load> {
    let entity = load_of(world, pane)?;
    let load = world.entity_mut(entity).take();
    world.despawn(entity);
    load
}

/// What a preview has displaced comes back.
fn cancel(world: &mut World, pane: Pane) {
    match take_load(world, pane).and_then(|load| load.displaced) {
        Some(Some(content)) => entities::show(world, pane, content),
        Some(None) => entities::close(world, pane),
        None => {}
    }
}

pub fn close(world: &mut World, pane: Pane) {
    cancel(world, pane);
    entities::close(world, pane);
}

pub fn start(world: &mut World, pane: Pane, origin: Origin, is_reload: bool) {
    cancel(world, pane);
    let (origin, mut opener) = (origin.absolute(), world.resource::<Global<Opener>>().0.clone());
    opener.time_unit = world.resource::<Units>().of(&origin).or(opener.time_unit);
    let (gpu, look) =
        (world.resource::<Global<Gpu>>().0.clone(), world.resource::<Preferences>().settings.look);
    let (stamps, asked) = (Stamps::of(origin.files()), origin.clone());
    // A reload has the old picture to show, which is the better one.
    let has_previews = pane == Pane::First && !is_reload;
    let job = Job::start(move |reporter| read(&asked, &opener, (&gpu, look), has_previews, reporter));
    world.spawn(Load { pane, origin, is_reload, stamps, job, displaced: None });
}

fn read(
    origin: &Origin,
    opener: &Opener,
    (gpu, look): (&Gpu, Look),
    has_previews: bool,
    reporter: &Reporter<Loaded>,
) -> anyhow::Result<Loaded> {
    let loaded = |trace: Trace, is_preview: bool, progress: &Progress| {
        let document = Document { is_preview, ..Document::new(origin.clone(), trace, progress)? };
        let styled = Styled::new(gpu, &document.trace, document.look(look), progress)?;
        anyhow::Ok(Loaded { document, styled, follower: None, to_cache: None })
    };
    let preview = |trace: Trace| {
        loaded(trace, true, &Progress::default()).into_iter().for_each(|part| reporter.offer(part))
    };
    let progress = &reporter.progress;
    let mut follower = if let [file] = origin.files() { opener.follow(file) } else { None };
    let Opened { trace, to_cache } = match &mut follower {
        Some(growing) => {
            let has_ended = growing.read_on(progress)? == Growth::Finished;
            let trace = growing.trace(progress)?;
            follower.take_if(|_| has_ended);
            Opened { trace, to_cache: None }
        }
        None => origin.read(opener, has_previews.then_some(&preview as _), progress)?,
    };
    Ok(Loaded { follower, to_cache, ..loaded(trace, false, progress)? })
}

fn take_news(world: &mut World) {
    let mut loads = world.query::<(Entity, &Load)>();
    let news = loads
        .iter(world)
        .filter_map(|(entity, load)| Some((entity, load.pane, load.job.news(Duration::ZERO)?)));
    for (entity, pane, news) in news.collect::<Vec<_>>() {
        match news {
            News::Interim(Loaded { document, styled, .. }) => {
                let extends = world.get::<Load>(entity).is_some_and(|load| load.displaced.is_some());
                let old = entities::take(world, pane);
                let (earlier, displaced) = if extends { (old, None) } else { (None, old) };
                if let Some(mut load) = world.get_mut::<Load>(entity) {
                    load.displaced.get_or_insert(displaced);
                }
                let view = view_for(world, pane, &document, earlier);
                let content = Content::spawn(world, document, styled, view);
                entities::show(world, pane, content);
            }
            News::Last(Ok(loaded)) => take_load(world, pane)
                .into_iter()
                .zip([loaded])
                .for_each(|(load, loaded)| finish(world, load, loaded)),
            News::Last(Err(error)) => fail(world, entity, &error),
        }
    }
}

/// `earlier` is a preview of the same trace, whose view goes on.
fn view_for(world: &mut World, pane: Pane, document: &Document, earlier: Option<Content>) -> View {
    let has_messages = pane == Pane::First && document.overview.has_messages;
    if let Some(Content { document: preview, styled, mut view }) = earlier {
        let had_messages = world.get::<Part<Document>>(preview).is_some_and(|own| own.overview.has_messages);
        view.edit().extend(document.trace.clone());
        view.style.shows_flows |= has_messages && !had_messages && !document.overview.is_crowd;
        entities::release(world, preview, styled);
        return view;
    }
    let room = world.resource_mut::<Global<Shell>>().slots.of(Pane::First).room;
    let settings = &world.resource::<Preferences>().settings;
    let mut view = View::new(document.trace.clone(), document.look(settings.look), room);
    view.edit().hide_summaries();
    view.style.shows_flows = has_messages && !document.overview.is_crowd;
    let is_made_for_3d = matches!(document.origin, Origin::Demo(_)) && document.overview.is_crowd;
    if (settings.open_in_3d || is_made_for_3d) && pane == Pane::First {
        view.edit().apply(ViewAction::SwitchView);
        view.rig.arrive();
    }
    view
}

fn finish(world: &mut World, Load { pane, is_reload, stamps, displaced, .. }: Load, loaded: Loaded) {
    let Loaded { mut document, styled, follower, to_cache } = loaded;
    let (trace, follower) = (document.trace.clone(), follower.filter(|_| pane == Pane::First));
    let mut view = match (is_reload || displaced.is_some()).then(|| entities::take(world, pane)).flatten() {
        Some(old) if is_reload => {
            let view = old.view.read().reloaded(trace.clone());
            old.discard(world);
            view
        }
        earlier => view_for(world, pane, &document, earlier),
    };
    displaced.flatten().into_iter().for_each(|old| old.discard(world));
    if pane == Pane::First {
        let notices = &mut world.resource_mut::<Global<Shell>>().into_inner().notices.shown;
        notices.retain(|notice| {
            !(notice.title.starts_with("Cannot") || notice.title == DISK_TROUBLE)
                || notice.title == NO_SECOND_RUN
        });
        world.resource_mut::<Preferences>().settings.remember(document.origin.files());
    } else {
        let viewport = entities::viewport(world, pane);
        world.entity_mut(viewport).insert(Part(Link::default()));
        if !trace.has_timeline() {
            world.resource_mut::<Global<Shell>>().dock.close(Tab::SECOND_SCENE);
        }
    }
    if follower.is_none() && !is_reload && view.rig.shows_whole_run() {
        view.rig.frame_work();
    }
    if follower.is_some() {
        document.is_live = true;
        // After a reload, a view that was zoomed in on something stays there.
        view.rig.set_following(view.rig.follows || view.rig.shows_whole_run());
    }
    let content = Content::spawn(world, document, styled, view);
    if let Some(follower) = follower {
        world.entity_mut(content.document).insert(Live::start(follower, trace.clone()));
    } else if pane == Pane::First {
        world.entity_mut(content.document).insert(Part(Watcher::since(stamps)));
    }
    entities::show(world, pane, content);
    if let Some(entry) = to_cache {
        world.spawn(Writing::start("The trace is open, but not cached", move |progress| {
            Ok(entry.write(&trace, progress)?)
        }));
    }
}

fn fail(world: &mut World, load: Entity, error: &str) {
    let Some(&Load { pane, is_reload, ref origin, .. }) = world.get::<Load>(load) else { return };
    let origin = origin.clone();
    cancel(world, pane);
    let is_empty = entities::document_in(world, pane).is_none();
    let mut shell = world.resource_mut::<Global<Shell>>();
    if pane == Pane::First {
        let title = if is_reload { "Cannot reload" } else { "Cannot open" };
        return shell.notices.post_for(Some(origin), title, error);
    }
    shell.notices.post(NO_SECOND_RUN, error);
    if is_empty {
        shell.dock.close(Tab::SECOND_SCENE);
    }
}

/// A change waits while something is being loaded.
fn reload_changed(watchers: Query<&Part<Watcher>>, loads: Query<&Load>, waker: Res<Waker>) {
    if loads.iter().all(|load| load.pane != Pane::First)
        && watchers.iter().any(|watcher| watcher.has_changed(Duration::ZERO))
    {
        waker.send(Action::Reload);
    }
}

fn entitle(mut runs: Runs, mut window: Single<&mut Window>) {
    let whole = runs.get(Pane::First).filter(|run| !run.document.is_preview);
    let title = whole.map_or(TITLE.to_owned(), |run| format!("{} - {TITLE}", run.document.origin.title()));
    if window.title != title {
        window.title = title;
    }
}
