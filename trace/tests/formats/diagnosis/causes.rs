use tracescape_analysis::causes::{Chain, NO_RANKS};
use tracescape_analysis::efficiency::efficiency;
use tracescape_analysis::filter::Scope;
use tracescape_trace::{Layer, Progress, SliceId, TrackId};

use super::{causes_of, findings_of};
use crate::run::Run;

/// Each with its direct and its indirect cost.
fn listed(scope: &Scope) -> Vec<String> {
    let all = causes_of(scope);
    let large = all.causes.iter().filter(|cause| cause.cost_ns > all.wait_ns / 50);
    large
        .map(|cause| {
            format!(
                "{} {} + {}",
                all.title(cause),
                (cause.direct_ns + 500) / 1000,
                (cause.indirect_ns + 500) / 1000
            )
        })
        .collect()
}

/// All work for 100. Rank 0 also writes for 300, rank 1 waits for it, and rank 2 for rank 1, which packs for 100 more.
fn relay() -> Run {
    let mut run = Run::default();
    (0..3).for_each(|rank| _ = run.call(rank, "app|solve", 0..100));
    run.call(0, "app|save", 100..400).call(0, "app|write", 100..399).call(0, "MPI_Send", 400..401);
    run.call(1, "MPI_Recv", 100..401).call(1, "app|pack", 401..501).call(1, "MPI_Send", 501..502);
    run.call(2, "MPI_Recv", 100..502).message((0, 400), (1, 400), 8).message((1, 501), (2, 501), 8);
    run
}

#[test]
fn a_wait_is_shared_between_its_partners_work_and_its_partners_waits() {
    let scope = relay().scope();
    assert_eq!(listed(&scope), ["rank 0: write 299 + 299", "rank 1: pack 100 + 0"]);
    let first = &causes_of(&scope).causes[0];
    assert_eq!(
        (&first.path[..], scope.trace.name(scope.trace.slice(first.example).label)),
        (&["save", "write"].map(String::from)[..], "write")
    );
    // Only rank 2 waits then, and the cause lies before the range.
    assert_eq!(listed(&scope.within(401_000..501_000)), ["rank 0: write 0 + 75", "rank 1: pack 25 + 0"]);
}

#[test]
fn the_chain_of_a_wait_leads_to_the_work_that_began_it() {
    let (trace, progress) = (relay().trace(), &Progress::default());
    let call = |track: usize, index: usize| SliceId::new(TrackId::new(track), Layer::Depth(0), index);
    let chain = Chain::of(&trace, call(2, 1), progress).unwrap().unwrap();
    assert_eq!(Vec::from_iter(chain.waits.iter().map(|wait| wait.call)), [call(2, 1), call(1, 1)]);
    assert_eq!(chain.verdict(), "rank 0 works 300 µs longer, in write");
    assert!(Chain::of(&trace, call(0, 2), progress).unwrap().is_none());
}

#[test]
fn a_stall_keeps_its_cost_when_the_late_rank_waits_for_the_waiter_in_turn() {
    let mut run = Run::default();
    run.call(0, "app|solve", 0..100).call(0, "MPI_Sendrecv", 100..1_021);
    run.call(1, "app|solve", 0..1_000).call(1, "MPI_Recv", 1_000..1_011).call(1, "MPI_Send", 1_020..1_021);
    run.message((0, 1_010), (1, 1_010), 8).message((1, 1_020), (0, 1_020), 8);
    assert!(listed(&run.scope())[0].starts_with("rank 1: solve 9"), "{:?}", listed(&run.scope()));
}

/// Each round, every rank receives, works and sends.
fn pipeline(slow: i64) -> Run {
    let (mut run, mut now) = (Run::default(), [2; 6]);
    (0..6).for_each(|rank| _ = run.call(rank, "MPI_Barrier", 0..2));
    for _ in 0..4 {
        for rank in 0..6 {
            if rank > 0 {
                let (sent, end) = (now[rank - 1] - 1, now[rank].max(now[rank - 1]) + 2);
                run.call(rank, "MPI_Recv", now[rank]..end).message((rank - 1, sent), (rank, end - 1), 8);
                now[rank] = end;
            }
            now[rank] += 1_000 + if rank == 3 { slow } else { 0 };
            run.call(rank, "MPI_Send", now[rank]..now[rank] + 1);
            now[rank] += 1;
        }
    }
    (0..6).for_each(|rank| _ = run.call(rank, "MPI_Finalize", now[rank]..now[rank] + 1));
    run
}

