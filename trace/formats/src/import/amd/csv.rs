//! rocprofv3's CSV traces: one file each for kernels, copies, and the calls of each library.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Event, PlaceId, PlaceKind};
use tracescape_core::input::Source;
use tracescape_core::model::CLOCK_RANGE;
use tracescape_core::{LabelId, Nanos, Role};

use super::{Correlations, KERNEL, Lane, category_of, copy_label, direction, files};
use crate::import::TimeUnit;
use crate::import::arguments::Arguments;
use crate::import::format::{Fault, HEAD_LEN, Import, SharedState};
use crate::import::lines::{integer, name};
use crate::import::places::{self, Places};
use crate::import::table::record::{Record, Stop, is_line_end};

const DELIMITERS: [u8; 3] = *b"\t;,";
/// In a header, and lines above it.
const MAX_TITLES: usize = 100;

#[derive(Clone, Copy)]
enum Column {
    Start,
    End,
    Domain,
    Name,
    Kernel,
    Direction,
    Operation,
    Guid,
    Process,
    Thread,
    Agent,
    From,
    To,
    Queue,
    Stream,
    Correlation,
    Kind,
}

/// In that order. Any other is an argument.
const COLUMNS: [&str; 17] = [
    "Start_Timestamp",
    "End_Timestamp",
    "Domain",
    "Function",
    "Kernel_Name",
    "Direction",
    "Operation",
    "Guid",
    "Process_Id",
    "Thread_Id",
    "Agent_Id",
    "Source_Agent_Id",
    "Destination_Agent_Id",
    "Queue_Id",
    "Stream_Id",
    "Correlation_Id",
    "Kind",
];

fn title(field: &[u8]) -> String {
    name(field).trim_matches([' ', '"']).to_owned()
}

fn is_titled(title: &str, wanted: &str) -> bool {
    title.len() == wanted.len() && title.replace(' ', "_").eq_ignore_ascii_case(wanted)
}

/// If the line is a header.
fn delimiter_of(line: &[u8]) -> Option<u8> {
    let delimiter = DELIMITERS.into_iter().find(|delimiter| line.contains(delimiter))?;
    let titles = Vec::from_iter(line.split(|&byte| byte == delimiter).take(MAX_TITLES).map(title));
    let has = |wanted: &str| titles.iter().any(|title| is_titled(title, wanted));
    let is_named =
        has("Domain") && has("Function") || ["Kernel_Name", "Direction", "Operation"].into_iter().any(has);
    // A file of counters repeats each kernel for each of them.
    (is_named && has(COLUMNS[0]) && has(COLUMNS[1]) && !has("Counter_Name")).then_some(delimiter)
}

/// Where the header begins, and its delimiter.
fn dialect(head: &[u8]) -> Option<(usize, u8)> {
    let mut end = 0;
    head[..head.len().min(HEAD_LEN)].split_inclusive(is_line_end).take(MAX_TITLES).find_map(|line| {
        end += line.len();
        Some((end - line.len(), delimiter_of(line.trim_ascii())?))
    })
}

pub(super) fn recognises(head: &[u8]) -> bool {
    dialect(head).is_some()
}

/// The hosts of the processes, by what their files' names begin with and by their `Guid`.
#[derive(Default)]
struct Outputs {
    hosts: FxHashMap<(String, Vec<u8>), PlaceId>,
    places: Places,
}

impl SharedState for Outputs {
    fn turn(&self) -> u8 {
        0
    }

    fn finish(self: Box<Self>, mut builder: Builder, _: Option<TimeUnit>) -> Result<Builder, String> {
        if self.hosts.len() == 1 {
            self.hosts.values().for_each(|&host| builder.place(host).name.clear());
        }
        Ok(builder)
    }
}

struct Reader<'a> {
    builder: &'a mut Builder,
    outputs: &'a mut Outputs,
    source: &'a Source<'a>,
    /// By [`Column`].
    positions: [Option<usize>; COLUMNS.len()],
    further: Vec<(usize, String)>,
    /// Those of the row before, with its `Guid`.
    process: Option<(Vec<u8>, PlaceId, Correlations)>,
    /// By domain and function, end to end.
    labels: FxHashMap<Vec<u8>, LabelId>,
    key: Vec<u8>,
    arguments: Arguments,
}

