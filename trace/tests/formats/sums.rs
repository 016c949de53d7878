//! Answers from the tree of sums, against those of a scan. `calls` and `overview` hold that to brute force.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use tracescape_analysis::calls::{CallTree, Calls, Limits, call_tree, call_tree_within, profile_within};
use tracescape_analysis::efficiency::efficiency;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::utilisation::{utilisation, utilisation_within};
use tracescape_core::sums::Grain;
use tracescape_trace::{LabelId, Like, Progress, Slice, Trace};

use crate::generator::like;
use crate::paging::{paged, tangle};
use crate::{read, saved};

const GRAIN: Grain = Grain { least: 0, leaf: 2_500, of_row: 0 };

fn limits(is_summed: bool) -> Limits {
    Limits { exact_calls: 0, grain: if is_summed { GRAIN } else { Grain::default() }, ..Limits::default() }
}

fn by_path(tree: &CallTree) -> BTreeMap<Vec<LabelId>, Calls> {
    let path = |at: usize| {
        std::iter::successors(Some(at), |&at| tree.nodes[at].parent).map(|at| tree.nodes[at].name)
    };
    (0..tree.nodes.len()).map(|at| (path(at).collect(), tree.nodes[at].calls)).collect()
}

#[test]
fn any_range_has_the_sums_of_a_scan() {
    let (mut rng, progress) = (fastrand::Rng::with_seed(1), &Progress::default());
    for held in [like(Like::Training, 70_000, 8), like(Like::Mpi, 70_000, 3), read(tangle(2, 50_000))] {
        let folder = tempfile::tempdir().unwrap();
        let stored = paged(folder.path(), &saved(&held, "a.tscape")).0;
        for trace in [held, stored].map(Arc::<Trace>::new) {
            let (row, whole) = (&trace.tracks()[0].rows()[0], Scope::whole(trace.clone()));
            let mut edge = || {
                [row.get(rng.usize(..row.len())).start, row.get(rng.usize(..row.len())).end + rng.i64(-9..9)]
                    [rng.usize(..2)]
            };
            let mut ranges =
                Vec::from_iter((0..12).map(|_| [edge(), edge()]).map(|[a, b]| a.min(b)..a.max(b)));
            ranges.insert(4, whole.time.clone());
            for scope in ranges.into_iter().map(|time| whole.clone().within(time)) {
                let [summed, scanned] =
                    [true, false].map(|is| profile_within(&scope, limits(is), progress).unwrap());
                assert!(summed == scanned, "{:?}", scope.time);
                let [summed, scanned] =
                    [true, false].map(|is| by_path(&call_tree_within(&scope, limits(is), progress).unwrap()));
                assert!(summed == scanned, "{:?}", scope.time);

                let usage = utilisation_within(&scope, 12, GRAIN, progress).unwrap();
                let scanned = utilisation(&scope, 12, progress).unwrap();
                assert_eq!(format!("{:?}", usage.workers), format!("{:?}", scanned.workers));
                assert!(usage.concurrency_ns == scanned.concurrency_ns && usage.busy.len() <= 12);
                for bin in 0..usage.busy.len() {
                    let own = utilisation(&scope.clone().within(usage.bin_time(bin)), 1, progress).unwrap();
                    assert_eq!(
                        [usage.busy[bin], usage.communicating[bin]],
                        [own.busy[0], own.communicating[0]]
                    );
                }
            }
        }
    }
}

#[test]
fn sums_outlast_the_run_and_are_made_again_if_damaged() {
    let (folder, progress) = (tempfile::tempdir().unwrap(), &Progress::default());
    let path = paged(folder.path(), &saved(&like(Like::Mpi, 70_000, 3), "a.tscape")).1;
    let open = || {
        Scope::whole(
            crate::paging::opener(folder.path())
                .open(std::slice::from_ref(&path), None, progress)
                .unwrap()
                .trace
                .into(),
        )
    };
    let expected = profile_within(&open(), limits(true), progress).unwrap();
    let kept = fs::read_dir(folder.path().join("cache")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&kept).unwrap();
    (0..bytes.len() * 9 / 10).step_by(500).for_each(|at| bytes[at] ^= 1);
    fs::write(&kept, bytes).unwrap();
    assert_eq!(profile_within(&open(), limits(true), progress).unwrap(), expected);

    // No block is read, so they may as well be gone.
    let scope = open();
    fs::write(&path, "").unwrap();
    assert_eq!(profile_within(&scope, limits(true), progress).unwrap(), expected);
}

#[test]
fn a_ranks_example_is_its_longest_wait_in_any_range() {
    let (whole, mut rng) = (Scope::whole(like(Like::Mpi, 40_000, 3).into()), fastrand::Rng::with_seed(2));
    for _ in 0..20 {
        let start = rng.i64(0..whole.time.end / 2);
        let scope = whole.clone().within(start..start + rng.i64(whole.time.end / 9..whole.time.end / 2));
        let within = |slice: Slice| slice.end.min(scope.time.end) - slice.start.max(scope.time.start);
        let example = efficiency(&scope, &Progress::default()).unwrap().ranks[0].example;
        let calls = whole.trace.track(example.track).row(example.layer).iter();
        let longest = calls.filter(|call| call.label == whole.trace.slice(example).label).map(within).max();
        assert_eq!(Some(within(whole.trace.slice(example))), longest);
    }
}

#[test]
fn very_many_steps_are_one_frame() {
    let trace = Arc::new(like(Like::Training, 400_000, 1));
    let tree = call_tree(&Scope::whole(trace.clone()), &Progress::default()).unwrap();
    let roots = Vec::from_iter(tree.nodes.iter().filter(|node| node.parent.is_none()));
    let (name, steps) = (tree.crowds.name(&trace, roots[0].name), trace.tracks()[0].rows()[0].len());
    assert_eq!((roots.len(), name, roots[0].calls.count), (1, "ProfilerStep#N", steps as u64));
    let named =
        Scope::whole(trace.clone()).matching(&Query::parse(&tree.crowds.query(&trace, name)).unwrap());
    assert_eq!(profile_within(&named, limits(false), &Progress::default()).unwrap().names.len(), steps);
}
