//! Paraver traces, by BSC's "Paraver trace file description", with the events that Extrae defines.

mod files;
mod names;
mod records;

use tracescape_core::Nanos;

use super::format::{Format, Import};
use super::lines::{each_line, integer, text};
use names::{Names, Rows};
use records::Records;

pub(super) const FORMAT: Format = Format {
    with_companions: files::without_parts,
    parts_of: files::parts_of,
    ..Format::new("paraver", |head| head.trim_ascii_start().starts_with(MAGIC), import)
};

const MAGIC: &[u8] = b"#Paraver";

struct Task {
    node: i64,
    threads: i64,
    /// Among those of all applications.
    rank: i64,
    first_thread: i64,
}

struct Header {
    unit: Nanos,
    end: Nanos,
    applications: Vec<Vec<Task>>,
}

/// `#Paraver (date):end_ns:nodes(cpus,…):applications:tasks(threads:node,…),communicators:…`
fn header(line: &str) -> Option<Header> {
    let (end, rest) = line.split_once("):")?.1.split_once(':')?;
    let (end, unit) = match end.split_once('_') {
        Some((end, "ns")) => (end, 1),
        Some((end, "ms")) => (end, 1_000_000),
        Some((end, "us")) => (end, 1_000),
        None => (end, 1_000),
        Some(_) => return None,
    };
    let (mut ranks, mut first_thread) = (0.., 0_i64);
    let mut task = |task: &str| {
        let (threads, node) = task.split_once(':')?;
        let [threads, node] =
            [threads, node].map(|number| integer(number.trim().as_bytes()).filter(|&own| own >= 0));
        let own = Task { node: node?, threads: threads?, rank: ranks.next()?, first_thread };
        first_thread = first_thread.saturating_add(own.threads);
        Some(own)
    };
    let lists = rest.splitn(3, ':').nth(2)?.split('(').skip(1);
    let applications = lists.map(|list| list.split_once(')')?.0.split(',').map(&mut task).collect());
    Some(Header {
        unit,
        end: integer(end.as_bytes())?.saturating_mul(unit),
        applications: applications.collect::<Option<_>>()?,
    })
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let (mut names, mut rows) = (Names::default(), Rows::default());
    if !files::read_part(source.path, "pcf", input, builder, |line| names.read(line)) {
        builder
            .warnings
            .note("There is no .pcf file beside it, so calls and events are shown by their numbers");
    }
    files::read_part(source.path, "row", input, builder, |line| rows.read(line));
    let (mut records, mut unused) = (None, Some(builder));
    let cut_off = each_line(input, |line, input| match &mut records {
        None => {
            records = unused
                .take()
                .map(|builder| Some(Records::new(builder, source, header(&text(line))?, &names, &rows)))
        }
        Some(None) => {}
        Some(Some(records)) => {
            if let Err(skipped) = records.read(line) {
                records.builder.warnings.count(skipped, || input.place());
            }
        }
    });
    let mut records = records.flatten().ok_or("its first line is no whole header of Paraver's")?;
    match cut_off {
        Some(warning) => records.builder.warnings.note(warning),
        None => records.check_end(),
    }
    records.finish();
    Ok(0)
}
