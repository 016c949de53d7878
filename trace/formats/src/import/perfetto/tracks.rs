//! From Perfetto's tree of tracks, which has any depth, to devices and queues.
//!
//! A descriptor may come after its children or its events, so names and parents are given at the end.

use prost::Message;
use rustc_hash::FxHashMap;
use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};
use tracescape_core::input::Source;

use super::messages::{Counter, Descriptor, ListedProcess, ListedThread, Process, ProcessTree, Thread};
use crate::import::lines::name as name_of;

const MAX_TRACKS: usize = 1 << 22;
/// Parents may form a ring.
const MAX_ANCESTORS: usize = 64;

/// Also the number of the track's stack of open slices.
pub(super) type TrackNumber = usize;

/// A machine and a pid.
pub(super) type Pid = (u32, i32);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Process(Pid),
    Thread(Pid, i64),
    /// Siblings with the same name or merge key share their rows.
    Siblings(Option<usize>, Vec<u8>, u64),
}

/// One track, or several that are drawn as one.
#[derive(Default)]
pub(super) struct Node {
    pub parent: Option<usize>,
    name: String,
    pub rank: i32,
    /// That of its children.
    pub ordering: i32,
    /// The time of its earliest event.
    pub start: Option<Nanos>,
    process: Option<Pid>,
    pub tid: Option<i64>,
    /// The first of its tracks.
    track: TrackNumber,
    /// Its slices are no one stack of calls: they are of several tracks, or states.
    is_async: bool,
    queue: Option<PlaceId>,
    counter: Option<PlaceId>,
}

struct Track {
    node: usize,
    is_described: bool,
    may_have_states: bool,
    counter: Option<Counter>,
}

#[derive(Default)]
pub(super) struct Tracks {
    pub nodes: Vec<Node>,
    tracks: Vec<Track>,
    by_key: FxHashMap<Key, usize>,
    by_uuid: FxHashMap<u64, TrackNumber>,
    /// The names that the system gives to processes, and to threads. A descriptor's come first.
    listed: FxHashMap<(Pid, Option<i64>), String>,
}

impl Tracks {
    fn add(&mut self, builder: &Builder, node: usize) -> TrackNumber {
        builder.refusal().allows(self.tracks.len(), MAX_TRACKS, "described tracks");
        self.tracks.push(Track { node, is_described: false, may_have_states: true, counter: None });
        self.tracks.len() - 1
    }

    fn add_node(&mut self, builder: &Builder, node: Node) -> TrackNumber {
        let track = self.add(builder, self.nodes.len());
        self.nodes.push(Node { track, ..node });
        track
    }

    fn keyed(&mut self, builder: &Builder, key: Key, node: Node) -> TrackNumber {
        if let Some(&known) = self.by_key.get(&key) {
            return self.nodes[known].track;
        }
        self.by_key.insert(key, self.nodes.len());
        self.add_node(builder, node)
    }

    fn node(&mut self, track: TrackNumber) -> &mut Node {
        &mut self.nodes[self.tracks[track].node]
    }

    pub fn of_uuid(&mut self, builder: &Builder, uuid: u64) -> TrackNumber {
        self.by_uuid.get(&uuid).copied().unwrap_or_else(|| {
            let name = if uuid == 0 { "main".to_owned() } else { format!("track {uuid}") };
            let track = self.add_node(builder, Node { name, ..Node::default() });
            self.by_uuid.insert(uuid, track);
            track
        })
    }

    fn of_process(&mut self, builder: &Builder, pid: Pid) -> TrackNumber {
        self.keyed(builder, Key::Process(pid), Node { process: Some(pid), ..Node::default() })
    }

    pub fn of_thread(&mut self, builder: &Builder, pid: Pid, tid: i64) -> TrackNumber {
        let process = self.of_process(builder, pid);
        let node = Node { parent: Some(self.tracks[process].node), tid: Some(tid), ..Node::default() };
        self.keyed(builder, Key::Thread(pid, tid), node)
    }

    /// A track for events that name none. The one without a name is for async slices.
    pub fn below_process(&mut self, builder: &Builder, pid: Option<Pid>, name: &str) -> TrackNumber {
        let parent = pid.map(|pid| self.of_process(builder, pid)).map(|track| self.tracks[track].node);
        let node = Node { parent, name: name.to_owned(), is_async: true, ..Node::default() };
        self.keyed(builder, Key::Siblings(parent, name.into(), 0), node)
    }

    pub fn describe_process(&mut self, builder: &Builder, process: &Process, machine: u32) -> TrackNumber {
        let track = self.of_process(builder, (machine, process.pid));
        let node = self.node(track);
        let name = [&process.name].into_iter().chain(process.command.first()).find(|name| !name.is_empty());
        // Chrome describes a process over and over, also without its name, or with its command for one.
        if let Some(name) =
            name.filter(|&name| node.name.is_empty() || name == &process.name && name[0] != b'/')
        {
            node.name = name_of(name);
        }
        self.set_order(track, process.rank, 0);
        track
    }

