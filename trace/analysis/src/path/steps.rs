//! Gathers a path's steps, last first.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracescape_core::{LabelId, Nanos, SliceId, Trace};

use crate::dataflow::{CriticalPath, PathLine, PathStep, Place};

/// Of a longer path, the shortest steps are left out of the list. They still count in its lines.
const MAX_STEPS: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Doing {
    pub slice: SliceId,
    pub label: LabelId,
    /// It is the unrecorded computation that leads up to the slice.
    pub is_before: bool,
}

fn name(trace: &Trace, label: LabelId, is_before: bool) -> String {
    format!("{}{}", if is_before { "computation before " } else { "" }, trace.name(label))
}

struct Line {
    count: u64,
    time: Nanos,
    longest: (Nanos, SliceId),
    last: Option<SliceId>,
}

#[derive(Default)]
pub(super) struct Steps {
    listed: Vec<(Range<Nanos>, Doing)>,
    omitted: u64,
    lines: FxHashMap<(LabelId, bool), Line>,
    /// The time on the path that is no part of any worker's busy time.
    not_busy: Nanos,
}

impl Steps {
    pub fn prepend(&mut self, trace: &Trace, doing: Doing, time: Range<Nanos>, is_busy: bool) {
        let length = time.end - time.start;
        self.not_busy += if is_busy { 0 } else { length };
        let new = Line { count: 0, time: 0, longest: (length, doing.slice), last: None };
        let line = self.lines.entry((trace.function(doing.label), doing.is_before)).or_insert(new);
        line.count += u64::from(line.last.replace(doing.slice) != Some(doing.slice));
        (line.time, line.longest) = (line.time + length, line.longest.max((length, doing.slice)));
        if let Some((next, ..)) =
            self.listed.last_mut().filter(|next| next.1 == doing && next.0.start == time.end)
        {
            next.start = time.start;
            return;
        }
        if self.listed.len() == 2 * MAX_STEPS {
            self.thin_out();
        }
        self.listed.push((time, doing));
    }

    fn thin_out(&mut self) {
        let rank = |time: &Range<Nanos>| (Reverse(time.end - time.start), time.start);
        let mut ranks: Vec<_> = self.listed.iter().map(|step| rank(&step.0)).collect();
        if ranks.len() > MAX_STEPS {
            let first_out = *ranks.select_nth_unstable(MAX_STEPS).1;
            self.omitted += (ranks.len() - MAX_STEPS) as u64;
            self.listed.retain(|step| rank(&step.0) < first_out);
        }
    }

    pub fn into_path(mut self, trace: &Trace, busy: Nanos) -> CriticalPath {
        self.thin_out();
        let line = |(&(label, is_before), line): (&(LabelId, bool), &Line)| PathLine {
            name: name(trace, label, is_before),
            place: Place::default(),
            count: line.count,
            on_path_ns: line.time,
            slack_ns: 0,
            example: line.longest.1,
        };
        let mut lines: Vec<PathLine> = self.lines.iter().map(line).collect();
        lines.sort_by_cached_key(|line| (Reverse(line.on_path_ns), line.example, line.name.len()));
        let step = |(time, doing): &(Range<Nanos>, Doing)| PathStep {
            name: name(trace, doing.label, doing.is_before),
            track: trace.path(doing.slice.track).into_iter().map(str::to_owned).collect(),
            start_ns: time.start,
            duration_ns: time.end - time.start,
        };
        let (length_ns, work_ns) =
            (lines.iter().map(|line| line.on_path_ns).sum(), busy.saturating_add(self.not_busy));
        CriticalPath {
            length_ns,
            work_ns,
            speed_up_bound: (length_ns > 0).then(|| work_ns as f64 / length_ns as f64),
            steps: self.listed.iter().rev().map(step).collect(),
            omitted_steps: self.omitted,
            slices: self.listed.iter().rev().map(|step| step.1.slice).collect(),
            lines,
        }
    }
}
