//! What the runtime costs, as ratios to what one would write without it, all in one run.

mod recording;
mod skeletons;

use std::time::Instant;

/// The median seconds of each job. They take turns, so that a busy moment hits all alike.
fn race<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        jobs.iter_mut().zip(&mut times).for_each(|(job, times)| times.push(job()));
    }
    times.map(|mut times| {
        // The first round warms up.
        times[1..].sort_by(f64::total_cmp);
        times[1 + rounds / 2]
    })
}

fn timed<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed().as_secs_f64()
}

fn report(what: &str, measured: f64, unit: &str, limit: f64, detail: String) {
    println!(
        "{what:44} {measured:7.3}{unit:6} at most {limit:<5} {:7} {detail}",
        if measured <= limit { "met" } else { "MISSED" }
    );
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let part = std::env::args().nth(1);
    let is_wanted = |name: &str| part.as_ref().is_none_or(|part| part == name);
    anyhow::ensure!(
        ["regions", "training", "skeletons"].into_iter().any(is_wanted),
        "the parts are regions, training and skeletons"
    );
    if is_wanted("regions") {
        recording::regions(folder.path())?;
    }
    if is_wanted("training") {
        recording::training(folder.path());
    }
    if is_wanted("skeletons") {
        skeletons::on_rayon();
        skeletons::on_wgpu()?;
    }
    Ok(())
}
