//! Maps pids and tids to places, and names them from the metadata.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};
use tracescape_core::input::Source;

use super::record::Field::{Args, Name, Pid, Tid};
use super::record::Record;
use crate::import::json::{Raw, scaled};
use crate::import::keys::{Keys, Meanings};

type ByBytes<T> = FxHashMap<Box<[u8]>, T>;

struct Process {
    place: PlaceId,
    name: String,
    labels: String,
    /// Tracescape's own files keep the host in the process's metadata.
    host: String,
    threads: ByBytes<PlaceId>,
    async_queue: Option<PlaceId>,
    /// A file may have a million processes, and few of them have any of these.
    rare: Option<Box<Rare>>,
}

#[derive(Default)]
struct Rare {
    counters: FxHashMap<String, PlaceId>,
    /// Tracescape's own files may have further ones, each with a name and a tid.
    named_async_queues: ByBytes<PlaceId>,
    /// By thread, the queue of its scheduling states.
    states: FxHashMap<PlaceId, PlaceId>,
}

#[derive(Default)]
pub(super) struct Processes {
    pids: Keys,
    processes: Vec<Process>,
    pub piece_threads: Meanings<PlaceId>,
    pub rank: Option<i64>,
}

/// A table's column of numbers may have turned 7 into 7.0.
fn plain(id: Raw) -> Raw {
    Raw(id.0.strip_suffix(b".0").unwrap_or(id.0))
}

/// A place named and ordered by its id, until metadata says better.
fn place_for(
    builder: &mut Builder,
    kind: PlaceKind,
    parent: Option<PlaceId>,
    noun: &str,
    id: Raw,
) -> PlaceId {
    let (number, text) = (scaled(id.bare(), 0), id.text());
    let name = if number.is_some() || text.is_empty() { format!("{noun} {text}") } else { text.to_string() };
    let place = builder.add_place(kind, parent, name.trim().to_owned());
    builder.place(place).order = number.map_or((i64::MAX - 1, 0), |number| (0, number.saturating_abs()));
    builder.place(place).qualifier = text.into_owned();
    place
}

impl Processes {
    fn process(&mut self, builder: &mut Builder, pid: Raw) -> &mut Process {
        let pid = plain(pid);
        let index = self.pids.number(&[pid.bare()]);
        if index == self.processes.len() {
            self.processes.push(Process {
                place: place_for(builder, PlaceKind::Device, None, "process", pid),
                name: String::new(),
                labels: String::new(),
                host: String::new(),
                threads: ByBytes::default(),
                async_queue: None,
                rare: None,
            });
        }
        &mut self.processes[index]
    }

    pub fn thread(&mut self, builder: &mut Builder, record: &Record) -> PlaceId {
        let number = record.layout.thread_number;
        self.piece_threads.get(number).unwrap_or_else(|| {
            let place = self.look_up_thread(builder, record.get(Pid), record.get(Tid));
            self.piece_threads.set(number, place)
        })
    }

    /// For each pid and tid. A sample need not have a pid, and is then of any thread with its tid.
    pub fn sampled_threads(&mut self, builder: &mut Builder, ids: &[[Vec<u8>; 2]]) -> Vec<PlaceId> {
        let all =
            self.processes.iter().filter(|_| !ids.is_empty()).flat_map(|process| process.threads.clone());
        let by_tid = ByBytes::from_iter(all);
        let thread = |[pid, tid]: &[Vec<u8>; 2]| {
            let known = by_tid.get(plain(Raw(tid)).bare()).filter(|_| pid.is_empty());
            known.copied().unwrap_or_else(|| self.look_up_thread(builder, Raw(pid), Raw(tid)))
        };
        ids.iter().map(thread).collect()
    }

    fn look_up_thread(&mut self, builder: &mut Builder, pid: Raw, tid: Raw) -> PlaceId {
        let (process, tid) = (self.process(builder, pid), plain(tid));
        process.threads.get(tid.bare()).copied().unwrap_or_else(|| {
            let place = place_for(builder, PlaceKind::Queue, Some(process.place), "thread", tid);
            process.threads.insert(tid.bare().into(), place);
            place
        })
    }

