//! Each example as a whole program on `auto`, against its best fixed back end.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{race, report};

const SIZED: [&str; 8] = [
    "dot_product",
    "mandelbrot",
    "heat",
    "nbody",
    "conjugate_gradient",
    "coulomb",
    "heat_3d",
    "miller_rabin",
];
/// Of each back end's runs together.
const PATIENCE: f64 = 1.5;

/// Its seconds, or infinity if it outlasts the `limit`.
fn run(example: &str, options: &[&str], backend: &str, limit: Option<f64>) -> Result<f64> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name(example));
    command
        .args(options)
        .env("TRACESCAPE_TRACE", "off")
        .env("TRACESCAPE_BACKEND", backend)
        .stdout(Stdio::null());
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("{example} is not built beside this program"))?;
    while let Some(limit) = limit
        && child.try_wait()?.is_none()
    {
        if start.elapsed().as_secs_f64() > limit {
            child.kill().and_then(|()| child.wait())?;
            return Ok(f64::INFINITY);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    ensure!(child.wait()?.success(), "{example} {options:?} failed on {backend}");
    Ok(start.elapsed().as_secs_f64())
}

fn compare(example: &str, size: &str, options: &[&str]) -> Result<()> {
    let on_rayon = run(example, options, "rayon", None)?;
    // One that is plainly slower is not raced.
    let mut rivals = vec!["rayon"];
    for backend in ["seq", "wgpu"] {
        rivals.extend(
            run(example, options, backend, Some(1.4 * on_rayon + 0.005))?.is_finite().then_some(backend),
        );
    }
    let (rounds, mut worst) = (((PATIENCE / on_rayon) as usize).clamp(2, 100) | 1, (0.0, String::new()));
    for rival in rivals {
        let time =
            |backend: &'static str| move || run(example, options, backend, None).expect("it ran before");
        let [auto, fixed] = race(rounds, [&mut time("auto"), &mut time(rival)]);
        if auto / fixed > worst.0 {
            worst = (auto / fixed, format!("{:.1} ms against {:.1} ms on {rival}", auto * 1e3, fixed * 1e3));
        }
    }
    report(&format!("{example}, {size}: auto over the best"), worst.0, "×", 1.2, worst.1);
    Ok(())
}

pub fn measure() -> Result<()> {
    for (size, digits) in [("small", "1280"), ("large", "6400")] {
        SIZED.into_iter().try_for_each(|example| compare(example, size, &["--size", size]))?;
        compare("slow_pipeline", size, &["--size", size, "--fixed"])?;
        compare("cnn", size, &["--digits", digits])?;
    }
    Ok(())
}
