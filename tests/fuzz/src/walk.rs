//! Looks at all of a trace, as the program would.

use std::hint::black_box;

use tracescape_core::paging::{self, RowView};
use tracescape_core::sampled;
use tracescape_trace::analysis::{busy_shares, summarise};
use tracescape_trace::{Row, Trace, TrackId};

/// A paged file can promise thousands of slices in a few bytes.
const MAX_SLICES: usize = 256;

/// `is_whole` unless it may be paged: then a block that cannot be read has slices without times.
pub fn walk(trace: &Trace, is_whole: bool) {
    black_box((summarise(trace), busy_shares(trace)));
    for (index, track) in trace.tracks().iter().enumerate() {
        black_box(trace.path(TrackId::new(index)));
        let overhangs = paging::overhangs(track).iter().map(|(_, row)| row);
        let rows = track.layers().map(|layer| track.row(layer)).chain(overhangs);
        rows.filter(|row| !row.is_empty()).for_each(|row| walk_row(trace, row, is_whole));
    }
    for track in sampled::all_tracks(trace).into_iter().filter(|_| is_whole) {
        let mut before = 0;
        let _ = sampled::each(trace, track, &(0..trace.duration() + 1), |sample| {
            assert!(sample.unchanged <= std::mem::replace(&mut before, sample.frames.len()) && before > 0);
            Ok::<_, ()>(())
        });
    }
    for counter in trace.counters() {
        assert!(
            counter
                .samples()
                .all(|(time, value)| (0..=trace.duration()).contains(&time) && value.is_finite())
        );
        black_box((counter.range(0..trace.duration()), counter.mean(0..trace.duration())));
    }
    for flow in trace.flows().take(MAX_SLICES) {
        black_box(trace.name(flow.label));
        for end in [flow.from, flow.to] {
            assert!((0..=trace.duration()).contains(&end.time));
            assert!(trace.flows_of(end.slice).any(|other| other == flow));
            black_box(trace.slice(end.slice));
        }
    }
}

fn walk_row(trace: &Trace, row: &Row, is_whole: bool) {
    let mut end_before = 0;
    for slice in row.iter().take(MAX_SLICES) {
        assert!(0 <= slice.start && slice.start <= slice.end && slice.end <= trace.duration(), "{slice:?}");
        assert!(end_before <= slice.start || !is_whole, "{slice:?} after {end_before}");
        end_before = slice.end;
        black_box((trace.name(slice.label), trace.arguments(&slice)));
    }
    let time = trace.duration() / 3..trace.duration() + 1;
    assert!(row.touching(time.clone()).end <= row.len());
    RowView::new(row, 40).parts(&time, |part| _ = black_box(part.read_through().touching(&time)));
}
