//! The tree of tracks, for formats that number their processes and threads.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};
use tracescape_core::input::Source;

/// A group, and a number within it. It tells siblings apart, and orders them.
pub(super) type Key = (i64, i64);

#[derive(Default)]
pub(super) struct Places(FxHashMap<(PlaceId, u8, Key), PlaceId>);

impl Places {
    /// It is added when first asked for.
    #[inline]
    pub fn of(
        &mut self,
        builder: &mut Builder,
        (parent, kind, key): (PlaceId, PlaceKind, Key),
        name: impl FnOnce() -> String,
    ) -> PlaceId {
        *self
            .0
            .entry((parent, kind as u8, key))
            .or_insert_with(|| add(builder, Some(parent), kind, key, name()))
    }

    pub fn process(&mut self, builder: &mut Builder, host: PlaceId, pid: i64) -> PlaceId {
        self.of(builder, (host, PlaceKind::Device, (0, pid)), || format!("process {pid}"))
    }

    pub fn thread(&mut self, builder: &mut Builder, process: PlaceId, tid: i64) -> PlaceId {
        self.of(builder, (process, PlaceKind::Queue, (0, tid)), || format!("thread {tid}"))
    }
}

pub(super) fn add(
    builder: &mut Builder,
    parent: Option<PlaceId>,
    kind: PlaceKind,
    key: Key,
    name: String,
) -> PlaceId {
    let id = builder.add_place(kind, parent, name);
    let place = builder.place(id);
    (place.order, place.qualifier) = (key, format!("({})", key.1));
    id
}

/// That of a file which is one of several, until it names its own.
pub(super) fn host_of(builder: &mut Builder, source: &Source) -> PlaceId {
    let host = add(builder, None, PlaceKind::Host, (source.index as i64, 0), source.fallback_host.to_owned());
    builder.place(host).qualifier = source.fallback_host.to_owned();
    host
}

/// For a profile that tells no threads apart.
pub(super) fn only_thread(builder: &mut Builder, source: &Source, name: &str) -> PlaceId {
    let host = host_of(builder, source);
    let process = add(builder, Some(host), PlaceKind::Device, (0, 0), "process".to_owned());
    add(builder, Some(process), PlaceKind::Queue, (0, 0), name.to_owned())
}

/// An empty name changes nothing.
pub(super) fn rename(builder: &mut Builder, place: PlaceId, name: &str) {
    if !name.is_empty() && builder.place(place).name != name {
        builder.rename(place, name.to_owned());
    }
}

/// Of a library or a program, on any system.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
