//! What a terrain's height is made from.

use std::collections::HashSet;
use std::sync::Arc;

use tracescape_analysis::causes::{CauseKind, causes};
use tracescape_analysis::filter::Scope;
use tracescape_analysis::findings::findings;
use tracescape_analysis::measures::{Board, Field, Measure};
use tracescape_core::running_sums::Cells;
use tracescape_core::{Progress, Trace};
use tracescape_formats::{Halo, Training};

fn field(trace: &Arc<Trace>, measure: Measure) -> (Field, Vec<u32>) {
    let field = Field::new(trace.clone(), measure, None, &Progress::default()).unwrap();
    let all = (0..field.sites.all.len() as u32).collect();
    (field, all)
}

/// By site: the measure times the time.
fn totals(trace: &Arc<Trace>, measure: Measure) -> Vec<f64> {
    let ((field, all), cells) = (field(trace, measure), Cells::covering(&(0..trace.duration()), 16));
    let sums = field.sums(&all, cells, &Progress::default()).unwrap();
    (0..all.len())
        .map(|site| f64::from(sums.mean(site, [0.0, cells.count as f32])) * cells.time().end as f64)
        .collect()
}

#[test]
fn the_load_of_any_cells_is_that_of_a_count_of_each_nanosecond() {
    let (mut rng, mut table) = (fastrand::Rng::with_seed(5), "name,start_ns,duration_ns,device\n".to_owned());
    let mut is_busy = vec![vec![false; 30_000]; 5];
    for (rank, moments) in is_busy.iter_mut().enumerate() {
        let mut now = 0;
        while now < 28_000 {
            let (length, name) =
                (rng.usize(1..600), if now == 0 || rng.bool() { "solve" } else { "MPI_Barrier" });
            table += &format!("{name},{now},{length},rank {rank}\n");
            moments[now..now + length].fill(name == "solve");
            now += length + rng.usize(..300);
        }
    }
    let trace = tracescape_formats::read(table.as_bytes(), "test", &Progress::default()).unwrap().into();
    let (field, all) = field(&trace, Measure::Load);
    for _ in 0..20 {
        let cells = Cells { start: rng.i64(0..9_000), length: rng.i64(1..200), count: rng.usize(1..100) };
        let (sums, first) =
            (field.sums(&all, cells, &Progress::default()).unwrap(), rng.usize(..cells.count));
        let end = rng.usize(first + 1..=cells.count);
        let [from, to] = [first, end].map(|cell| (cells.start + cell as i64 * cells.length) as usize);
        for (site, moments) in is_busy.iter().enumerate() {
            let expected =
                moments[from..to].iter().filter(|&&is_busy| is_busy).count() as f32 / (to - from) as f32;
            let found = sums.mean(site, [first as f32, end as f32]);
            assert!(
                (found - expected).abs() < 1e-4 && (found > 0.0) == (expected > 0.0),
                "{found}, not {expected}"
            );
        }
    }
}

#[test]
fn waiting_and_the_delay_caused_add_up_to_those_of_the_causes() {
    let trace: Arc<Trace> = Halo::new(16, 40, 1).trace(&Progress::default()).unwrap().into();
    let all = causes(&Scope::whole(trace.clone()), &Progress::default()).unwrap();
    let is_close = |found: f64, expected: i64| (found - expected as f64).abs() < 1e-3 * all.wait_ns as f64;
    assert!(is_close(totals(&trace, Measure::Wait).iter().sum(), all.wait_ns));
    for (rank, cost) in (0..).zip(totals(&trace, Measure::Cost)) {
        let own = all.causes.iter().filter(|cause| cause.rank == Some(rank) && cause.kind == CauseKind::Work);
        assert!(is_close(cost, own.map(|cause| cause.cost_ns).sum()), "rank {rank}: {cost}");
    }
}

#[test]
fn ranks_stand_beside_their_partners_and_gpus_in_their_hosts_rows() {
    let progress = &Progress::default();
    let mut events = Vec::new();
    for rank in 0..60 {
        events.push(format!(
            r#"{{"ph":"M","name":"process_name","pid":{rank},"args":{{"name":"rank {rank}"}}}}"#
        ));
        events.push(format!(r#"{{"ph":"X","name":"MPI_Sendrecv","pid":{rank},"tid":0,"ts":0,"dur":9}}"#));
        let partners =
            [(1, 5), (5, 4), (20, 3)].into_iter().filter(|(stride, size)| rank / stride % size + 1 < *size);
        for (stride, _) in partners {
            let end = |phase: &str, pid: u32, at: u32| {
                format!(
                    r#"{{"ph":"{phase}","bp":"e","cat":"message","name":"message","id":{},"pid":{pid},"tid":0,"ts":{at}}}"#,
                    100 * rank + stride
                )
            };
            events.extend([end("s", rank, 1), end("f", rank + stride, 8)]);
        }
    }
    let trace = tracescape_formats::read(events.join("\n").as_bytes(), "test", progress).unwrap().into();
    let (solid, all) = field(&trace, Measure::Load);
    let Board { title, squares, panels, .. } = Board::of(&solid, &all, progress).unwrap();
    assert_eq!(
        (title.as_str(), panels.len(), HashSet::<_>::from_iter(&squares).len()),
        ("3 × 4 × 5 process grid", 3, 60)
    );
    for (rank, square) in (0..).zip(squares) {
        let [left, top] = panels[rank as usize / 20].corner;
        assert_eq!(square, [left + rank % 5, top + rank / 5 % 4]);
    }

    let (gpus, all) = field(&Training::new(24, 3, 1).trace(progress).unwrap().into(), Measure::Load);
    assert!(gpus.sites.all.iter().all(|site| site.worker.is_gpu));
    assert_eq!(
        Board::of(&gpus, &all, progress).unwrap().squares,
        Vec::from_iter((0..24).map(|rank| [rank % 8, rank / 8]))
    );
}

#[test]
fn a_gpu_that_is_slow_for_most_of_a_run_is_blamed_and_no_other() {
    for seed in 0..4 {
        let (run, progress) = (Training::new(16, 12, seed), &Progress::default());
        let found = findings(&Scope::whole(run.trace(progress).unwrap().into()), Vec::new(), progress)
            .unwrap()
            .findings;
        let blamed = Vec::from_iter(
            found.iter().filter_map(|finding| finding.rank).filter(|&rank| rank != run.stalled().0),
        );
        assert_eq!(blamed, [run.throttled()]);
    }
}
