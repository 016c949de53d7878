//! Sampled stacks: those of `traced_perf`, and those that Chrome streams for a thread.

use prost::Message;
use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Frames};

use super::messages::Interned;
use super::sequence::Texts;
use crate::import::lines::name;
use crate::import::places::file_name;
use crate::import::samples::UNKNOWN;

#[derive(Message)]
pub(super) struct PerfSample {
    #[prost(uint32, tag = "2")]
    pub pid: u32,
    #[prost(uint32, tag = "3")]
    pub tid: u32,
    #[prost(uint64, optional, tag = "4")]
    pub stack: Option<u64>,
}

/// A `StreamingProfilePacket`.
#[derive(Message)]
pub(super) struct StreamedSamples {
    #[prost(uint64, repeated, packed = "false", tag = "1")]
    pub stacks: Vec<u64>,
    #[prost(int64, repeated, packed = "false", tag = "2")]
    pub deltas_us: Vec<i64>,
}

#[derive(Message)]
pub(super) struct Callstack {
    #[prost(uint64, tag = "1")]
    id: u64,
    /// The outermost first.
    #[prost(uint64, repeated, packed = "false", tag = "2")]
    frames: Vec<u64>,
}

#[derive(Message)]
pub(super) struct Frame {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    function: u64,
    #[prost(uint64, tag = "3")]
    mapping: u64,
    #[prost(uint64, tag = "4")]
    offset: u64,
}

#[derive(Message)]
pub(super) struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, repeated, packed = "false", tag = "7")]
    path: Vec<u64>,
}

impl Interned {
    pub fn has_stacks(&self) -> bool {
        self.functions.len()
            + self.path_parts.len()
            + self.mappings.len()
            + self.frames.len()
            + self.stacks.len()
            > 0
    }
}

/// What one sequence has defined.
#[derive(Default)]
pub(super) struct Stacks {
    functions: Texts,
    path_parts: Texts,
    /// The last part of each mapping's path.
    libraries: FxHashMap<u64, u64>,
    frames: FxHashMap<u64, Frame>,
    /// Each as its frames, until it is first used.
    stacks: FxHashMap<u64, Result<Frames, Vec<u64>>>,
}

impl Stacks {
    pub fn intern(&mut self, interned: &mut Interned) {
        self.functions.extend(interned.functions.drain(..).map(|own| (own.id, own.text)));
        self.path_parts.extend(interned.path_parts.drain(..).map(|own| (own.id, own.text)));
        self.libraries.extend(interned.mappings.iter().filter_map(|own| Some((own.id, *own.path.last()?))));
        self.frames.extend(interned.frames.drain(..).map(|own| (own.id, own)));
        self.stacks.extend(interned.stacks.drain(..).map(|own| (own.id, Err(own.frames))));
    }

    pub fn get(&mut self, id: u64, builder: &mut Builder) -> Option<Frames> {
        let stack = self.stacks.get_mut(&id)?;
        if let Err(frames) = stack {
            let text = |texts: &Texts, id: Option<&u64>| {
                id.and_then(|id| texts.get(id)).map(|text| name(text)).unwrap_or_default()
            };
            let add = |caller: Frames, id: &u64| {
                let frame = self.frames.get(id);
                let library =
                    text(&self.path_parts, frame.and_then(|frame| self.libraries.get(&frame.mapping)));
                let (library, function) =
                    (file_name(&library), text(&self.functions, frame.map(|frame| &frame.function)));
                let function = match frame {
                    Some(_) if !function.is_empty() => function,
                    Some(frame) if !library.is_empty() => format!("{library}+{:#x}", frame.offset),
                    _ => UNKNOWN.to_owned(),
                };
                let label = builder.frame_label(&function, library, None);
                builder.frame(caller, label)
            };
            *stack = Ok(frames.iter().fold(Frames::default(), add));
        }
        stack.as_ref().ok().copied()
    }
}
