//! A profile and a comparison as tables. Their rows are in the order of the names.

use tracescape_trace::workbench::calls::{Change, Comparison, NameProfile, Profile};

use crate::sheet::{Column, Sheet, Value};
use crate::text;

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
    Sheet { columns: columns[..len].to_vec(), rows: profile.names.iter().map(row).collect() }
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
    Sheet { columns, rows: comparison.names.iter().map(row).collect() }
}

/// From one time to another: `+12%`, `-3.5%`, `new` or `gone`.
pub fn growth(a_ns: u128, b_ns: u128) -> String {
    match (a_ns, b_ns) {
        _ if a_ns == b_ns => "same".to_owned(),
        (0, _) => "new".to_owned(),
        (_, 0) => "gone".to_owned(),
        _ => {
            let percent = a_ns.abs_diff(b_ns) as f64 / a_ns as f64 * 100.0;
            format!(
                "{}{}%",
                if b_ns > a_ns { '+' } else { '-' },
                text::number((percent * 100.0).round() / 100.0)
            )
        }
    }
}
