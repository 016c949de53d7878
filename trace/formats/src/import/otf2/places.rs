//! The system tree, as hosts, devices and queues.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};

use super::definitions::{Definitions, Location, Node};

/// Where a location is shown.
pub struct Seat {
    pub location: u64,
    pub has_events: bool,
    pub is_accelerator: bool,
    pub rank: Option<u32>,
    pub device: PlaceId,
    pub queue: PlaceId,
}

/// In the order of ranks.
pub fn seats(definitions: &Definitions, fallback_host: &str, builder: &mut Builder) -> Vec<Seat> {
    let (mut of_location, mut of_process) = (FxHashMap::default(), FxHashMap::default());
    for (rank, id) in (0u32..).zip(&definitions.world) {
        of_location.entry(id).or_insert(rank);
        if let Some(location) = definitions.locations.get(id) {
            of_process.entry(location.node.parent).or_insert(rank);
        }
    }
    let owner = |group: u32| definitions.creators.get(&group).copied().unwrap_or(group);
    let mut locations: Vec<_> = (definitions.locations.iter())
        .map(|(id, location)| {
            let rank = of_location.get(id).or(of_process.get(&owner(location.node.parent))).copied();
            (rank, *id, location)
        })
        .collect();
    locations.sort_by_key(|&(rank, _, location)| (rank.is_none(), rank, location.node.parent));

    let name_of = |node: Option<&Node>| node.map_or("", |node| definitions.short_text(node.name));
    let or = |name: &str, other: String| if name.is_empty() { other } else { name.to_owned() };
    let (mut hosts, mut devices, mut seats) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for (order, (rank, id, location)) in (0..).zip(locations) {
        let mut add = |kind: PlaceKind, parent: Option<PlaceId>, name: String, qualifier: String| {
            let id = builder.add_place(kind, parent, name);
            let place = builder.place(id);
            (place.order, place.qualifier) = ((0, order), qualifier);
            id
        };
        let process_id = location.node.parent;
        let process = definitions.processes.get(&process_id);
        let machine_id = process.map(|process| process.parent);
        let host = *hosts.entry(machine_id).or_insert_with(|| {
            let machine = machine_id.and_then(|id| definitions.machines.get(&id));
            let above = name_of(machine.and_then(|machine| definitions.machines.get(&machine.parent)));
            let qualifier = Some(fallback_host).filter(|file| !file.is_empty()).unwrap_or(above);
            add(PlaceKind::Host, None, or(name_of(machine), fallback_host.to_owned()), qualifier.to_owned())
        });
        let gpu = location.is_accelerator.then(|| gpu_in(name_of(Some(&location.node))));
        let device = *devices
            .entry((rank.ok_or(process_id), gpu.map(|number| (number, process_id))))
            .or_insert_with(|| {
                let name = match (gpu, rank) {
                    (Some(number), _) => {
                        let owner = rank.map(|rank| format!(" (rank {rank})"));
                        format!("GPU {}{}", number.unwrap_or(0), owner.unwrap_or_default())
                    }
                    (None, Some(rank)) => format!("rank {rank}"),
                    (None, None) => or(name_of(process), format!("process {process_id}")),
                };
                add(PlaceKind::Device, Some(host), name, process_id.to_string())
            });
        let name = or(name_of(Some(&location.node)), format!("location {id}"));
        let queue = add(PlaceKind::Queue, Some(device), name, id.to_string());
        let Location { has_events, is_accelerator, .. } = *location;
        seats.push(Seat { location: id, has_events, is_accelerator, rank, device, queue });
    }
    seats
}

/// Score-P names a stream by its device's number and its own: `CUDA[0:7]`.
fn gpu_in(stream: &str) -> Option<u32> {
    stream.split_once('[')?.1.split_once(':')?.0.parse().ok()
}

/// A plot of one location's values of a metric, which must be defined.
pub fn counter(definitions: &Definitions, seat: &Seat, metric: u32, builder: &mut Builder) -> PlaceId {
    let metric = &definitions.metrics[&metric];
    let name = match (definitions.short_text(metric.name), definitions.short_text(metric.unit)) {
        (name, "" | "#") => name.to_owned(),
        (name, unit) => format!("{name} ({unit})"),
    };
    let counter = builder.add_place(PlaceKind::Counter, Some(seat.device), name);
    builder.place(counter).qualifier = builder.place(seat.queue).name.clone();
    counter
}
