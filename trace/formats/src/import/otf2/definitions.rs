//! The global definitions. Their ids may be sparse, repeated and out of order.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::records::Fields;

const CLOCK_PROPERTIES: u8 = 5;
const STRING: u8 = 10;
const SYSTEM_TREE_NODE: u8 = 12;
const LOCATION_GROUP: u8 = 13;
const LOCATION: u8 = 14;
const REGION: u8 = 15;
const GROUP: u8 = 18;
const METRIC_MEMBER: u8 = 19;
const METRIC_CLASS: u8 = 20;
const METRIC_INSTANCE: u8 = 21;
const COMM: u8 = 22;
const CART_DIMENSION: u8 = 30;
const CART_TOPOLOGY: u8 = 31;
const CALLING_CONTEXT: u8 = 34;
const INTER_COMM: u8 = 43;
const LAST_KNOWN: u8 = INTER_COMM;

pub const MPI: u8 = 4;
const ACCELERATOR_STREAM: u8 = 2;
const COMM_LOCATIONS: u8 = 4;
const COMM_GROUP: u8 = 5;
const COMM_SELF: u8 = 6;
const GLOBAL_MEMBERS: u32 = 1;
/// A string may be used any number of times, so what is copied for each use is cut.
const LONGEST_COPY: usize = 1024;

/// A node of the system tree, a process or a thread.
#[derive(Clone, Copy)]
pub struct Node {
    pub name: u32,
    pub parent: u32,
}

pub struct Location {
    pub node: Node,
    pub has_events: bool,
    pub is_accelerator: bool,
}

pub struct Region {
    pub name: u32,
    pub file: u32,
    pub line: u32,
    pub paradigm: u8,
    pub role: u8,
}

pub struct Metric {
    pub name: u32,
    pub unit: u32,
    pub scale: f64,
}

/// What the ranks of a communicator are in the world.
pub enum Group {
    World,
    Alone,
    Of(Vec<u32>),
}

#[derive(Default)]
pub struct Definitions {
    pub ticks_a_second: u64,
    pub first_tick: u64,
    strings: FxHashMap<u32, String>,
    pub machines: FxHashMap<u32, Node>,
    pub processes: FxHashMap<u32, Node>,
    /// The process that made each accelerator's context. Versions before 3.0 do not tell.
    pub creators: FxHashMap<u32, u32>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: BTreeMap<u32, Region>,
    pub context_regions: FxHashMap<u32, u32>,
    /// The location of each MPI rank.
    pub world: Vec<u64>,
    groups: FxHashMap<u32, Group>,
    /// Each one's group, and the other group of an inter-communicator.
    communicators: FxHashMap<u32, (u32, Option<u32>)>,
    pub metrics: FxHashMap<u32, Metric>,
    metric_classes: FxHashMap<u32, Vec<u32>>,
    metric_instances: FxHashMap<u32, u32>,
    /// The size of each Cartesian dimension, and the communicator and dimensions of each topology.
    dimensions: FxHashMap<u32, u32>,
    topologies: Vec<(u32, Vec<u32>)>,
    pub later_records: u64,
}

