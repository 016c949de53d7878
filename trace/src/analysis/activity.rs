use std::ops::Range;

use rayon::prelude::*;

use crate::{Layer, Row, Trace, Track};

/// The mean stack depth of each band of tracks, in each of `bins` equal parts of the run.
pub fn activity(trace: &Trace, bands: &[Range<usize>], bins: usize) -> Vec<Vec<f32>> {
    let per_nano = bins as f64 / trace.duration().max(1) as f64;
    let band_activity = |band: &Range<usize>| {
        let mut depth = vec![0.0_f64; bins];
        for slice in
            trace.tracks()[band.clone()].iter().flat_map(|track| track.rows()).flat_map(|row| row.iter())
        {
            let (from, to) = (slice.start as f64 * per_nano, slice.end as f64 * per_nano);
            for (bin, depth) in depth.iter_mut().enumerate().take(to as usize + 1).skip(from as usize) {
                *depth += to.min(bin as f64 + 1.0) - from.max(bin as f64);
            }
        }
        depth.into_iter().map(|sum| (sum / band.len().max(1) as f64) as f32).collect()
    };
    bands.par_iter().map(band_activity).collect()
}

/// For each track, the share of the run during which it has any work.
pub fn busy_shares(trace: &Trace) -> Vec<f32> {
    let busy = |row: &Row| row.iter().map(|slice| slice.duration() as f64).sum::<f64>();
    let share = |track: &Track| {
        let overhanging: f64 = track.overhangs().iter().map(|(_, parts)| busy(parts)).sum();
        ((busy(track.row(Layer::Depth(0))) + overhanging) / trace.duration().max(1) as f64) as f32
    };
    trace.tracks().par_iter().map(share).collect()
}
