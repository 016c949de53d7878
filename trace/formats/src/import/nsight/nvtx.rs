//! The ranges and marks that a program makes through NVTX, and the names that it gives.

use rustc_hash::FxHashMap;
use serde_json::Value;
use tracescape_core::builder::Event;

use super::places::{Key, global_pid};
use super::reader::Reader;
use crate::import::database::Row;
use crate::import::database::times;
use crate::import::lines::name;

pub(super) const TABLE: &str = "NVTX_EVENTS";

const COLUMNS: [&str; 8] =
    ["start", "end", "eventType", "globalTid", "text", "textId", "domainId", "category"];
const PAYLOADS: [&str; 7] =
    ["uint64Value", "int64Value", "doubleValue", "uint32Value", "int32Value", "floatValue", "jsonText"];

/// What PyTorch's `emit_nvtx` appends to an operator's name, in this order.
const OPERATOR_DETAILS: [&str; 4] = ["seq", "op_id", "sizes", "input_op_ids"];

enum Kind {
    Mark,
    /// It nests on its thread.
    Pushed,
    /// It may overlap others, and end on another thread.
    Started,
    CategoryName,
    ThreadName,
    DomainName,
    DomainEnd,
}

/// From `ENUM_NSYS_EVENT_TYPE`. Those from 64 to 71 were imported from text files.
fn kind(row: &Row) -> Option<Kind> {
    Some(match row.whole(2)? {
        34 | 65 => Kind::Mark,
        35 | 59 | 66 | 70 => Kind::Pushed,
        37 | 60 | 68 | 71 => Kind::Started,
        33 | 64 => Kind::CategoryName,
        39 => Kind::ThreadName,
        75 => Kind::DomainName,
        76 => Kind::DomainEnd,
        _ => return None,
    })
}

fn text(reader: &mut Reader, row: &Row) -> String {
    row.text(4).map(name).or_else(|| Some(reader.string(row.whole(5)?))).unwrap_or_default()
}

/// Parts `aten::mm, seq = 3, op_id = 7`. With its ids, each call would have a name of its own.
fn name_and_details(mut text: &str) -> (&str, Vec<(&'static str, Value)>) {
    let mut details = Vec::new();
    for key in OPERATOR_DETAILS.into_iter().rev() {
        let Some((before, value)) = text.rsplit_once(" = ") else { break };
        if let Some(name) = before.strip_suffix(key).and_then(|before| before.strip_suffix(", ")) {
            details.push((key, value.parse::<i64>().map_or_else(|_| value.into(), Value::from)));
            text = name;
        }
    }
    (text, details)
}

pub(super) fn read(reader: &mut Reader) {
    // By process, domain and category. A name comes before its uses.
    let mut names: FxHashMap<(i64, i64, Option<i64>), String> = FxHashMap::default();
    reader.each_event(TABLE, &[&COLUMNS[..], &PAYLOADS].concat(), |reader, row| {
        let Some(kind) = kind(row) else {
            reader.builder.leave_out("rows of other types in NVTX_EVENTS", 1);
            return Ok(());
        };
        let (thread, domain, category) = (row.whole(3).unwrap_or(0), row.whole(6).unwrap_or(0), row.whole(7));
        let (process, text) = (global_pid(thread), text(reader, row));
        match kind {
            Kind::DomainName => _ = names.insert((process, domain, None), text),
            Kind::CategoryName => _ = names.insert((process, domain, category.or(Some(0))), text),
            Kind::ThreadName => reader.places.given_names.push((Key::Thread(thread), text)),
            Kind::DomainEnd => {}
            Kind::Mark | Kind::Pushed | Kind::Started => {
                let (time, end) = times(row)?;
                let shared =
                    [("domain", Some(None)), ("nvtx_category", category.map(Some))].into_iter().filter_map(
                        |(key, category)| Some((key, names.get(&(process, domain, category?))?.as_str())),
                    );
                let shared = Value::from_iter(shared).to_string();
                let (name, details) = name_and_details(&text);
                let shared = if shared == "{}" { "" } else { shared.as_str() };
                let label = reader.builder.label_with(name, "nvtx", shared.as_bytes());
                let key =
                    if matches!(kind, Kind::Started) { Key::Ranges(process) } else { Key::Thread(thread) };
                let payloads = (COLUMNS.len()..).take(PAYLOADS.len()).filter_map(|column| row.json(column));
                let args =
                    reader.arguments_of(details.into_iter().chain(payloads.map(|value| ("payload", value))));
                let event = Event { place: reader.places.of(reader.builder, key), time, label, args };
                match kind {
                    Kind::Mark => reader.builder.instant(event),
                    _ => reader.builder.slice(event, end),
                }
            }
        }
        Ok(())
    });
}