pub(super) fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let (start, delimiter) = dialect(input.bytes()).ok_or("it has no header")?;
    input.consume(start);
    let mut record = Record::new(input, delimiter);
    record.advance().map_err(|stop| format!("its header at {} {stop}", record.input().place()))?;
    let header = Vec::from_iter(record.fields().map(title));
    let known = |title: &String| COLUMNS.iter().position(|own| is_titled(title, own));
    let further =
        header.iter().cloned().enumerate().filter(|(_, title)| !title.is_empty() && known(title).is_none());
    let mut reader = Reader {
        builder,
        outputs: state.shared(),
        source,
        positions: std::array::from_fn(|column| header.iter().position(|title| known(title) == Some(column))),
        further: further.collect(),
        process: None,
        labels: FxHashMap::default(),
        key: Vec::new(),
        arguments: Arguments::default(),
    };
    let named = header.iter().rposition(|title| !title.is_empty()).map_or(0, |last| last + 1);
    let cut_off =
        |record: &Record| format!("The file is cut off within its last row, at {}", record.input().place());
    loop {
        match record.advance() {
            Ok(true) => {}
            Ok(false) => return Ok(0),
            Err(Stop::Cut) => break,
            Err(Stop::OpenQuote) if !record.has_swallowed_rows(named) => break,
            Err(stop) => return Err(format!("the row at {} {stop}", record.input().place())),
        }
        let mut fields = Vec::with_capacity(named);
        fields.extend(record.fields().map(<[u8]>::trim_ascii));
        let start = reader.field(&fields, Column::Start);
        if fields.iter().all(|field| field.is_empty()) || start.eq_ignore_ascii_case(COLUMNS[0].as_bytes()) {
            continue;
        }
        if start.windows(2).any(|pair| pair == b"E+") {
            let cause = format!(
                "a spreadsheet has rounded its times, as {} at {}",
                name(start),
                record.input().place()
            );
            reader.builder.refusal().set(|| cause.clone());
            return Err(cause);
        }
        let is_fitting = fields.len() >= named && fields[named..].iter().all(|field| field.is_empty());
        match if is_fitting {
            reader.row(&fields)
        } else {
            Err("Rows with a wrong number of fields were skipped")
        } {
            Ok(()) => {}
            Err(_) if record.is_unended() => break,
            Err(skipped) => reader.builder.warnings.count(skipped, || record.input().place()),
        }
    }
    reader.builder.warnings.note(cut_off(&record));
    Ok(0)
}

/// A time has no fraction, so any mark before three digits parts thousands.
#[inline]
fn whole(field: &[u8]) -> Option<i64> {
    integer(field).or_else(|| {
        let text = name(field);
        let mut groups = text
            .strip_suffix(".0")
            .or(text.strip_suffix(",0"))
            .unwrap_or(&text)
            .split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'']);
        let digits = groups
            .next()
            .map(str::to_owned)
            .and_then(|first| groups.try_fold(first, |all, group| (group.len() == 3).then(|| all + group)));
        integer(digits?.as_bytes())
    })
}

/// The number in `7`, and in `Agent 7`.
fn id(field: &[u8]) -> Option<i64> {
    integer(field.rsplit(|&byte| byte == b' ').next()?)
}

