//! TAU's `profile.<node>.<context>.<thread>` files, which hold sums and no timeline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, MAX_DEPTH, PlaceKind};
use tracescape_core::input::Input;
use tracescape_core::model::Measure;
use tracescape_core::{LabelId, Nanos};

use super::TimeUnit;
use super::format::{Format, Import, SharedState};

pub(super) const FORMAT: Format = Format {
    has_events: false,
    is_part_folder: |name| name.to_string_lossy().starts_with(METRIC_FOLDER),
    ..Format::new(NAME, recognises, import)
};

const NAME: &str = "tau";
/// A run that measured several metrics has such a folder for each.
const METRIC_FOLDER: &str = "MULTI__";
const HEADER: &str = "templated_functions";
/// Of a function. Those after the fourth are only checked.
const MAX_NUMBERS: usize = 16;
const MAX_LINE_LEN: usize = 64 << 20;
/// What the names of metrics in microseconds have in them, the best first.
const CLOCKS: [&str; 4] = ["WALL_CLOCK", "GET_TIME_OF_DAY", "LINUX_TIMERS", "TIME"];

/// The number of functions and the metric.
fn header(line: &str) -> Option<(u64, &str)> {
    let (count, rest) = line.trim().split_once(' ')?;
    let metric = rest.strip_prefix(HEADER)?.strip_prefix("_MULTI_").unwrap_or("TIME");
    Some((count.parse().ok()?, metric))
}

fn recognises(head: &[u8]) -> bool {
    let start = head.trim_ascii_start();
    String::from_utf8_lossy(&start[..start.len().min(64)]).lines().next().and_then(header).is_some()
}

/// The next line that is not blank, and whether it has its end.
fn next_line(input: &mut Input) -> Option<(String, bool)> {
    loop {
        let end = memchr::memchr(b'\n', input.bytes());
        let held = input.bytes().len();
        if end.is_none() && held < MAX_LINE_LEN && (input.fill(2 * held + 1) || input.bytes().len() > held) {
            continue;
        }
        let len = end.map_or(held, |end| end + 1);
        let line = String::from_utf8_lossy(&input.bytes()[..len]).trim().to_owned();
        input.consume(len);
        if len == 0 || !line.is_empty() {
            return (len > 0).then_some((line, end.is_some()));
        }
    }
}

struct Function {
    path: Vec<String>,
    group: String,
    /// Calls, and exclusive and inclusive nanoseconds.
    sums: [u64; 3],
}

fn function(line: &str) -> Option<Function> {
    let (line, group) = line.rsplit_once(" GROUP=\"").unwrap_or((line, ""));
    let (name, numbers) = line.strip_prefix('"')?.rsplit_once('"')?;
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let numbers: Vec<f64> =
        numbers.split_whitespace().take(MAX_NUMBERS).map(number).collect::<Option<_>>()?;
    let &[calls, _, own, total, ..] = &numbers[..] else { return None };
    (name.matches(" => ").count() < MAX_DEPTH).then(|| Function {
        path: name.split(" => ").map(|name| name.trim().to_owned()).collect(),
        group: group.trim_end_matches('"').trim().to_owned(),
        sums: [calls, own * 1e3, total * 1e3].map(|sum| sum.round() as Nanos).map(|sum| sum.max(0) as u64),
    })
}

/// Node, context and thread.
fn thread_of(file: &str) -> Option<[i64; 3]> {
    let mut parts = Path::new(file).file_name()?.to_str()?.split('.').skip(1).map(str::parse);
    Some([parts.next()?.ok()?, parts.next()?.ok()?, parts.next()?.ok()?])
}

