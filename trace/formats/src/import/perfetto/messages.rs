//! The parts of `perfetto_trace.proto` that are read.
//!
//! Texts are bytes, since one that is not UTF-8 must not cost its event. Lists of large messages stay
//! encoded until their turn, so that a packet never takes much more memory than its length.

use bytes::Bytes;
use prost::Message;

use super::samples::{Callstack, Frame, Mapping, PerfSample, StreamedSamples};

/// The numbers of a message's fields, up to one that is malformed.
pub(super) fn fields(message: &[u8]) -> impl Iterator<Item = u32> {
    crate::import::protobuf::fields(message).map(|(number, _)| number)
}

#[derive(Message)]
pub(super) struct Packet {
    #[prost(message, optional, boxed, tag = "1")]
    pub kernel_events: Option<Box<KernelEvents>>,
    #[prost(message, optional, boxed, tag = "2")]
    pub tree: Option<Box<ProcessTree>>,
    #[prost(message, optional, tag = "6")]
    pub snapshot: Option<Snapshot>,
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(bytes = "bytes", optional, tag = "11")]
    pub event: Option<Bytes>,
    #[prost(message, optional, boxed, tag = "12")]
    pub interned: Option<Box<Interned>>,
    #[prost(uint32, tag = "13")]
    pub flags: u32,
    #[prost(bool, tag = "41")]
    pub is_cleared: bool,
    #[prost(bool, tag = "42")]
    pub follows_loss: bool,
    #[prost(message, optional, boxed, tag = "43")]
    pub process: Option<Box<Process>>,
    #[prost(message, optional, boxed, tag = "44")]
    pub thread: Option<Box<Thread>>,
    #[prost(bytes = "vec", optional, tag = "50")]
    pub deflated: Option<Vec<u8>>,
    #[prost(message, optional, boxed, tag = "54")]
    pub streamed_samples: Option<Box<StreamedSamples>>,
    #[prost(uint32, optional, tag = "58")]
    pub clock: Option<u32>,
    #[prost(message, optional, tag = "59")]
    pub defaults: Option<Defaults>,
    #[prost(message, optional, boxed, tag = "60")]
    pub descriptor: Option<Box<Descriptor>>,
    #[prost(message, optional, boxed, tag = "66")]
    pub sample: Option<Box<PerfSample>>,
    #[prost(message, optional, boxed, tag = "82")]
    pub translations: Option<Box<Translations>>,
    #[prost(uint32, tag = "98")]
    pub machine: u32,
    #[prost(bytes = "vec", optional, tag = "133")]
    pub zstd: Option<Vec<u8>>,
}

impl Packet {
    pub const CLEARS_STATE: u32 = 1;
    pub const NEEDS_STATE: u32 = 2;

    /// Whether a field is read, or only says where the packet is from.
    pub fn knows(field: u32) -> bool {
        matches!(field, 1..=3 | 6 | 8 | 10..=13 | 36 | 41..=44 | 50 | 54 | 58..=60 | 66 | 79 | 82 | 87 | 98 | 133)
    }
}

#[derive(Message)]
pub(super) struct Snapshot {
    #[prost(message, repeated, tag = "1")]
    pub readings: Vec<Reading>,
    #[prost(uint32, optional, tag = "2")]
    pub primary: Option<u32>,
}

#[derive(Message)]
pub(super) struct Reading {
    #[prost(uint32, tag = "1")]
    pub clock: u32,
    #[prost(uint64, tag = "2")]
    pub timestamp: u64,
    #[prost(bool, tag = "3")]
    pub is_incremental: bool,
    #[prost(uint64, tag = "4")]
    pub unit_ns: u64,
}

#[derive(Message)]
pub(super) struct Defaults {
    #[prost(message, optional, tag = "11")]
    pub event: Option<EventDefaults>,
    #[prost(uint32, optional, tag = "58")]
    pub clock: Option<u32>,
}

#[derive(Message)]
pub(super) struct EventDefaults {
    #[prost(uint64, optional, tag = "11")]
    pub track: Option<u64>,
    #[prost(uint64, repeated, tag = "31")]
    pub whole_counters: Vec<u64>,
    #[prost(uint64, repeated, tag = "45")]
    pub real_counters: Vec<u64>,
}

#[derive(Message)]
pub(super) struct Interned {
    #[prost(message, repeated, tag = "1")]
    pub categories: Vec<Text>,
    #[prost(message, repeated, tag = "2")]
    pub names: Vec<Text>,
    #[prost(message, repeated, tag = "3")]
    pub keys: Vec<Text>,
    #[prost(bytes = "vec", repeated, tag = "4")]
    pub sites: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "5")]
    pub functions: Vec<Text>,
    #[prost(message, repeated, tag = "6")]
    pub frames: Vec<Frame>,
    #[prost(message, repeated, tag = "7")]
    pub stacks: Vec<Callstack>,
    #[prost(message, repeated, tag = "17")]
    pub path_parts: Vec<Text>,
    #[prost(message, repeated, tag = "19")]
    pub mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "20")]
    pub log_bodies: Vec<Text>,
    #[prost(message, repeated, tag = "29")]
    pub values: Vec<Text>,
}

