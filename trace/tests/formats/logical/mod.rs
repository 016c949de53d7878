mod chares;
mod halo;
mod programs;

use std::collections::BTreeMap;

use fastrand::Rng;
use programs::{Recording, Run};
use serde_json::json;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::logical::{self, Options, Structure};
use tracescape_trace::{Error, Progress};

/// Checks what holds for any structure.
fn checked(scope: &Scope, merges_phases: bool) -> Structure {
    let found = logical::structure_with(scope, Options { merges_phases }, &Progress::default()).unwrap();
    let events = &found.events;
    assert!(found.messages.iter().all(|&[from, to]| events[from as usize].step < events[to as usize].step));
    for (number, timeline) in found.timelines.iter().enumerate() {
        assert!(events[timeline.events.clone()].is_sorted_by(|a, b| a.step < b.step));
        assert!(timeline.events.clone().all(|event| found.timeline_of(event) == number));
    }
    assert!(found.bands.iter().cloned().flatten().eq(0..found.steps));
    let mut earliest = vec![i64::MAX; found.steps as usize];
    events
        .iter()
        .for_each(|event| earliest[event.step as usize] = earliest[event.step as usize].min(event.end));
    for (index, event) in events.iter().enumerate() {
        assert_eq!(event.lateness, event.end - earliest[event.step as usize]);
        assert!(event.start <= event.end && (0..=event.lateness).contains(&event.differential));
        let way = found.way_to_origin(index);
        assert!(way[0] == index && way.is_sorted_by(|&a, &b| events[a].step > events[b].step));
    }
    found
}

fn structure(scope: &Scope) -> Structure {
    checked(scope, false)
}

/// The steps of each timeline's operations, computations not counted.
fn steps(found: &Structure) -> Vec<Vec<u32>> {
    let events = found.timelines.iter().map(|timeline| found.events[timeline.events.clone()].iter());
    events.map(|own| own.filter(|it| !it.is_computation).map(|it| it.step / 2).collect()).collect()
}

#[test]
fn receives_follow_their_sends_and_ranks_keep_their_order() {
    for (seed, merges_phases) in (0..150).map(|seed| (seed, seed % 3 == 0)) {
        let recording = Run::irregular(seed, seed);
        let scope = recording.scope();
        let found = checked(&scope, merges_phases);
        assert_eq!((found.messages.len(), found.cuts), (recording.messages, 0), "seed {seed}");
        for timeline in &found.timelines {
            assert!(
                found.events[timeline.events.clone()].is_sorted_by(|a, b| a.end == b.start),
                "seed {seed}"
            );
        }
        for flow in scope.trace.flows() {
            let [from, to] =
                [flow.from, flow.to].map(|end| found.event_at(end.slice.track, end.time - 1).unwrap());
            assert!(found.messages.contains(&[from as u32, to as u32]), "seed {seed}");
        }
    }
}

#[test]
fn differential_lateness_is_what_no_predecessor_explains() {
    for seed in 0..60 {
        let scope = Run::irregular(seed, 1).scope();
        let found = structure(&scope);
        // A member of a collective, by its communicator and turn.
        let mut turns = BTreeMap::new();
        let collective = |event: usize| {
            let comm = scope.trace.arguments(&scope.trace.slice(found.slice(event))).pop()?.1;
            let turn = turns.entry((found.timeline_of(event), comm.clone())).or_insert(0);
            *turn += 1;
            (!found.events[event].is_computation).then_some((comm, *turn))
        };
        let collectives: Vec<_> = (0..found.events.len()).map(collective).collect();
        for (index, event) in found.events.iter().enumerate() {
            let own = index.checked_sub(1).filter(|&it| found.timeline_of(it) == found.timeline_of(index));
            let senders = found.messages.iter().filter(|it| it[1] as usize == index).map(|it| it[0] as usize);
            let fellows = (0..collectives.len())
                .filter(|&it| collectives[it].is_some() && collectives[it] == collectives[index]);
            assert!(fellows.clone().all(|it| found.events[it].step == event.step));
            let before = own.into_iter().chain(senders).chain(fellows.map(|it| it - 1));
            let inherited = before.map(|it| found.events[it].lateness).max().unwrap_or(0);
            let (added, may_block) =
                ((event.lateness - inherited).max(0), found.name(&scope.trace, index) == "MPI_Send");
            assert!(event.differential == added || may_block && event.differential < added, "seed {seed}");
        }
    }
}