impl Definitions {
    pub fn add(&mut self, kind: u8, mut fields: Fields) -> Option<()> {
        match kind {
            CLOCK_PROPERTIES => (self.ticks_a_second, self.first_tick) = (fields.number()?, fields.number()?),
            STRING => _ = self.strings.insert(fields.id()?, fields.text()?),
            SYSTEM_TREE_NODE => {
                let (id, name, _class) = (fields.id()?, fields.id()?, fields.id()?);
                self.machines.insert(id, Node { name, parent: fields.id()? });
            }
            LOCATION_GROUP => {
                let (id, name, _kind) = (fields.id()?, fields.id()?, fields.byte()?);
                self.processes.insert(id, Node { name, parent: fields.id()? });
                self.creators
                    .extend(fields.id().filter(|&creator| creator != u32::MAX).map(|creator| (id, creator)));
            }
            LOCATION => {
                let (id, name, kind) = (fields.number()?, fields.id()?, fields.byte()?);
                let (has_events, parent) = (fields.number()? > 0, fields.id()?);
                let (node, is_accelerator) = (Node { name, parent }, kind == ACCELERATOR_STREAM);
                self.locations.insert(id, Location { node, has_events, is_accelerator });
            }
            REGION => {
                let (id, name, _description, _kind) =
                    (fields.id()?, fields.id()?, fields.id()?, fields.byte()?);
                let (file, line, _last_line) = (fields.id()?, fields.id()?, fields.id()?);
                // The first version ends here.
                let (_full_name, role, paradigm) =
                    (fields.id(), fields.byte().unwrap_or(0), fields.byte().unwrap_or(0));
                self.regions.insert(id, Region { name, file, line, paradigm, role });
            }
            GROUP => self.add_group(fields)?,
            METRIC_MEMBER => {
                let (id, name, _description, _kinds) =
                    (fields.id()?, fields.id()?, fields.id()?, fields.take(3)?);
                let base: f64 = if fields.byte()? == 0 { 2.0 } else { 10.0 };
                let scale = base.powi(fields.number()? as i32);
                self.metrics.insert(id, Metric { name, scale, unit: fields.id()? });
            }
            METRIC_CLASS => {
                let id = fields.id()?;
                self.metric_classes
                    .insert(id, (0..fields.byte()?).map(|_| fields.id()).collect::<Option<_>>()?);
            }
            METRIC_INSTANCE => _ = self.metric_instances.insert(fields.id()?, fields.id()?),
            COMM | INTER_COMM => {
                let (id, _name, group) = (fields.id()?, fields.id()?, fields.id()?);
                self.communicators.insert(id, (group, fields.id().filter(|_| kind == INTER_COMM)));
            }
            CART_DIMENSION => {
                let (id, _name) = (fields.id()?, fields.id()?);
                self.dimensions.insert(id, fields.id()?);
            }
            CART_TOPOLOGY => {
                let (_id, _name, communicator) = (fields.id()?, fields.id()?, fields.id()?);
                let dimensions = (0..fields.byte()?).map(|_| fields.id()).collect::<Option<_>>()?;
                self.topologies.push((communicator, dimensions));
            }
            CALLING_CONTEXT => _ = self.context_regions.insert(fields.id()?, fields.id()?),
            _ => self.later_records += u64::from(kind > LAST_KNOWN),
        }
        Some(())
    }

    fn add_group(&mut self, mut fields: Fields) -> Option<()> {
        let (id, _name, first_kind) = (fields.id()?, fields.id()?, fields.byte()?);
        let members: Vec<u64> = (0..fields.id()?).map(|_| fields.number()).collect::<Option<_>>()?;
        // Before version 1.2, only MPI had such groups, under other numbers.
        let kind = fields.byte().unwrap_or(match first_kind {
            4 => COMM_GROUP,
            5 => COMM_SELF,
            6 => COMM_LOCATIONS,
            _ => 0,
        });
        let (paradigm, flags) = (fields.byte().unwrap_or(MPI), fields.id().unwrap_or(0));
        let group = match (paradigm, kind) {
            (MPI, COMM_LOCATIONS) => {
                self.world = members;
                Group::World
            }
            (MPI, COMM_GROUP) if flags & GLOBAL_MEMBERS != 0 => Group::World,
            (MPI, COMM_GROUP) => Group::Of(members.iter().map(|&rank| rank as u32).collect()),
            (_, COMM_SELF) => Group::Alone,
            _ => return Some(()),
        };
        self.groups.insert(id, group);
        Some(())
    }

    /// The first topology of all MPI ranks. Score-P adds its own, of processes and threads, on groups that are not MPI's.
    pub fn grid(&self) -> Vec<u32> {
        let sizes = |(communicator, dimensions): &(u32, Vec<u32>)| {
            self.peers(*communicator, None)?;
            let sizes: Vec<u32> =
                dimensions.iter().map(|id| self.dimensions.get(id).copied()).collect::<Option<_>>()?;
            let ranks = sizes.iter().try_fold(1_u32, |ranks, &size| ranks.checked_mul(size))?;
            (ranks as usize == self.world.len()).then_some(sizes)
        };
        self.topologies.iter().find_map(sizes).unwrap_or_default()
    }

    pub fn is_from_eztrace(&self) -> bool {
        self.regions.values().any(|region| self.text(region.name) == "EZTrace finalize")
    }

    pub fn text(&self, id: u32) -> &str {
        self.strings.get(&id).map_or("", String::as_str)
    }

    pub fn short_text(&self, id: u32) -> &str {
        let text = self.text(id);
        &text[..text.floor_char_boundary(LONGEST_COPY)]
    }

    /// The group in which `rank` names its peers on a communicator.
    pub fn peers(&self, communicator: u32, rank: Option<u32>) -> Option<&Group> {
        let &(group, other) = self.communicators.get(&communicator)?;
        match (self.groups.get(&group)?, other) {
            (Group::Of(members), Some(other)) if members.contains(&rank?) => self.groups.get(&other),
            (group, _) => Some(group),
        }
    }

    /// The metrics that a record of this class or instance has values of.
    pub fn metrics_of(&self, id: u32) -> Option<&[u32]> {
        self.metric_classes.get(self.metric_instances.get(&id).unwrap_or(&id)).map(Vec::as_slice)
    }
}
