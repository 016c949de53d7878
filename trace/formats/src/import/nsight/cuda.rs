//! The work of the GPU's streams, and the calls of the threads that launched it. Names and categories
//! are those of PyTorch's profiler, which the analyses know.

use tracescape_core::LabelId;
use tracescape_core::builder::{Anchor, Binding, Event};

use super::places::{Key, global_pid};
use super::reader::Reader;
use crate::import::database::Row;
use crate::import::database::times;

struct StreamTable {
    name: &'static str,
    /// The columns that `label` reads, from [`NAMING`] on.
    naming: &'static [&'static str],
    label: fn(&mut Reader, &Row) -> LabelId,
    arguments: &'static [&'static str],
}

const STREAM_COLUMNS: [&str; 6] = ["start", "end", "globalPid", "deviceId", "streamId", "correlationId"];
const NAMING: usize = STREAM_COLUMNS.len();

const STREAM_TABLES: [StreamTable; 4] = [
    StreamTable {
        name: "CUPTI_ACTIVITY_KIND_KERNEL",
        naming: &["demangledName", "shortName"],
        label: |reader, row| reader.label(row.whole(NAMING).or(row.whole(NAMING + 1)), "kernel", |name| name),
        arguments: &[
            "gridX",
            "gridY",
            "gridZ",
            "blockX",
            "blockY",
            "blockZ",
            "registersPerThread",
            "staticSharedMemory",
            "dynamicSharedMemory",
            "correlationId",
        ],
    },
    StreamTable {
        name: "CUPTI_ACTIVITY_KIND_MEMCPY",
        naming: &["copyKind", "srcKind", "dstKind"],
        label: |reader, row| {
            let [from, to] = [1, 2].map(|column| word(&MEMORIES, row.whole(NAMING + column)));
            let name = format!("Memcpy {} ({from} -> {to})", word(&COPIES, row.whole(NAMING)));
            reader.builder.label(&name, "gpu_memcpy")
        },
        arguments: &["bytes", "correlationId"],
    },
    StreamTable {
        name: "CUPTI_ACTIVITY_KIND_MEMSET",
        naming: &["memKind"],
        label: |reader, row| {
            reader.builder.label(&format!("Memset ({})", word(&MEMORIES, row.whole(NAMING))), "gpu_memset")
        },
        arguments: &["bytes", "value", "correlationId"],
    },
    StreamTable {
        name: "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        naming: &["graphId"],
        label: |reader, row| {
            reader.builder.label(&format!("CUDA graph {}", row.whole(NAMING).unwrap_or(0)), "kernel")
        },
        arguments: &["correlationId"],
    },
];

/// `ENUM_CUDA_MEMCPY_OPER` and `ENUM_CUDA_MEM_KIND`, which older exports lack.
const COPIES: [&str; 14] = [
    "Unknown",
    "HtoD",
    "DtoH",
    "HtoA",
    "AtoH",
    "AtoA",
    "AtoD",
    "DtoA",
    "DtoD",
    "HtoH",
    "PtoP",
    "unified HtoD",
    "unified DtoH",
    "unified DtoD",
];
const MEMORIES: [&str; 7] =
    ["Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"];

fn word(words: &[&'static str], number: Option<i64>) -> &'static str {
    number.and_then(|number| words.get(usize::try_from(number).ok()?)).unwrap_or(&"Unknown")
}

/// The table, the category, and the arguments.
const CALL_TABLES: [(&str, &str, &[&str]); 5] = [
    ("CUPTI_ACTIVITY_KIND_RUNTIME", "cuda_runtime", &["correlationId", "returnValue"]),
    ("CUBLAS_EVENTS", "cublas", &[]),
    ("CUDNN_EVENTS", "cudnn", &[]),
    ("OSRT_API", "os_runtime", &["returnValue"]),
    ("PROFILER_OVERHEAD", "tracing", &[]),
];

/// Work on a stream, until its launch is found.
pub(super) struct Launched {
    /// Correlation ids count within a process.
    correlation: (i64, i64),
    anchor: Option<Anchor>,
}

fn anchor(event: Event) -> Anchor {
    Anchor { place: event.place, time: event.time, binding: Binding::Labelled(event.label) }
}

pub(super) fn read_streams(reader: &mut Reader) -> Vec<Launched> {
    let mut launched = Vec::new();
    for table in STREAM_TABLES {
        let columns = [&STREAM_COLUMNS, table.naming, table.arguments].concat();
        reader.each_event(table.name, &columns, |reader, row| {
            let (time, end) = times(row)?;
            let [process, device, stream, id] = [2, 3, 4, 5].map(|column| row.whole(column).unwrap_or(0));
            let event = Event {
                place: reader.places.of(reader.builder, Key::Stream(process, device, stream)),
                time,
                label: (table.label)(reader, row),
                args: reader.arguments(row, NAMING + table.naming.len(), table.arguments),
            };
            reader.builder.slice(event, end);
            // The driver moves unified memory unasked.
            launched.extend(
                (id != 0).then(|| Launched { correlation: (process, id), anchor: Some(anchor(event)) }),
            );
            Ok(())
        });
    }
    launched.sort_by_key(|work| work.correlation);
    launched
}

/// Without the version in `cudaLaunchKernel_v7000`.
fn unversioned(name: &str) -> &str {
    let is_version = |digits: &str| digits.len() >= 4 && digits.bytes().all(|digit| digit.is_ascii_digit());
    name.rsplit_once("_v").filter(|(_, digits)| is_version(digits)).map_or(name, |(bare, _)| bare)
}

pub(super) fn read_calls(reader: &mut Reader, launched: &mut [Launched]) {
    let launch = reader.builder.label("launch", "cuda");
    for (table, category, arguments) in CALL_TABLES {
        let columns = ["start", "end", "globalTid", "correlationId", "nameId"];
        reader.each_event(table, &[&columns, arguments].concat(), |reader, row| {
            let ((time, end), thread) = (times(row)?, row.whole(2).unwrap_or(0));
            let event = Event {
                place: reader.places.of(reader.builder, Key::Thread(thread)),
                time,
                label: reader.label(row.whole(4), category, unversioned),
                args: reader.arguments(row, columns.len(), arguments),
            };
            reader.builder.slice(event, end);
            // One launch of a graph has many kernels. The driver's call within the runtime's has its id too.
            let correlation = (global_pid(thread), row.whole(3).unwrap_or(0));
            let first = launched.partition_point(|work| work.correlation < correlation);
            let own = launched[first..].iter_mut().take_while(|work| work.correlation == correlation);
            for work in own.map_while(|work| work.anchor.take()) {
                reader.builder.flow(anchor(event), work, launch);
            }
            Ok(())
        });
    }
    // As when the recording began while the work was queued.
    let unlinked = launched.iter().filter(|work| work.anchor.is_some()).count();
    reader.builder.leave_out("links to launches that were not recorded", unlinked as u64);
}
