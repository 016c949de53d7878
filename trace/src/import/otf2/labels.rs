//! The labels of regions and collectives, which all locations share.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::definitions::{Definitions, MPI};
use crate::builder::Builder;
use crate::memory::locked;
use crate::model::LabelId;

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
pub enum Role {
    Other,
    Mpi,
    WaitAll,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub label: LabelId,
    pub role: Role,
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
    calls: FxHashMap<u32, Call>,
}

impl<'a> Labels<'a> {
    pub fn new(builder: &'a mut Builder, definitions: &'a Definitions) -> Self {
        let calls = definitions.regions.iter().map(|(&id, region)| {
            let name = definitions.text(region.name);
            // EZTrace calls every region the user's, and keeps Fortran's spelling.
            let begins =
                |start: &str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
            let role = match region.paradigm == MPI || begins("MPI_") {
                true if begins("MPI_Waitall") => Role::WaitAll,
                true => Role::Mpi,
                false => Role::Other,
            };
            let paradigm = if role == Role::Other { region.paradigm } else { MPI };
            let category = CATEGORIES.get(usize::from(paradigm)).unwrap_or(&"");
            let args = match (definitions.short_text(region.file), region.line) {
                ("", _) | (_, 0 | u32::MAX) => String::new(),
                (file, line) => json!({ "file": file, "line": line }).to_string(),
            };
            (id, Call { label: builder.label_with(name, category, args.as_bytes()), role, name: region.name })
        });
        Self { calls: calls.collect(), builder: Mutex::new(builder), definitions }
    }

    pub fn call(&self, region: u32) -> Option<Call> {
        self.calls.get(&region).copied()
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