impl Reader<'_> {
    #[inline]
    fn field<'f>(&self, fields: &[&'f [u8]], column: Column) -> &'f [u8] {
        self.positions[column as usize].and_then(|at| fields.get(at).copied()).unwrap_or_default()
    }

    fn host(&mut self, guid: &[u8]) -> (PlaceId, Correlations) {
        if let Some((_, host, correlations)) = self.process.as_ref().filter(|known| known.0 == guid) {
            return (*host, *correlations);
        }
        let Source { name, fallback_host, .. } = *self.source;
        // Renamed files of one folder are taken for one process's.
        let folder = &name[..name.len() - places::file_name(name).len()];
        let key = (files::prefix(name).unwrap_or(folder).to_owned(), guid.to_vec());
        let (correlations, position) =
            (Correlations::of(self.builder, &key), self.outputs.hosts.len() as i64);
        let host = *self.outputs.hosts.entry(key).or_insert_with(|| {
            let name = files::prefix(fallback_host).unwrap_or(fallback_host).trim_end_matches(['_', '/']);
            places::add(self.builder, None, PlaceKind::Host, (0, position), name.to_owned())
        });
        self.process = Some((guid.to_vec(), host, correlations));
        (host, correlations)
    }

    /// An agent's number counts the CPUs too, so it is not the one that a program knows its GPU by.
    fn gpu(&mut self, host: PlaceId, agent: &[u8]) -> PlaceId {
        let number = id(agent).unwrap_or(0);
        let name = || if agent.starts_with(b"GPU") { name(agent) } else { format!("GPU (agent {number})") };
        self.outputs.places.of(self.builder, (host, PlaceKind::Device, (1, number)), name)
    }

    fn label(&mut self, domain: &[u8], function: &[u8]) -> LabelId {
        self.key.clear();
        [domain, b"\0", function].iter().for_each(|part| self.key.extend_from_slice(part));
        self.labels.get(&self.key).copied().unwrap_or_else(|| {
            let label = self.builder.label(&name(function), &category_of(&name(domain)));
            *self.labels.entry(self.key.clone()).or_insert(label)
        })
    }

    fn row(&mut self, fields: &[&[u8]]) -> Result<(), Fault> {
        use Column::*;
        let all: [&[u8]; COLUMNS.len()] = self.positions.map(|at| at.map_or(&[][..], |at| fields[at]));
        let (field, positions) = (|column: Column| all[column as usize], self.positions);
        let has = |column: Column| positions[column as usize].is_some();
        if [Name, Kernel, Direction, Operation].iter().all(|&column| field(column).is_empty()) {
            return Err("Rows without a name, such as a spreadsheet's totals, were skipped");
        }
        let time = |column: Column| whole(field(column)).filter(|time| CLOCK_RANGE.contains(time));
        let times = time(Start).zip(time(End)).filter(|(start, end)| start <= end);
        let (time, end) = times.ok_or("Rows with a missing or unusable start or end were skipped")?;
        let ((host, correlations), correlation) = (self.host(field(Guid)), integer(field(Correlation)));
        self.arguments.clear();
        let further = self.further.iter().filter(|(at, _)| !fields[*at].is_empty());
        further.for_each(|(at, title)| self.arguments.add_cell(title, fields[*at]));
        correlation.inspect(|id| self.arguments.add(COLUMNS[Correlation as usize], id));
        let args = self.builder.args(self.arguments.json());
        let lane =
            id(field(Stream)).map(Lane::Stream).or(id(field(Queue)).map(Lane::Queue)).unwrap_or(Lane::Copies);
        if has(Name) {
            let process = self.outputs.places.process(self.builder, host, id(field(Process)).unwrap_or(0));
            let place = self.outputs.places.thread(self.builder, process, id(field(Thread)).unwrap_or(0));
            let label = self.label(field(Domain), field(Name));
            correlations.call(self.builder, Event { place, time, label, args }, Some(end), correlation);
            return Ok(());
        }
        let operation = if has(Kernel) {
            String::new()
        } else {
            name(field(if has(Direction) { Direction } else { Operation }))
        };
        let (label, agent) = match direction(&operation) {
            _ if has(Kernel) => (self.label(KERNEL.as_bytes(), field(Kernel)), field(Agent)),
            Some(way) if way != "HtoH" => {
                let agent = field(if way == "HtoD" { To } else { From });
                (copy_label(self.builder, &operation, field(From) != field(To)), agent)
            }
            // The call that asked for it holds its time.
            _ => {
                let label = self.builder.label_as(
                    &operation,
                    &name(field(Kind)).to_ascii_lowercase(),
                    &[],
                    Some(Role::Echo),
                );
                let device = self
                    .outputs
                    .places
                    .of(self.builder, (host, PlaceKind::Device, (2, 0)), || "runtime".to_owned());
                let place =
                    self.outputs
                        .places
                        .of(self.builder, (device, PlaceKind::AsyncQueue, (0, 0)), || "memory".to_owned());
                self.builder.slice(Event { place, time, label, args }, Some(end));
                return Ok(());
            }
        };
        let gpu = self.gpu(host, agent);
        let place = lane.place(&mut self.outputs.places, self.builder, gpu);
        correlations.work(self.builder, Event { place, time, label, args }, Some(end), correlation);
        Ok(())
    }
}
