//! A counter's tile: the least and greatest value of each bin as heights, and where its mean lies
//! between them.

use super::layout::Texel;
use super::{TILE_CELLS, Tile};
use crate::model::internals::extremes;
use crate::{Counter, Nanos};

/// The lowest value stands this high, so that its line shows.
const BASELINE: f64 = 0.05;

/// From a value to its height in the plot, between 0 and 1. The scale includes zero.
pub fn plot_scale(counter: &Counter) -> impl Fn(f64) -> f64 + use<> {
    let (least, greatest) = extremes(counter).unwrap_or_default();
    // Halved, so that the difference of two finite values is finite.
    let (floor, ceiling) = (least.min(0.0) / 2.0, greatest.max(0.0) / 2.0);
    move |value| {
        BASELINE + (1.0 - BASELINE) * (value / 2.0 - floor) / (ceiling - floor).max(f64::MIN_POSITIVE)
    }
}

pub fn texels(counter: &Counter, tile: Tile, colour: u32) -> [Texel; TILE_CELLS] {
    let scale = plot_scale(counter);
    let height = |value: f64| (scale(value) * 65535.0) as u32;
    let edge = |bin: usize| tile.time().start.saturating_add((bin as Nanos).saturating_mul(1 << tile.level));
    // Reaching back a nanosecond joins a step that falls on a bin's edge.
    std::array::from_fn(|bin| match counter.range(edge(bin) - 1..edge(bin + 1)) {
        Some((low, high)) => {
            let mean = counter.mean(edge(bin)..edge(bin + 1)).filter(|mean| low < high && mean.is_finite());
            let between = mean.map_or(1.0, |mean| (scale(mean) - scale(low)) / (scale(high) - scale(low)));
            [colour | u32::from((between * 255.0).round() as u8) << 24, height(high) | height(low) << 16]
        }
        None => [0, 0],
    })
}
