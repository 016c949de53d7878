use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::added::recorded;
use tracescape_core::paging::RowView;
use tracescape_core::{Error, Nanos, Progress, Trace, Track};

use crate::procedure::Procedure;

/// Ranges of tracks.
type Bands = Vec<Range<usize>>;

pub(crate) const SKYLINE: Procedure<(Bands, u32), Vec<Vec<f32>>> = Procedure {
    name: "skyline",
    run: |scope, (bands, level), _, progress| skyline(&scope.trace, &bands, level, progress),
};

/// A skyline takes this many tracks of a band at most.
const MAX_SAMPLED: usize = 64;

/// The mean stack depth of each band of tracks, in each of `bins` equal parts of the run.
pub fn activity(trace: &Trace, bands: &[Range<usize>], bins: usize) -> Vec<Vec<f32>> {
    let per_nano = bins as f64 / trace.duration().max(1) as f64;
    bands
        .par_iter()
        .map(|band| mean_depth(trace, &band.clone().collect::<Vec<_>>(), 0, bins, per_nano))
        .collect()
}

/// As [`activity`], from digests and in bins of 2^`level` ns, which reach past the run's end.
pub fn skyline(
    trace: &Trace,
    bands: &[Range<usize>],
    level: u32,
    progress: &Progress,
) -> Result<Vec<Vec<f32>>, Error> {
    if let Some(answer) = SKYLINE.far_whole(trace, || (bands.to_vec(), level), progress) {
        return answer;
    }
    progress.begin("Summarising", bands.len() as u64);
    let bins = (trace.duration() >> level) as usize + 1;
    let of_band = |band: &Range<usize>| {
        let tracks: Vec<usize> = tracescape_core::paging::sample(band.clone(), MAX_SAMPLED).collect();
        let depth = mean_depth(trace, &tracks, level, bins, f64::from(level).exp2().recip());
        progress.advance(1).map(|()| depth)
    };
    bands.par_iter().map(of_band).collect()
}

fn mean_depth(trace: &Trace, tracks: &[usize], level: u32, bins: usize, per_nano: f64) -> Vec<f32> {
    let mut depth = vec![0.0_f64; bins];
    // A band may reach on into tracks that were added.
    for row in tracks.iter().filter_map(|&track| recorded(trace).tracks().get(track)).flat_map(Track::rows) {
        RowView::new(row, level).parts(&(0..Nanos::MAX), |part| {
            // The first picture needs the same digests.
            let part = if level == 0 { part.read_through() } else { part.load() };
            for slice in (0..part.packed().len()).map(|at| part.get(at)) {
                let (from, to) = (slice.start as f64 * per_nano, slice.end as f64 * per_nano);
                for (bin, depth) in depth.iter_mut().enumerate().take(to as usize + 1).skip(from as usize) {
                    *depth += to.min(bin as f64 + 1.0) - from.max(bin as f64);
                }
            }
        });
    }
    depth.into_iter().map(|sum| (sum / tracks.len().max(1) as f64) as f32).collect()
}
