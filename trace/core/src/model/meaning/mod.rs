//! What each label means. Only this module and the importers know a producer's names and
//! categories; everything after them sees a [`Role`] and a [`Kind`].

mod calls;
mod mpi;
mod role;
mod vocabulary;

use rustc_hash::FxHashMap;

pub use mpi::Verb;
pub use role::{Role, State};
pub use vocabulary::role_of_state;

use crate::{LabelId, Trace};

/// The part that a label plays in the structure which a trace declares of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    // Of a skeleton program. `docs/runtime-traces.md` describes them.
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
}

impl Kind {
    #[inline]
    pub fn of(trace: &Trace, label: LabelId) -> Self {
        trace.kind(label)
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub role: Role,
    pub kind: Kind,
    /// The user's rule gave it its role.
    pub is_corrected: bool,
}

#[derive(Debug)]
pub(crate) struct Meanings {
    pub by_label: Vec<Meaning>,
    /// For a name that both a host and a GPU run: by its first label, the first of the other side.
    other_sides: FxHashMap<LabelId, LabelId>,
}

impl Meanings {
    fn of(trace: &Trace) -> Self {
        let producer = vocabulary::Producer::of(trace);
        let meaning = |label: LabelId| {
            let (role, kind) = producer.meaning(label, trace.name(label), trace.category(label));
            Meaning { role: trace.labels.declared_role(label).unwrap_or(role), kind, is_corrected: false }
        };
        let by_label: Vec<Meaning> = trace.labels().map(meaning).collect();
        let is_on_gpu = |label: LabelId| by_label[label.index()].kind.is_on_gpu();
        let mut other_sides = FxHashMap::default();
        for label in trace.labels().filter(|&label| is_on_gpu(label) != is_on_gpu(trace.namesake(label))) {
            other_sides.entry(trace.namesake(label)).or_insert(label);
        }
        Self { by_label, other_sides }
    }
}

impl Trace {
    #[inline]
    pub(crate) fn meanings(&self) -> &Meanings {
        self.filed.meanings.get_or_init(|| Meanings::of(self))
    }

    #[inline]
    pub fn role(&self, label: LabelId) -> Role {
        self.meanings().by_label[label.index()].role
    }

    #[inline]
    pub(crate) fn kind(&self, label: LabelId) -> Kind {
        self.meanings().by_label[label.index()].kind
    }

    /// Whether its slices are a GPU's, and not a host's.
    #[inline]
    pub fn is_on_gpu(&self, label: LabelId) -> bool {
        self.kind(label).is_on_gpu()
    }

    /// The label that stands for a row of a profile: the first of that name on the same side. An
    /// operator and the kernel that is named after it are two functions.
    #[inline]
    pub fn function(&self, label: LabelId) -> LabelId {
        let first = self.namesake(label);
        if self.is_on_gpu(first) == self.is_on_gpu(label) {
            first
        } else {
            self.meanings().other_sides[&first]
        }
    }

    /// Gives those labels other roles, in every analysis and export from now on.
    pub fn set_roles(&mut self, roles: impl IntoIterator<Item = (LabelId, Role)>) {
        let mut meanings = self.filed.meanings.take().unwrap_or_else(|| Meanings::of(self));
        for (label, role) in roles {
            let meaning = &mut meanings.by_label[label.index()];
            (meaning.is_corrected, meaning.role) = (meaning.is_corrected || meaning.role != role, role);
        }
        self.filed.meanings = meanings.into();
        (self.filed.extent, self.filed.busy) = Default::default();
    }

    /// The role that an export has to state, because name and category do not tell it.
    pub(crate) fn stated_role(&self, label: LabelId) -> Option<Role> {
        let Meaning { role, is_corrected, .. } = self.meanings().by_label[label.index()];
        if is_corrected { Some(role) } else { self.labels.declared_role(label) }
    }
}