    pub fn describe_thread(&mut self, builder: &Builder, thread: &Thread, machine: u32) -> TrackNumber {
        let track = self.of_thread(builder, (machine, thread.pid), thread.tid);
        let node = self.node(track);
        if !thread.name.is_empty() {
            node.name = name_of(&thread.name);
        }
        self.set_order(track, thread.rank, 0);
        track
    }

    /// None if it is damaged.
    pub fn list(&mut self, tree: ProcessTree, machine: u32) -> Option<()> {
        for bytes in tree.processes {
            let ListedProcess { pid, command } = ListedProcess::decode(bytes).ok()?;
            self.listed.extend(command.first().map(|name| (((machine, pid), None), name_of(name))));
        }
        for bytes in tree.threads {
            let ListedThread { tid, name, pid } = ListedThread::decode(bytes).ok()?;
            self.listed
                .extend((!name.is_empty()).then(|| (((machine, pid), Some(tid.into())), name_of(&name))));
        }
        Some(())
    }

    pub fn describe(&mut self, builder: &mut Builder, descriptor: Descriptor, machine: u32) {
        let given = descriptor.name.or(descriptor.static_name).or(descriptor.atrace_name).unwrap_or_default();
        let known = self.by_uuid.get(&descriptor.uuid).copied();
        let owner = (descriptor.thread.map(|thread| self.describe_thread(builder, &thread, machine)))
            .or_else(|| descriptor.process.map(|process| self.describe_process(builder, &process, machine)));
        let described = known.filter(|&track| self.tracks[track].is_described);
        if let Some(node) = owner
            .or(described)
            .map(|track| self.node(track))
            .filter(|node| node.name.is_empty() && !node.is_async)
        {
            node.name = name_of(&given);
        }
        if let Some(track) = described {
            return self.set_order(track, descriptor.rank, descriptor.ordering);
        }
        let is_scaled =
            descriptor.counter.as_ref().is_some_and(|own| own.is_incremental || own.multiplier > 1);
        if is_scaled && known.is_some_and(|track| self.node(track).counter.is_some()) {
            let fault =
                "Counters are described only after their first samples, which are not multiplied or summed";
            builder.warnings.count(fault, || format!("track {}", descriptor.uuid));
        }
        let parent =
            Some(descriptor.parent).filter(|&uuid| uuid != 0 && uuid != descriptor.uuid && owner.is_none());
        let parent = parent.map(|uuid| self.of_uuid(builder, uuid)).map(|track| self.tracks[track].node);
        let node = Node { parent, name: name_of(&given), ..Node::default() };
        let key = match descriptor.merging {
            _ if descriptor.counter.is_some() => None,
            Descriptor::NEVER_MERGES => None,
            Descriptor::MERGES_BY_KEY => {
                Some(Key::Siblings(parent, descriptor.merge_key, descriptor.merge_number))
            }
            _ => Some(Key::Siblings(parent, given, 0)),
        };
        let track = match (known, owner, key) {
            // Its children so far now hang below the process or thread, and its events go there.
            (Some(track), Some(owner), _) => {
                let (stand_in, owners_node) = (self.tracks[track].node, self.tracks[owner].node);
                self.tracks[track].node = owners_node;
                if self.node(owner).queue.is_none() {
                    self.node(owner).queue = self.nodes[stand_in].queue.take();
                }
                (self.nodes[stand_in].parent, self.nodes[stand_in].name) = (Some(owners_node), String::new());
                track
            }
            (Some(track), None, _) => {
                let stand_in = self.node(track);
                *stand_in = Node { parent, name: node.name, ..std::mem::take(stand_in) };
                track
            }
            (None, Some(owner), _) => owner,
            (None, None, Some(key)) => match self.by_key.get(&key) {
                Some(&sibling) => {
                    self.nodes[sibling].is_async = true;
                    self.add(builder, sibling)
                }
                None => self.keyed(builder, key, node),
            },
            (None, None, None) => self.add_node(builder, node),
        };
        self.by_uuid.insert(descriptor.uuid, track);
        (self.tracks[track].is_described, self.tracks[track].counter) = (true, descriptor.counter);
        self.tracks[track].may_have_states = descriptor.states.is_some();
        self.set_order(track, descriptor.rank, descriptor.ordering);
    }

    /// Zero says nothing.
    fn set_order(&mut self, track: TrackNumber, rank: i32, ordering: i32) {
        let node = self.node(track);
        for (known, given) in [(&mut node.rank, rank), (&mut node.ordering, ordering)] {
            *known = if given == 0 { *known } else { given };
        }
    }

