//! The labels of regions and collectives, which all locations share.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use serde_json::json;
use tracescape_core::builder::Builder;
use tracescape_core::memory::locked;
use tracescape_core::vocabulary::Verb;
use tracescape_core::{LabelId, Role};

use super::definitions::{Definitions, MPI, Region};

// The roles of regions that say more than "a function".
const CRITICAL: u8 = 12;
const CRITICAL_BLOCK: u8 = 13;
const BARRIER: u8 = 15;
const IMPLICIT_BARRIER: u8 = 16;
const ORDERED: u8 = 18;
const ORDERED_BLOCK: u8 = 19;
const TASK_WAIT: u8 = 22;
const COLLECTIVE_ONE_TO_ALL: u8 = 23;
const COLLECTIVE_OTHER: u8 = 26;
const POINT_TO_POINT: u8 = 28;
const REMOTE_ACCESS: u8 = 29;
const DATA_TRANSFER: u8 = 30;
const THREAD_WAIT: u8 = 33;

/// By the number of the paradigm.
const CATEGORIES: [&str; 25] = [
    "",
    "user",
    "compiler",
    "openmp",
    "mpi",
    "cuda",
    "measurement",
    "pthread",
    "hmpp",
    "ompss",
    "hardware",
    "gaspi",
    "upc",
    "shmem",
    "thread",
    "thread",
    "thread",
    "thread",
    "openacc",
    "opencl",
    "mtapi",
    "sampling",
    "",
    "hip",
    "kokkos",
];
/// By the number of the operation, without `MPI_`.
const OPERATIONS: [&str; 17] = [
    "Barrier",
    "Bcast",
    "Gather",
    "Gatherv",
    "Scatter",
    "Scatterv",
    "Allgather",
    "Allgatherv",
    "Alltoall",
    "Alltoallv",
    "Alltoallw",
    "Allreduce",
    "Reduce",
    "Reduce_scatter",
    "Scan",
    "Exscan",
    "Reduce_scatter_block",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Other,
    Mpi,
    WaitAll,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub label: LabelId,
    pub api: Api,
    /// The string that names it.
    pub name: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Text(u32),
    Operation(u8),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Collective {
    pub name: Name,
    pub communicator: u32,
    /// Every rank's `MPI_COMM_SELF` has the same id, so the rank tells them apart.
    pub alone: Option<u32>,
    pub root: Option<u32>,
    pub bytes: Option<u64>,
}

pub struct Labels<'a> {
    builder: Mutex<&'a mut Builder>,
    definitions: &'a Definitions,
    /// Of each region on a host, and on an accelerator.
    calls: FxHashMap<u32, [Call; 2]>,
}

/// What a region's own role declares. One of MPI communicates, whatever it says.
fn declared_role(region: &Region, has_blocks: bool) -> Option<Role> {
    match region.role {
        BARRIER | IMPLICIT_BARRIER | TASK_WAIT | THREAD_WAIT => Some(Role::Wait),
        // The work is a region within it, and the rest is the wait to get there.
        CRITICAL | ORDERED if has_blocks => Some(Role::Wait),
        COLLECTIVE_ONE_TO_ALL..=COLLECTIVE_OTHER | POINT_TO_POINT | REMOTE_ACCESS => {
            Some(Role::Communication)
        }
        DATA_TRANSFER => Some(Role::Transfer),
        _ => None,
    }
}

impl<'a> Labels<'a> {
    pub fn new(builder: &'a mut Builder, definitions: &'a Definitions) -> Self {
        let has_blocks =
            definitions.regions.values().any(|region| matches!(region.role, CRITICAL_BLOCK | ORDERED_BLOCK));
        let has_accelerators = definitions.locations.values().any(|location| location.is_accelerator);
        let calls = definitions.regions.iter().map(|(&id, region)| {
            let name = definitions.text(region.name);
            // EZTrace calls every region the user's, and keeps Fortran's spelling.
            let api = match Verb::of(name) {
                Some(verb) if verb.waits_for_all() => Api::WaitAll,
                verb if verb.is_some() || region.paradigm == MPI => Api::Mpi,
                _ => Api::Other,
            };
            let paradigm = if api == Api::Other { region.paradigm } else { MPI };
            let category = CATEGORIES.get(usize::from(paradigm)).unwrap_or(&"");
            let args = match (definitions.short_text(region.file), region.line) {
                ("", _) | (_, 0 | u32::MAX) => String::new(),
                (file, line) => json!({ "file": file, "line": line }).to_string(),
            };
            let role = declared_role(region, has_blocks).filter(|_| api == Api::Other);
            let on_host = builder.label_as(name, category, args.as_bytes(), role);
            // Score-P fills a stream's gaps with this.
            let role = if name == "COMPUTE IDLE" { Some(Role::Wait) } else { role };
            let on_gpu = has_accelerators.then(|| builder.label_as(name, "kernel", args.as_bytes(), role));
            (id, [on_host, on_gpu.unwrap_or(on_host)].map(|label| Call { label, api, name: region.name }))
        });
        Self { calls: calls.collect(), builder: Mutex::new(builder), definitions }
    }

    pub fn call(&self, region: u32, is_on_gpu: bool) -> Option<Call> {
        Some(self.calls.get(&region)?[usize::from(is_on_gpu)])
    }

    pub fn plain(&self, name: &str, category: &str) -> LabelId {
        locked(&self.builder).label(name, category)
    }

    pub fn collective(&self, collective: Collective) -> LabelId {
        let name = match collective.name {
            Name::Text(id) => self.definitions.short_text(id).to_owned(),
            Name::Operation(number) => match OPERATIONS.get(usize::from(number)) {
                Some(operation) => format!("MPI_{operation}"),
                None => "MPI collective".to_owned(),
            },
        };
        let alone = collective.alone.map(|rank| format!(" of rank {rank}")).unwrap_or_default();
        let root = collective.root.map(|root| format!(r#","root":{root}"#)).unwrap_or_default();
        let bytes = collective.bytes.map(|bytes| format!(r#","bytes":{bytes}"#)).unwrap_or_default();
        let args = format!(r#"{{"comm":"{}{alone}"{root}{bytes}}}"#, collective.communicator);
        locked(&self.builder).label_with(&name, "collective", args.as_bytes())
    }
}
