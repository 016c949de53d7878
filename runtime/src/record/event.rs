//! What goes through a thread's ring. Times are raw readings of the clock.

use std::panic::Location;

use tracing_core::Metadata;

use crate::Backend;
use crate::function::Definition;

pub(super) enum Event {
    Begin {
        time: u64,
        kind: Kind,
        name: &'static str,
        at: &'static Location<'static>,
    },
    /// Begins a slice, or is an instant.
    Detailed {
        time: u64,
        detail: Box<Detail>,
    },
    /// Begins a `tracing` span.
    Span {
        time: u64,
        metadata: &'static Metadata<'static>,
    },
    End {
        time: u64,
    },
    Sample {
        time: u64,
        name: &'static str,
        value: f64,
    },

    // About the innermost open slice.
    Index(usize),
    Fields(std::sync::Arc<str>),
    Submitted(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Region,
    Iteration,
    Chunk,
    Compile,
    Runtime,
    Snapshot,
}

// It is boxed whole, and nearly always a call or a container's event.
#[allow(clippy::large_enum_variant)]
pub(super) enum Detail {
    Call(Call),
    Transfer {
        direction: Direction,
        subject: Subject,
        at: &'static Location<'static>,
    },
    Container {
        event: ContainerEvent,
        subject: Subject,
        at: &'static Location<'static>,
    },
    /// A `tracing` event.
    Message {
        metadata: &'static Metadata<'static>,
        fields: String,
    },
}

/// What all calls from one place in the program share.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub pattern: &'static str,
    pub label: &'static str,
    pub backend: Backend,
    pub at: &'static Location<'static>,
    pub function: &'static Definition,
    pub combine: Option<&'static Definition>,
}

pub(crate) struct Call {
    pub site: Site,
    pub extents: Vec<usize>,
    pub axis: Option<usize>,
    pub reads: Vec<(Access, u64)>,
    pub writes: Vec<u64>,
    /// A hash of its other arguments.
    pub values: u64,
    pub stream: Option<u64>,
    pub fused: Vec<&'static str>,
    pub choice: Option<Choice>,
    pub lack: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Elementwise,
    Random,
    Scalar,
}

#[derive(Clone, Copy)]
pub struct Subject {
    pub id: u64,
    pub name: &'static str,
    pub len: usize,
    /// On a GPU.
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    ToGpu,
    ToHost,
}

#[derive(Clone, Copy)]
pub(crate) enum ContainerEvent {
    Allocate,
    Name,
    Free,
    Read,
    Write,
    /// None unless it is a number.
    Value(Option<f64>),
}

/// A call's start and end on the GPU, in the host's nanoseconds.
pub(crate) struct GpuSpan {
    pub ticket: u64,
    pub time: [i64; 2],
}

/// What `auto` made of a call.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub backend: Backend,
    pub reason: &'static str,
    /// By back end, with the transfers that recur there.
    pub expected: [Option<f64>; 3],
}
