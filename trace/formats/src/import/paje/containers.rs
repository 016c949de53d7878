//! Folds the tree of containers, of any depth, into hosts, devices and queues.
//!
//! A container is a device, and its parent the host, unless it lies in one that can have states:
//! then it adds queues to that one's device. An MPI rank is always a device.

use rustc_hash::FxHashMap;
use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};
use tracescape_core::input::Source;

use super::Fault;
use super::header::{Field, Record};
use super::types::{Directory, Type};
use crate::import::lines::{self, number};
use crate::import::stack::Stack;

/// Of one container. Each of its lines looks through them.
const MAX_QUEUES: usize = 1024;

/// When and where something happens, and its type.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub time: Nanos,
    pub container: usize,
    pub type_id: usize,
}

pub(super) struct Queue {
    pub stack: Stack,
    /// None while it has only instants.
    state_type: Option<usize>,
    /// Its outermost state was set, so it needs no end.
    pub is_set: bool,
}

#[derive(Default)]
pub(super) struct Container {
    name: String,
    pub rank: Option<u32>,
    /// Its latest state is an `MPI_Sendrecv` that has not ended.
    pub is_exchanging: bool,
    parent: usize,
    children: Vec<usize>,
    /// The container whose device it is shown in.
    owner: usize,
    /// Its descendants are shown in that device too.
    gathers: bool,
    as_host: Option<PlaceId>,
    as_device: Option<PlaceId>,
    pub queues: Vec<Queue>,
}

pub(super) struct Containers<'a> {
    source: &'a Source<'a>,
    pub directory: Directory,
    pub all: Vec<Container>,
    /// By container and type, with the latest value.
    variables: FxHashMap<(usize, usize), (PlaceId, f64)>,
}

impl<'a> Containers<'a> {
    pub fn new(source: &'a Source) -> Self {
        let all = vec![Container::default()];
        Self { source, directory: Directory::rooted(), all, variables: FxHashMap::default() }
    }

    pub fn find(&self, word: &[u8]) -> Result<usize, Fault> {
        self.directory.find(word).ok_or("Lines that name an unknown container were skipped")
    }

    pub fn create(&mut self, record: &Record, its_type: &Type) -> Result<(), Fault> {
        let (index, parent) = (self.all.len(), self.find(record.get(Field::Container))?);
        let rank = record.get(Field::Name).strip_prefix(b"rank-").and_then(number);
        let is_gathered = self.all[parent].gathers && rank.is_none();
        self.directory.add(record, index);
        self.all[parent].children.push(index);
        self.all.push(Container {
            name: rank.map_or_else(|| lines::name(record.get(Field::Name)), |rank| format!("rank {rank}")),
            rank,
            parent,
            owner: if is_gathered { self.all[parent].owner } else { index },
            gathers: is_gathered || its_type.has_states,
            ..Container::default()
        });
        Ok(())
    }

    /// Ends the states of a container and of all that it holds.
    pub fn destroy(&mut self, index: usize, time: Nanos, builder: &mut Builder) -> Result<(), Fault> {
        let (mut doomed, mut outcome) = (vec![index], Ok(()));
        while let Some(index) = doomed.pop() {
            doomed.append(&mut self.all[index].children);
            for Queue { stack, .. } in &mut self.all[index].queues {
                outcome = outcome.and(stack.advance(time));
                stack.end_down_to(0, builder);
            }
        }
        outcome
    }

    /// The queue for states of that type.
    pub fn states(&mut self, site: Site, name: &str, builder: &mut Builder) -> Result<&mut Queue, Fault> {
        let (index, id) = (site.container, site.type_id);
        let mut queues = self.all[index].queues.iter();
        let known = queues.position(|queue| queue.state_type.is_none_or(|known| known == id));
        if known.is_none() && self.all[index].queues.len() == MAX_QUEUES {
            return Err("States past the limit of 1,024 types in one container were skipped");
        }
        let position = known.unwrap_or_else(|| self.add_queue(index, name, builder));
        if self.all[index].queues[position].state_type.replace(id).is_none() {
            let place = self.all[index].queues[position].stack.place;
            builder.rename(place, self.leaf_name(index, name));
            builder.place(place).order = (index as i64, id as i64);
        }
        Ok(&mut self.all[index].queues[position])
    }

    /// The queue that has the container's instants. `name` serves until it has states.
    pub fn instants(&mut self, index: usize, name: &str, builder: &mut Builder) -> &mut Stack {
        if self.all[index].queues.is_empty() {
            self.add_queue(index, name, builder);
        }
        &mut self.all[index].queues[0].stack
    }

    pub fn variable(&mut self, site: Site, name: &str, builder: &mut Builder) -> &mut (PlaceId, f64) {
        let (index, id) = (site.container, site.type_id);
        let known = self.variables.get(&(index, id)).map(|&(place, _)| place);
        let place = known.unwrap_or_else(|| self.add_leaf(PlaceKind::Counter, index, name, builder));
        self.variables.entry((index, id)).or_insert((place, 0.0))
    }

    fn add_queue(&mut self, index: usize, name: &str, builder: &mut Builder) -> usize {
        let stack = Stack::new(self.add_leaf(PlaceKind::Queue, index, name, builder));
        let device = self.device(index, builder);
        builder.place(device).order.0 = 0;
        self.all[index].queues.push(Queue { stack, state_type: None, is_set: false });
        self.all[index].queues.len() - 1
    }

    fn add_leaf(&mut self, kind: PlaceKind, index: usize, name: &str, builder: &mut Builder) -> PlaceId {
        let device = self.device(index, builder);
        let leaf = builder.add_place(kind, Some(device), self.leaf_name(index, name));
        (builder.place(leaf).order, builder.place(leaf).qualifier) =
            ((index as i64, 0), format!("({index})"));
        leaf
    }

    fn leaf_name(&self, index: usize, type_name: &str) -> String {
        let Container { name, owner, .. } = &self.all[index];
        if *owner == index { type_name.to_owned() } else { format!("{name} {type_name}") }
    }

    fn device(&mut self, index: usize, builder: &mut Builder) -> PlaceId {
        let index = self.all[index].owner;
        if let Some(device) = self.all[index].as_device {
            return device;
        }
        let host = self.host(self.all[index].parent, builder);
        let container = &mut self.all[index];
        let name = if index == 0 { "root".to_owned() } else { container.name.clone() };
        let device = builder.add_place(PlaceKind::Device, Some(host), name);
        // Those with nothing but variables, such as a network's links, come last.
        builder.place(device).order = (1, container.rank.map_or(index as i64, i64::from));
        builder.place(device).qualifier = format!("({index})");
        *container.as_device.insert(device)
    }

    fn host(&mut self, index: usize, builder: &mut Builder) -> PlaceId {
        let (container, file) = (&mut self.all[index], self.source.fallback_host);
        *container.as_host.get_or_insert_with(|| {
            let name = if index == 0 { file } else { &container.name };
            let host = builder.add_place(PlaceKind::Host, None, name.to_owned());
            builder.place(host).order = (self.source.index as i64, index as i64);
            builder.place(host).qualifier = format!("({})", format!("{file} {index}").trim());
            host
        })
    }
}
