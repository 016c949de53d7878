//! A profile and a comparison as tables. Their rows are in the order of the names.

use tracescape_core::text;

use super::comparison::{Change, Comparison};
use super::profile::{NameProfile, Profile};
use crate::sheet::{Column, Sheet, Value};

pub const TOTAL_COLUMN: usize = 2;
pub const CHANGE_COLUMN: usize = 1;

/// Without a timeline there are no percentiles, nor columns for them.
pub fn of_profile(profile: &Profile, has_timeline: bool) -> Sheet {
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
fn with_sides(mut sheet: Sheet, are_on_gpu: impl Iterator<Item = bool> + Clone) -> Sheet {
    if are_on_gpu.clone().any(|is_gpu| is_gpu) {
        sheet
            .columns
            .push(Column { is_narrow: true, ..Column::new("On", "Whether it runs on a GPU or on the host") });
        let side = |is_gpu: bool| Value::Text(if is_gpu { "GPU" } else { "host" }.to_owned());
        sheet.rows.iter_mut().zip(are_on_gpu).for_each(|(row, is_gpu)| row.push(side(is_gpu)));
    }
    sheet
}
