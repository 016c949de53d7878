//! What each label means: its [`Role`] and its [`Kind`].

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

pub use super::role::{Role, State};

use crate::{LabelId, Trace};

/// The part that a label plays in the structure which a trace declares of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Kind {
    /// The program's own, for all we know.
    Code,
    /// One of PyTorch's, which its user knows better than the calls within it.
    Operator,
    /// Into a GPU's runtime or driver.
    GpuCall,
    SystemCall,
    Sleep,
    /// A state that says there is nothing to do.
    Idle,

    Kernel,
    /// A kernel of NCCL or RCCL.
    Nccl,
    /// A copy or a fill that a GPU carries out.
    GpuCopy,
    /// What a profiler draws on a stream beside its work.
    GpuMark,

    Mpi,
    /// An MPI call that the trace says is one.
    Collective,
    GlooCollective,
    /// A flow between ranks.
    Message,

    /// An entry method of Charm++: the program's, or the runtime's.
    Entry,
    RuntimeEntry,
    Unpack,

    // Of a skeleton program. `docs/runtime.md` describes them.
    Skeleton,
    Chunk,
    Region,
    Iteration,
    Transfer,
    Compile,
    Runtime,
    External,
    Copy,
    HostAccess,
    Allocation,
    Scalar,
    Exchange,
    VirtualContainer,

    /// One of Paraver's, which lasts from one call to the next and so has no usual length.
    State,
}

impl Kind {
    #[inline]
    pub fn of(trace: &Trace, label: LabelId) -> Self {
        trace.meanings().by_label[label.index()].kind
    }

    /// Whether any label of the trace has a kind that is wanted.
    pub fn any(trace: &Trace, is_wanted: impl Fn(Self) -> bool) -> bool {
        trace.meanings().by_label.iter().any(|meaning| is_wanted(meaning.kind))
    }

    #[inline]
    pub fn is_on_gpu(self) -> bool {
        matches!(self, Self::Kernel | Self::Nccl | Self::GpuCopy | Self::GpuMark)
    }

    #[inline]
    pub fn is_mpi(self) -> bool {
        matches!(self, Self::Mpi | Self::Collective)
    }

    /// A call into a library, which a tracer can record without seeing the program's own code.
    pub(crate) fn is_library_call(self) -> bool {
        self.is_mpi() || matches!(self, Self::GpuCall | Self::SystemCall | Self::Sleep)
    }

    #[inline]
    pub fn is_entry(self) -> bool {
        matches!(self, Self::Entry | Self::RuntimeEntry)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Meaning {
    pub role: Role,
    pub kind: Kind,
    /// The user's rule gave it its role.
    pub is_corrected: bool,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Meanings {
    pub by_label: Vec<Meaning>,
    /// For a name that both a host and a GPU run: by its first label, the first of the other side.
    pub other_sides: FxHashMap<LabelId, LabelId>,
}
