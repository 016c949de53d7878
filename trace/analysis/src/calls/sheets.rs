//! A profile and a comparison as tables. Their rows are in the order of the names.

use tracescape_core::text;

use super::Unit;
use super::comparison::{Change, Comparison};
use super::profile::{NameProfile, Profile};
use crate::sheet::{Column, Sheet, Value};

pub const TOTAL_COLUMN: usize = 2;
pub const CHANGE_COLUMN: usize = 1;

/// Without a timeline there are no percentiles, nor columns for them.
pub fn of_profile(profile: &Profile, has_timeline: bool) -> Sheet {
    let sampled = profile
        .names
        .iter()
        .map(|row| [row.calls.self_samples, row.calls.samples].map(|count| Unit::Samples.value(count)));
    let sample_columns = [
        Column::new("Innermost", "The samples that have it innermost"),
        Column::new("Samples", "The samples that have it on their stack"),
    ];
    match profile.unit() {
        Unit::Samples => {
            with_columns(of_names(profile.names.iter().map(|row| &row.name)), sample_columns, sampled)
        }
        Unit::Time if profile.names.iter().any(|row| row.calls.samples > 0) => {
            with_columns(of_calls(profile, has_timeline), sample_columns, sampled)
        }
        Unit::Time => of_calls(profile, has_timeline),
    }
}

fn of_names<'a>(names: impl Iterator<Item = &'a String>) -> Sheet {
    Sheet {
        columns: vec![Column::new("Name", "")],
        rows: names.map(|name| vec![Value::Name(name.clone())]).collect(),
    }
}

fn with_columns<const N: usize>(
    mut sheet: Sheet,
    columns: [Column; N],
    cells: impl Iterator<Item = [Value; N]>,
) -> Sheet {
    sheet.columns.extend(columns);
    sheet.rows.iter_mut().zip(cells).for_each(|(row, more)| row.extend(more));
    sheet
}

fn of_calls(profile: &Profile, has_timeline: bool) -> Sheet {
    let within = match profile.percentile_error {
        0.0 => String::new(),
        error => format!(", to within {}", text::percent(error)),
    };
    let columns = [
        Column::new("Name", ""),
        Column::new("Count", "How many calls"),
        Column::new("Total", "Their time with callees. A call within one of its own name adds nothing"),
        Column::new("Self", "Their time without callees"),
        Column::new("Mean", "The mean duration of a call"),
        Column::new("p50", format!("Half of the calls take no longer{within}")),
        Column::new("p99", format!("99% of the calls take no longer{within}")),
        Column::new("Max", "The longest call"),
    ];
    let len = columns.len() - if has_timeline { 0 } else { 3 };
    let row = |NameProfile { name, calls, mean_ns, p50_ns, p99_ns, max_ns, .. }: &NameProfile| {
        let sums = [calls.total_ns, calls.self_ns].map(|time| Value::Nanos(time as i128));
        let durations = [mean_ns, p50_ns, p99_ns, max_ns]
            .map(|duration| duration.map_or(Value::None, |duration| Value::Nanos(duration.into())));
        [Value::Name(name.clone()), Value::Count(calls.count)]
            .into_iter()
            .chain(sums)
            .chain(durations)
            .take(len)
            .collect()
    };
    let sheet = Sheet { columns: columns[..len].to_vec(), rows: profile.names.iter().map(row).collect() };
    with_sides(sheet, profile.names.iter().map(|row| row.is_gpu))
}

pub fn of_comparison(comparison: &Comparison) -> Sheet {
    let sample_columns = [
        Column::new("± samples", "The samples that have it on their stack in B, less those in A"),
        Column::new("± inner", "The same of those that have it innermost, which points to the cause"),
        Column::new("Samples A", "Those of the first run"),
        Column::new("Samples B", "Those of the second run"),
    ];
    let sampled = comparison.names.iter().map(Change::sample_cells);
    match comparison.unit() {
        Unit::Samples => with_columns(
            of_names(comparison.names.iter().map(|change| &change.name)),
            sample_columns,
            sampled,
        ),
        Unit::Time if comparison.a_samples + comparison.b_samples > 0 => {
            with_columns(of_changes(comparison), sample_columns, sampled)
        }
        Unit::Time => of_changes(comparison),
    }
}

fn of_changes(comparison: &Comparison) -> Sheet {
    let columns = vec![
        Column::new("Name", ""),
        Column::new("Change", "Total time in B, less that in A"),
        Column::new("In self", "The same of self time, which points to the cause"),
        Column::new("Total A", "Time with callees in the first run"),
        Column::new("Total B", "Time with callees in the second run"),
        Column::new("Count A", "Calls in the first run"),
        Column::new("Count B", "Calls in the second run"),
    ];
    let row = |change: &Change| {
        vec![
            Value::Name(change.name.clone()),
            Value::NanosMore(change.change_ns()),
            Value::NanosMore(change.self_change_ns()),
            Value::Nanos(change.a_ns as i128),
            Value::Nanos(change.b_ns as i128),
            Value::Count(change.a_count),
            Value::Count(change.b_count),
        ]
    };
    let sheet = Sheet { columns, rows: comparison.names.iter().map(row).collect() };
    with_sides(sheet, comparison.names.iter().map(|change| change.is_gpu))
}

/// An operator and its kernel may have one name.
fn with_sides(sheet: Sheet, are_on_gpu: impl Iterator<Item = bool> + Clone) -> Sheet {
    if !are_on_gpu.clone().any(|is_gpu| is_gpu) {
        return sheet;
    }
    let column = Column { is_narrow: true, ..Column::new("On", "Whether it runs on a GPU or on the host") };
    with_columns(
        sheet,
        [column],
        are_on_gpu.map(|is_gpu| [Value::Text(if is_gpu { "GPU" } else { "host" }.to_owned())]),
    )
}
