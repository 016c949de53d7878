//! The databases of rocmProfileData, by its `tableSchema.cmd`.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Event, FlowPhase, PlaceId, PlaceKind};
use tracescape_core::model::ArgsId;
use tracescape_core::{LabelId, Nanos};

use super::{Correlations, KERNEL, Lane, RANGE, copy_label, direction};
use crate::import::arguments::Arguments;
use crate::import::database::{Database, Lookup, Row, times};
use crate::import::format::{Fault, Import};
use crate::import::places::{self, Places};

const OPS: &str = "rocpd_op";
const OP_COLUMNS: [&str; 6] = ["start", "end", "gpuId", "queueId", "description_id", "opType_id"];
/// The tables that say more of some calls, with their columns and our keys for them.
const DETAILS: [(&str, &[&str], &[&str]); 2] = [
    ("rocpd_copyapi", &["stream", "size"], &["stream", "bytes"]),
    ("rocpd_kernelapi", KERNEL_DETAILS, KERNEL_DETAILS),
];
const KERNEL_DETAILS: &[&str] =
    &["stream", "gridX", "gridY", "gridZ", "workgroupX", "workgroupY", "workgroupZ"];

struct Reader<'a> {
    builder: &'a mut Builder,
    host: PlaceId,
    places: Places,
    strings: Lookup<'a>,
    /// By the ids of a call's name, or of an operation's description and type.
    labels: FxHashMap<[Option<i64>; 2], LabelId>,
}

pub(super) fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let (database, file) = Database::open(input, source, builder)?;
    let (host, correlations) = (places::host_of(builder, source), Correlations::of(builder, source.index));
    let strings = database.lookup("rocpd_string", "id", &["string"]);
    let mut reader =
        Reader { builder, host, places: Places::default(), strings, labels: FxHashMap::default() };
    let mut warnings = database.each_event(OPS, &OP_COLUMNS, |row| {
        reader.operation(row).map(|(event, end)| reader.builder.slice(event, end))
    });
    let mut operations = database.lookup(OPS, "id", &OP_COLUMNS);
    warnings.absorb(database.each_event("rocpd_api_ops", &["api_id", "op_id"], |link| {
        let (event, _) = operations
            .get(link.whole(1), |row| reader.operation(row).ok())
            .ok_or("Links to missing operations were skipped")?;
        correlations.point(reader.builder, FlowPhase::Branch, event, link.whole(0));
        Ok(())
    }));
    file.advance(input.progress(), 0.5)?;

    // Version 3 keeps the texts that are used once apart.
    let table = if database.has_table("rocpd_ustring") { "rocpd_ustring" } else { "rocpd_string" };
    let (mut texts, mut arguments) = (database.lookup(table, "id", &["string"]), Arguments::default());
    let mut details =
        DETAILS.map(|(table, columns, keys)| (database.lookup(table, "api_ptr_id", columns), keys));
    warnings.absorb(database.each_event(
        "rocpd_api",
        &["start", "end", "pid", "tid", "apiName_id", "args_id", "id"],
        |row| {
            let (time, end) = times(row)?;
            let process = reader.places.process(reader.builder, host, row.whole(2).unwrap_or(0));
            let place = reader.places.thread(reader.builder, process, row.whole(3).unwrap_or(0));
            let (mut label, said) = (
                reader.call(row.whole(4)),
                texts.get(row.whole(5), |row| Some(row.name(0))).unwrap_or_default(),
            );
            arguments.clear();
            if reader.builder.category(label) == RANGE {
                label = reader.builder.label(&said, RANGE);
            } else if !said.is_empty() {
                arguments.add("args", &said);
            }
            details.iter_mut().find_map(|(table, keys)| {
                table.get(row.whole(6), |row| {
                    keys.iter().enumerate().for_each(|(column, key)| arguments.add(key, &row.json(column)));
                    Some(())
                })
            });
            let event = Event { place, time, label, args: reader.builder.args(arguments.json()) };
            correlations.call(reader.builder, event, end, row.whole(6));
            Ok(())
        },
    ));
    let mut counters = FxHashMap::default();
    warnings.absorb(database.each_event(
        "rocpd_monitor",
        &["start", "end", "deviceType", "deviceId", "monitorType", "value"],
        |row| {
            let value = row.json(5).and_then(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()));
            let (time, value) =
                (times(row)?.0, value.ok_or("Readings of the monitor that are no numbers were skipped")?);
            let device =
                reader.places.of(reader.builder, (host, PlaceKind::Device, (2, 0)), || "monitor".to_owned());
            let add =
                |name: &String| reader.builder.add_place(PlaceKind::Counter, Some(device), name.clone());
            let counter = *counters
                .entry(format!("{} {} {}", row.name(2), row.whole(3).unwrap_or(0), row.name(4)))
                .or_insert_with_key(add);
            reader.builder.sample(counter, time, value);
            Ok(())
        },
    ));
    for (table, kind) in
        [("rocpd_counter", "hardware counters of kernels"), ("rocpd_stackframe", "frames of calls' stacks")]
    {
        reader.builder.leave_out(kind, database.row_count(table));
    }
    reader.builder.warnings.absorb(warnings);
    file.advance(input.progress(), 0.5).map(|()| 0)
}

impl Reader<'_> {
    fn string(&mut self, id: Option<i64>) -> String {
        super::string(&mut self.strings, id, self.builder)
    }

    fn call(&mut self, id: Option<i64>) -> LabelId {
        self.labels.get(&[id, None]).copied().unwrap_or_else(|| {
            let name = self.string(id);
            let category = match &*name {
                "UserMarker" => RANGE,
                _ if name.ends_with("Table::writeRows") || name.ends_with("_activity_callback") => "tracing",
                _ => "hip",
            };
            *self.labels.entry([id, None]).or_insert(self.builder.label(&name, category))
        })
    }

    fn operation(&mut self, row: &Row) -> Result<(Event, Option<Nanos>), Fault> {
        let ((time, end), [gpu, queue]) = (times(row)?, [2, 3].map(|column| row.whole(column).unwrap_or(0)));
        let gpu =
            self.places.of(self.builder, (self.host, PlaceKind::Device, (1, gpu)), || format!("GPU {gpu}"));
        let place = Lane::Queue(queue).place(&mut self.places, self.builder, gpu);
        let ids = [row.whole(4), row.whole(5).or(Some(0))];
        let label = self.labels.get(&ids).copied().unwrap_or_else(|| {
            let [description, kind] = ids.map(|id| self.string(id));
            let label = match &*kind {
                _ if direction(&kind).is_some() || kind.starts_with("Copy") => {
                    copy_label(self.builder, &kind, false)
                }
                "FillBuffer" | "Memset" => self.builder.label(&kind, "gpu_memset"),
                "Memcpy" => self.builder.label(&kind, "gpu_memcpy"),
                "Barrier" | "Marker" => self.builder.label(&kind, "cuda_sync"),
                _ => self.builder.label(if description.is_empty() { &kind } else { &description }, KERNEL),
            };
            *self.labels.entry(ids).or_insert(label)
        });
        Ok((Event { place, time, label, args: ArgsId::NONE }, end))
    }
}
