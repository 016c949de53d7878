//! Sampled stacks. Timed ones become a flame chart on a track beside their thread's, with an instant for each
//! sample. Untimed ones become measures.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashMap;

use super::{Builder, Event, MAX_DEPTH, PlaceId, PlaceKind, widen};
use crate::Role;
use crate::model::{ArgsId, CLOCK_RANGE, LabelId, Measure, Nanos};
use crate::sampled::COUNT;
use crate::sorter::{Sorted, Sorter};

/// So many gaps tell the usual one.
const GAPS_LOOKED_AT: usize = 1 << 16;
/// Of a profile with one sample a thread.
const LAST_RESORT_GAP: Nanos = 1_000_000;
const UNTIL_NEXT: i64 = -1;
const USUAL: i64 = 0;

/// A stack. The default has no frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frames(u32);

/// The time that a sample stands for on the chart.
#[derive(Clone, Copy)]
pub enum Lasts {
    /// Its thread is sampled whether it runs or not.
    UntilNext,
    For(Nanos),
    /// The median gap between a thread's samples.
    AsUsual,
}

#[derive(Clone, Copy)]
struct Frame {
    caller: Frames,
    label: LabelId,
    depth: u32,
}

#[derive(Clone, Default)]
pub(super) struct Sampling {
    frames: Vec<Frame>,
    numbers: FxHashMap<(Frames, LabelId), Frames>,
    /// Thread, time, turn, stack, count, and how long it lasts.
    timed: Sorter<6>,
    untimed: BTreeMap<(u32, Frames), u64>,
    pub file_has_untimed: bool,
    /// Towards the limit.
    frames_used: usize,
}

impl Sampling {
    #[inline]
    fn innermost(&self, stack: Frames) -> Option<Frame> {
        stack.0.checked_sub(1).map(|at| self.frames[at as usize])
    }
}

/// One thread's chart, as far as it has come.
struct Chart {
    place: PlaceId,
    /// By depth, each with its start.
    open: Vec<(Frames, Nanos)>,
    /// Those that a sample begins, from the innermost on.
    new: Vec<Frames>,
}

impl Builder {
    /// `module` is its library, and `site` its function's file and line.
    pub fn frame_label(&mut self, name: &str, module: &str, site: Option<(&str, i64)>) -> LabelId {
        let site = site.filter(|(file, line)| !file.is_empty() && *line > 0);
        let args = site.map(|(file, line)| serde_json::json!({ "file": file, "line": line }).to_string());
        self.label_as(name, module, args.unwrap_or_default().as_bytes(), Some(Role::Sample))
    }

    /// The stack in which `caller` calls a [`frame_label`](Self::frame_label).
    #[inline]
    pub fn frame(&mut self, caller: Frames, label: LabelId) -> Frames {
        let depth = self.sampling.innermost(caller).map_or(0, |frame| frame.depth + 1);
        if !self.uses_frame() || depth as usize >= MAX_DEPTH {
            let name = || format!("{:?}", crate::text::short_name(self.labels.name(label)));
            self.warnings.count("Frames past the depth limit count as their callers", name);
            return caller;
        }
        let Sampling { frames, numbers, .. } = &mut self.sampling;
        *numbers.entry((caller, label)).or_insert_with(|| {
            frames.push(Frame { caller, label, depth });
            Frames(frames.len() as u32)
        })
    }

    #[inline]
    fn uses_frame(&mut self) -> bool {
        self.sampling.frames_used += 1;
        self.refusal.allows_frames(self.sampling.frames_used)
    }

    /// `count` samples of a thread. One without frames only ends the one before it.
    pub fn stack_sample(&mut self, thread: PlaceId, time: Nanos, stack: Frames, count: u64, lasts: Lasts) {
        if !CLOCK_RANGE.contains(&time) {
            return self
                .warnings
                .count("Samples with an unusable time were skipped", || format!("{time} ns"));
        }
        if stack == Frames::default() {
            self.leave_out("samples without a stack", count);
        } else {
            widen(&mut self.file_span, time, time);
        }
        let lasts = match lasts {
            Lasts::UntilNext => UNTIL_NEXT,
            Lasts::For(time) => time.max(1),
            Lasts::AsUsual => USUAL,
        };
        let (turn, count) = (self.next_turn(), count.min(i64::MAX as u64) as i64);
        self.sampling.timed.push([thread.0.into(), time, turn, stack.0.into(), count, lasts], &self.memory);
    }

    pub fn untimed_samples(&mut self, thread: PlaceId, stack: Frames, count: u64) {
        if stack == Frames::default() {
            self.leave_out("samples without a stack", count);
        } else if count > 0 {
            let sum = self.sampling.untimed.entry((thread.0, stack)).or_default();
            (*sum, self.sampling.file_has_untimed) = (sum.saturating_add(count).min(i64::MAX as u64), true);
        }
    }

