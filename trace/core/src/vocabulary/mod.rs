//! Gives each label its meaning. Only this module and the importers know a producer's names and
//! categories; everything after them sees a [`Role`] and a [`Kind`].

mod calls;
mod mpi;
mod producer;
pub mod training;

use rustc_hash::FxHashMap;

pub use mpi::{Verb, is_finalisation};
pub use producer::role_of_state;

use crate::model::meaning::{Kind, Meaning, Meanings, Role};
use crate::{LabelId, Trace};

impl Meanings {
    fn of(trace: &Trace) -> Self {
        let producer = producer::Producer::of(trace);
        let meaning = |label: LabelId| {
            let (role, kind) = producer.meaning(label, trace.name(label), trace.category(label));
            let role = trace.labels.declared_role(label).unwrap_or(role);
            // A sampled `MPI_Wait` is no call that could be matched.
            Meaning { role, kind: if role == Role::Sample { Kind::Code } else { kind }, is_corrected: false }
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

    /// Whether its slices are a GPU's, and not a host's.
    #[inline]
    pub fn is_on_gpu(&self, label: LabelId) -> bool {
        Kind::of(self, label).is_on_gpu()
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

    /// Gives those labels other roles, in every analysis and export from now on. A sample stays one, and nothing else becomes one.
    pub fn set_roles(&mut self, roles: impl IntoIterator<Item = (LabelId, Role)>) {
        let mut meanings = self.filed.meanings.take().unwrap_or_else(|| Meanings::of(self));
        for (label, role) in roles {
            let meaning = &mut meanings.by_label[label.index()];
            if ![meaning.role, role].contains(&Role::Sample) {
                (meaning.is_corrected, meaning.role) = (meaning.is_corrected || meaning.role != role, role);
            }
        }
        self.filed.meanings = meanings.into();
        self.filed.forget_states();
    }
}
