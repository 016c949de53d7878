//! What the steps of one line have in common, and what the names of patterns and back ends mean.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tracescape_core::LabelId;

const GPU_BACKENDS: [&str; 3] = ["wgpu", "CUDA", "OpenCL"];
const RUNTIME_BACKENDS: [&str; 3] = ["seq", "rayon", "wgpu"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Call,
    /// The program's own code, or a copy.
    Host,
    Upload,
    Download,
    /// From one GPU to another, or within one.
    DeviceCopy,
    /// A collective of SkePU's ranks, within a call: for its inputs, or for its results.
    ExchangeBefore,
    ExchangeAfter,
    Allocate,
    Name,
    Free,
    /// A call has handed this scalar to the program, which needs no event to read it.
    Deliver,
}

/// A line of the program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Place {
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl std::fmt::Display for Place {
    /// As `main.rs:12`, or as nothing.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Some(name) = self.file.as_ref().and_then(|file| file.rsplit(['/', '\\']).next()) else {
            return Ok(());
        };
        write!(out, "{name}")?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// A user function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Function {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// Of its file.
    pub sha256: String,
}

/// What the steps of one line of a loop have in common.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub kind: Kind,
    /// The namesake.
    pub label: LabelId,
    pub place: Place,
    pub pattern: String,
    pub backend: String,
    pub extents: Vec<u64>,
    /// How many elements of its input one element of the output reads.
    pub window: Option<u64>,
    /// That which the runtime reduces, unless it reduces all.
    pub axis: Option<u8>,
    /// The container's.
    pub name: String,
    pub functions: Vec<Function>,
    pub file_hash: String,
}

impl Site {
    /// `Reduce` for SkePU's `Reduce 1D-Full`, and `MapOverlap` for its `MapOverlap 2D` or `MapOverlap RowWise`.
    pub fn family(&self) -> &str {
        self.pattern.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default()
    }

    pub fn is_of_runtime(&self) -> bool {
        RUNTIME_BACKENDS.contains(&self.backend.as_str())
    }

    pub fn is_on_one_thread(&self) -> bool {
        matches!(&*self.backend, "seq" | "CPU")
    }

    pub fn is_on_threads(&self) -> bool {
        matches!(&*self.backend, "rayon" | "OpenMP")
    }

    pub fn is_on_gpu(&self) -> bool {
        GPU_BACKENDS.iter().any(|gpu| self.backend.eq_ignore_ascii_case(gpu))
    }

    pub fn elements(&self) -> u64 {
        self.extents.iter().fold(1, |all, &extent| all.saturating_mul(extent))
    }
}
