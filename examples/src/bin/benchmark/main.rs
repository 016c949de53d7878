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
    recording::regions(folder.path())?;
    recording::training(folder.path());
    skeletons::on_rayon();
    skeletons::on_wgpu()
}
