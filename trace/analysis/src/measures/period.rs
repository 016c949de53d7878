//! The length of an iteration, from the autocorrelation of a few sites' load or from how often a call recurs.
//!
//! A mean over whole iterations is level where the work is regular, so that what differs stands out.

use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::running_sums::Cells;
use tracescape_core::states::Roster;
use tracescape_core::{Error, Nanos, Progress, Slice, Trace, paging};

use super::{Site, each_busy};
use crate::statistics::median;

const SAMPLED: usize = 4;
const CELLS: Nanos = 8_192;
const MANY: f64 = 14.0;
/// In slices.
const STRETCH: usize = 2_000;
/// A peak of the correlation stands this far above the lowest before it.
const PROMINENT: f32 = 0.6;
/// Multiples of the period correlate about as well as it does.
const AS_GOOD: f32 = 0.85;

/// The longest first. A run of many rounds may have iterations within each.
pub(super) fn of(trace: &Trace, sites: &[Site], progress: &Progress) -> Result<Vec<f64>, Error> {
    let roster = Roster::new(trace, [].into_iter(), None);
    let work = &roster.extent.work;
    let (outer, whole) = (within(&roster, sites, work, progress)?, (work.end - work.start) as f64);
    let has_many = outer.is_none_or(|outer| whole >= MANY * outer);
    let inner = sites.first().filter(|_| has_many).and_then(|site| recurrence(trace, site));
    Ok(outer.into_iter().chain(inner.filter(|&inner| 2.0 * inner < outer.unwrap_or(whole / MANY))).collect())
}

/// The median time from one call to the next, of the outermost slice that takes most of a stretch in mid-run.
fn recurrence(trace: &Trace, site: &Site) -> Option<f64> {
    let row = trace.track(site.worker.tracks[0]).rows().iter().find(|row| row.len() as f64 > MANY)?;
    let first = row.len().saturating_sub(STRETCH) / 2;
    let mut slices: Vec<Slice> = (first..row.len()).take(STRETCH).map(|index| row.get(index)).collect();
    slices.sort_by_key(|slice| slice.label);
    let calls = slices.chunk_by(|a, b| a.label == b.label).filter(|calls| calls.len() as f64 > MANY);
    let longest = calls.max_by_key(|calls| calls.iter().map(Slice::duration).sum::<Nanos>())?;
    Some(median(longest.array_windows().map(|[a, b]| b.start - a.start)) as f64)
        .filter(|&period| period > 0.0)
}

fn within(
    roster: &Roster,
    sites: &[Site],
    work: &Range<Nanos>,
    progress: &Progress,
) -> Result<Option<f64>, Error> {
    let length = ((work.end - work.start) / CELLS).max(1);
    let cells = Cells { start: work.start, length, count: ((work.end - work.start) / length) as usize };
    let of_site = |site: &Site| {
        let mut load = vec![0.0; cells.count];
        each_busy(roster, &site.worker, work, progress, |busy| cells.add(&mut load, busy, 1.0))?;
        Ok(covariances(load))
    };
    let sampled: Vec<&Site> = paging::sample(0..sites.len(), SAMPLED).map(|nth| &sites[nth]).collect();
    let all: Vec<Vec<f32>> = sampled.into_par_iter().map(of_site).collect::<Result<_, Error>>()?;
    let sums: Vec<f32> = (0..lags(cells.count)).map(|lag| all.iter().map(|own| own[lag]).sum()).collect();
    Ok(peak(&sums).map(|lag| lag * length as f64))
}

/// Enough for a run of two iterations.
fn lags(cells: usize) -> usize {
    cells * 9 / 16
}

fn covariances(mut values: Vec<f32>) -> Vec<f32> {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    let at = |lag: usize| {
        // Several sums at once, which vectorises.
        let mut sums = [0.0; 16];
        for (a, b) in values.as_chunks::<16>().0.iter().zip(values[lag..].as_chunks::<16>().0) {
            (0..16).for_each(|nth| sums[nth] += a[nth] * b[nth]);
        }
        sums.iter().sum::<f32>() / (values.len() - lag) as f32
    };
    (0..lags(values.len())).map(at).collect()
}

/// The first lag that is about as good as the best.
fn peak(covariances: &[f32]) -> Option<f64> {
    let variance = *covariances.first().filter(|&&variance| variance > 1e-4)?;
    let (mut lowest, mut peaks) = (variance, Vec::new());
    for (lag, &[before, own, after]) in (1..).zip(covariances.array_windows()) {
        lowest = lowest.min(before);
        if own > before && own >= after && own - lowest >= PROMINENT * variance {
            peaks.push((
                f64::from(lag) + f64::from(0.5 * (before - after) / (before - 2.0 * own + after)),
                own,
            ));
        }
    }
    let best = peaks.iter().map(|peak| peak.1).reduce(f32::max).filter(|&best| best > 0.3 * variance)?;
    peaks.into_iter().find(|peak| peak.1 >= AS_GOOD * best).map(|peak| peak.0)
}
