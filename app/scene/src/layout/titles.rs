//! What strips are called, and the room that those names take.

use tracescape_core::{Trace, text};
use unicode_width::UnicodeWidthStr;

use super::Layout;
use super::strip::{Devices, Holding, Strip};
use crate::unit::Unit;

/// A little over Roboto's mean, at the size of these names.
const LETTER_WIDTH: f32 = 6.4;
const LETTERS_BEFORE_COUNT: usize = 22;
pub const MARGIN: f32 = 12.0;

pub fn devices_name(trace: &Trace, devices: &Devices) -> String {
    let (first, last) = (&trace.devices()[devices.first], &trace.devices()[devices.last]);
    let (host, last_host) = (trace.hosts()[first.host()].name(), trace.hosts()[last.host()].name());
    text::printable(&match (devices.count, first.host() == last.host()) {
        (1, _) if trace.hosts().len() == 1 => first.name().to_owned(),
        (1, _) => format!("{host} · {}", first.name()),
        (count, _) if count == trace.devices().len() => "whole run".to_owned(),
        (_, true) if !host.is_empty() => host.to_owned(),
        (_, true) => text::from_to(first.name(), last.name()),
        (_, false) => text::from_to(host, last_host),
    })
}

pub fn own_name(trace: &Trace, strip: &Strip) -> String {
    match &strip.holding {
        Holding::Counter(index) => text::printable(trace.counters()[*index].name()),
        Holding::Tracks(tracks) if tracks.len() == 1 => {
            text::printable(trace.track(strip.tracks().get(0)).name())
        }
        Holding::Tracks(tracks) if Unit::of(trace) == Unit::Steps => {
            let [first, last] = [0, tracks.len() - 1].map(|nth| trace.track(strip.tracks().get(nth)).name());
            text::printable(&text::from_to(first, last))
        }
        Holding::Tracks(tracks) if is_part_of_a_device(trace, strip) => {
            and_others(trace.track(strip.tracks().get(0)).name(), tracks.len() - 1)
        }
        Holding::Tracks(tracks) => text::counted(tracks.len() as u64, "queue"),
    }
}

pub fn is_part_of_a_device(trace: &Trace, strip: &Strip) -> bool {
    strip.devices.count == 1 && strip.places().len() < trace.devices()[strip.devices.first].tracks().len()
}

/// `stream 7 +2`. A long name is cut here, or the column's edge would cut the count.
pub fn and_others(name: &str, others: usize) -> String {
    let cut = name.char_indices().nth(LETTERS_BEFORE_COUNT).map(|(cut, _)| format!("{}…", &name[..cut]));
    format!("{} +{}", text::printable(cut.as_deref().unwrap_or(name)), text::count(others as u64))
}

pub fn strip_title(trace: &Trace, strip: &Strip) -> String {
    format!("{} · {}", devices_name(trace, &strip.devices), own_name(trace, strip))
}

/// The devices' column and the queues'.
pub fn column_widths(trace: &Trace, layout: &Layout) -> [f32; 2] {
    let width = |name: String| name.width() as f32 * LETTER_WIDTH;
    let units = layout.units().iter().step_by(layout.units().len().div_ceil(500).max(1));
    let widths = units.map(|unit| [width(devices_name(trace, &unit.devices)), width(own_name(trace, unit))]);
    widths.fold([56.0; 2], |most, next| [most[0].max(next[0]).min(130.0), most[1].max(next[1]).min(200.0)])
}

pub fn gutter_width(trace: &Trace, layout: &Layout) -> f32 {
    column_widths(trace, layout).iter().sum::<f32>() + 2.5 * MARGIN
}
