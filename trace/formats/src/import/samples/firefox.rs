//! The Firefox profiler's formats, by its `docs-developer`: Gecko's, whose tables are rows, and the processed one that
//! samply writes too, whose tables are columns. Over its versions they have moved from the threads to `shared`.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Frames, Lasts, PlaceId};
use tracescape_core::{LabelId, Nanos};

use super::{NO_SUCH_STACK, UNKNOWN, index, nanos};
use crate::import::format::{Format, Import};
use crate::import::json::{self, Pulled, Puller};
use crate::import::lines::integer;
use crate::import::places::{self, Places};

pub(in crate::import) const FORMAT: Format = Format::new("firefox", recognises, import);

const MILLISECOND: f64 = 1e6;
const COLUMNS: [&str; 11] = [
    "stack",
    "time",
    "timeDeltas",
    "weight",
    "prefix",
    "prefixOffset",
    "frame",
    "location",
    "func",
    "name",
    "resource",
];

fn recognises(head: &[u8]) -> bool {
    let sets: [&[&str]; 5] = [
        &["libs", "breakpadId"],
        &["meta", "interval", "startTime"],
        &["stackTable"],
        &["label", "duration", "markers"],
        &["shared", "stringArray"],
    ];
    json::has_keys(head, &sets)
}

/// Null is NaN.
#[derive(Default)]
struct Table {
    columns: FxHashMap<&'static str, Vec<f64>>,
    weight_type: String,
}

impl Table {
    fn read(&mut self, file: &mut Puller) -> Pulled {
        let known = |key: &str| COLUMNS.into_iter().find(|own| *own == key);
        let number = |value: json::Raw| {
            integer(value.0).map_or_else(|| value.number().unwrap_or(f64::NAN), |own| own as f64)
        };
        // A row's cells by position, until the schema names them.
        let (mut schema, mut cells) = (Vec::new(), <[Vec<f64>; 4]>::default());
        let outcome = file.members(|file, key| match (key, known(key)) {
            ("schema", _) => file
                .value(|all| all.members(|key, at| schema.extend(known(&key.text()).zip(index(number(at)))))),
            ("data", _) => file.values(|row| {
                cells.iter_mut().for_each(|column| column.push(f64::NAN));
                let mut columns = cells.iter_mut().filter_map(|column| column.last_mut());
                row.items(|value| columns.next().into_iter().for_each(|cell| *cell = number(value)));
            }),
            ("weightType", _) => file.text().map(|own| self.weight_type = own),
            (_, Some(name)) => {
                let column = self.columns.entry(name).or_default();
                file.values(|value| column.push(number(value)))
            }
            _ => file.skip(),
        });
        for (name, at) in schema {
            self.columns.extend(cells.get_mut(at).map(|column| (name, std::mem::take(column))));
        }
        outcome
    }

    fn column(&self, name: &str) -> &[f64] {
        self.columns.get(name).map_or(&[], Vec::as_slice)
    }

    fn index(&self, column: &str, row: usize) -> Option<usize> {
        index(*self.column(column).get(row)?)
    }
}

/// A thread, or what all threads share.
#[derive(Default)]
struct Tables {
    name: String,
    process_name: String,
    ids: [String; 2],
    samples: Table,
    markers: Table,
    stacks: Table,
    frames: Table,
    functions: Table,
    resources: Table,
    strings: Vec<String>,
}

impl Tables {
    fn read(&mut self, file: &mut Puller) -> Pulled {
        file.members(|file, key| match key {
            "name" => file.text().map(|name| self.name = name),
            "processName" => file.text().map(|name| self.process_name = name),
            "pid" | "tid" => file.text().map(|id| self.ids[usize::from(key == "tid")] = id),
            "samples" => self.samples.read(file),
            "markers" => self.markers.read(file),
            "stackTable" => self.stacks.read(file),
            "frameTable" => self.frames.read(file),
            "funcTable" => self.functions.read(file),
            "resourceTable" => self.resources.read(file),
            "stringTable" | "stringArray" => file.values(|text| self.strings.push(text.text().into_owned())),
            _ => file.skip(),
        })
    }

    fn label(&self, frame: usize, strings: &[String], builder: &mut Builder) -> LabelId {
        let string = |at: Option<usize>| strings.get(at?).map(String::as_str);
        if let Some(function) = self.frames.index("func", frame) {
            let library = self
                .functions
                .index("resource", function)
                .and_then(|resource| string(self.resources.index("name", resource)));
            let name = string(self.functions.index("name", function)).unwrap_or(UNKNOWN);
            return builder.frame_label(name, places::file_name(library.unwrap_or_default()), None);
        }
        // `function (in library) + 12`, or `function (script:line:column)`.
        let location = string(self.frames.index("location", frame)).unwrap_or(UNKNOWN);
        let native =
            location.split_once(" (in ").and_then(|(name, rest)| Some((name, rest.split_once(')')?.0)));
        let script = || location.strip_suffix(')')?.split_once(" (").filter(|(_, place)| place.contains('/'));
        let (name, module) = native.or_else(script).unwrap_or((location, ""));
        builder.frame_label(name, places::file_name(module).split(':').next().unwrap_or_default(), None)
    }

