//! Flows and counter samples, in memory, in the scratch file and in a paged file.

use tracescape_core::model::internals;
use tracescape_formats::Opener;
use tracescape_trace::{Flow, Layer, Like, Progress, Slice, SliceId, Trace, TrackId};

use crate::generator::like;
use crate::paging::{opener, paged};
use crate::{dump, read, saved};

#[test]
fn flows_and_samples_are_the_same_under_any_budget() {
    for kind in [Like::Training, Like::Mpi] {
        let (folder, held) = (tempfile::tempdir().unwrap(), like(kind, 60_000, 4));
        let (bytes, copy) = (saved(&held, "a.tscape"), folder.path().join("a.tscape.gz"));
        let mut packed =
            flate2::write::GzEncoder::new(std::fs::File::create(&copy).unwrap(), Default::default());
        std::io::Write::write_all(&mut packed, &bytes).and_then(|()| packed.finish()).unwrap();
        let spilled =
            Opener { uses_cache: false, ..opener(folder.path()) }.open(&[copy], None, &Progress::default());
        let (all, mut rng) = (Vec::from_iter(held.flows()), fastrand::Rng::with_seed(1));
        assert!(all.len() > 9_000 && held.counters()[0].samples().len() > 1_024);
        for trace in [&held, &paged(folder.path(), &bytes).0, &spilled.unwrap().trace] {
            assert!(dump(trace) == dump(&held) && trace.flows().eq(all.iter().copied()));
            let those = |keeps: &dyn Fn(&Flow) -> bool| Vec::from_iter(all.iter().copied().filter(keeps));
            for _ in 0..100 {
                let (flow, time) = (all[rng.usize(..all.len())], rng.i64(0..held.duration()));
                for id in
                    [flow.from.slice, flow.to.slice, SliceId::new(flow.to.slice.track, Layer::Depth(0), 0)]
                {
                    let expected = [
                        those(&|own| own.from.slice == id),
                        those(&|own| own.to.slice == id && own.from.slice != id),
                    ];
                    assert_eq!(Vec::from_iter(trace.flows_of(id)), expected.concat());
                }
                let time = time..time + rng.i64(1..held.duration() / 9);
                let is_near = |own: &Flow| own.from.time < time.end && own.to.time >= time.start;
                let near = internals::flows(trace).pages_near(&time).flat_map(|page| page.read());
                assert_eq!(Vec::from_iter(near.filter(is_near)), those(&is_near));
                let [own, expected] = [trace, &held].map(|trace| &trace.counters()[0]);
                assert_eq!(
                    (own.range(time.clone()), own.mean(time.clone())),
                    (expected.range(time.clone()), expected.mean(time))
                );
            }
            for track in (0..4).map(TrackId::new) {
                let mut reaching = those(&|own| own.to.slice.track == track);
                reaching.sort_by_key(|own| own.to.slice);
                assert_eq!(Vec::from_iter(internals::flows(trace).reaching(track)), reaching);
                assert_eq!(
                    Vec::from_iter(internals::flows(trace).leaving(track)),
                    those(&|own| own.from.slice.track == track)
                );
            }
        }
    }
}

#[test]
fn a_flow_leaves_the_slice_that_began_last_and_reaches_the_next() {
    let (mut rng, mut events) = (fastrand::Rng::with_seed(5), Vec::new());
    for id in 0..1_500 {
        let (start, length) = (rng.u32(..3_000), rng.u32(..4) * rng.u32(..40));
        events.push(format!(r#"{{"ph":"X","name":"a","tid":1,"ts":{start},"dur":{length}}}"#));
        let [from, to] = [rng.u32(..3_000), rng.u32(..2_900)];
        events.push(format!(r#"{{"ph":"s","name":"{from} {to}","id":{id},"tid":1,"ts":{from}}}"#));
        events.push(format!(r#"{{"ph":"f","name":"{from} {to}","id":{id},"tid":1,"ts":{to}}}"#));
    }
    let trace: Trace = read(events.join("\n"));
    let all: Vec<Slice> = trace.tracks()[0].rows().iter().flat_map(|row| row.iter()).collect();
    assert!(trace.flows().len() > 1_400);
    for flow in trace.flows() {
        let times = trace
            .name(flow.label)
            .split(' ')
            .map(|time| time.parse::<i64>().unwrap() * 1_000 - trace.start_ns());
        let [from, to] = Vec::from_iter(times)[..] else { panic!() };
        let rank = |slice: &Slice| {
            (slice.start <= from && from <= slice.end)
                .then_some((slice.end > from || slice.start == from, slice.start))
        };
        assert_eq!(rank(&trace.slice(flow.from.slice)), all.iter().filter_map(rank).max());
        assert_eq!(
            Some(trace.slice(flow.to.slice).start),
            all.iter().map(|slice| slice.start).filter(|&start| start >= to).min()
        );
    }
}
