use std::sync::Arc;

use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::utilisation::{Utilisation, utilisation};
use tracescape_trace::{Generator, Progress, Trace, Track};

use super::{Script, tangle};

fn of(scope: &Scope, bins: usize) -> Utilisation {
    utilisation(scope, bins, &Progress::default()).unwrap()
}

/// 0 is idle, 1 communicating and 2 busy.
fn state(trace: &Trace, track: &Track, at: i64, left_out: &str) -> usize {
    let open =
        track.rows().iter().flat_map(|row| row.iter()).filter(|slice| (slice.start..slice.end).contains(&at));
    let open: Vec<_> = open.map(|slice| trace.name(slice.label)).filter(|&name| name != "step").collect();
    let all =
        || track.rows().iter().flat_map(|row| row.iter()).filter(|slice| trace.name(slice.label) != "step");
    let is_between_calls = all()
        .all(|slice| ["MPI_Send", "cudaStreamSynchronize"].contains(&trace.name(slice.label)))
        && all().any(|slice| trace.name(slice.label) == "MPI_Send")
        && all().any(|slice| slice.start <= at)
        && all().any(|slice| at < slice.end);
    match open.iter().rfind(|&&name| name != left_out) {
        None if open.is_empty() && is_between_calls => 2,
        None | Some(&"cudaStreamSynchronize") => 0,
        Some(&"MPI_Send") => 1,
        _ => 2,
    }
}

#[test]
fn every_figure_equals_a_count_of_microseconds() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..60 {
        let (from, left_out) = (rng.i64(0..100), ["MPI_Send", "nothing"][rng.usize(..2)]);
        let (to, query) = (from + 10 * rng.i64(1..30), Query::parse(&format!("-{left_out}")).unwrap());
        let scope = tangle(&mut rng).scope().within(from * 1000..to * 1000).matching(&query);
        let (trace, usage) = (&scope.trace, of(&scope, 10));
        let (mut levels, mut bins) = (vec![0; usage.workers.len() + 1], [[0.0; 3]; 10]);
        let mut times = vec![[0; 3]; usage.workers.len()];
        for at in from..to {
            let mut busy = 0;
            for (device, times) in usage.workers.iter().zip(&mut times) {
                let paths = crate::paths(trace).into_iter().zip(trace.tracks());
                let own = paths.filter(|(path, _)| path.starts_with(&device.path.join(" / ")));
                let state = own.map(|(_, track)| state(trace, track, at * 1000, left_out)).max().unwrap();
                times[state] += 1000;
                bins[((at - from) * 10 / (to - from)) as usize][state] += 10.0 / (to - from) as f64;
                busy += usize::from(state == 2);
            }
            levels[busy] += 1000;
        }
        let found = usage.workers.iter().map(|one| [one.idle_ns, one.communicating_ns, one.busy_ns]);
        assert_eq!((found.collect::<Vec<_>>(), &usage.concurrency_ns), (times, &levels));
        for (bin, [_, communicating, busy]) in bins.into_iter().enumerate() {
            let loads: f32 = usage.spokes.iter().map(|spoke| spoke.loads[bin]).sum();
            assert!((usage.busy[bin] - busy).abs() + (usage.communicating[bin] - communicating).abs() < 1e-9);
            assert!((f64::from(loads) - busy).abs() < 1e-5);
        }
    }
}

#[test]
fn a_trace_of_several_windows_is_the_sum_of_its_parts() {
    let mut generator = Generator::new(700_000);
    generator.tracks = 4;
    let trace = generator.trace(&Progress::default()).unwrap();
    let scope = Scope::whole(Arc::new(trace));
    let figures = |usage: Utilisation| {
        let devices = usage.workers.iter().flat_map(|one| [one.busy_ns, one.communicating_ns]);
        devices.chain(usage.concurrency_ns.iter().copied()).collect::<Vec<_>>()
    };
    let (mut rest, step) = (figures(of(&scope, 7)), scope.time.end / 9 + 1);
    assert!(rest.iter().filter(|&&time| time > 0).count() > 6);
    for nth in 0..9 {
        let part = figures(of(&scope.clone().within(nth * step..(nth + 1) * step), 1));
        rest.iter_mut().zip(part).for_each(|(rest, part)| *rest -= part);
    }
    assert!(rest.iter().all(|&time| time == 0), "{rest:?}");
}

#[test]
fn a_thousand_threads_are_each_counted_and_share_spokes() {
    let mut script = Script::default();
    (0..1000).for_each(|thread| _ = script.slice(&format!("p/{thread}"), "work", 0..thread + 1));
    let usage = of(&script.scope(), 4);
    assert!(usage.concurrency_ns[0] == 0 && usage.concurrency_ns[1..] == [1000; 1000]);
    assert!(usage.spokes.len() <= 64 && usage.spokes.last().unwrap().workers.end == 1000);
}
