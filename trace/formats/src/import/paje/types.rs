//! The types of containers, states, events, variables and links, and the names of their values.

use rustc_hash::FxHashMap;
use tracescape_core::LabelId;
use tracescape_core::builder::Builder;
use tracescape_core::vocabulary::{Verb, role_of_state};

use super::Fault;
use super::header::{Field, Kind, Record};
use crate::import::lines;

type ByBytes<T> = FxHashMap<Box<[u8]>, T>;

/// Finds things by alias, or else by name.
#[derive(Default)]
pub(super) struct Directory {
    aliases: ByBytes<usize>,
    names: ByBytes<usize>,
}

impl Directory {
    /// With the root, which every file has.
    pub fn rooted() -> Self {
        Self { names: [b"0", b"/"].into_iter().map(|name| (name[..].into(), 0)).collect(), ..Self::default() }
    }

    pub fn add(&mut self, record: &Record, index: usize) {
        self.names.insert(record.get(Field::Name).into(), index);
        if !record.get(Field::Alias).is_empty() {
            self.aliases.insert(record.get(Field::Alias).into(), index);
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.aliases.keys().chain(self.names.keys()).map(|word| &**word)
    }

    pub fn find(&self, word: &[u8]) -> Option<usize> {
        self.aliases.get(word).or_else(|| self.names.get(word)).copied()
    }
}

#[derive(Default)]
pub(super) struct Type {
    pub name: String,
    /// Containers of this type can have states.
    pub has_states: bool,
    /// Links of this type are SimGrid's cables.
    pub is_topology: bool,
    value_names: ByBytes<String>,
    labels: ByBytes<LabelId>,
}

impl Type {
    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.labels.keys().chain(self.value_names.keys()).map(|value| &**value)
    }

    pub fn label(&mut self, value: &[u8], builder: &mut Builder) -> LabelId {
        if let Some(&label) = self.labels.get(value) {
            return label;
        }
        let name = self.value_names.get(value).cloned().unwrap_or_else(|| lines::name(value));
        // SimGrid names a call by the profiling interface that it implements.
        let call = name.strip_prefix("PMPI_").or_else(|| name.strip_prefix("MPI_"));
        let label = match call.filter(|_| Verb::of(&name).is_some() || self.name == "MPI_STATE") {
            Some(call) if Verb::of(&name).is_some_and(|verb| verb.is_collective()) => {
                builder.label(&format!("MPI_{call}"), "collective")
            }
            Some(call) => builder.label(&format!("MPI_{call}"), "mpi"),
            None => builder.label_as(&name, &self.name, &[], role_of_state(&name)),
        };
        self.labels.insert(value.into(), label);
        label
    }
}

pub(super) struct Types {
    directory: Directory,
    pub all: Vec<Type>,
}

impl Types {
    pub fn new() -> Self {
        Self { directory: Directory::rooted(), all: vec![Type::default()] }
    }

    /// The type that a line names.
    pub fn of(&self, record: &Record) -> Result<usize, Fault> {
        self.directory.find(record.get(Field::Type)).ok_or("Lines that name an undefined type were skipped")
    }

    pub fn define(&mut self, record: &Record) -> Result<(), Fault> {
        let owner = self.of(record)?;
        self.all[owner].has_states |= record.kind == Kind::StateType;
        let mut ends = [Field::StartType, Field::EndType].into_iter().map(|end| record.get(end));
        let is_network = |end: usize| matches!(&*self.all[end].name, "LINK" | "ROUTER");
        let is_topology = ends.any(|end| self.directory.find(end).is_some_and(is_network));
        self.directory.add(record, self.all.len());
        self.all.push(Type { name: lines::name(record.get(Field::Name)), is_topology, ..Type::default() });
        Ok(())
    }

    pub fn define_value(&mut self, record: &Record) -> Result<(), Fault> {
        let (owner, alias) = (self.of(record)?, record.get(Field::Alias));
        self.all[owner].labels.remove(alias);
        self.all[owner].value_names.insert(alias.into(), lines::name(record.get(Field::Name)));
        Ok(())
    }
}
