//! What the runtime costs, as ratios to what one would write without it, all in one run.

mod auto;
mod on_rayon;
mod on_wgpu;
mod recording;

use std::time::Instant;

use tracescape_runtime::{Recorder, Vector, Window, function};

const LEN: usize = 1 << 23;
/// Of a matrix of as many elements.
const SHAPE: [usize; 2] = [2048, 4096];

#[function]
fn axpy(a: f32, x: f32, y: f32) -> f32 {
    a * x + y
}

#[function]
fn blur(near: Window<f32>) -> f32 {
    0.2 * (near.at(0, 0) + near.at(-1, 0) + near.at(1, 0) + near.at(0, -1) + near.at(0, 1))
}

fn inputs() -> [Vector<f32>; 3] {
    [3, 5, 7].map(|period| Vector::from_fn([LEN], |index| (index % period) as f32))
}

fn compare(what: &str, limit: f64, [ours, by_hand]: [f64; 2]) {
    report(what, ours / by_hand, "×", limit, format!("{:.2} ms against {:.2} ms", ours * 1e3, by_hand * 1e3));
}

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
        ["regions", "training", "skeletons", "auto"].into_iter().any(is_wanted),
        "the parts are regions, training, skeletons and auto"
    );
    if is_wanted("regions") {
        recording::regions(folder.path())?;
    }
    if is_wanted("training") {
        recording::training(folder.path());
    }
    if is_wanted("skeletons") {
        on_rayon::measure("off", 1.1);
        let recording = Recorder::new(folder.path().join("skeletons.tscape")).start()?;
        on_rayon::measure("on", 1.15);
        drop(recording);
        on_wgpu::measure()?;
    }
    if is_wanted("auto") {
        auto::measure()?;
    }
    Ok(())
}
