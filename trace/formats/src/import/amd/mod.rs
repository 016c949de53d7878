//! What AMD's profilers write. Names and categories are those of PyTorch's profiler, which the analyses know.

mod csv;
mod files;
mod rocpd;
mod rpd;

use memchr::memmem;
use tracescape_core::builder::{Anchor, Binding, Builder, Event, FlowPhase, PlaceId, PlaceKind};
use tracescape_core::{LabelId, Nanos};

use super::chrome::rules::numbered;
use super::database;
use super::format::{Format, HEAD_LEN};
use super::places::Places;

pub(super) const CSV: Format = Format {
    with_companions: files::one_output_each,
    ..Format::new("rocprof", csv::recognises, csv::import)
};
pub(super) const RPD: Format = Format::new("rpd", |head| has_table(head, "rocpd_op\""), rpd::import);
pub(super) const ROCPD: Format = Format::new("rocpd", |head| has_table(head, "rocpd_"), rocpd::import);

const RANGE: &str = "roctx";
const KERNEL: &str = "kernel";

fn has_table(head: &[u8], name: &str) -> bool {
    database::recognises(head) && memmem::find(&head[..head.len().min(HEAD_LEN)], name.as_bytes()).is_some()
}

/// From a database's `rocpd_string`.
fn string(strings: &mut database::Lookup, id: Option<i64>, builder: &mut Builder) -> String {
    strings.get(id, |row| Some(row.name(0))).unwrap_or_else(|| {
        let name = format!("#{}", id.unwrap_or(0));
        builder
            .warnings
            .count("Names are missing from rocpd_string, and are shown by their ids", || name.clone());
        name
    })
}

/// Of a call in one of rocprofv3's domains, such as `HIP_RUNTIME_API_EXT`.
fn category_of(domain: &str) -> String {
    match domain.split('_').next().unwrap_or_default() {
        "MARKER" => RANGE.to_owned(),
        library => library.to_ascii_lowercase(),
    }
}

/// `HtoD` for `MEMORY_COPY_HOST_TO_DEVICE` and for `CopyHostToDevice`.
fn direction(operation: &str) -> Option<&'static str> {
    let plain = operation.replace('_', "").to_ascii_lowercase();
    let all = [
        ("hosttodevice", "HtoD"),
        ("devicetohost", "DtoH"),
        ("devicetodevice", "DtoD"),
        ("hosttohost", "HtoH"),
    ];
    all.into_iter().find(|(words, _)| plain.ends_with(words)).map(|(_, short)| short)
}

/// A copy from one GPU to another is `PtoP`.
fn copy_label(builder: &mut Builder, operation: &str, leaves_device: bool) -> LabelId {
    let name = match direction(operation) {
        Some("DtoD") if leaves_device => "Memcpy PtoP".to_owned(),
        Some(short) => format!("Memcpy {short}"),
        None => operation.to_owned(),
    };
    builder.label(&name, "gpu_memcpy")
}

/// Where on a GPU its work ran.
#[derive(Clone, Copy)]
enum Lane {
    Stream(i64),
    Queue(i64),
    Copies,
}

impl Lane {
    fn place(self, places: &mut Places, builder: &mut Builder, gpu: PlaceId) -> PlaceId {
        let key = match self {
            Self::Stream(id) => (0, id),
            Self::Queue(id) => (1, id),
            Self::Copies => (2, 0),
        };
        places.of(builder, (gpu, PlaceKind::Queue, key), || match self {
            Self::Stream(id) => format!("stream {id}"),
            Self::Queue(id) => format!("queue {id}"),
            Self::Copies => "copies".to_owned(),
        })
    }
}

/// The correlation ids of one process.
#[derive(Clone, Copy)]
struct Correlations {
    base: u64,
    launch: LabelId,
}

impl Correlations {
    fn of(builder: &mut Builder, process: impl std::hash::Hash) -> Self {
        Self { base: numbered(0, ("amd", process)), launch: builder.label("launch", "hip") }
    }

    /// A call, a range or a mark on a thread.
    fn call(self, builder: &mut Builder, event: Event, end: Option<Nanos>, id: Option<i64>) {
        let is_range = builder.category(event.label) == RANGE;
        if is_range && end == Some(event.time) {
            return builder.instant(event);
        }
        builder.slice(event, end);
        // Where calls are not traced, a kernel has the id of the range around its launch.
        self.point(builder, FlowPhase::Offer, event, id.filter(|_| !is_range));
    }

    fn work(self, builder: &mut Builder, event: Event, end: Option<Nanos>, id: Option<i64>) {
        builder.slice(event, end);
        self.point(builder, FlowPhase::Branch, event, id);
    }

    fn point(self, builder: &mut Builder, phase: FlowPhase, event: Event, id: Option<i64>) {
        if let Some(id) = id.filter(|&id| id != 0) {
            let anchor =
                Anchor { place: event.place, time: event.time, binding: Binding::Labelled(event.label) };
            builder.flow_point(self.base.wrapping_add(id as u64), phase, anchor, self.launch);
        }
    }
}