/// The threads of the best metric so far.
#[derive(Default)]
struct Profiles {
    metrics: BTreeSet<(usize, String)>,
    threads: Vec<([i64; 3], Vec<Measure>)>,
}

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let profiles = state.shared::<Profiles>();
    let first = next_line(input).unwrap_or_default().0;
    let (promised, metric) = header(&first).ok_or("its first line is not that of a TAU profile")?;
    let (mut functions, mut are_over, mut user_events) = (Vec::new(), false, 0_u64);
    while let Some((line, is_whole)) = next_line(input) {
        if line.ends_with(" aggregates") || line.ends_with(" userevents") {
            user_events = line.strip_suffix(" userevents").and_then(|count| count.parse().ok()).unwrap_or(0);
            are_over = true;
        } else if !are_over && !line.starts_with('#') && (is_whole || line.ends_with('"')) {
            match function(&line) {
                Some(function) => functions.push(function),
                None => builder.warnings.count("Lines that are no function's were skipped", || {
                    format!("the line before {}", input.place())
                }),
            }
        }
    }
    if functions.is_empty() {
        return Err(format!("no function in this TAU profile, up to {}", input.place()));
    }
    builder.leave_out("user events, such as message sizes", user_events);
    if (functions.len() as u64) < promised {
        let read = functions.len();
        builder
            .warnings
            .note(format!("Only {read} of {promised} functions are there, up to {}", input.place()));
    }

    let rank = if metric == "TIME" {
        0
    } else {
        1 + CLOCKS.iter().take_while(|clock| !metric.contains(*clock)).count()
    };
    let metric = (rank, metric.to_owned());
    if profiles.metrics.first().is_some_and(|best| metric < *best) {
        profiles.threads.clear();
    }
    profiles.metrics.insert(metric.clone());
    if profiles.metrics.first() == Some(&metric) {
        let thread = thread_of(source.name).unwrap_or([source.index as i64, 0, 0]);
        profiles.threads.push((thread, measures(&functions, builder)));
    }
    Ok(0)
}

/// Names that differ only in their padding are summed.
fn measures(functions: &[Function], builder: &mut Builder) -> Vec<Measure> {
    let mut labels: FxHashMap<&str, LabelId> = FxHashMap::default();
    for function in functions.iter().filter(|function| function.path.len() == 1) {
        labels.entry(&function.path[0]).or_insert_with(|| builder.label(&function.path[0], &function.group));
    }
    let mut sums: BTreeMap<Box<[LabelId]>, [u64; 3]> = BTreeMap::new();
    for function in functions {
        let path =
            function.path.iter().map(|name| *labels.entry(name).or_insert_with(|| builder.label(name, "")));
        for (sum, more) in sums.entry(path.collect()).or_default().iter_mut().zip(function.sums) {
            *sum = sum.saturating_add(more).min(Nanos::MAX as u64);
        }
    }
    sums.into_iter().map(|(path, [calls, own, total])| Measure { path, calls, own, total }).collect()
}

impl SharedState for Profiles {
    /// Last, because any other format's events leave the profiles out.
    fn turn(&self) -> u8 {
        u8::MAX
    }

    fn finish(mut self: Box<Self>, mut builder: Builder, unit: Option<TimeUnit>) -> Result<Builder, String> {
        let Some((rank, metric)) = self.metrics.pop_first() else { return Ok(builder) };
        if builder.has_events() {
            builder.warnings.note("TAU profiles were left out, having no timeline: open them by themselves");
            return Ok(builder);
        }
        if rank > CLOCKS.len() {
            let Some(unit) = unit else {
                return Err(format!(
                    "its metric {metric} is no time, and would be shown as one. To see it so, give --time-unit"
                ));
            };
            builder.warnings.note(format!("{metric} is no time, and is shown in the unit that was given"));
            // It was read as microseconds.
            let scaled = |sum: u64| u128::from(sum) * unit.nanos() as u128 / 1000;
            for measure in self.threads.iter_mut().flat_map(|(_, measures)| measures) {
                for sum in [&mut measure.own, &mut measure.total] {
                    *sum = scaled(*sum).min(Nanos::MAX as u128) as u64;
                }
            }
        }
        if !self.metrics.is_empty() {
            let others = self.metrics.into_iter().map(|(_, name)| name).collect::<Vec<_>>().join(", ");
            builder.warnings.note(format!("This is {metric}. For {others}, open that metric's own folder"));
        }
        self.threads.sort_by_key(|(thread, _)| *thread);
        let host = builder.add_place(PlaceKind::Host, None, String::new());
        let mut ranks = BTreeMap::new();
        for (order, ([node, context, thread], measures)) in (0..).zip(self.threads) {
            let device = *ranks.entry((node, context)).or_insert_with(|| {
                let name =
                    if context == 0 { format!("rank {node}") } else { format!("rank {node}.{context}") };
                builder.add_place(PlaceKind::Device, Some(host), name)
            });
            builder.place(device).order = (node, context);
            let queue = builder.add_place(PlaceKind::Queue, Some(device), format!("thread {thread}"));
            let place = builder.place(queue);
            (place.order, place.qualifier, place.measures) = ((order, 0), format!("({order})"), measures);
        }
        builder.promise(0);
        builder.end_file(NAME, 0);
        Ok(builder)
    }
}
