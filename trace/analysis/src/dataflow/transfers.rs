//! What crossed between host and GPU, how often, and whether anything read it there.

use std::cmp::Reverse;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::{Nanos, SliceId};

use super::site::{Kind, Place};
use super::{Dataflow, Within};

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Transfers {
    /// Most time first. Containers of one name are one entry.
    pub containers: Vec<ContainerTransfers>,
    #[serde(skip)]
    pub slices: Vec<SliceId>,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct ContainerTransfers {
    pub name: String,
    pub to_device: u64,
    pub to_host: u64,
    /// From a GPU to a GPU.
    pub on_device: u64,
    pub total_ns: Nanos,
    /// How often a container came back to the host after it had gone to the GPU.
    pub round_trips: u64,
    /// The transfers whose data nothing read on the side that it came to.
    pub unused: u64,
    pub unused_ns: Nanos,
    #[serde(skip)]
    pub example: SliceId,
    #[serde(skip)]
    pub(super) returns: Option<Occurrences>,
    #[serde(skip)]
    pub(super) wastes: Option<Occurrences>,
}

/// Steps of one kind of fault: the first, its line, and the time from the first to the last.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct Occurrences {
    pub example: SliceId,
    pub place: Place,
    pub time: Range<Nanos>,
}

impl Occurrences {
    /// The line is the first that `suspects` have.
    pub fn note(
        all: &mut Option<Self>,
        dataflow: &Dataflow,
        node: NodeIndex,
        suspects: impl IntoIterator<Item = NodeIndex>,
    ) {
        let step = &dataflow.graph[node];
        let mut places = suspects.into_iter().map(|suspect| &dataflow.graph[suspect].site.place);
        let all = all.get_or_insert_with(|| Self {
            example: step.slice,
            place: places.find(|place| place.file.is_some()).cloned().unwrap_or_default(),
            time: step.time.clone(),
        });
        all.time = all.time.start.min(step.time.start)..all.time.end.max(step.time.end);
    }
}

pub fn transfers(dataflow: &Dataflow, within: &impl Within) -> Transfers {
    let (mut containers, mut by_name) = (Vec::<ContainerTransfers>::new(), FxHashMap::default());
    // By container: its entry, and whether it last went to the GPU.
    let mut seen: FxHashMap<usize, (usize, bool)> = FxHashMap::default();
    let mut slices = Vec::new();
    for version in &dataflow.versions {
        // From the end, so that each transfer knows the next reader on the host and on the GPU.
        let (mut readers, mut moves) = ([None; 2], Vec::new());
        for &user in version.users.iter().rev() {
            match dataflow.kind(user) {
                Kind::Upload | Kind::DeviceCopy => moves.push((user, true, readers[1])),
                Kind::Download => moves.push((user, false, readers[0])),
                kind => {
                    readers[usize::from(kind == Kind::Call && dataflow.graph[user].site.is_on_gpu())] =
                        Some(user)
                }
            }
        }
        for (node, to_gpu, reader) in
            moves.into_iter().rev().filter(|moved| dataflow.graph[moved.0].touches(within))
        {
            let step = &dataflow.graph[node];
            slices.push(step.slice);
            let (index, was_on_gpu) = seen.entry(version.container).or_insert_with(|| {
                let index =
                    *by_name.entry(dataflow.container_name(version.container)).or_insert_with_key(|name| {
                        containers.push(ContainerTransfers::new(name.clone(), step.slice));
                        containers.len() - 1
                    });
                (index, false)
            });
            let (entry, container) = (&mut containers[*index], &dataflow.containers[version.container]);
            entry.total_ns = entry.total_ns.saturating_add(step.weight);
            if step.site.kind == Kind::DeviceCopy {
                entry.on_device += 1;
                continue;
            }
            *(if to_gpu { &mut entry.to_device } else { &mut entry.to_host }) += 1;
            if std::mem::replace(was_on_gpu, to_gpu) && !to_gpu {
                entry.round_trips += 1;
                Occurrences::note(&mut entry.returns, dataflow, node, reader.into_iter().chain([node]));
            }
            if reader.is_none() && version.has_ended && container.is_operand && !container.is_delivered {
                (entry.unused, entry.unused_ns) =
                    (entry.unused + 1, entry.unused_ns.saturating_add(step.weight));
                let suspects = [node].into_iter().chain(version.writer);
                Occurrences::note(&mut entry.wastes, dataflow, node, suspects);
            }
        }
    }
    containers.sort_by_key(|container| (Reverse(container.total_ns), container.example));
    Transfers { containers, slices }
}

impl ContainerTransfers {
    fn new(name: String, example: SliceId) -> Self {
        Self {
            name,
            to_device: 0,
            to_host: 0,
            on_device: 0,
            total_ns: 0,
            round_trips: 0,
            unused: 0,
            unused_ns: 0,
            example,
            returns: None,
            wastes: None,
        }
    }
}
