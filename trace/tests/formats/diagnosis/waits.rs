use serde_json::json;
use tracescape_analysis::communication::traffic;
use tracescape_trace::Progress;

use crate::run::Run;

/// For late senders, for late receivers, at collectives, and in calls without a message record.
fn waited(run: &Run) -> [i64; 4] {
    let all = traffic(&run.scope(), &Progress::default()).unwrap();
    [all.late_sender_ns, all.late_receiver_ns, all.collective_wait_ns, all.unmatched_wait_ns]
        .map(|time| time / 1000)
}

#[test]
fn a_probe_waits_for_the_message_that_a_later_call_takes() {
    let mut run = Run::default();
    run.call(0, "MPI_Probe", 0..102).call(0, "MPI_Get_count", 103..104).call(0, "MPI_Recv", 105..107);
    run.call(1, "MPI_Send", 100..101).message((1, 100), (0, 106), 8);
    assert_eq!(waited(&run), [100, 0, 0, 0]);
}

#[test]
fn a_loop_of_tests_waits_throughout_but_tests_between_work_only_while_they_last() {
    for (period, last, expected) in
        [(50, "MPI_Test", 9_990), (1_000, "MPI_Test", 20), (50, "MPI_Wait", 400), (5, "MPI_Wait", 9_990)]
    {
        let mut run = Run::default();
        (0..10_000).step_by(period).for_each(|at| _ = run.call(0, "MPI_Test", at..at + 2));
        run.call(0, last, 10_000..10_002).call(1, "MPI_Send", 9_990..9_991).message(
            (1, 9_990),
            (0, 10_001),
            8,
        );
        assert_eq!(waited(&run), [expected, 0, 0, 0], "every {period}, then {last}");
    }
}

#[test]
fn a_send_waits_for_its_receiver_also_through_a_request() {
    let mut run = Run::default();
    run.call(0, "MPI_Isend", 0..1).call(0, "MPI_Wait", 30..105).call(1, "MPI_Recv", 100..106).message(
        (0, 0),
        (1, 105),
        8,
    );
    assert_eq!(waited(&run), [0, 70, 0, 0]);

    let mut run = Run::default();
    run.call(0, "MPI_Ssend", 0..105).call(1, "MPI_Irecv", 100..101).call(1, "MPI_Wait", 900..902).message(
        (0, 0),
        (1, 901),
        8,
    );
    assert_eq!(waited(&run), [0, 100, 0, 0]);
}

#[test]
fn a_collective_that_does_not_block_waits_in_the_call_that_completes_it() {
    let mut run = Run::default();
    run.call(0, "MPI_Iallreduce", 0..1).call(0, "MPI_Wait", 40..105);
    run.call(1, "MPI_Iallreduce", 100..101).call(1, "MPI_Wait", 140..141);
    assert_eq!(waited(&run), [0, 0, 60, 0]);
}

#[test]
fn a_fence_waits_for_the_last_and_a_broadcast_for_its_root() {
    let with = |name: &str, arguments: &dyn Fn(usize) -> serde_json::Value| {
        let mut run = Run::default();
        [50, 0, 90]
            .into_iter()
            .enumerate()
            .for_each(|(rank, start)| _ = run.call_with(rank, name, start..100, arguments(rank)));
        waited(&run)[2]
    };
    assert_eq!(with("MPI_Win_fence", &|_| json!({})), 130);
    assert_eq!(with("MPI_Bcast", &|_| json!({"rootRank": 0})), 50);
    assert_eq!(with("MPI_Bcast", &|rank| json!({"comm": "7", "rootRank": 2, "commRank": 2 - rank})), 50);
}

#[test]
fn calls_without_partners_wait_for_as_long_as_they_outlast_the_shortest() {
    let mut run = Run::default();
    run.call(0, "MPI_Sendrecv", 0..100).call(1, "MPI_Sendrecv", 5_070..5_080);
    run.call(0, "MPI_Sendrecv", 200..230).call(1, "MPI_Sendrecv", 5_180..5_230);
    assert_eq!(waited(&run), [0, 0, 0, 110]);
}

#[test]
fn nccl_sends_and_receives_are_messages_by_their_peers_or_by_ending_together() {
    for names_peers in [true, false] {
        let mut run = Run::default();
        for (rank, name, peer, time) in [
            (0, "send", 1, 80..100),
            (1, "recv", 0, 10..101),
            (1, "send", 2, 200..300),
            (2, "recv", 1, 290..300),
        ] {
            let mut arguments = json!({"Collective name": name, "Process Group Name": "0", "dtype": "Half", "In msg nelems": 64});
            if names_peers {
                arguments[if name == "send" { "Dst Rank" } else { "Src Rank" }] = peer.into();
            }
            run.call_with(rank, "kernel|ncclDevKernel_SendRecv", time, arguments);
        }
        assert_eq!(waited(&run), [70, 90, 0, 0]);
        let pairs = traffic(&run.scope(), &Progress::default()).unwrap().pairs;
        assert_eq!(
            Vec::from_iter(pairs.iter().map(|pair| (pair.from, pair.to, pair.load.bytes))),
            [(0, 1, 128), (1, 2, 128)]
        );
    }
}
