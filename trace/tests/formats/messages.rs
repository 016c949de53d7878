//! Messages, the waits over them, and the findings and the critical path that rest on those.

use std::collections::BTreeMap;

use serde_json::json;
use tracescape_analysis::communication::{Traffic, collectives, messages, traffic};
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::findings::findings;
use tracescape_analysis::logical;
use tracescape_analysis::path::critical_path;
use tracescape_analysis::views::ViewData;
use tracescape_trace::Progress;

use crate::run::Run;

fn of(scope: &Scope) -> Traffic {
    traffic(scope, &Progress::default()).unwrap()
}

/// Each rank with its three waits and how long it was waited for.
fn waits(run: &Run) -> Vec<(u32, [i64; 4])> {
    let ranks = of(&run.scope()).ranks.into_iter();
    ranks
        .map(|own| {
            (
                own.rank,
                [own.late_sender_ns, own.late_receiver_ns, own.collective_wait_ns, own.waited_for_ns]
                    .map(|time| time / 1000),
            )
        })
        .collect()
}

fn found(run: &Run) -> Vec<(&'static str, i64, String)> {
    let all = findings(&run.scope(), Vec::new(), &Progress::default()).unwrap().findings;
    all.into_iter().map(|one| (one.kind, one.cost_ns / 1000, one.text)).collect()
}

/// Each step's rank, name and microseconds.
fn path(run: &Run) -> Vec<String> {
    let path = critical_path(&run.scope(), &Progress::default()).unwrap();
    assert!(path.length_ns <= path.work_ns);
    path.steps
        .iter()
        .map(|step| format!("{}: {} {}", step.track[0], step.name, step.duration_ns / 1000))
        .collect()
}

/// Twenty rounds on a ring of eight, with only the MPI calls recorded. Rank 5 stalls in the seventh.
fn halo(stall: i64) -> Run {
    let (mut run, mut rng, mut clocks) = (Run::default(), fastrand::Rng::with_seed(1), [1; 8]);
    (0..8).for_each(|rank| _ = run.call(rank, "MPI_Init", 0..1));
    for round in 0..20 {
        let sent: [i64; 8] = std::array::from_fn(|rank| {
            clocks[rank] + 1000 + rng.i64(0..40) + if (round, rank) == (6, 5) { stall } else { 0 }
        });
        for rank in 0..8 {
            let peers = [(rank + 1) % 8, (rank + 7) % 8];
            clocks[rank] = sent[rank].max(sent[peers[0]]).max(sent[peers[1]]) + 6;
            run.call(rank, "MPI_Isend", sent[rank]..sent[rank] + 1).call(
                rank,
                "MPI_Waitall",
                sent[rank] + 2..clocks[rank],
            );
            peers
                .into_iter()
                .for_each(|peer| _ = run.message((peer, sent[peer]), (rank, clocks[rank] - 1), 8));
        }
    }
    run
}

#[test]
fn a_clock_that_is_ahead_blames_no_rank_and_hides_no_greater_delay() {
    let with_stall = |stall: i64| {
        let (mut run, mut now) = (Run::default(), 0);
        for round in 0..20 {
            let stall = if round == 7 { stall } else { 0 };
            for (rank, ahead) in [0, 0, 300, 0].into_iter().enumerate() {
                let arrival = now + 100 + if rank == 1 { stall } else { 0 };
                run.call(rank, "app|solve", now + ahead..arrival + ahead);
                run.call(rank, "MPI_Allreduce", arrival + ahead..now + stall + 200 + ahead);
            }
            // Rank 2 seems to send after this receive has ended.
            run.call(0, "MPI_Recv", now + stall + 200..now + stall + 300);
            run.call(2, "MPI_Send", now + stall + 500..now + stall + 501);
            run.message((2, now + stall + 500), (0, now + stall + 300), 8);
            now += stall + 310;
        }
        run
    };
    let blamed = |run: &Run| {
        let kinds = ["clocks", "collective-wait", "late-sender", "late-receiver"];
        Vec::from_iter(found(run).into_iter().filter(|one| kinds.contains(&one.0)))
    };
    let late = |run: &Run| {
        let scope = run.scope();
        let structure = logical::structure(&scope, &Progress::default()).unwrap();
        Vec::from_iter(structure.report(&scope.trace, 9).worst.iter().map(|late| late.rank))
    };
    let (even, stalled) = (with_stall(0), with_stall(50_000));
    assert_eq!(of(&even.scope()).clock_error_ns, 200_000);
    assert!(blamed(&even).is_empty() && late(&even).is_empty(), "{:?}", blamed(&even));
    assert!(matches!(&blamed(&stalled)[..], [(_, _, text)] if text.contains("`rank 1` does 50 ms more")));
    assert_eq!(late(&stalled), [Some(1)]);
}

