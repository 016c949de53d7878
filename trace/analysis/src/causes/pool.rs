//! Shares the waiting whose partners are unknown among the ranks, by their excess of useful time.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::Nanos;

use super::costs::{Charge, Charges};
use super::loads::{Loads, steady_part};
use super::timelines::Timelines;
use super::work::Profile;
use crate::communication::WaitKind;

/// A rank's excess holds each other rank up once at most. What that cannot explain stays in the pool.
pub(super) fn share_out(charges: &mut Charges, timelines: &Timelines, loads: &Loads, time: &Range<Nanos>) {
    let ranks = || {
        timelines
            .of_rank
            .iter()
            .zip(&loads.ranks)
            .filter_map(|(main, load)| Some(((*main)?, load.as_ref()?.excess as f64)))
    };
    let (pool, count) = (charges.pooled.cost, ranks().count() as Nanos);
    let excess: f64 = ranks().map(|(_, excess)| excess).sum();
    if pool.total() == 0.0 || excess == 0.0 {
        return;
    }
    let mut profile = Profile::new(timelines.paths.frames.len());
    let mut profile_of = |main: usize| -> Vec<(u32, Nanos)> {
        timelines.all[main].work.add_to(&mut profile, &steady_part(&timelines.all[main], time), 1);
        profile.take().collect()
    };
    let mut of_all = FxHashMap::<u32, f64>::default();
    ranks()
        .flat_map(|(main, _)| profile_of(main))
        .for_each(|(path, time)| *of_all.entry(path).or_default() += time as f64);
    let (explained, mut left) = ((excess * (count - 1) as f64 / pool.total()).min(1.0), 1.0);
    for (main, own) in ranks().filter(|&(_, own)| own > 0.0) {
        let beyond_mean = |(path, time): (u32, Nanos)| (path, time as f64 - of_all[&path] / count as f64);
        let mut paths: Vec<(u32, f64)> = profile_of(main).into_iter().map(beyond_mean).collect();
        paths.retain(|&(_, more)| more > 0.0);
        let whole: f64 = paths.iter().map(|(_, more)| more).sum();
        for (path, more) in paths {
            let share = explained * own / excess * more / whole;
            let mut charge = Charge { cost: pool.times(share), ..Charge::default() };
            charge.by_kind[WaitKind::Unmatched as usize] = charge.cost.total();
            charges.work.entry((main as u32, path)).or_default().join(&charge);
            left -= share;
        }
    }
    charges.pooled.cost = pool.times(if left > 1e-9 { left } else { 0.0 });
}