    /// The threads have their names by now.
    pub(super) fn chart_samples(&mut self) -> io::Result<()> {
        let memory = self.memory.clone();
        let sorted = std::mem::take(&mut self.sampling.timed).finish(&memory);
        let (usual, mut samples) = (usual_gap(&sorted)?, sorted.all()?);
        while let Some(first) = samples.next()? {
            let mut chart = Chart {
                place: self.sampled_place(PlaceId(first[0] as u32)),
                open: Vec::new(),
                new: Vec::new(),
            };
            let (mut coming, mut earliest) = (Some(first), Nanos::MIN);
            while let Some([_, time, _, stack, count, lasts]) = coming {
                coming = samples.next_of(first[0])?;
                // Each needs a moment of its own, by which its stack is found again.
                let time = time.max(earliest);
                earliest = time + 1;
                self.turn_to(&mut chart, Frames(stack as u32), time);
                self.mark_sample(&chart, time, count);
                let length = if lasts > 0 { lasts } else { usual };
                let is_near = |next: Nanos| next.saturating_sub(time) <= length.saturating_add(length / 2);
                if !coming.is_some_and(|next| lasts == UNTIL_NEXT || is_near(next[1])) {
                    let end = time.saturating_add(length).min(CLOCK_RANGE.end - 1).max(earliest);
                    self.turn_to(&mut chart, Frames::default(), end);
                }
                if self.refusal.is_set() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn sampled_place(&mut self, thread: PlaceId) -> PlaceId {
        let own = self.place(thread);
        let (parent, name, known) =
            (own.parent, format!("{} (sampled)", own.name), (own.order, own.qualifier.clone()));
        let id = self.add_place(PlaceKind::Queue, parent, name);
        let place = self.place(id);
        (place.order, place.qualifier) = known;
        id
    }

    /// Ends the frames that `stack` lacks, and begins its new ones.
    fn turn_to(&mut self, chart: &mut Chart, mut stack: Frames, time: Nanos) {
        let mut kept = 0;
        while let Some(Frame { caller, depth, .. }) = self.sampling.innermost(stack) {
            if chart.open.get(depth as usize).is_some_and(|open| open.0 == stack) {
                kept = depth as usize + 1;
                break;
            }
            self.uses_frame();
            chart.new.push(std::mem::replace(&mut stack, caller));
        }
        for (depth, (ended, start)) in (kept..).zip(chart.open.drain(kept..)) {
            let label = self.sampling.frames[ended.0 as usize - 1].label;
            self.slice_at_depth(
                Event { place: chart.place, time: start, label, args: ArgsId::NONE },
                Some(time),
                depth,
            );
        }
        chart.open.extend(chart.new.drain(..).rev().map(|frames| (frames, time)));
    }

    fn mark_sample(&mut self, chart: &Chart, time: Nanos, count: i64) {
        if let Some(Frame { label, .. }) = chart.open.last().and_then(|open| self.sampling.innermost(open.0))
        {
            let args = if count == 1 { String::new() } else { format!(r#"{{"{COUNT}":{count}}}"#) };
            self.instant(Event { place: chart.place, time, label, args: &args });
        }
    }

    /// A trace has a timeline or measures, and never both.
    pub(super) fn sum_untimed_samples(&mut self) {
        let untimed = std::mem::take(&mut self.sampling.untimed);
        if self.has_events() && !untimed.is_empty() {
            return self
                .warnings
                .note("Samples without times were left out, having no timeline: open them by themselves");
        }
        for ((thread, stack), calls) in untimed {
            self.sampling.frames_used += self.sampling.frames[stack.0 as usize - 1].depth as usize;
            if !self.uses_frame() {
                return;
            }
            let frames = std::iter::successors(self.sampling.innermost(stack), |frame| {
                self.sampling.innermost(frame.caller)
            });
            let mut path: Box<[LabelId]> = frames.map(|frame| frame.label).collect();
            path.reverse();
            self.place(PlaceId(thread)).measures.push(Measure { path, calls, own: 0, total: 0 });
        }
    }
}

fn usual_gap(sorted: &Sorted<6>) -> io::Result<Nanos> {
    let mut first = Vec::new();
    sorted.all()?.take(GAPS_LOOKED_AT, &mut first)?;
    let gaps = first.windows(2).filter(|pair| pair[0][0] == pair[1][0]).map(|pair| pair[1][1] - pair[0][1]);
    let mut gaps = Vec::from_iter(gaps.filter(|&gap| gap > 0));
    gaps.sort_unstable();
    Ok(gaps.get(gaps.len() / 2).copied().unwrap_or(LAST_RESORT_GAP))
}