#[derive(Message)]
pub(super) struct Text {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(bytes = "vec", tag = "2")]
    pub text: Vec<u8>,
}

/// A `SourceLocation`.
#[derive(Message)]
pub(super) struct Site {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(bytes = "vec", tag = "2")]
    pub file: Vec<u8>,
    #[prost(bytes = "vec", tag = "3")]
    pub function: Vec<u8>,
    #[prost(uint32, tag = "4")]
    pub line: u32,
}

#[derive(Message)]
pub(super) struct Descriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(bytes = "vec", optional, tag = "2")]
    pub name: Option<Vec<u8>>,
    #[prost(message, optional, tag = "3")]
    pub process: Option<Process>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<Thread>,
    #[prost(uint64, tag = "5")]
    pub parent: u64,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<Counter>,
    #[prost(bytes = "vec", optional, tag = "10")]
    pub static_name: Option<Vec<u8>>,
    #[prost(int32, tag = "11")]
    pub ordering: i32,
    #[prost(int32, tag = "12")]
    pub rank: i32,
    #[prost(bytes = "vec", optional, tag = "13")]
    pub atrace_name: Option<Vec<u8>>,
    #[prost(int32, tag = "15")]
    pub merging: i32,
    #[prost(bytes = "vec", tag = "16")]
    pub merge_key: Vec<u8>,
    #[prost(uint64, tag = "17")]
    pub merge_number: u64,
    /// Present if its events are states.
    #[prost(bytes = "vec", optional, tag = "18")]
    pub states: Option<Vec<u8>>,
}

impl Descriptor {
    pub const BY_NAME: i32 = 1;
    pub const BY_TIME: i32 = 2;
    pub const NEVER_MERGES: i32 = 2;
    pub const MERGES_BY_KEY: i32 = 3;
}

#[derive(Message)]
pub(super) struct Process {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub command: Vec<Vec<u8>>,
    #[prost(int32, tag = "3")]
    pub rank: i32,
    #[prost(bytes = "vec", tag = "6")]
    pub name: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Thread {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(int64, tag = "2")]
    pub tid: i64,
    #[prost(int32, tag = "3")]
    pub rank: i32,
    #[prost(bytes = "vec", tag = "5")]
    pub name: Vec<u8>,
    #[prost(int64, tag = "6")]
    pub reference_us: i64,
}

#[derive(Message)]
pub(super) struct ProcessTree {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub processes: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub threads: Vec<Bytes>,
}

#[derive(Message)]
pub(super) struct ListedProcess {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(bytes = "vec", repeated, tag = "3")]
    pub command: Vec<Vec<u8>>,
}

#[derive(Message)]
pub(super) struct ListedThread {
    #[prost(int32, tag = "1")]
    pub tid: i32,
    #[prost(bytes = "vec", tag = "2")]
    pub name: Vec<u8>,
    #[prost(int32, tag = "3")]
    pub pid: i32,
}

/// A `TranslationTable`.
#[derive(Message)]
pub(super) struct Translations {
    #[prost(message, optional, tag = "4")]
    pub slice_names: Option<Glossary>,
}

#[derive(Message)]
pub(super) struct Glossary {
    #[prost(message, repeated, tag = "1")]
    pub entries: Vec<Translation>,
}

#[derive(Message)]
pub(super) struct Translation {
    #[prost(bytes = "vec", tag = "1")]
    pub from: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub to: Vec<u8>,
}

/// An `FtraceEventBundle`.
#[derive(Message)]
pub(super) struct KernelEvents {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub events: Vec<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub scheduling: Option<Bytes>,
    /// One moment on both clocks, if the kernel's trace does not use the boot clock.
    #[prost(int64, tag = "6")]
    pub own_time: i64,
    #[prost(int64, tag = "7")]
    pub boot_time: i64,
}

#[derive(Message)]
pub(super) struct KernelEvent {
    #[prost(uint64, tag = "1")]
    pub timestamp: u64,
    #[prost(uint32, tag = "2")]
    pub tid: u32,
    #[prost(message, optional, tag = "3")]
    pub print: Option<Print>,
}

