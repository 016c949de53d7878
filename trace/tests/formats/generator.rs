use tracescape_trace::{Generator, Like, Progress, Trace};

use crate::{dump, read};

pub fn generate(slices: u64, tracks: u32, seed: u64) -> Trace {
    let mut generator = Generator::new(slices);
    (generator.tracks, generator.seed) = (tracks, seed);
    generator.trace(&Progress::default()).unwrap()
}

pub fn like(kind: Like, slices: u64, tracks: u32) -> Trace {
    let mut generator = Generator::new(slices);
    (generator.tracks, generator.like) = (tracks, Some(kind));
    generator.trace(&Progress::default()).unwrap()
}

#[test]
fn a_trace_like_a_real_one_is_exact_and_as_dense() {
    for (kind, slices_a_flow) in [(Like::Training, 6.0), (Like::Mpi, 3.0)] {
        for (slices, tracks) in
            [(1, 64), (63, 64), (1_000, 1), (1_001, 2), (12_345, 7), (5_000, 300), (100_001, 8)]
        {
            let trace = like(kind, slices, tracks);
            assert_eq!((trace.slice_count(), trace.warnings()), (slices, &[][..]), "{kind:?} on {tracks}");
            assert!(slices < 5_000 || trace.tracks().len() == tracks as usize);
            assert!(trace.tracks().iter().all(|track| track.overhangs().is_empty()));
            assert!(trace.flows().all(|flow| flow.from.time < flow.to.time));
            assert!(
                slices < 100_000 || (slices as f64 / trace.flows().len() as f64 - slices_a_flow).abs() < 0.1
            );
        }
        let mut generator = Generator::new(2_000);
        (generator.like, generator.unique_names) = (Some(kind), true);
        let trace = generator.trace(&Progress::default()).unwrap();
        let slices = trace.tracks().iter().flat_map(|track| track.rows()).flat_map(|row| row.iter());
        assert_eq!(
            std::collections::BTreeSet::from_iter(slices.map(|slice| trace.name(slice.label))).len(),
            2_000
        );
    }
}

#[test]
fn the_number_of_slices_is_exact_and_they_nest() {
    for (slices, tracks) in
        [(1, 64), (63, 64), (1_000, 1), (1_001, 7), (12_345, 64), (5_000, 300), (200_000, 17)]
    {
        let trace = generate(slices, tracks, slices);
        assert_eq!((trace.slice_count(), trace.warnings()), (slices, &[][..]));
        assert!(slices < 5_000 || trace.tracks().len() == tracks as usize);
        assert!(trace.tracks().iter().all(|track| track.overhangs().is_empty()));
    }
}

#[test]
fn the_seed_decides_the_trace_and_the_format_does_not() {
    assert_eq!(dump(&generate(3_000, 64, 1)), dump(&generate(3_000, 64, 1)));
    assert_ne!(dump(&generate(3_000, 64, 1)), dump(&generate(3_000, 64, 2)));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    Generator::new(3_000).save(&path, &Progress::default()).unwrap();
    assert_eq!(dump(&read(std::fs::read(path).unwrap())), dump(&generate(3_000, 64, 1)));
}

#[test]
fn a_large_trace_has_a_few_outliers_an_idle_gpu_and_deep_stacks() {
    let trace = generate(1_000_000, 64, 1);
    let rows = trace.tracks().iter().filter_map(|track| track.rows().get(1));
    let outliers: usize = rows.map(|row| (0..row.len()).filter(|&index| row.is_outlier(index)).count()).sum();
    assert!((3..60).contains(&outliers), "{outliers} outliers");
    let stops_early = |track: &&tracescape_trace::Track| {
        track.rows()[0].iter().all(|slice| slice.end < trace.duration() / 2)
    };
    assert_eq!(trace.tracks().iter().filter(stops_early).count(), 2);
    assert!(trace.tracks().iter().any(|track| track.rows().len() >= 9));
    assert!(trace.flows().len() > 100 && !trace.counters().is_empty());
}