    /// By row. A caller comes before its callees.
    fn stacks(&self, strings: &[String], builder: &mut Builder) -> Vec<Frames> {
        let (mut stacks, mut labels) = (Vec::new(), FxHashMap::default());
        for (row, &frame) in self.stacks.column("frame").iter().enumerate() {
            let back = self.stacks.index("prefixOffset", row).filter(|&back| back > 0);
            let caller = self.stacks.index("prefix", row).or_else(|| row.checked_sub(back?));
            let label = *labels
                .entry(index(frame))
                .or_insert_with_key(|frame| self.label(frame.unwrap_or(usize::MAX), strings, builder));
            stacks.push(
                builder.frame(caller.and_then(|at| stacks.get(at).copied()).unwrap_or_default(), label),
            );
        }
        stacks
    }

    fn add_samples(&self, thread: PlaceId, start: Nanos, stacks: &[Frames], builder: &mut Builder) {
        let [times, deltas, mut weights] =
            ["time", "timeDeltas", "weight"].map(|name| self.samples.column(name));
        if !matches!(&*self.samples.weight_type, "" | "samples") && !std::mem::take(&mut weights).is_empty() {
            builder
                .warnings
                .count("Threads have weights that are no numbers of samples, and were not applied", || {
                    self.name.clone()
                });
        }
        let mut time = 0.0;
        for (row, &stack) in self.samples.column("stack").iter().enumerate() {
            time = times.get(row).copied().or(deltas.get(row).map(|delta| time + delta)).unwrap_or(f64::NAN);
            let (stack, weight) = (
                index(stack).map_or(Some(&Frames::default()), |at| stacks.get(at)).copied(),
                weights.get(row).copied(),
            );
            match (stack, weight.filter(|weight| !weight.is_nan()).unwrap_or(1.0)) {
                (None, _) => {
                    builder.warnings.count(NO_SUCH_STACK, || format!("sample {row} of {}", self.name))
                }
                (_, ..0.0) => builder.warnings.count("Samples with a negative weight were skipped", || {
                    format!("sample {row} of {}", self.name)
                }),
                (Some(stack), weight) => {
                    builder.stack_sample(
                        thread,
                        start.saturating_add(nanos(time, MILLISECOND)),
                        stack,
                        weight.round() as u64,
                        Lasts::UntilNext,
                    );
                }
            }
        }
    }
}

struct Reader<'a> {
    builder: &'a mut Builder,
    host: PlaceId,
    places: Places,
    /// Ids are any text.
    numbers: FxHashMap<String, i64>,
}

#[derive(Default)]
struct Profile {
    start: Nanos,
    shared: Tables,
    threads: Vec<Tables>,
}

impl Reader<'_> {
    fn profile(&mut self, file: &mut Puller) -> Pulled {
        let mut profile = Profile::default();
        let outcome = file.members(|file, key| match key {
            "meta" => file.members(|file, key| match key {
                "startTime" => {
                    file.number().map(|start| profile.start = nanos(start.unwrap_or(0.0), MILLISECOND))
                }
                _ => file.skip(),
            }),
            "shared" => profile.shared.read(file),
            "threads" => file.items(|file| profile.threads.push_mut(Tables::default()).read(file)),
            // Gecko's further processes, and the wrapper of Firefox's older tools.
            "processes" => file.items(|file| self.profile(file)),
            "profile" => self.profile(file),
            "counters" => file.items(|file| file.skip().map(|()| self.builder.leave_out("counters", 1))),
            _ => file.skip(),
        });
        let shared_stacks = profile.shared.stacks(&profile.shared.strings, self.builder);
        for thread in profile.threads {
            let strings = if thread.strings.is_empty() { &profile.shared.strings } else { &thread.strings };
            let (own, place) = (thread.stacks(strings, self.builder), self.thread(&thread));
            thread.add_samples(
                place,
                profile.start,
                if own.is_empty() { &shared_stacks } else { &own },
                self.builder,
            );
            self.builder.leave_out("markers", thread.markers.column("name").len() as u64);
        }
        outcome
    }

    fn thread(&mut self, thread: &Tables) -> PlaceId {
        let [pid, tid] = thread.ids.clone().map(|id| {
            let next = -1 - self.numbers.len() as i64;
            id.parse().unwrap_or_else(|_| {
                *self.numbers.entry(if id.is_empty() { format!(" {next}") } else { id }).or_insert(next)
            })
        });
        let process =
            self.places.process(self.builder, self.host, if thread.ids[0].is_empty() { 0 } else { pid });
        let place = self.places.thread(self.builder, process, tid);
        places::rename(self.builder, process, &thread.process_name);
        places::rename(self.builder, place, &thread.name);
        place
    }
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let host = places::host_of(builder, source);
    let mut reader = Reader { builder, host, places: Places::default(), numbers: FxHashMap::default() };
    let warnings = json::pull(input, |file| reader.profile(file));
    builder.warnings.absorb(warnings);
    Ok(0)
}
