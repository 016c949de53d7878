//! rocprofv3's database, by version 3 of its `rocpd_tables.sql`. The names of one process's tables end in its id.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Event, PlaceId, PlaceKind};
use tracescape_core::model::{ArgsId, CLOCK_RANGE};
use tracescape_core::{LabelId, Nanos};

use super::{Correlations, KERNEL, Lane, RANGE, category_of, copy_label};
use crate::import::arguments::Arguments;
use crate::import::database::{Database, Lookup, Row, times};
use crate::import::format::{Fault, Import};
use crate::import::json::Raw;
use crate::import::places::{self, Places};

const KERNEL_ARGUMENTS: [&str; 9] = [
    "dispatch_id",
    "grid_size_x",
    "grid_size_y",
    "grid_size_z",
    "workgroup_size_x",
    "workgroup_size_y",
    "workgroup_size_z",
    "group_segment_size",
    "private_segment_size",
];
const LEFT_OUT: [(&str, &str); 3] =
    [("arg", "arguments of calls"), ("pmc_event", "hardware counters"), ("memory_allocate", "allocations")];

struct Reader<'a> {
    database: &'a Database<'a>,
    suffix: &'a str,
    builder: &'a mut Builder,
    host: PlaceId,
    places: Places,
    correlations: Correlations,
    strings: Lookup<'a>,
    events: Lookup<'a>,
    /// By the ids of their rows.
    processes: FxHashMap<i64, PlaceId>,
    threads: FxHashMap<i64, PlaceId>,
    gpus: FxHashMap<i64, PlaceId>,
    /// By the ids of name and category.
    calls: FxHashMap<[Option<i64>; 2], LabelId>,
    arguments: Arguments,
}

pub(super) fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let (database, file) = Database::open(input, source, builder)?;
    if database.tables().any(|table| table.starts_with("rocpd_timestamp")) {
        return Err("it is a rocpd database of a schema after version 3. Open what `rocpd convert -i FILE --output-format csv` makes of it".to_owned());
    }
    let suffixes = Vec::from_iter(database.tables().filter_map(|table| table.strip_prefix("rocpd_string")));
    for &suffix in &suffixes {
        let lookup =
            |table: &str, columns: &[&str]| database.lookup(&format!("rocpd_{table}{suffix}"), "id", columns);
        let (places, processes, threads, gpus, calls, arguments) = Default::default();
        let mut reader = Reader {
            database: &database,
            suffix,
            host: places::host_of(builder, source),
            correlations: Correlations::of(builder, (source.index, suffix)),
            strings: lookup("string", &["string"]),
            events: lookup("event", &["stack_id", "category_id", "extdata"]),
            builder,
            places,
            processes,
            threads,
            gpus,
            calls,
            arguments,
        };
        reader.read_places();
        reader.read_calls(lookup("track", &["tid", "name_id"]));
        reader.read_kernels(lookup("info_kernel_symbol", &["display_name", "kernel_name"]));
        reader.read_copies();
        LEFT_OUT.iter().for_each(|(table, kind)| {
            reader.builder.leave_out(kind, database.row_count(&format!("rocpd_{table}{suffix}")))
        });
        file.advance(input.progress(), 1.0 / suffixes.len() as f64)?;
    }
    Ok(0)
}

