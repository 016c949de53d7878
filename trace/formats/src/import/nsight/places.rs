//! Processes with their threads, and the GPUs that each of them uses with their streams.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};
use tracescape_core::input::Source;

use super::reader::Reader;
use crate::import::lines::name;

/// A global id has the thread in its lowest 24 bits, the process in the next 24, and then the machine.
const ID_BITS: u32 = 24;
const ID_MASK: i64 = (1 << ID_BITS) - 1;

/// Of a thread's or a process's global id.
pub(super) fn global_pid(global: i64) -> i64 {
    global & !ID_MASK
}

fn pid(global: i64) -> i64 {
    global >> ID_BITS & ID_MASK
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Host,
    /// By global id.
    Process(i64),
    Thread(i64),
    /// A process's NVTX ranges that are not bound to a thread.
    Ranges(i64),
    /// A process and its number for the device.
    Gpu(i64, i64),
    Stream(i64, i64, i64),
}

#[derive(Default)]
pub(super) struct Places {
    known: FxHashMap<Key, PlaceId>,
    /// Those that the program gave its threads through NVTX.
    pub given_names: Vec<(Key, String)>,
}

impl Places {
    pub fn of(&mut self, builder: &mut Builder, key: Key) -> PlaceId {
        use PlaceKind::{AsyncQueue, Device, Host, Queue};
        if let Some(&place) = self.known.get(&key) {
            return place;
        }
        let (kind, parent, name, order, qualifier) = match key {
            Key::Host => (Host, None, String::new(), (0, 0), 0),
            Key::Process(id) => (Device, Some(Key::Host), format!("process {}", pid(id)), (id, -1), pid(id)),
            Key::Thread(id) => {
                let tid = id & ID_MASK;
                (Queue, Some(Key::Process(global_pid(id))), format!("thread {tid}"), (0, tid), tid)
            }
            Key::Ranges(id) => (AsyncQueue, Some(Key::Process(id)), "NVTX ranges".to_owned(), (1, 0), 0),
            Key::Gpu(id, device) => (Device, Some(Key::Host), format!("GPU {device}"), (id, device), pid(id)),
            Key::Stream(id, device, stream) => {
                (Queue, Some(Key::Gpu(id, device)), format!("stream {stream}"), (0, stream), stream)
            }
        };
        let parent = parent.map(|parent| self.of(builder, parent));
        let id = builder.add_place(kind, parent, name);
        (builder.place(id).order, builder.place(id).qualifier) = (order, format!("({qualifier})"));
        *self.known.entry(key).or_insert(id)
    }

    /// The export names every process of the machine, so only those with events are looked at.
    pub fn name_all(reader: &mut Reader, source: &Source) {
        let rename = |reader: &mut Reader, key: Key, name: &dyn Fn(&mut Reader) -> Option<String>| {
            let place = *reader.places.known.get(&key)?;
            name(reader).filter(|name| !name.is_empty()).map(|name| reader.builder.rename(place, name))
        };
        reader.each_fact("PROCESSES", &["globalPid", "name"], |reader, row| {
            let program = row.text(1)?.rsplit(|&byte| byte == b'/').next().map(name);
            rename(reader, Key::Process(row.whole(0)?), &|_| program.clone())
        });
        reader.each_fact("MPI_RANKS", &["globalTid", "rank"], |reader, row| {
            rename(reader, Key::Process(global_pid(row.whole(0)?)), &|_| {
                Some(format!("rank {}", row.whole(1)?))
            })
        });
        reader.each_fact("ThreadNames", &["globalTid", "nameId"], |reader, row| {
            rename(reader, Key::Thread(row.whole(0)?), &|reader| Some(reader.string(row.whole(1)?)))
        });
        for (key, name) in std::mem::take(&mut reader.places.given_names) {
            rename(reader, key, &|_| Some(name.clone()));
        }
        let streams = reader.places.known.keys().filter_map(|&key| match key {
            Key::Stream(id, device, stream) => Some(([pid(id), device, stream], key)),
            _ => None,
        });
        let streams = FxHashMap::from_iter(streams);
        let columns = ["processId", "deviceId", "streamId", "name"];
        reader.each_fact("TARGET_INFO_NVTX_CUDA_STREAM", &columns, |reader, row| {
            let key = streams.get(&[row.whole(0)?, row.whole(1)?, row.whole(2)?])?;
            rename(reader, *key, &|_| row.text(3).map(name))
        });
        rename(reader, Key::Host, &|_| Some(source.fallback_host.to_owned()));
        reader.each_fact("TARGET_INFO_SYSTEM_ENV", &["name", "value"], |reader, row| {
            rename(reader, Key::Host, &|_| row.text(1).filter(|_| row.text(0) == Some(b"Hostname")).map(name))
        });
        if let Some(&host) = reader.places.known.get(&Key::Host) {
            let host = reader.builder.place(host);
            (host.order, host.qualifier) = ((source.index as i64, 0), source.fallback_host.to_owned());
        }
    }
}
