//! How a GPU's time divides. Each figure is a union over all its streams, as HolisticTraceAnalysis has it.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::{Call, Roster, State, Worker};
use tracescape_core::{Error, Nanos, Progress, Role, SliceId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Compute,
    Communication,
    Copy,
}

/// A stretch in which one stream runs one thing.
pub(crate) struct Piece {
    pub time: Range<Nanos>,
    pub class: Class,
    pub call: Call,
}

/// Of all streams, by their starts. `window` must be short enough for them to fit in memory.
pub(crate) fn pieces(roster: &Roster, gpu: &Worker, window: &Range<Nanos>) -> Result<Vec<Piece>, Error> {
    let mut pieces = Vec::new();
    for &track in &gpu.tracks {
        roster.sweep(track, window, |time, stack| {
            let call = *stack.innermost();
            let class = match (call.role, call.kind) {
                _ if !stack.has_state() || stack.state() == State::Idle => return,
                (Role::Communication, _) => Class::Communication,
                (Role::Transfer, _) | (_, Kind::GpuCopy) => Class::Copy,
                _ => Class::Compute,
            };
            pieces.push(Piece { time, class, call });
        })?;
    }
    pieces.sort_by_key(|piece| piece.time.start);
    Ok(pieces)
}

#[derive(Clone, Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Times {
    /// From its first work to the end of its last.
    pub span_ns: Nanos,
    pub compute_ns: Nanos,
    pub communication_ns: Nanos,
    pub overlap_ns: Nanos,
    /// Communication less overlap.
    pub exposed_ns: Nanos,
    /// In copies and fills, while no kernel runs.
    pub copy_ns: Nanos,
    pub idle_ns: Nanos,
    #[serde(skip)]
    pub span: Range<Nanos>,
    /// The longest computation, communication and copy.
    #[serde(skip)]
    pub longest: [Option<(Nanos, SliceId)>; 3],
}

impl Times {
    pub fn busy_ns(&self) -> Nanos {
        self.span_ns - self.idle_ns
    }

    /// For each of the `ranges`, which are in order and apart.
    pub(crate) fn of(
        roster: &Roster,
        gpu: &Worker,
        ranges: &[Range<Nanos>],
        progress: &Progress,
    ) -> Result<Vec<Self>, Error> {
        const UNIONS: [&[Class]; 4] = [
            &[Class::Compute],
            &[Class::Communication],
            &[Class::Compute, Class::Communication],
            &[Class::Compute, Class::Communication, Class::Copy],
        ];
        let Some((first, last)) = ranges.first().zip(ranges.last()) else { return Ok(Vec::new()) };
        // With how much each union covers, and up to when.
        let mut all = vec![(Self::default(), [(0, Nanos::MIN); UNIONS.len()]); ranges.len()];
        for window in roster.windows(gpu.tracks.iter(), &(first.start..last.end)).concat() {
            progress.advance(0)?;
            let mut at = 0;
            for Piece { time, class, call } in pieces(roster, gpu, &window)? {
                at += ranges[at..].partition_point(|range| range.end <= time.start);
                let touched =
                    ranges[at..].iter().zip(&mut all[at..]).take_while(|(range, _)| range.start < time.end);
                for (range, (times, unions)) in touched.filter(|(range, _)| !range.is_empty()) {
                    let Range { start, end } = time.start.max(range.start)..time.end.min(range.end);
                    times.span =
                        if times.span.is_empty() { start } else { times.span.start }..end.max(times.span.end);
                    times.longest[class as usize] =
                        times.longest[class as usize].max(Some((end - start, call.id)));
                    for (_, (covered, until)) in
                        UNIONS.iter().zip(unions).filter(|(union, _)| union.contains(&class))
                    {
                        (*covered, *until) = (*covered + (end - start.max(*until)).max(0), end.max(*until));
                    }
                }
            }
        }
        let finish = |(times, unions): (Self, [(Nanos, Nanos); 4])| {
            let ([compute_ns, communication_ns, kernels, busy], span_ns) =
                (unions.map(|union| union.0), times.span.end - times.span.start);
            let exposed_ns = kernels - compute_ns;
            Self {
                span_ns,
                compute_ns,
                communication_ns,
                overlap_ns: communication_ns - exposed_ns,
                exposed_ns,
                copy_ns: busy - kernels,
                idle_ns: span_ns - busy,
                ..times
            }
        };
        Ok(all.into_iter().map(finish).collect())
    }
}