#[test]
fn timing_noise_does_not_change_the_steps() {
    for seed in 0..100 {
        let [a, b] = [1, 2].map(|noise| checked(&Run::irregular(seed, noise).scope(), seed % 3 == 0));
        assert_eq!((steps(&a), &a.bands), (steps(&b), &b.bands), "seed {seed}");
    }
}

#[test]
fn a_planted_delay_is_named_first_and_all_that_it_holds_up_leads_back_to_it() {
    for seed in 0..100 {
        let (recording, rank) = Run::regular(seed, 1_000_000);
        let found = checked(&recording.scope(), seed % 3 == 0);
        let worst = found.worst(2);
        assert_eq!(found.timelines[found.timeline_of(worst[0])].rank, Some(rank as u32), "seed {seed}");
        assert!(found.events[worst[0]].is_computation && found.events[worst[0]].differential > 990_000_000);
        assert!(worst[1..].iter().all(|&event| found.events[event].differential < 10_000_000), "seed {seed}");
        let mut late = (0..found.events.len()).filter(|&event| found.events[event].lateness > 900_000_000);
        assert!(late.all(|event| found.way_to_origin(event).last() == Some(&worst[0])), "seed {seed}");
    }
}

#[test]
fn lateness_that_a_pipeline_gathers_is_not_told_as_made_at_its_end() {
    let mut run = Run::new(32, 1);
    for rank in 0..31 {
        run.send("MPI_Send", rank, rank + 1);
        run.receive(rank + 1, 1);
    }
    run.collective(1);
    let warning = |scope: Scope| structure(&scope).report(&scope.trace, 1).warning;
    assert!(warning(run.recording.scope()).unwrap().contains("analyze causes"));
    assert!((0..20).all(|seed| warning(Run::regular(seed, 1_000_000).0.scope()).is_none()));
}

#[test]
fn neighbouring_non_blocking_sends_are_one_and_sends_are_aligned() {
    let mut run = Run::new(3, 1);
    [(0, 1), (0, 1), (1, 2)].into_iter().for_each(|(from, to)| run.send("MPI_Isend", from, to));
    run.send("MPI_Send", 2, 0);
    (0..2).for_each(|_| run.receive(1, 1));
    run.receive(2, 1);
    run.receive(0, 1);
    [(1, 0), (2, 0)].into_iter().for_each(|(from, to)| run.send("MPI_Send", from, to));
    run.receive(0, 2);
    let found = structure(&run.recording.scope());
    assert_eq!(steps(&found), [vec![0, 1, 4], vec![0, 1, 2, 3], vec![0, 1, 3]]);
    assert_eq!((found.phases, found.bands), (2, vec![0..6, 6..10]));
}

#[test]
fn a_send_that_is_held_up_by_its_receiver_is_not_blamed() {
    let mut recording = Recording::new("rank", 3);
    for (rank, [start, sent, received]) in
        [[10, 12, 520], [10, 511, 520], [510, 512, 520]].into_iter().enumerate()
    {
        recording.slice(rank, "setup", "", [0, 1], json!({}));
        recording.slice(rank, "MPI_Send", "mpi", [start, sent], json!({}));
        recording.slice(rank, "MPI_Recv", "mpi", [sent, received], json!({}));
        recording.message((rank, start + 1), ((rank + 1) % 3, 519));
    }
    let found = structure(&recording.scope());
    let (send, stall) = (found.timelines[1].events.start + 1, found.timelines[2].events.start);
    assert_eq!((found.events[send].lateness, found.events[send].differential), (499_000, 0));
    assert_eq!((found.worst(9), found.way_to_origin(send)), (vec![stall], vec![send, stall]));
}

#[test]
fn merged_phases_hold_every_rank() {
    let mut run = Run::new(4, 1);
    for rank in [0, 1, 2, 0, 1, 2] {
        run.send("MPI_Send", rank, 3);
        run.receive(3, 1);
    }
    let [apart, merged] = [false, true].map(|merges| checked(&run.recording.scope(), merges));
    assert_eq!((apart.phases, &steps(&apart)[..2]), (6, &[vec![0, 6], vec![2, 8]][..]));
    assert_eq!((merged.phases, &steps(&merged)[..2]), (2, &[vec![0, 4], vec![0, 4]][..]));
}

