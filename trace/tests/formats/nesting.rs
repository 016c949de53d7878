use std::cmp::Reverse;

use tracescape_trace::Trace;

use crate::{paths, read, rows};

fn trace_of(spans: impl IntoIterator<Item = (i64, i64)>) -> Trace {
    let event = |(start, end): (i64, i64)| {
        format!(r#"{{"ph":"X","name":"s","ts":{start}e-3,"dur":{}e-3}}"#, end - start)
    };
    // As in an export, whose times are exact.
    let exact = r#"{"ph":"M","name":"process_name","args":{"host":""}}"#.to_owned();
    read(spans.into_iter().map(event).chain([exact]).collect::<Vec<_>>().join("\n"))
}

fn random_spans(rng: &mut fastrand::Rng, count: usize, longest: i64) -> Vec<(i64, i64)> {
    let mut span = |index: usize| {
        let start = if index == 0 { 0 } else { rng.i64(0..400) };
        (start, start + rng.i64(0..longest))
    };
    (0..count).map(&mut span).collect()
}

#[test]
fn overlapping_slices_get_their_own_row() {
    let trace = trace_of([(0, 10_000), (5_000, 15_000), (6_000, 7_000), (12_000, 20_000)]);
    assert_eq!(rows(&trace, 0), ["s 0..10, s 12..20", "s 5..15", "s 6..7"]);
}

#[test]
fn each_slice_takes_the_first_free_row_below_all_that_contain_it() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (count, longest) in [(30, 40), (200, 100), (1_500, 900)].repeat(4) {
        let mut spans = random_spans(&mut rng, count, longest);
        let trace = trace_of(spans.clone());
        spans.sort_by_key(|&(start, end)| (start, Reverse(end)));
        let mut expected: Vec<Vec<(i64, i64)>> = vec![Vec::new(); count];
        for (start, end) in spans {
            let open_end = |row: &Vec<(i64, i64)>| row.last().map(|last| last.1).filter(|&last| last > start);
            let below = expected
                .iter()
                .rposition(|row| open_end(row).is_some_and(|last| last >= end))
                .map_or(0, |depth| depth + 1);
            expected[below..].iter_mut().find(|row| open_end(row).is_none()).unwrap().push((start, end));
        }
        expected.retain(|row| !row.is_empty());
        let found: Vec<Vec<_>> = trace.tracks()[0]
            .rows()
            .iter()
            .map(|row| row.iter().map(|slice| (slice.start, slice.end)).collect())
            .collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn searches_and_overhangs_equal_a_scan() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..30 {
        let trace = trace_of(random_spans(&mut rng, 60, 25));
        let track = &trace.tracks()[0];
        let overhangs = track.overhangs();
        for time in 0..430 {
            let is_busy = |row: &tracescape_trace::Row| {
                row.iter().any(|slice| (slice.start..slice.end).contains(&time))
            };
            let shallowest = track.rows().iter().position(is_busy).filter(|&depth| depth > 0);
            let claimed: Vec<usize> = overhangs
                .iter()
                .filter(|(_, parts)| is_busy(parts))
                .map(|(depth, _)| *depth as usize)
                .collect();
            assert_eq!(claimed, Vec::from_iter(shallowest));

            let (row, end) = (&track.rows()[0], time + rng.i64(1..20));
            let touches = |&index: &usize| {
                row.get(index).start < end && row.get(index).end.max(row.get(index).start + 1) > time
            };
            assert_eq!(
                row.touching(time..end).collect::<Vec<_>>(),
                (0..row.len()).filter(touches).collect::<Vec<_>>()
            );
        }
    }
}

#[test]
fn a_pile_past_the_depth_limit_goes_on_in_another_track() {
    let trace = trace_of((0..20_000).map(|start| (start, start + 50_000)));
    assert_eq!(paths(&trace), ["process / thread", "process / thread (part 2)"]);
    assert_eq!((trace.slice_count(), trace.warnings().len()), (20_000, 1));
}

#[test]
fn only_a_slice_far_longer_than_its_neighbours_is_an_outlier() {
    let length = |index: i64| match index {
        20 | 25 => 900,
        60 => 90,
        200.. if index % 10 == 0 => 900,
        _ => 10,
    };
    let trace = trace_of((0..300).map(|index| (index * 1_000, index * 1_000 + length(index))));
    let row = &trace.tracks()[0].rows()[0];
    assert_eq!((0..row.len()).filter(|&index| row.is_outlier(index)).collect::<Vec<_>>(), [20, 25]);
}