#[test]
fn a_call_waits_once_however_many_messages_it_has() {
    let mut run = Run::default();
    run.call(0, "MPI_Waitall", 0..100).call(1, "MPI_Send", 40..42).call(2, "MPI_Send", 90..92);
    run.message((1, 40), (0, 99), 1).message((2, 90), (0, 99), 1);
    assert_eq!(waits(&run), [(0, [90, 0, 0, 0]), (2, [0, 0, 0, 90])]);

    let mut run = Run::default();
    run.call(0, "MPI_Sendrecv", 0..100).call(1, "MPI_Send", 30..32).call(2, "MPI_Recv", 80..101);
    run.message((1, 30), (0, 99), 1).message((0, 0), (2, 100), 1);
    assert_eq!(waits(&run), [(0, [30, 50, 0, 0]), (1, [0, 0, 0, 30]), (2, [0, 0, 0, 50])]);
}

#[test]
fn work_that_sends_or_receives_in_passing_waits_for_nothing_but_an_idle_processor_does() {
    let mut run = Run::default();
    run.call(0, "app|solve", 0..100).call(1, "app|solve", 10..100).message((0, 50), (1, 60), 1);
    assert_eq!(waits(&run), []);
    run.call(2, "idle|Idle", 20..75).call(2, "entry|ping", 76..90).message((0, 70), (2, 76), 1);
    assert_eq!(waits(&run), [(0, [0, 0, 0, 50]), (2, [50, 0, 0, 0])]);
}

#[test]
fn the_kth_calls_on_a_communicator_are_one_operation_and_wait_for_the_last() {
    let mut run = Run::default();
    for (rank, comm, time) in [
        (0, "a", 0..51),
        (1, "a", 50..51),
        (2, "b", 10..31),
        (3, "b", 30..31),
        (0, "b", 60..61),
        (1, "a", 70..80),
    ] {
        run.call_with(rank, "collective|MPI_Allreduce", time, json!({"comm": comm}));
    }
    let sizes = |scope: &Scope| {
        collectives(scope, &Progress::default()).unwrap().iter().map(Vec::len).collect::<Vec<_>>()
    };
    assert_eq!((sizes(&run.scope()), sizes(&run.scope().within(55_000..65_000))), (vec![2, 3, 1], vec![3]));
    // Rank 2 had left before rank 0 came, so it cannot have waited for that.
    assert_eq!(waits(&run), [(0, [0, 0, 50, 0]), (1, [0, 0, 0, 50]), (2, [0, 0, 20, 0]), (3, [0, 0, 0, 20])]);
}

#[test]
fn collectives_are_known_by_name_where_no_category_tells() {
    for name in ["|PMPI_Allgatherv", "kernel|ncclDevKernel_AllReduce", "user_annotation|gloo:all_reduce"] {
        let mut run = Run::default();
        run.call(0, name, 0..100).call(1, name, 80..100).call(1, "user_annotation|nccl:all_reduce", 0..5);
        assert_eq!(waits(&run), [(0, [0, 0, 80, 0]), (1, [0, 0, 0, 80])], "{name}");
    }
}

