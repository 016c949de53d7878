//! Gathers a path's steps, last first.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::analysis::dataflow::{CriticalPath, PathLine, PathStep, Place};
use crate::workbench::activity::{Call, State};
use crate::{LabelId, Nanos, SliceId, Trace};

/// Of a longer path, the shortest steps are left out of the list. They still count in its lines.
const MOST_STEPS: usize = 200_000;

struct Line {
    count: u64,
    time: Nanos,
    longest: (Nanos, SliceId),
    last: Option<SliceId>,
}

#[derive(Default)]
pub(super) struct Steps {
    listed: Vec<(Range<Nanos>, SliceId, LabelId)>,
    omitted: u64,
    lines: FxHashMap<LabelId, Line>,
    /// The time on the path that is no part of any device's busy time.
    not_busy: Nanos,
}

impl Steps {
    pub fn prepend(&mut self, trace: &Trace, call: &Call, time: Range<Nanos>, state: State) {
        let length = time.end - time.start;
        self.not_busy += if state == State::Busy { 0 } else { length };
        let new = Line { count: 0, time: 0, longest: (length, call.id), last: None };
        let line = self.lines.entry(trace.namesake(call.label)).or_insert(new);
        line.count += u64::from(line.last.replace(call.id) != Some(call.id));
        (line.time, line.longest) = (line.time + length, line.longest.max((length, call.id)));
        if let Some((next, ..)) =
            self.listed.last_mut().filter(|next| next.1 == call.id && next.0.start == time.end)
        {
            next.start = time.start;
            return;
        }
        if self.listed.len() == 2 * MOST_STEPS {
            self.thin_out();
        }
        self.listed.push((time, call.id, call.label));
    }

    fn thin_out(&mut self) {
        let rank = |time: &Range<Nanos>| (Reverse(time.end - time.start), time.start);
        let mut ranks: Vec<_> = self.listed.iter().map(|step| rank(&step.0)).collect();
        if ranks.len() > MOST_STEPS {
            let first_out = *ranks.select_nth_unstable(MOST_STEPS).1;
            self.omitted += (ranks.len() - MOST_STEPS) as u64;
            self.listed.retain(|step| rank(&step.0) < first_out);
        }
    }

    pub fn into_path(mut self, trace: &Trace, busy: Nanos) -> CriticalPath {
        self.thin_out();
        let line = |(&name, line): (&LabelId, &Line)| PathLine {
            name: trace.name(name).to_owned(),
            place: Place::default(),
            count: line.count,
            on_path_ns: line.time,
            slack_ns: 0,
            example: line.longest.1,
        };
        let mut lines: Vec<PathLine> = self.lines.iter().map(line).collect();
        lines.sort_by_key(|line| (Reverse(line.on_path_ns), line.example));
        let step = |(time, id, label): &(Range<Nanos>, SliceId, LabelId)| PathStep {
            name: trace.name(*label).to_owned(),
            track: trace.path(id.track).into_iter().map(str::to_owned).collect(),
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
            slices: self.listed.iter().rev().map(|step| step.1).collect(),
            lines,
        }
    }
}