#[derive(Message)]
pub(super) struct Print {
    #[prost(bytes = "vec", tag = "2")]
    pub text: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Counter {
    /// Above 0 for a thread's CPU time or instructions.
    #[prost(int32, tag = "1")]
    pub built_in: i32,
    #[prost(int64, tag = "4")]
    pub multiplier: i64,
    #[prost(bool, tag = "5")]
    pub is_incremental: bool,
}

#[derive(Message)]
pub(super) struct TrackEvent {
    #[prost(int64, optional, tag = "1")]
    pub delta_us: Option<i64>,
    #[prost(uint64, repeated, tag = "3")]
    pub category_ids: Vec<u64>,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub annotations: Vec<Bytes>,
    #[prost(message, optional, tag = "5")]
    pub task: Option<Task>,
    #[prost(message, optional, boxed, tag = "6")]
    pub legacy: Option<Box<Legacy>>,
    #[prost(int32, tag = "9")]
    pub kind: i32,
    #[prost(uint64, optional, tag = "10")]
    pub name_id: Option<u64>,
    #[prost(uint64, optional, tag = "11")]
    pub track: Option<u64>,
    #[prost(int64, repeated, tag = "12")]
    pub whole_values: Vec<i64>,
    #[prost(int64, optional, tag = "16")]
    pub absolute_us: Option<i64>,
    #[prost(message, optional, tag = "21")]
    pub log: Option<Log>,
    #[prost(bytes = "vec", repeated, tag = "22")]
    pub categories: Vec<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "23")]
    pub name: Option<Vec<u8>>,
    #[prost(int64, tag = "30")]
    pub whole_value: i64,
    #[prost(uint64, repeated, tag = "31")]
    pub whole_counters: Vec<u64>,
    #[prost(message, optional, boxed, tag = "33")]
    pub site: Option<Box<Site>>,
    #[prost(uint64, optional, tag = "34")]
    pub site_id: Option<u64>,
    #[prost(uint64, repeated, tag = "36")]
    pub old_flows: Vec<u64>,
    #[prost(uint64, repeated, tag = "42")]
    pub old_ending_flows: Vec<u64>,
    #[prost(double, optional, tag = "44")]
    pub real_value: Option<f64>,
    #[prost(uint64, repeated, tag = "45")]
    pub real_counters: Vec<u64>,
    #[prost(double, repeated, tag = "46")]
    pub real_values: Vec<f64>,
    #[prost(fixed64, repeated, tag = "47")]
    pub flows: Vec<u64>,
    #[prost(fixed64, repeated, tag = "48")]
    pub ending_flows: Vec<u64>,
}

impl TrackEvent {
    pub const BEGIN: i32 = 1;
    pub const END: i32 = 2;
    pub const INSTANT: i32 = 3;
    pub const COUNTER: i32 = 4;
    pub const STATE: i32 = 5;

    pub fn knows(field: u32) -> bool {
        matches!(field, 1 | 3..=6 | 9..=12 | 16 | 21..=23 | 30 | 31 | 33 | 34 | 36 | 42 | 44..=48)
    }
}

#[derive(Message)]
pub(super) struct Task {
    #[prost(uint64, tag = "1")]
    pub posted_from: u64,
}

#[derive(Message)]
pub(super) struct Log {
    #[prost(uint64, tag = "2")]
    pub body: u64,
}

/// An event of Chrome's JSON, as older macros still write it.
#[derive(Message)]
pub(super) struct Legacy {
    #[prost(uint64, optional, tag = "1")]
    pub name_id: Option<u64>,
    #[prost(int32, tag = "2")]
    pub phase: i32,
    #[prost(int64, optional, tag = "3")]
    pub duration_us: Option<i64>,
    #[prost(uint64, optional, tag = "6")]
    pub id: Option<u64>,
    #[prost(bytes = "vec", tag = "7")]
    pub scope: Vec<u8>,
    #[prost(uint64, tag = "8")]
    pub bind_id: u64,
    #[prost(uint64, optional, tag = "10")]
    pub local_id: Option<u64>,
    #[prost(uint64, optional, tag = "11")]
    pub global_id: Option<u64>,
    #[prost(bool, tag = "12")]
    pub binds_to_enclosing: bool,
    /// 1 is in, 2 out and 3 both.
    #[prost(int32, tag = "13")]
    pub flow_direction: i32,
    #[prost(int32, optional, tag = "18")]
    pub pid: Option<i32>,
    #[prost(int32, optional, tag = "19")]
    pub tid: Option<i32>,
}

#[derive(Message)]
pub(super) struct Annotation {
    #[prost(uint64, optional, tag = "1")]
    pub key_id: Option<u64>,
    #[prost(bool, optional, tag = "2")]
    pub truth: Option<bool>,
    #[prost(uint64, optional, tag = "3")]
    pub unsigned: Option<u64>,
    #[prost(int64, optional, tag = "4")]
    pub signed: Option<i64>,
    #[prost(double, optional, tag = "5")]
    pub real: Option<f64>,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub text: Option<Bytes>,
    #[prost(uint64, optional, tag = "7")]
    pub pointer: Option<u64>,
    #[prost(bytes = "bytes", optional, tag = "8")]
    pub nested: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "9")]
    pub json: Option<Bytes>,
    #[prost(bytes = "bytes", tag = "10")]
    pub key: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "11")]
    pub members: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "12")]
    pub items: Vec<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "14")]
    pub message: Option<Bytes>,
    #[prost(uint64, optional, tag = "17")]
    pub text_id: Option<u64>,
}

/// The older form of an annotation's value.
#[derive(Message)]
pub(super) struct Nested {
    /// 1 is a dictionary and 2 an array.
    #[prost(int32, tag = "1")]
    pub kind: i32,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub keys: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub members: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub items: Vec<Bytes>,
    #[prost(int64, optional, tag = "5")]
    pub signed: Option<i64>,
    #[prost(double, optional, tag = "6")]
    pub real: Option<f64>,
    #[prost(bool, optional, tag = "7")]
    pub truth: Option<bool>,
    #[prost(bytes = "bytes", optional, tag = "8")]
    pub text: Option<Bytes>,
}