    pub fn async_queue(&mut self, builder: &mut Builder, record: &Record) -> PlaceId {
        let process = self.process(builder, record.get(Pid));
        if let Some(&named) =
            process.rare.as_ref().and_then(|rare| rare.named_async_queues.get(plain(record.get(Tid)).bare()))
        {
            return named;
        }
        *process.async_queue.get_or_insert_with(|| {
            let place = builder.add_place(PlaceKind::AsyncQueue, Some(process.place), "async".to_owned());
            builder.place(place).order = (i64::MAX, i64::MAX);
            place
        })
    }

    pub fn states(&mut self, builder: &mut Builder, record: &Record) -> PlaceId {
        let thread = self.thread(builder, record);
        let process = self.process(builder, record.get(Pid));
        let add = || builder.add_place(PlaceKind::AsyncQueue, Some(process.place), String::new());
        *process.rare.get_or_insert_default().states.entry(thread).or_insert_with(add)
    }

    pub fn counter(&mut self, builder: &mut Builder, pid: Raw, name: String) -> PlaceId {
        let process = self.process(builder, pid);
        let add = |name: &String| builder.add_place(PlaceKind::Counter, Some(process.place), name.clone());
        *process.rare.get_or_insert_default().counters.entry(name).or_insert_with_key(add)
    }

    /// Metadata about anything but names and order describes the producer, not its events.
    pub fn metadata(&mut self, builder: &mut Builder, record: &Record) {
        let text = |key: &str| record.get(Args).member(key).text().trim().to_owned();
        let sort_index = || scaled(record.get(Args).member("sort_index").bare(), 0).unwrap_or(0);
        match record.get(Name).bare() {
            b"process_name" => {
                let process = self.process(builder, record.get(Pid));
                (process.name, process.host) = (text("name"), text("host"));
            }
            b"process_labels" => self.process(builder, record.get(Pid)).labels = text("labels"),
            b"process_sort_index" => {
                let place = self.process(builder, record.get(Pid)).place;
                builder.place(place).order.0 = sort_index();
            }
            b"thread_name" if record.get(Args).member("async").is_true() => {
                let place = self.thread(builder, record);
                (builder.place(place).kind, builder.place(place).name) =
                    (PlaceKind::AsyncQueue, text("name"));
                self.process(builder, record.get(Pid))
                    .rare
                    .get_or_insert_default()
                    .named_async_queues
                    .insert(plain(record.get(Tid)).bare().into(), place);
            }
            b"thread_name" if !text("name").is_empty() => {
                let place = self.thread(builder, record);
                builder.place(place).name = text("name");
                if record.get(Args).member("async_stack").is_true() {
                    builder.place(place).kind = PlaceKind::AsyncStack;
                }
            }
            b"thread_sort_index" => {
                let place = self.thread(builder, record);
                builder.place(place).order.0 = sort_index();
            }
            _ => {}
        }
    }

    pub fn finish(&self, builder: &mut Builder, source: &Source) {
        let own_host = self.rank.map_or(source.fallback_host.to_owned(), |rank| format!("rank {rank}"));
        let mut hosts: FxHashMap<String, PlaceId> = FxHashMap::default();
        for process in &self.processes {
            for (&thread, &states) in process.rare.iter().flat_map(|rare| &rare.states) {
                let thread = builder.place(thread);
                let known = (format!("{}: state", thread.name), thread.qualifier.clone(), thread.order);
                let states = builder.place(states);
                (states.name, states.qualifier, states.order) = known;
            }
            let position = hosts.len() as i64;
            let host = if process.host.is_empty() { own_host.clone() } else { process.host.clone() };
            let host = *hosts.entry(host).or_insert_with_key(|name| {
                let host = builder.add_place(PlaceKind::Host, None, name.clone());
                builder.place(host).order = (self.rank.unwrap_or(source.index as i64), position);
                builder.place(host).qualifier = source.fallback_host.to_owned();
                host
            });
            let device = builder.place(process.place);
            device.parent = Some(host);
            // PyTorch gives every GPU the name of the Python process, and tells them apart by label.
            match (process.name.as_str(), process.labels.as_str()) {
                ("", "") => {}
                (name, "") | ("", name) => device.name = name.to_owned(),
                (_, labels) if labels.starts_with("GPU ") => device.name = labels.to_owned(),
                (name, "CPU") => device.name = format!("CPU ({name})"),
                (name, labels) => device.name = format!("{name} ({labels})"),
            }
        }
    }
}
