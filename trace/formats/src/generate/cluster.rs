//! The machines that the generated program runs on.

use tracescape_core::builder::PlaceKind;
use tracescape_core::sink::Outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Main,
    Worker,
    Io,
    Compute,
    Copy,
}

/// A node's queues, in the order in which a small cluster gets them.
const NODE: [(usize, Role); 16] = {
    use Role::{Compute, Copy, Io, Main, Worker};
    [
        (0, Main),
        (1, Compute),
        (0, Worker),
        (1, Copy),
        (0, Worker),
        (2, Compute),
        (0, Worker),
        (2, Copy),
        (0, Worker),
        (0, Io),
        (0, Worker),
        (0, Worker),
        (0, Worker),
        (0, Worker),
        (3, Compute),
        (3, Copy),
    ]
};

pub(super) struct Queue {
    pub place: usize,
    pub role: Role,
    pub node: usize,
    /// On a GPU that drops out partway through the run.
    pub fails: bool,
}

#[derive(Default)]
pub(super) struct Cluster {
    pub queues: Vec<Queue>,
    /// Each node's memory counter.
    pub counters: Vec<usize>,
}

impl Cluster {
    pub fn new(tracks: usize, outline: &mut Outline) -> Self {
        let mut cluster = Self::default();
        let nodes = tracks.div_ceil(NODE.len());
        for node in 0..nodes {
            let host = Some(outline.add(PlaceKind::Host, None, format!("node {node}")));
            let mut queues = NODE[..NODE.len().min(tracks - node * NODE.len())].to_vec();
            queues.sort_by_key(|&(device, role)| (device, role as u8));
            for queues in queues.chunk_by(|a, b| a.0 == b.0) {
                let number = queues[0].0;
                let name = if number == 0 { "CPU".to_owned() } else { format!("GPU {}", number - 1) };
                let device = Some(outline.add(PlaceKind::Device, host, name));
                for (position, &(_, role)) in queues.iter().enumerate() {
                    let name = match role {
                        Role::Main => "main".to_owned(),
                        Role::Worker => format!("worker {position}"),
                        Role::Io => "io".to_owned(),
                        Role::Compute => "compute".to_owned(),
                        Role::Copy => "copy".to_owned(),
                    };
                    let place = outline.add(PlaceKind::Queue, device, name);
                    cluster.queues.push(Queue { place, role, node, fails: node == nodes / 2 && number == 2 });
                }
                if number == 0 {
                    cluster.counters.push(outline.add(PlaceKind::Counter, device, "memory (GiB)"));
                }
            }
        }
        cluster
    }
}
