//! Profiles, call trees and call graphs, held to brute force.

use std::collections::BTreeMap;
use std::sync::Arc;

use tracescape_analysis::calls::*;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_core::Arguments;
use tracescape_core::sums::Grain;
use tracescape_trace::{Error, Generator, Layer, Progress, Slice, SliceId, Trace};

/// Name, thread, start and duration in microseconds.
fn scope_of(events: impl IntoIterator<Item = (String, u64, u64, Option<u64>)>) -> Scope {
    let event = |(id, (name, thread, start, duration)): (usize, (String, u64, u64, Option<u64>))| {
        let shared = format!(r#""name":"{name}","cat":"c{}","pid":1,"tid":{thread},"ts":{start}"#, start % 2);
        match (thread, duration) {
            (ASYNC, Some(duration)) => format!(
                r#"{{"ph":"b","id":{id},{shared}}},{{"ph":"e","id":{id},{}}}"#,
                shared.replace(&format!("\"ts\":{start}"), &format!("\"ts\":{}", start + duration))
            ),
            (_, Some(duration)) => format!(r#"{{"ph":"X",{shared},"dur":{duration}}}"#),
            (_, None) => format!(r#"{{"ph":"B",{shared}}}"#),
        }
    };
    let events: Vec<String> = events.into_iter().enumerate().map(event).collect();
    Scope::whole(Arc::new(crate::read(format!("[{}]", events.join(",")))))
}

const ASYNC: u64 = 2;

fn plain(events: &[(&str, u64, u64)]) -> Scope {
    scope_of(events.iter().map(|&(name, start, duration)| (name.to_owned(), 0, start, Some(duration))))
}

/// With overlaps, recursion, slices of no length and unfinished ones, in a range and under a query.
fn random_scope(seed: u64) -> Scope {
    let mut random = fastrand::Rng::with_seed(seed);
    let events = (0..random.usize(1..120)).map(|_| {
        let longest = 1 << random.u32(0..9);
        let duration = (random.u8(..30) > 0).then(|| random.u64(0..longest));
        (format!("n{}", random.u8(..5)), random.u64(..3), random.u64(..200), duration)
    });
    let scope = scope_of(events.collect::<Vec<_>>());
    let queries = ["", "", "", "-n1", "cat=c0", "dur<20us", "depth>=2"];
    let scope = scope.matching(&Query::parse(queries[random.usize(..queries.len())]).unwrap());
    let start = random.i64(0..400) * 500;
    if random.bool() { scope } else { scope.within(start..start + random.i64(1..200) * 500) }
}

struct Call {
    id: SliceId,
    /// The names that the query keeps, down to its own.
    path: Vec<String>,
    duration: Option<i64>,
    inside: u128,
    own: u128,
    is_outermost: bool,
}

fn brute_force(scope: &Scope) -> Vec<Call> {
    let (trace, time, mut calls) = (&scope.trace, &scope.time, Vec::new());
    for &track in scope.tracks.iter() {
        let rows = (0..).map(Layer::Depth).zip(trace.track(track).rows());
        let slices = rows.flat_map(|(layer, row)| {
            row.iter().enumerate().map(move |(index, slice)| (SliceId::new(track, layer, index), slice))
        });
        let slices: Vec<(SliceId, Slice)> = slices
            .filter(|(_, slice)| {
                slice.start < time.end && (slice.end > time.start || slice.start >= time.start)
            })
            .collect();
        let is_kept = |at: usize| {
            scope.matcher.accepts_row(track, slices[at].0.layer)
                && scope.matcher.accepts(trace, &slices[at].1, &mut Arguments::default())
        };
        let holds = |outer: usize, inner: usize| {
            let ((outer_id, outer), (inner_id, inner)) = (slices[outer], slices[inner]);
            !trace.track(track).name().to_lowercase().contains("async")
                && (outer.start, outer_id.layer) < (inner.start, inner_id.layer)
                && (outer.end >= inner.end && outer.end > inner.start)
        };
        let all = 0..slices.len();
        let caller = |at: usize| {
            all.clone().rfind(|&outer| slices[outer].0.layer < slices[at].0.layer && holds(outer, at))
        };
        let callers: Vec<Option<usize>> = all.clone().map(caller).collect();
        let name = |at: usize| trace.name(slices[at].1.label).to_owned();
        for at in all.clone().filter(|&at| is_kept(at)) {
            let (id, slice) = slices[at];
            let mut path: Vec<String> = std::iter::successors(Some(at), |&at| callers[at])
                .filter(|&at| is_kept(at))
                .map(name)
                .collect();
            path.reverse();
            let inside =
                if slice.unfinished { 0..0 } else { slice.start.max(time.start)..slice.end.min(time.end) };
            let callees =
                all.clone().filter(|&inner| callers[inner] == Some(at)).map(|inner| slices[inner].1);
            let callees: Vec<Slice> = callees.filter(|callee| !callee.unfinished).collect();
            let mut edges: Vec<i64> = callees.iter().flat_map(|callee| [callee.start, callee.end]).collect();
            edges.retain(|edge| inside.contains(edge));
            edges.extend([inside.start, inside.end]);
            edges.sort_unstable();
            let is_bare =
                |moment: i64| !callees.iter().any(|callee| (callee.start..callee.end).contains(&moment));
            calls.push(Call {
                id,
                path,
                duration: (!slice.unfinished).then(|| slice.duration()),
                inside: (inside.end - inside.start) as u128,
                own: edges
                    .windows(2)
                    .filter(|gap| is_bare(gap[0]))
                    .map(|gap| (gap[1] - gap[0]) as u128)
                    .sum(),
                is_outermost: !all.clone().any(|outer| {
                    holds(outer, at)
                        && name(outer) == name(at)
                        && is_kept(outer)
                        && !slices[outer].1.unfinished
                }),
            });
        }
    }
    calls
}

type Sums = (u64, u128, u128);

fn sums(calls: &Calls) -> Sums {
    (calls.count, calls.total_ns, calls.self_ns)
}

fn summed<K: Ord>(
    calls: &[Call],
    only_outermost: bool,
    key: impl Fn(&Call) -> Option<K>,
) -> BTreeMap<K, Sums> {
    let mut all: BTreeMap<K, Sums> = BTreeMap::new();
    for (key, call) in calls.iter().filter_map(|call| Some((key(call)?, call))) {
        let sums = all.entry(key).or_default();
        let total = if call.is_outermost || !only_outermost { call.inside } else { 0 };
        *sums = (sums.0 + 1, sums.1 + total, sums.2 + call.own);
    }
    all
}

fn path_of(trace: &Trace, tree: &CallTree, at: usize) -> Vec<String> {
    let nodes = std::iter::successors(Some(at), |&at| tree.nodes[at].parent).collect::<Vec<_>>();
    nodes.into_iter().rev().map(|at| trace.name(tree.nodes[at].name).to_owned()).collect()
}

fn tiny_pieces() -> Limits {
    Limits { piece_len: 1, grain: Grain { least: 0, leaf: 4, of_row: 0 }, ..Limits::default() }
}

#[test]
fn a_profile_equals_brute_force_and_rough_percentiles_keep_to_their_error() {
    for seed in 0..300 {
        let scope = random_scope(seed);
        let calls = brute_force(&scope);
        for limits in [Limits::default(), tiny_pieces(), Limits { exact_calls: 0, ..tiny_pieces() }] {
            let profile = profile_within(&scope, limits, &Progress::default()).unwrap();
            let found = profile.names.iter().map(|row| (row.name.clone(), sums(&row.calls))).collect();
            assert_eq!(summed(&calls, true, |call| call.path.last().cloned()), found, "seed {seed}");
            assert!(profile.names.is_sorted_by(|a, b| a.calls.total_ns >= b.calls.total_ns));
            for row in &profile.names {
                let own = calls.iter().filter(|call| call.path.last() == Some(&row.name));
                let longest = own.clone().min_by_key(|call| (std::cmp::Reverse(call.duration), call.id));
                assert_eq!(row.calls.example(), longest.map(|call| call.id), "seed {seed}");
                let mut durations: Vec<i64> = own.filter_map(|call| call.duration).collect();
                durations.sort_unstable();
                assert_eq!(row.max_ns, durations.last().copied());
                let count = durations.len() as f64;
                let mean =
                    (count > 0.0).then(|| (durations.iter().sum::<i64>() as f64 / count).round() as i64);
                assert_eq!(row.mean_ns, mean);
                assert_eq!(profile.percentile_error, if limits.exact_calls == 0 { 1.0 / 64.0 } else { 0.0 });
                for (share, found) in
                    [(0.5, row.p50_ns), (0.99, row.p99_ns)].into_iter().filter(|_| count > 0.0)
                {
                    let exact = durations[(count * share).ceil() as usize - 1];
                    assert!(found.unwrap().abs_diff(exact) as f64 <= exact as f64 * profile.percentile_error);
                }
                let buckets = histogram(&scope, Some(row.label), &Progress::default()).unwrap().buckets;
                assert_eq!(buckets.iter().map(|bucket| bucket.count).sum::<u64>(), count as u64);
                for bucket in buckets {
                    let within = durations.iter().filter(|duration| bucket.durations.contains(duration));
                    assert_eq!(within.count() as u64, bucket.count);
                }
            }
        }
    }
}

#[test]
fn the_tree_its_flames_and_the_graph_equal_brute_force() {
    for seed in 0..300 {
        let (scope, progress) = (random_scope(seed), Progress::default());
        let (calls, trace) = (brute_force(&scope), &scope.trace);
        let tree = call_tree_within(&scope, tiny_pieces(), &progress).unwrap();
        let found =
            tree.nodes.iter().enumerate().map(|(at, node)| (path_of(trace, &tree, at), sums(&node.calls)));
        assert_eq!(summed(&calls, false, |call| Some(call.path.clone())), found.collect(), "seed {seed}");

        let upwards = bottom_up(&tree);
        for (at, frame) in upwards.frames.iter().enumerate() {
            let frames = std::iter::successors(Some(at), |&at| upwards.frames[at].parent);
            let end: Vec<String> =
                frames.map(|at| trace.name(upwards.frames[at].value.name).to_owned()).collect();
            assert_eq!(
                frame.width,
                calls.iter().filter(|call| call.path.ends_with(&end)).map(|call| call.own).sum()
            );
        }
        assert_eq!(upwards.width, calls.iter().map(|call| call.own).sum());
        for flame in [upwards, top_down(&tree)] {
            for (at, frame) in flame.frames.iter().enumerate() {
                let room = frame
                    .parent
                    .map_or((0, flame.width), |at| (flame.frames[at].left, flame.frames[at].width));
                assert!(frame.left >= room.0 && frame.left + frame.width <= room.0 + room.1);
                assert!(flame.frames[at + 1..frame.after].iter().all(|inner| inner.depth > frame.depth));
                assert!(
                    flame.frames[frame.after..].iter().all(|later| later.left >= frame.left + frame.width)
                );
            }
        }

        let graph = call_graph_within(&scope, Limits { tree_nodes: 3, ..tiny_pieces() }, &progress).unwrap();
        let nodes = graph.nodes.iter().map(|node| (node.name.clone(), sums(&node.calls)));
        assert_eq!(summed(&calls, true, |call| call.path.last().cloned()), nodes.collect());
        let edges =
            graph.edges.iter().map(|edge| ([edge.caller.clone(), edge.callee.clone()], sums(&edge.calls)));
        assert_eq!(summed(&calls, false, |call| call.path.last_chunk::<2>().cloned()), edges.collect());
        for node in &graph.nodes {
            let by_track =
                summed(&calls, true, |call| (call.path.last() == Some(&node.name)).then_some(call.id.track));
            let shares = shares(&scope, node.label, &progress).unwrap();
            assert_eq!(by_track, shares.iter().map(|share| (share.track, sums(&share.calls))).collect());
            let totals = by_track.values().map(|sums| sums.1);
            let (min_ns, max_ns) = (totals.clone().min().unwrap(), totals.max().unwrap());
            assert_eq!(
                node.spread,
                Spread { tracks: by_track.len() as u64, min_ns, max_ns, ..Spread::default() }
            );
        }
    }
}

#[test]
fn cutting_long_tracks_into_pieces_changes_nothing() {
    let progress = Progress::default();
    let mut generator = Generator::new(150_000);
    generator.tracks = 4;
    let whole = Scope::whole(Arc::new(generator.trace(&progress).unwrap()));
    let end = whole.time.end;
    for scope in [whole.clone(), whole.within(end / 3..end / 4 * 3)] {
        assert_eq!(
            profile(&scope, &progress).unwrap(),
            profile_within(&scope, tiny_pieces(), &progress).unwrap()
        );
        let graph = call_graph_within(&scope, tiny_pieces(), &progress).unwrap();
        assert_eq!(call_graph(&scope, &progress).unwrap(), graph);
        let walked = scope.walk().fold(
            &progress,
            || 0,
            |count, stretch| *count += stretch.slices().len(),
            |a, b| a + b,
        );
        assert_eq!(graph.nodes.iter().map(|node| node.calls.count).sum::<u64>(), walked.unwrap() as u64);
        let cancelled = Progress::default();
        cancelled.cancel();
        assert!(matches!(profile(&scope, &cancelled), Err(Error::Cancelled)));
    }
}

#[test]
fn a_full_tree_keeps_the_heaviest_paths_and_counts_the_rest() {
    let scope =
        plain(&[("main", 0, 100), ("a", 0, 1), ("b", 1, 30), ("c", 40, 50), ("d", 41, 40), ("a", 95, 1)]);
    let tree = call_tree_within(&scope, Limits { tree_nodes: 3, ..Limits::default() }, &Progress::default())
        .unwrap();
    assert_eq!((tree.nodes.len(), tree.cut_calls), (3, 3));
    assert_eq!(path_of(&scope.trace, &tree, *tree.hot_path().last().unwrap()), ["main", "c", "d"]);
    assert!(top_down(&tree).is_cut);
}

#[test]
fn the_hot_path_passes_over_a_wrapper_that_calls_nothing_and_ends_where_it_cools() {
    let scope =
        plain(&[("wrapper", 0, 100), ("main", 100, 50), ("a", 100, 10), ("b", 110, 30), ("a", 111, 1)]);
    assert_eq!(call_graph(&scope, &Progress::default()).unwrap().hot_path, ["main", "b"]);
}

#[test]
fn ten_thousand_levels_of_recursion_count_once() {
    let scope = scope_of((0..10_000).map(|depth| ("f".to_owned(), 0, depth, Some(20_000 - 2 * depth))));
    let graph = call_graph(&scope, &Progress::default()).unwrap();
    assert_eq!(sums(&graph.nodes[0].calls), (10_000, 20_000_000, 20_000_000));
    let tree = call_tree(&scope, &Progress::default()).unwrap();
    assert_eq!((top_down(&tree).frames.len(), bottom_up(&tree).is_cut), (10_000, true));
}

#[test]
fn a_comparison_puts_the_largest_change_first() {
    let a = plain(&[("main", 0, 1_000), ("gone", 0, 300), ("grows", 300, 100), ("tiny", 500, 1)]);
    let b = plain(&[("main", 0, 1_050), ("grows", 0, 200), ("new", 300, 40), ("tiny", 500, 5)]);
    let progress = Progress::default();
    let comparison = compare(&profile(&a, &progress).unwrap(), &profile(&b, &progress).unwrap());
    let changes: Vec<_> =
        comparison.names.iter().map(|name| (&*name.name, name.change_ns() / 1_000)).collect();
    assert_eq!(changes, [("gone", -300), ("grows", 100), ("main", 50), ("new", 40), ("tiny", 4)]);

    let trees = [&a, &b].map(|scope| call_tree(scope, &progress).unwrap());
    let (flame, _) = differential([(&a.trace, &trees[0]), (&b.trace, &trees[1])]);
    let times = flame
        .frames
        .iter()
        .map(|frame| frame.value.map(|run| run.map_or(0, |run| run.calls.total_ns / 1_000)));
    assert_eq!(times.collect::<Vec<_>>(), [[1_000, 1_050], [300, 0], [100, 200], [0, 40], [1, 5]]);
}