    pub fn may_have_states(&self, track: TrackNumber) -> bool {
        self.tracks[track].may_have_states
    }

    pub fn make_async(&mut self, track: TrackNumber) {
        self.node(track).is_async = true;
    }

    pub fn counter_descriptor(&self, track: TrackNumber) -> Option<&Counter> {
        self.tracks[track].counter.as_ref()
    }

    /// The track's queue or its counter, for an event `at` that time.
    pub fn leaf(&mut self, builder: &mut Builder, kind: PlaceKind, track: TrackNumber, at: Nanos) -> PlaceId {
        let node = self.node(track);
        node.start = Some(node.start.map_or(at, |start| start.min(at)));
        let leaf = if kind == PlaceKind::Counter { &mut node.counter } else { &mut node.queue };
        *leaf.get_or_insert_with(|| builder.add_place(kind, None, String::new()))
    }

    /// The node itself comes first.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent).take(MAX_ANCESTORS)
    }

    /// The process and the thread that a track belongs to.
    pub fn owners(&self, track: TrackNumber) -> (Option<Pid>, Option<i64>) {
        let nodes = || self.ancestors(self.tracks[track].node).map(|node| &self.nodes[node]);
        (nodes().find_map(|node| node.process), nodes().find_map(|node| node.tid))
    }

    /// A process is a device, and so is any other root that has children.
    pub fn finish(&self, builder: &mut Builder, source: &Source) {
        let (mut hosts, mut devices) = (FxHashMap::default(), FxHashMap::default());
        let positions = self.positions();
        for (index, node) in self.nodes.iter().enumerate() {
            if builder.refusal().is_set() || node.queue.or(node.counter).is_none() {
                continue;
            }
            let mut path: Vec<usize> = self.ancestors(index).collect();
            let root = path.pop_if(|root| *root != index || node.process.is_some());
            let device = *devices.entry(root).or_insert_with(|| {
                let machine = root.and_then(|root| self.nodes[root].process).map_or(0, |pid| pid.0);
                let host = *hosts.entry(machine).or_insert_with(|| add_host(builder, machine, source));
                self.add_device(builder, host, root)
            });
            let names =
                path.iter().rev().map(|&node| self.title(&self.nodes[node])).filter(|name| !name.is_empty());
            let mut names: Vec<String> = names.collect();
            let is_nameless = self.title(node).is_empty() || node.process.is_some();
            if is_nameless {
                names.push(if node.queue.is_some() { "async" } else { "counter" }.to_owned());
            }
            // A process's own events come after its children's.
            let order = (node.process.is_some().into(), positions[index]);
            for id in node.queue.into_iter().chain(node.counter) {
                builder.rename(id, names.join(": "));
                let place = builder.place(id);
                (place.parent, place.order) = (Some(device), order);
                place.qualifier = node.tid.map_or_else(|| format!("#{index}"), |tid| tid.to_string());
                if Some(id) == node.queue && (node.is_async || is_nameless) {
                    place.kind = PlaceKind::AsyncQueue;
                }
            }
        }
    }

    fn add_device(&self, builder: &mut Builder, host: PlaceId, root: Option<usize>) -> PlaceId {
        let node = root.map(|root| &self.nodes[root]);
        let name = node.map(|node| self.title(node)).filter(|name| !name.is_empty());
        let device = builder.add_place(PlaceKind::Device, Some(host), name.unwrap_or("global".to_owned()));
        let pid = node.and_then(|node| node.process).map(|pid| i64::from(pid.1));
        let place = builder.place(device);
        place.order = (node.map_or(i64::MAX, |node| node.rank.into()), pid.unwrap_or(i64::MAX));
        place.qualifier = pid.map_or_else(|| format!("#{}", root.unwrap_or_default()), |pid| pid.to_string());
        device
    }

    pub fn title(&self, node: &Node) -> String {
        let listed = |key| self.listed.get(&key).filter(|name| !name.is_empty()).cloned();
        let parent = node.parent.and_then(|parent| self.nodes[parent].process);
        match (node.process.or(parent), node.tid) {
            _ if !node.name.is_empty() => node.name.clone(),
            (Some(pid), tid @ Some(number)) => {
                listed((pid, tid)).unwrap_or_else(|| format!("thread {number}"))
            }
            (Some(pid), None) if node.process.is_some() => {
                listed((pid, None)).unwrap_or_else(|| format!("process {}", pid.1))
            }
            _ => String::new(),
        }
    }
}

fn add_host(builder: &mut Builder, machine: u32, source: &Source) -> PlaceId {
    let name = if machine == 0 { source.fallback_host.to_owned() } else { format!("machine {machine}") };
    let host = builder.add_place(PlaceKind::Host, None, name);
    builder.place(host).order = (source.index as i64, machine.into());
    builder.place(host).qualifier = source.fallback_host.to_owned();
    host
}