#[test]
fn filling_a_pipeline_is_no_ranks_fault_and_hides_no_slow_one() {
    let even = findings_of(&pipeline(0).scope());
    assert!(even.len() == 1 && even[0].rank.is_none() && even[0].text.contains("pipeline"), "{even:#?}");
    // Each of the six idles for five blocks.
    assert!((28_500_000..30_200_000).contains(&even[0].cost_ns), "{even:#?}");
    let uneven = findings_of(&pipeline(200).scope());
    assert_eq!(Vec::from_iter(uneven.iter().map(|finding| finding.rank)), [Some(3), None]);
    // The other five each lose its four times 200. The method spreads costs by the waits' lengths, so within 5%.
    assert!((3_800_000..4_200_000).contains(&uneven[0].cost_ns), "{uneven:#?}");
}

#[test]
fn a_chain_leads_to_many_short_delays_before_one_long_one() {
    let trace = pipeline(2_000).trace();
    let finish =
        SliceId::new(TrackId::new(0), Layer::Depth(0), trace.track(TrackId::new(0)).rows()[0].len() - 1);
    let chain = Chain::of(&trace, finish, &Progress::default()).unwrap().unwrap();
    assert!(
        chain.verdict().starts_with("rank 3 works") && (0.55..0.7).contains(&chain.share),
        "{}",
        chain.share
    );
}

#[test]
fn waiting_at_the_start_is_listed_last_however_long() {
    let mut run = Run::default();
    run.call(0, "MPI_Barrier", 0..5_001).call(1, "app|read", 0..5_000).call(1, "MPI_Barrier", 5_000..5_001);
    for start in (5_001..).step_by(201).take(5) {
        run.call(0, "app|solve", start..start + 200).call(0, "MPI_Barrier", start + 200..start + 201);
        run.call(1, "app|solve", start..start + 100).call(1, "MPI_Barrier", start + 100..start + 201);
    }
    assert_eq!(listed(&run.scope()), ["rank 0: solve 500 + 0", "start-up 5000 + 0"]);
    let found = findings_of(&run.scope());
    assert_eq!(
        Vec::from_iter(found.iter().map(|one| (one.kind, one.rank))),
        [("collective-wait", Some(0)), ("start-up", None)]
    );
}

#[test]
fn without_message_records_the_waiting_goes_by_useful_time_and_that_is_said() {
    let mut run = Run::default();
    for (rank, start) in (0..4).flat_map(|rank| (0..5).map(move |round| (rank, 310 * round))) {
        let done = start + if rank == 2 { 300 } else { 100 };
        run.call(rank, "app|solve", start..done).call(rank, "MPI_Sendrecv", done..start + 310);
    }
    assert_eq!(listed(&run.scope()), ["rank 2: solve 3000 + 0"]);
    assert!(causes_of(&run.scope()).notes[0].contains("does not tell the partner"));

    let figures = |scope: &Scope| {
        Vec::from_iter(efficiency(scope, &Progress::default()).unwrap().figures().map(|(_, figure)| figure))
    };
    assert_eq!(figures(&run.scope()), [150.0 / 310.0, 0.5, 300.0 / 310.0]);
    assert_eq!(figures(&run.scope().within(0..200_000)), [0.625, 0.625, 1.0]);
}

#[test]
fn a_trace_without_ranks_says_what_to_record() {
    let scope = Run::default().call(0, "app|solve", 0..5).call(1, "app|solve", 0..9).scope();
    let figures = efficiency(&scope, &Progress::default()).unwrap();
    assert!(
        figures.load_balance.is_none()
            && figures.notes == [NO_RANKS]
            && causes_of(&scope).notes == [NO_RANKS]
    );
}

#[test]
fn a_few_hiccups_blame_no_rank_and_the_same_excess_in_every_round_does() {
    let blamed = |extra: &dyn Fn(i64) -> i64| {
        let (mut run, mut now) = (Run::default(), 0);
        for round in 0..12 {
            let end = now + 1_005 + extra(round);
            for rank in 0..4 {
                let done = now + 1_000 + if rank == 1 { extra(round) } else { 0 };
                run.call(rank, "app|solve", now..done).call(rank, "MPI_Allreduce", done..end);
            }
            now = end;
        }
        Vec::from_iter(findings_of(&run.scope()).iter().filter_map(|finding| finding.rank))
    };
    assert_eq!(blamed(&|round| if round > 9 { 600 } else { 0 }), [0; 0]);
    assert_eq!(blamed(&|_| 100), [1]);
    assert_eq!(blamed(&|round| if round == 5 { 2_100 } else { 0 }), [1]);
}
