//! What the displays draw, and where they lie.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use egui::{Rect, Vec2, pos2, vec2};
use tracescape_analysis::utilisation::Utilisation;
use tracescape_core::{Nanos, text};

/// A load is a mean over this many bins up to its own, or the chart would flicker as it plays.
pub const LOAD_BINS: usize = 16;
const MAX_LEVELS: usize = 24;
const GAP: f32 = 18.0;

pub struct Figures {
    pub usage: Arc<Utilisation>,
    /// Busy, communicating and idle.
    pub shares: [f64; 3],
    pub spokes: Vec<Spoke>,
    pub levels: Vec<Level>,
}

pub struct Spoke {
    pub name: String,
    pub first_worker: usize,
    /// By bin: the load, and the highest so far.
    pub loads: Vec<[f32; 2]>,
}

/// A bar of the concurrency profile.
pub struct Level {
    pub busy: Range<usize>,
    pub time: Nanos,
    /// The longest stretch that comes closest to it.
    pub example: Range<Nanos>,
}

impl Figures {
    pub fn of(usage: Arc<Utilisation>) -> Self {
        let spoke = |spoke: &tracescape_analysis::utilisation::Spoke| {
            let [first, last] =
                [spoke.workers.start, spoke.workers.end - 1].map(|nth| &usage.workers[nth].name);
            let name = if spoke.workers.len() == 1 { first.clone() } else { text::from_to(first, last) };
            let name = text::printable(&telling(&name));
            Spoke { name, first_worker: spoke.workers.start, loads: with_marks(&spoke.loads) }
        };
        let per_level = usage.concurrency_ns.len().div_ceil(MAX_LEVELS).max(1);
        let level = |(nth, times): (usize, &[Nanos])| {
            let busy = nth * per_level..nth * per_level + times.len();
            let bins = nearest_stretch(&usage.busy, &busy);
            let example = usage.bin_time(bins.start).start..usage.bin_time(bins.end).start;
            Level { busy, time: times.iter().sum(), example }
        };
        Self {
            shares: usage.shares(),
            spokes: usage.spokes.iter().map(spoke).collect(),
            levels: usage.concurrency_ns.chunks(per_level).enumerate().map(level).collect(),
            usage,
        }
    }
}

/// `pt_main 29102` for `thread 29102 (pt_main)`: a label may be cut short at its end.
pub fn telling(name: &str) -> Cow<'_, str> {
    let parts = name.strip_suffix(')').and_then(|name| name.split_once("thread "));
    let turned = parts.and_then(|(place, rest)| {
        let (number, own) = rest
            .split_once(" (")
            .filter(|(number, own)| number.parse::<i64>().is_ok() && !own.contains(')'))?;
        Some(format!("{place}{own} {number}"))
    });
    turned.map_or(name.into(), Cow::from)
}

fn with_marks(loads: &[f32]) -> Vec<[f32; 2]> {
    // The first few take the same bins, or one busy bin at the start would set the mark.
    let means = (1..=loads.len()).map(|end| {
        let end = end.max(LOAD_BINS).min(loads.len());
        let recent = &loads[end.saturating_sub(LOAD_BINS)..end];
        recent.iter().sum::<f32>() / recent.len() as f32
    });
    let marked = means.scan(0.0_f32, |mark, load| {
        *mark = mark.max(load);
        Some([load, *mark])
    });
    marked.collect()
}

fn nearest_stretch(counts: &[f64], wanted: &Range<usize>) -> Range<usize> {
    let distance = |bin: usize| {
        let count = counts[bin].round() as usize;
        count.abs_diff(count.clamp(wanted.start, wanted.end - 1))
    };
    let bins: Vec<usize> = (0..counts.len()).collect();
    let stretches = bins.chunk_by(|&a, &b| distance(a) == distance(b));
    let best = stretches.min_by_key(|bins| (distance(bins[0]), std::cmp::Reverse(bins.len())));
    best.map_or(0..0, |bins| bins[0]..bins[0] + bins.len())
}

/// Of the count, the summary, the profile and the Kiviat chart: in a row, two by two, or in a column.
pub fn places(room: Vec2) -> [Rect; 4] {
    let cell = |x: Range<f32>, top: f32, height: f32| {
        Rect::from_min_size(pos2(x.start, top), vec2(x.end - x.start, height))
    };
    // The bar of a scroll area lies over its content.
    let (width, height) = (room.x - 8.0, room.y.max(170.0));
    if width >= 880.0 {
        let kiviat = width - (height + 30.0).min(0.25 * width);
        let (profile, summary) = (kiviat - 0.15 * width, kiviat - 0.37 * width);
        let columns = [0.0..summary - GAP, summary..profile - GAP, profile..kiviat - GAP, kiviat..width];
        columns.map(|x| cell(x, 0.0, height))
    } else if width >= 520.0 {
        let (middle, height) = (0.58 * width, ((height - GAP) / 2.0).max(200.0));
        let (left, right, lower) = (0.0..middle - GAP, middle..width, height + GAP);
        [(left.clone(), 0.0), (left, lower), (right.clone(), lower), (right, 0.0)]
            .map(|(x, top)| cell(x, top, height))
    } else {
        let height = ((height - 3.0 * GAP) / 4.0).max(180.0);
        [0.0, 1.0, 2.0, 3.0].map(|nth| cell(0.0..width, nth * (height + GAP), height))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn displays_never_overlap_and_keep_within_the_width() {
        for room in [vec2(280.0, 800.0), vec2(600.0, 100.0), vec2(900.0, 900.0), vec2(2000.0, 300.0)] {
            let places = places(room);
            for (nth, place) in places.iter().enumerate() {
                assert!(place.width() > 100.0 && place.right() <= room.x, "{room:?}");
                assert!(places[..nth].iter().all(|other| !other.intersects(*place)), "{room:?}");
            }
        }
    }

    #[test]
    fn the_high_water_mark_stays_when_the_load_has_gone() {
        let loads = with_marks(&[[0.0; LOAD_BINS], [0.5; LOAD_BINS], [0.0; LOAD_BINS]].concat());
        assert_eq!([1, 2, 3].map(|nth| loads[nth * LOAD_BINS - 1]), [[0.0, 0.0], [0.5, 0.5], [0.0, 0.5]]);
    }

    #[test]
    fn a_level_leads_to_its_longest_stretch_or_the_nearest() {
        let counts = [1.0, 3.1, 0.9, 1.2, 1.0, 2.9];
        assert_eq!([1..2, 7..9].map(|level| nearest_stretch(&counts, &level)), [2..5, 1..2]);
    }
}