#[test]
fn pairs_agree_with_a_count_of_each_microsecond() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let (mut run, mut calls, mut sent) = (Run::default(), Vec::new(), Vec::new());
        for rank in 0..4 {
            let mut now = 0;
            for _ in 0..6 {
                let time = now..now + rng.i64(2..30);
                now = time.end + rng.i64(1..9);
                run.call(rank, "MPI_Sendrecv", time.clone());
                calls.push((rank, time));
            }
        }
        for _ in 0..rng.usize(1..40) {
            let ([from, to], bytes) = ([(); 2].map(|()| rng.usize(..calls.len())), rng.u64(..5));
            let (leaves, arrives) = (calls[from].1.start, calls[to].1.end - 1);
            if leaves <= arrives && from != to {
                run.message((calls[from].0, leaves), (calls[to].0, arrives), bytes);
                sent.push((from, to, bytes as i64));
            }
        }
        let (range, start) = (rng.i64(0..40)..rng.i64(40..200), |call: usize| calls[call].1.start);
        let mut expected = BTreeMap::<(usize, usize), [i64; 4]>::new();
        let mut add = |from: usize, to: usize, column: usize, amount: i64| {
            expected.entry((calls[from].0, calls[to].0)).or_default()[column] += amount;
        };
        for &(from, to, bytes) in sent.iter().filter(|message| range.contains(&start(message.0))) {
            add(from, to, 0, 1);
            add(from, to, 1, bytes);
        }
        for (call, now) in (0..calls.len()).flat_map(|call| calls[call].1.clone().map(move |now| (call, now)))
        {
            let unsent = sent.iter().filter(|one| one.1 == call && start(one.0) > now).map(|one| one.0);
            let unposted = sent.iter().filter(|one| {
                one.0 == call
                    && start(one.1) > now
                    && 8 * (start(one.1) - calls[call].1.end) < calls[call].1.end - start(call)
            });
            let last = |call: &usize| (start(*call), *call);
            match (unsent.max_by_key(last), unposted.map(|one| one.1).max_by_key(last)) {
                _ if !range.contains(&now) => {}
                (Some(sender), _) => add(sender, call, 2, 1000),
                (_, Some(receiver)) => add(call, receiver, 3, 1000),
                _ => {}
            }
        }
        let pairs =
            of(&run.scope().within(range.start * 1000..range.end * 1000)).pairs.into_iter().map(|pair| {
                let load = pair.load;
                (
                    (pair.from as usize, pair.to as usize),
                    [load.count as i64, load.bytes as i64, load.late_sender_ns, load.late_receiver_ns],
                )
            });
        assert_eq!(pairs.collect::<Vec<_>>(), expected.into_iter().collect::<Vec<_>>());
        let path = critical_path(&run.scope(), &Progress::default()).unwrap();
        assert!(path.steps.windows(2).all(|two| two[0].start_ns + two[0].duration_ns <= two[1].start_ns));
    }
}

#[test]
fn a_filter_keeps_a_message_by_either_end_and_saving_keeps_its_size() {
    let scope = halo(0).scope();
    assert_eq!(
        of(&scope.clone().matching(&Query::parse(&Query::exactly("device", "rank 3")).unwrap())).count,
        4 * 20
    );
    for name in ["run.json", "run.tscape"] {
        let again = crate::read(crate::saved(&scope.trace, name));
        assert_eq!(messages(&again).map(|(_, bytes)| bytes).sum::<u64>(), 8 * 16 * 20, "{name}");
    }
}

#[test]
fn blocks_of_ranks_keep_every_message() {
    let scope = halo(0).scope();
    let (traffic, counts) = (of(&scope), |data: ViewData| {
        data.cells.iter().map(|cell| cell.values[0].unwrap()).collect::<Vec<_>>()
    });
    let matrix = ViewData::matrix(&traffic, 3);
    assert_eq!(matrix.axes[0].ticks[1].text, "rank 4 – 7");
    assert_eq!(counts(matrix), [120.0, 40.0, 40.0, 120.0]);
    assert_eq!(counts(ViewData::bundle(&traffic, &scope.trace, 3, 0)), [120.0, 120.0, 40.0, 40.0]);
}

#[test]
fn findings_name_the_rank_that_stalls_and_spare_a_healthy_run() {
    assert_eq!(found(&halo(0)), []);
    let [(kind, cost, text)] = &found(&halo(15_000))[..] else { panic!("one finding") };
    assert!(
        *kind == "late-sender"
            && (7 * 14_900..7 * 15_100).contains(cost)
            && text.starts_with("`rank 5` does"),
        "{text}"
    );
}

#[test]
fn the_path_crosses_to_a_late_receiver_and_to_the_last_at_a_collective() {
    let mut run = Run::default();
    run.call(0, "MPI_Ssend", 0..52).call(1, "app|slow", 0..50).call(1, "MPI_Recv", 50..52).message(
        (0, 0),
        (1, 51),
        1,
    );
    // Rank 3 stops working last, and is no part of the barrier.
    run.call(0, "collective|MPI_Barrier", 90..100).call(2, "collective|MPI_Barrier", 5..100).call(
        3,
        "app|aside",
        0..95,
    );
    let expected = [
        "rank 1: slow 50",
        "rank 0: MPI_Ssend 2",
        "rank 0: computation before MPI_Barrier 38",
        "rank 2: MPI_Barrier 10",
        "rank 2: finish 5",
    ];
    assert_eq!(path(run.call(2, "app|finish", 100..105)), expected);
}

#[test]
fn the_path_of_a_halo_exchange_runs_through_the_stall() {
    let steps = path(&halo(15_000));
    let length = |step: &&String| step.rsplit(' ').next().unwrap().parse::<i64>().unwrap();
    let longest = steps.iter().max_by_key(length).unwrap();
    assert!(longest.starts_with("rank 5: computation before MPI_Isend 160"), "{longest}");
    assert!(steps.iter().filter(|step| step.contains("Waitall")).all(|step| length(&step) <= 6));
}