#[test]
fn a_circle_is_cut_once_and_counted() {
    let mut recording = Recording::new("rank", 2);
    for rank in 0..2 {
        recording.slice(rank, "MPI_Recv", "mpi", [0, 10], json!({}));
        recording.slice(rank, "MPI_Send", "mpi", [20, 30], json!({}));
        recording.message((rank, 25), (1 - rank, 5));
    }
    let found = structure(&recording.scope());
    assert_eq!((found.cuts, found.messages.len()), (1, 1));
}

#[test]
fn any_tangle_gets_a_structure() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let (ranks, noun) = (random.usize(1..5), if seed % 2 == 0 { "rank" } else { "PE" });
        let mut recording = Recording::new(noun, ranks);
        let calls = [("MPI_Isend", "mpi"), ("MPI_Recv", "mpi"), ("work", ""), ("MPI_Bcast", "collective")];
        let entries = [("step", "entry"), ("reduce", "runtime"), ("pack", ""), ("step", "entry")];
        for _ in 0..40 {
            let (name, category) = random.choice(if noun == "PE" { entries } else { calls }).unwrap();
            let (start, args) =
                (random.i64(0..100), json!({"comm": random.u8(..2), "chare": random.u8(..4)}));
            recording.slice(random.usize(..ranks), name, category, [start, start + random.i64(0..20)], args);
            let [from, to] = [(); 2].map(|()| (random.usize(..ranks), random.i64(0..100)));
            recording.message(from, to);
        }
        let scope = recording.scope().within(random.i64(0..20_000)..random.i64(60_000..200_000));
        let found = checked(&scope, seed % 3 == 0);
        assert!((0..found.bands.len()).all(|band| found.clusters(band)[0].size == found.timelines.len()));
    }
}

#[test]
fn the_collectives_of_pytorch_are_steps() {
    let mut recording = Recording::new("rank", 2);
    for (rank, time) in [(0, [10, 21]), (1, [11, 21]), (0, [30, 90]), (1, [80, 90])] {
        recording.slice(rank, "ncclKernel_AllReduce_RING_LL_Sum_float", "kernel", time, json!({}));
    }
    let scope = recording.scope();
    assert!(logical::has_communication(&scope.trace));
    let report = structure(&scope).report(&scope.trace, 1);
    assert_eq!((report.steps, report.worst[0].rank, report.worst[0].differential_ns), (4, Some(1), 50_000));
}

#[test]
fn a_trace_that_does_not_communicate_has_no_timelines() {
    let scope = Scope::whole(crate::read(crate::SAMPLER).into());
    let found = structure(&scope);
    assert!(!logical::has_communication(&scope.trace) && found.timelines.is_empty() && found.steps == 0);
    assert!(found.clusters(0).is_empty() && found.event_at(scope.tracks[0], 0).is_none());
}

#[test]
fn it_can_be_cancelled() {
    let progress = Progress::default();
    progress.cancel();
    assert!(matches!(logical::structure(&Run::irregular(1, 1).scope(), &progress), Err(Error::Cancelled)));
}

#[test]
fn a_wait_for_a_message_that_the_trace_lacks_is_not_blamed() {
    for stalls_in in ["MPI_Wait", "MPI_Recv"] {
        let mut recording = Recording::new("rank", 3);
        for (rank, [worked, waited]) in [[10, 20], [10, 900], [310, 320]].into_iter().enumerate() {
            recording.slice(rank, "work", "", [0, worked], json!({}));
            recording.slice(rank, stalls_in, "mpi", [worked, waited], json!({}));
            recording.slice(rank, "MPI_Barrier", "mpi", [waited, 901], json!({}));
        }
        let scope = recording.scope();
        let worst = structure(&scope).report(&scope.trace, 9).worst;
        let worst: Vec<_> = worst.iter().map(|late| (late.rank, late.differential_ns)).collect();
        assert_eq!(worst, [(Some(2), 300_000)]);
    }
}
