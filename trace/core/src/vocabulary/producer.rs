//! The categories of the producers that we know. Importers put what a format declares into these
//! words, and every export keeps them, so a stored trace means the same as its original.
//!
//! Neither a slice's length nor a word inside its name decides. What is not known is work.

use rustc_hash::FxHashSet;

use super::{Kind, Role, calls};
use crate::{LabelId, Trace};

/// What only the trace as a whole tells of its labels.
pub(super) struct Producer {
    has_skeletons: bool,
    has_entry_methods: bool,
    /// The sums that LLVM's time profiler appends.
    totals: FxHashSet<LabelId>,
}

impl Producer {
    pub fn of(trace: &Trace) -> Self {
        let has = |category: &str| trace.labels().any(|label| trace.category(label) == category);
        Self { has_skeletons: has("skeleton"), has_entry_methods: has("entry"), totals: llvm_totals(trace) }
    }

    pub fn meaning(&self, label: LabelId, name: &str, category: &str) -> (Role, Kind) {
        if !self.totals.is_empty() && self.totals.contains(&label) {
            return (Role::Echo, Kind::Code);
        }
        let or_call = |role: Role, kind: Kind| calls::meaning(name).unwrap_or((role, kind));
        // In a skeleton program the calls are the work. Elsewhere a region may be all that is recorded.
        let of_region = if self.has_skeletons { Role::Annotation } else { Role::Work };
        match category {
            // PyTorch, in today's spelling and the older one. Nsight's tables get the same.
            "gpu_user_annotation" | "cuda_sync" => (Role::Echo, Kind::GpuMark),
            "kernel" | "Kernel" if calls::is_of_nccl(name) => (Role::Communication, Kind::Nccl),
            "kernel" | "Kernel" => (Role::Work, Kind::Kernel),
            "gpu_memcpy" | "Memcpy" | "memcpy" => (calls::role_of_copy(name), Kind::GpuCopy),
            "gpu_memset" | "Memset" | "memset" => (Role::Work, Kind::GpuCopy),
            "cuda_runtime" | "cuda_driver" | "Runtime" | "cuda" | "hip" | "hsa" | "opencl" | "openacc"
            | "cublas" | "cudnn" => or_call(Role::Work, Kind::GpuCall),
            "cpu_op" | "Operator" => or_call(Role::Work, Kind::Operator),
            "user_annotation" | "nvtx" | "roctx" | "annotation" => or_call(Role::Annotation, Kind::Code),
            "os_runtime" if calls::blocks_in_the_system(name) => or_call(Role::Wait, Kind::SystemCall),
            "os_runtime" => or_call(Role::Work, Kind::SystemCall),
            "overhead" | "tracing" | "measurement" => (Role::Scaffolding, Kind::Code),

            "mpi" | "MPI" => (Role::Communication, Kind::Mpi),
            "collective" => (Role::Communication, Kind::Collective),
            "message" => (Role::Work, Kind::Message),
            "network" | "nccl" | "shmem" | "gaspi" | "upc" => or_call(Role::Communication, Kind::Code),
            "openmp" if calls::is_openmp_wait(name) => (Role::Wait, Kind::Code),
            "launch" => (Role::Launch, Kind::Code),
            "wait" => or_call(Role::Wait, Kind::Code),
            "state" => or_call(Role::Work, Kind::State),
            "idle" => (Role::Wait, Kind::Idle),

            "entry" => (Role::Work, Kind::Entry),
            "packing" if name == "unpack" => (Role::Work, Kind::Unpack),
            // They lie on a queue of their own, and bracket what the entry methods do.
            "user" if self.has_entry_methods => (Role::Annotation, Kind::Code),
            "runtime" if name == "wait for the GPU" => (Role::Wait, Kind::Runtime),
            "runtime" if self.has_skeletons => (Role::Work, Kind::Runtime),
            "runtime" => or_call(Role::Work, Kind::RuntimeEntry),

            "skeleton" => (Role::Work, Kind::Skeleton),
            "chunk" => (Role::Work, Kind::Chunk),
            "region" => (of_region, Kind::Region),
            "iteration" => (of_region, Kind::Iteration),
            "transfer" => (Role::Transfer, Kind::Transfer),
            "compile" => (Role::Work, Kind::Compile),
            "external" => (Role::Work, Kind::External),
            "copy" => (Role::Work, Kind::Copy),
            "host access" => (Role::Work, Kind::HostAccess),
            "allocation" => (Role::Work, Kind::Allocation),
            "scalar" => (Role::Work, Kind::Scalar),
            "communication" => (Role::Communication, Kind::Exchange),
            "virtual container" => (Role::Work, Kind::VirtualContainer),

            _ if is_state_type(category)
                && let Some(role) = role_of_state(name) =>
            {
                (role, if role == Role::Wait { Kind::Idle } else { Kind::Code })
            }
            _ => or_call(Role::Work, Kind::Code),
        }
    }
}

/// As SimGrid and StarPU name theirs: `ACTOR_STATE`, `Worker State`.
fn is_state_type(category: &str) -> bool {
    category.ends_with("_STATE") || category.ends_with(" State")
}

/// Of a value of one of Paje's state types, unless it is work.
pub fn role_of_state(value: &str) -> Option<Role> {
    const IDLE: [&str; 9] =
        ["idle", "sleep", "sleeping", "suspend", "suspended", "blocked", "wait", "waiting", "nothing"];
    match value {
        "FetchingInput" | "PushingOutput" | "DriverCopy" | "DriverCopyAsync" => Some(Role::Transfer),
        "send" | "receive" => Some(Role::Communication),
        _ => IDLE.iter().any(|idle| idle.eq_ignore_ascii_case(value)).then_some(Role::Wait),
    }
}

/// Each is alone on a thread that does not exist, and has its mean among its arguments.
fn llvm_totals(trace: &Trace) -> FxHashSet<LabelId> {
    let is_total =
        |label: LabelId| trace.category(label).is_empty() && trace.name(label).starts_with("Total ");
    if !trace.labels().any(is_total) {
        return FxHashSet::default();
    }
    let is_of_clang = trace.labels().any(|label| trace.name(label) == "Total ExecuteCompiler");
    let lone = trace.tracks().iter().filter(|track| track.slice_count() == 1);
    let totals =
        lone.filter_map(|track| track.rows().iter().find_map(|row| row.iter().next())).filter(|slice| {
            is_total(slice.label)
                && (is_of_clang || trace.arguments(slice).iter().any(|(key, _)| key == "avg ms"))
        });
    totals.map(|slice| slice.label).collect()
}
