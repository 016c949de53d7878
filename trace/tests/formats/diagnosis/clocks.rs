use serde_json::json;
use tracescape_analysis::clocks::{ClockMode, Clocks};
use tracescape_analysis::filter::Scope;
use tracescape_trace::{Progress, Trace};

use super::findings_of;
use crate::run::Run;
use crate::{dump, has_warning, read, saved};

/// Four ranks that take turns to come last, at collectives that take 400.
fn rounds(name: &str, count: i64, names_communicator: bool) -> Run {
    let mut run = Run::default();
    for (rank, round) in (0..4).flat_map(|rank| (0..count).map(move |round| (rank, round))) {
        let (start, arrival) = (1_500 * round, 1_500 * round + 1_000 + 10 * ((rank + round) % 4));
        let arguments = if names_communicator { json!({"comm": "world"}) } else { json!({}) };
        run.call(
            rank as usize,
            if name.starts_with("kernel") { "kernel|solve" } else { "app|solve" },
            start..arrival,
        )
        .call_with(rank as usize, name, arrival..start + 1_430, arguments);
    }
    run
}

fn offsets(trace: &Trace) -> Vec<i64> {
    Clocks::of(trace, &Progress::default()).unwrap().ranks.iter().map(|own| own.offset_ns / 1000).collect()
}

#[test]
fn a_clock_that_contradicts_causality_is_corrected_and_can_be_put_back() {
    for ahead in [9_000, -9_000] {
        let (mut run, truth) = (
            rounds("collective|MPI_Allreduce", 6, true),
            rounds("collective|MPI_Allreduce", 6, true).trace(),
        );
        let (recorded, mut trace) = (run.skew(2, ahead).trace(), run.trace());
        assert_eq!(offsets(&recorded), [0, 0, ahead, 0]);
        ClockMode::Aligned.apply(&mut trace);
        assert_eq!((dump(&trace), offsets(&trace)), (dump(&truth), vec![0, 0, ahead, 0]));
        for name in ["run.tscape", "run.json", "run.parquet"] {
            let mut again = read(saved(&trace, name));
            ClockMode::Aligned.apply(&mut again);
            assert!(
                offsets(&again) == offsets(&trace) && has_warning(&again, "rank 2 moved the most, by 9 ms"),
                "{name}"
            );
            ClockMode::Recorded.apply(&mut again);
            assert!(dump(&again) == dump(&recorded) && again.warnings().is_empty(), "{name}");
        }
    }
}

#[test]
fn a_steady_offset_is_corrected_where_collectives_end_together() {
    let mut run = rounds("kernel|ncclDevKernel_AllReduce", 6, true);
    let scope = run.skew(1, 300).aligned();
    assert_eq!(offsets(&scope.trace), [0, 300, 0, 0]);
    assert!(findings_of(&scope).iter().all(|finding| finding.rank.is_none()));
    // MPI's may end as far apart as they last.
    assert_eq!(offsets(&rounds("collective|MPI_Allreduce", 6, true).skew(1, 300).aligned().trace), [0; 4]);
}

#[test]
fn calls_that_name_no_communicator_move_no_clock_and_blame_no_rank() {
    for name in ["MPI_Allreduce", "kernel|ncclDevKernel_AllReduce"] {
        for ahead in [300, 9_000] {
            let scope = rounds(name, 6, false).skew(1, ahead).aligned();
            assert!(
                scope.trace.warnings().is_empty()
                    && findings_of(&scope).iter().all(|finding| finding.rank.is_none())
            );
        }
    }
}

#[test]
fn messages_alone_are_put_in_order() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let (mut run, ranks) = (Run::default(), rng.usize(2..7));
        for at in (0..rng.i64(1..40)).map(|nth| 1_000 * nth) {
            let from = rng.usize(..ranks);
            let (to, received) = ((from + rng.usize(1..ranks)) % ranks, at + rng.i64(305..900));
            run.call(from, "MPI_Send", at + 300..at + 302).call(
                to,
                "MPI_Recv",
                rng.i64(at..received)..received + 1,
            );
            run.message((from, at + 300), (to, received), 8);
        }
        (0..ranks).for_each(|rank| _ = run.skew(rank, rng.i64(0..20_000)));
        let Scope { trace, .. } = run.aligned();
        assert!(trace.flows().all(|flow| flow.to.time + 1_000 >= flow.from.time));
    }
}

#[test]
fn a_moved_row_is_summed_as_if_it_had_been_recorded_there() {
    let activity = |trace: &Trace| {
        tracescape_analysis::activity::skyline(trace, &[0..1, 2..3], 25, &Progress::default()).unwrap()
    };
    let mut run = rounds("collective|MPI_Allreduce", 4_500, true);
    let truth = activity(&run.trace());
    assert_eq!(activity(&run.skew(2, -7_777).aligned().trace), truth);
}

#[test]
fn waits_within_the_error_of_recorded_clocks_are_put_down_to_the_clocks() {
    let found = findings_of(&rounds("collective|MPI_Allreduce", 6, true).skew(2, 700).skew(3, 380).scope());
    assert!(
        found.iter().any(|one| one.kind == "clocks") && found.iter().all(|one| one.rank.is_none()),
        "{found:#?}"
    );
}

#[test]
fn the_golden_file_with_aligned_clocks_still_tells_its_offsets() {
    let mut trace = read(std::fs::read(crate::golden("aligned-1.tscape")).unwrap());
    assert_eq!((offsets(&trace), trace.duration()), (vec![0, 5_000], 110_000));
    ClockMode::Recorded.apply(&mut trace);
    assert_eq!(trace.duration(), 5_110_000);
}