impl Reader<'_> {
    fn each(
        &mut self,
        table: &str,
        columns: &[&str],
        mut read: impl FnMut(&mut Self, &Row) -> Result<(), Fault>,
    ) {
        let warnings = self
            .database
            .each_event(&format!("rocpd_{table}{}", self.suffix), columns, |row| read(self, row));
        self.builder.warnings.absorb(warnings);
    }

    fn string(&mut self, id: Option<i64>) -> String {
        super::string(&mut self.strings, id, self.builder)
    }

    fn read_places(&mut self) {
        let whole = |row: &Row, column: usize| row.whole(column).unwrap_or(0);
        self.each("info_node", &["hostname"], |reader, row| {
            places::rename(reader.builder, reader.host, &row.name(0));
            Ok(())
        });
        self.each("info_process", &["id", "pid", "command"], |reader, row| {
            let process = reader.places.process(reader.builder, reader.host, whole(row, 1));
            places::rename(
                reader.builder,
                process,
                places::file_name(row.name(2).split(' ').next().unwrap_or_default()),
            );
            reader.builder.place(reader.host).qualifier = format!("({})", whole(row, 1));
            reader.processes.insert(whole(row, 0), process);
            Ok(())
        });
        self.each("info_thread", &["id", "pid", "tid", "name"], |reader, row| {
            let process = reader.processes.get(&whole(row, 1)).copied();
            let process =
                process.unwrap_or_else(|| reader.places.process(reader.builder, reader.host, whole(row, 1)));
            let thread = reader.places.thread(reader.builder, process, whole(row, 2));
            places::rename(reader.builder, thread, &row.name(3));
            reader.threads.insert(whole(row, 0), thread);
            Ok(())
        });
        self.each("info_agent", &["id", "type", "type_index"], |reader, row| {
            if row.text(1) == Some(b"GPU") {
                let (key, name) = ((1, whole(row, 2)), || format!("GPU {}", whole(row, 2)));
                reader.gpus.insert(
                    whole(row, 0),
                    reader.places.of(reader.builder, (reader.host, PlaceKind::Device, key), name),
                );
            }
            Ok(())
        });
    }

    fn thread(&mut self, id: Option<i64>) -> PlaceId {
        let id = id.unwrap_or(0);
        self.threads.get(&id).copied().unwrap_or_else(|| {
            let process = self.places.process(self.builder, self.host, 0);
            self.places.thread(self.builder, process, id)
        })
    }

    /// A range has the name of ROCTx's function, and its own in the event.
    fn call(
        &mut self,
        place: PlaceId,
        (time, end): (Nanos, Option<Nanos>),
        name: Option<i64>,
        event: Option<i64>,
    ) {
        let event = self.events.get(event, |row| {
            Some((
                row.whole(0),
                row.whole(1),
                Raw(row.text(2).unwrap_or_default()).member("message").text().into_owned(),
            ))
        });
        let (id, category, message) = event.unwrap_or_default();
        let label = self.calls.get(&[name, category]).copied().unwrap_or_else(|| {
            let [own, domain] = [name, category].map(|id| self.string(id));
            *self.calls.entry([name, category]).or_insert(self.builder.label(&own, &category_of(&domain)))
        });
        let label = if message.is_empty() { label } else { self.builder.label(&message, RANGE) };
        self.correlations.call(self.builder, Event { place, time, label, args: ArgsId::NONE }, end, id);
    }

    fn read_calls(&mut self, mut tracks: Lookup) {
        self.each("region", &["start", "end", "tid", "name_id", "event_id"], |reader, row| {
            let (times, thread) = (times(row)?, reader.thread(row.whole(2)));
            reader.call(thread, times, row.whole(3), row.whole(4));
            Ok(())
        });
        // Calls of no length.
        self.each("sample", &["timestamp", "track_id", "event_id"], |reader, row| {
            let time = row
                .whole(0)
                .filter(|time| CLOCK_RANGE.contains(time))
                .ok_or("Rows with an unusable time were skipped")?;
            let (thread, name) =
                tracks.get(row.whole(1), |track| Some((track.whole(0), track.whole(1)))).unwrap_or_default();
            match thread.map(|id| reader.thread(Some(id))) {
                Some(thread) => reader.call(thread, (time, Some(time)), name, row.whole(2)),
                None => reader.builder.leave_out("readings of no thread", 1),
            }
            Ok(())
        });
    }

    /// Its first columns are the times, the stream, the queue and the event.
    fn work(&mut self, row: &Row, agent: i64, label: LabelId) -> Result<(), Fault> {
        let ((time, end), name) = (times(row)?, || format!("GPU (agent {agent})"));
        let gpu = self.gpus.get(&agent).copied();
        let gpu = gpu.unwrap_or_else(|| {
            self.places.of(self.builder, (self.host, PlaceKind::Device, (2, agent)), name)
        });
        let lane = row.whole(2).map(Lane::Stream).or(row.whole(3).map(Lane::Queue)).unwrap_or(Lane::Copies);
        let (place, id) = (
            lane.place(&mut self.places, self.builder, gpu),
            self.events.get(row.whole(4), |event| event.whole(0)),
        );
        let args = self.builder.args(self.arguments.json());
        self.correlations.work(self.builder, Event { place, time, label, args }, end, id);
        Ok(())
    }

    fn read_kernels(&mut self, mut symbols: Lookup) {
        let (own, mut labels) = (
            ["start", "end", "stream_id", "queue_id", "event_id", "agent_id", "kernel_id"],
            FxHashMap::default(),
        );
        self.each("kernel_dispatch", &[&own[..], &KERNEL_ARGUMENTS].concat(), |reader, row| {
            let label = *labels.entry(row.whole(6)).or_insert_with_key(|&id| {
                let name = symbols.get(id, |symbol| {
                    [0, 1].map(|column| symbol.name(column)).into_iter().find(|name| !name.is_empty())
                });
                reader.builder.label(&name.unwrap_or_else(|| format!("kernel {}", id.unwrap_or(0))), KERNEL)
            });
            reader.arguments.clear();
            (own.len()..).zip(KERNEL_ARGUMENTS).for_each(|(column, key)| {
                _ = row.whole(column).map(|value| reader.arguments.add(key, &value))
            });
            reader.work(row, row.whole(5).unwrap_or(0), label)
        });
    }

    fn read_copies(&mut self) {
        let columns = [
            "start",
            "end",
            "stream_id",
            "queue_id",
            "event_id",
            "src_agent_id",
            "dst_agent_id",
            "name_id",
            "size",
        ];
        self.each("memory_copy", &columns, |reader, row| {
            let ([from, to], operation) =
                ([5, 6].map(|column| row.whole(column).unwrap_or(0)), reader.string(row.whole(7)));
            if operation.ends_with("HOST_TO_HOST") {
                reader.builder.leave_out("copies within the host", 1);
                return Ok(());
            }
            let label = copy_label(reader.builder, &operation, from != to);
            reader.arguments.clear().add("bytes", &row.whole(8));
            reader.work(row, if reader.gpus.contains_key(&from) { from } else { to }, label)
        });
    }
}
