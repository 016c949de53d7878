use std::ops::Range;

use rayon::prelude::*;

use crate::Trace;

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
