//! `slice`: slices and instants, without samples. Filters on time, track, depth, id, duration, labels and arguments spare blocks.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::DataType::{self, Int64, Utf8View};
use datafusion::common::Result;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use tracescape_analysis::filter::{Matcher, Query};
use tracescape_core::model::Part;
use tracescape_core::totals::label_counts;
use tracescape_core::{Arguments, LabelId, Layer, Nanos, Slice, SliceId, Trace, TrackId, paging, sampled};

use super::bounds::{self, Bounds, is_column, overlap};
use super::family;
use super::labels::{self, Labels};
use super::scan::{Output, Plan, Scanner, Wanted};
use super::slice_rows::{Column, Kinship, Rows};
use crate::functions::{ARG, text_of};
use crate::ids::Ids;

pub(super) static COLUMNS: [(&str, DataType, &str); 11] = [
    ("id", Int64, "the slice's"),
    ("parent_id", Int64, "of the deepest slice above it that holds it whole"),
    ("track_id", Int64, "of its track"),
    ("name", Utf8View, ""),
    ("category", Utf8View, ""),
    ("role", Utf8View, "such as work, wait or communication"),
    ("ts", Int64, "its start on the trace's clock, in ns"),
    ("dur", Int64, "in ns; null if it never ended"),
    ("self_dur", Int64, "without its children's time"),
    ("depth", Int64, "0 is outermost; null for an instant"),
    ("args", Utf8View, "JSON, for arg(args, 'key')"),
];

pub(super) const SCANNER: Scanner = Scanner { plan, applies };
/// So many blocks are one thread's at a time.
const RUN_BLOCKS: usize = 32;

fn applies(filter: &Expr) -> bool {
    labels::is_about(filter, &labels::COLUMNS)
        || argument_of(filter).is_some_and(|(_, value)| value.is_some())
}

/// The key that a slice must have to pass, with its value if that is all that the filter asks.
fn argument_of(filter: &Expr) -> Option<(&str, Option<&str>)> {
    fn key(expr: &Expr) -> Option<&str> {
        let Expr::ScalarFunction(call) = expr else { return None };
        let [args, key] = &call.args[..] else { return None };
        text_of(key).filter(|_| call.name() == ARG && is_column(args, "args"))
    }
    fn cast_key(expr: &Expr) -> Option<&str> {
        match expr {
            Expr::Cast(own) => cast_key(&own.expr),
            Expr::TryCast(own) => cast_key(&own.expr),
            _ => key(expr),
        }
    }
    use Operator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    match filter {
        Expr::BinaryExpr(BinaryExpr { left, op: Eq, right }) if key(left).is_some() => {
            Some((key(left)?, text_of(right)))
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Eq | NotEq | Lt | LtEq | Gt | GtEq, right }) => {
            Some((cast_key(left).or(cast_key(right))?, None))
        }
        Expr::IsNotNull(value) => Some((cast_key(value)?, None)),
        Expr::Like(like) => Some((cast_key(&like.expr)?, None)),
        Expr::InList(list) if !list.negated => Some((cast_key(&list.expr)?, None)),
        _ => None,
    }
}

/// What the filters tell before a block is read.
struct Sieve {
    trace: Arc<Trace>,
    ids: Arc<Ids>,
    /// The slices that can pass start within the one and touch the other.
    starts: Range<Nanos>,
    touched: Range<Nanos>,
    tracks: Bounds,
    depths: Bounds,
    numbers: Bounds,
    durations: Bounds,
    labels: Option<Vec<bool>>,
    arguments: Matcher,
}

impl Sieve {
    fn new(&Wanted { source, session, filters, .. }: &Wanted) -> Result<Self> {
        let trace = source.trace.clone();
        let is_end = |expr: &Expr| {
            let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Plus, right }) = expr else { return false };
            [["ts", "dur"], ["dur", "ts"]].iter().any(|[a, b]| is_column(left, a) && is_column(right, b))
        };
        let [starts, ends] = [bounds::of_column(filters, "ts"), bounds::of(filters, &is_end)]
            .map(|own| bounds::times(&own, &trace));
        let starts = starts.start..starts.end.min(ends.end);
        let touched_from = starts.start.max(ends.start - 1);
        let terms = filters.iter().filter_map(argument_of).map(|(key, value)| Query::of_argument(key, value));
        Ok(Self {
            ids: Ids::of(&trace),
            // One that starts earlier may still reach so far.
            touched: touched_from..starts.end.max(touched_from + Nanos::from(!starts.is_empty())),
            starts,
            tracks: bounds::of_column(filters, "track_id"),
            depths: bounds::of_column(filters, "depth"),
            numbers: bounds::of_column(filters, "id"),
            durations: bounds::of_column(filters, "dur"),
            labels: Labels::of(&trace).passing(session, filters)?,
            arguments: Matcher::new(&trace, &terms.fold(Query::default(), |all, term| all.and(&term))),
            trace,
        })
    }

    #[inline]
    fn takes_label(&self, label: LabelId) -> bool {
        self.labels.as_ref().is_none_or(|labels| labels[label.index()])
    }

    fn takes_depth(&self, layer: Layer) -> bool {
        if let Layer::Depth(depth) = layer {
            self.depths.contains(&depth.into())
        } else {
            self.depths == bounds::ANY
        }
    }

    #[inline]
    fn takes(&self, slice: &Slice, arguments: &mut Arguments) -> bool {
        self.takes_label(slice.label)
            && self.durations.contains(&slice.duration())
            && self.arguments.accepts(&self.trace, slice, arguments)
    }

    /// Neighbouring blocks that may have any, each by its first slice and its count.
    fn runs(&self) -> Vec<(SliceId, usize)> {
        let (mut runs, sampled) = (Vec::new(), sampled::all_tracks(&self.trace));
        let is_wanted =
            |id: i64| self.tracks.contains(&id) && sampled.binary_search(&TrackId::new(id as usize)).is_err();
        for (id, track) in (0..).zip(self.trace.tracks()).filter(|(id, _)| is_wanted(*id)) {
            for layer in track.layers().filter(|&layer| self.takes_depth(layer)) {
                let at = |index: usize| SliceId::new(TrackId::new(id as usize), layer, index);
                let own = paging::runs(track.row(layer), &self.touched, RUN_BLOCKS);
                let has_ids = |run: &Range<usize>| {
                    overlap(&self.numbers, &(self.ids.id(at(run.start))..=self.ids.id(at(run.end - 1))))
                };
                runs.extend(own.filter(has_ids).map(|run| (at(run.start), run.len())));
            }
        }
        runs
    }

    fn add_run(
        &self,
        (first, len): (SliceId, usize),
        rows: &mut Rows,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let (row, may_be) = (self.trace.track(first.track).row(first.layer), |label| self.takes_label(label));
        let parts = paging::parts_with(
            row,
            &(first.index..first.index + len),
            self.labels.as_ref().map(|_| &may_be as _),
        );
        let looks = self.labels.is_some() || self.durations != bounds::ANY || !self.arguments.is_everything();
        let mut picked = Vec::new();
        for part in parts {
            if !self.may_take(&part, arguments) {
                continue;
            }
            let part = part.read_through();
            let (first, within) =
                (SliceId::new(first.track, first.layer, part.first_index()), part.touching(&self.touched));
            if looks {
                picked.clear();
                picked.extend(within.filter(|&at| self.takes(&part.get(at), arguments)));
                rows.add(first, picked.iter().map(|&at| (at, part.get(at))), Kinship::default())?;
            } else {
                rows.add(first, within.map(|at| (at, part.get(at))), Kinship::default())?;
            }
        }
        Ok(())
    }

    fn may_take(&self, part: &Part, arguments: &mut Arguments) -> bool {
        overlap(&self.durations, &part.durations()) && self.arguments.may_accept(&self.trace, part, arguments)
    }

    /// The share of all slices that its labels pass.
    fn selectivity(&self) -> f64 {
        let Some(labels) = &self.labels else { return 1.0 };
        let counts = label_counts(&self.trace);
        let passing: u64 = counts.iter().zip(labels).filter(|own| *own.1).map(|own| own.0).sum();
        passing as f64 / counts.iter().sum::<u64>().max(1) as f64
    }
}

fn plan(wanted: &Wanted) -> Result<Plan> {
    let (sieve, columns) =
        (Sieve::new(wanted)?, Vec::from_iter(wanted.columns.iter().map(|&at| Column::ALL[at])));
    let mut runs = sieve.runs();
    let scanned: usize = runs.iter().map(|run| run.1).sum();
    let rows = (scanned as f64 * sieve.selectivity()).round() as usize;
    let needs_children = columns.contains(&Column::SelfTime);
    let sweeps = needs_children || columns.contains(&Column::Parent);
    if sweeps {
        // A track is one thread's, so the largest go first.
        runs.dedup_by(|next, all| (next.0.track == all.0.track).then(|| all.1 += next.1).is_some());
        runs.sort_by_key(|run| Reverse(run.1));
    }
    let produce = move |[nth, shares]: [usize; 2], output: &Output| {
        let (rows, arguments) = (&mut Rows::new(&sieve.trace, &columns, output), &mut Arguments::default());
        for &(first, len) in share(&runs, nth, shares) {
            if sweeps {
                let keeps =
                    |id: SliceId, slice: &Slice| sieve.takes_depth(id.layer) && sieve.takes(slice, arguments);
                family::add_track(
                    (&sieve.trace, first.track),
                    &sieve.starts,
                    needs_children,
                    keeps,
                    (rows, output),
                )?;
            } else {
                sieve.add_run((first, len), rows, arguments)?;
                output.advance(len)?;
            }
        }
        rows.flush()
    };
    Ok(Plan { scanned, rows, produce: Arc::new(produce) })
}

/// Each run goes to the share that has least so far.
fn share(runs: &[(SliceId, usize)], nth: usize, shares: usize) -> impl Iterator<Item = &(SliceId, usize)> {
    let mut loads = vec![0; shares];
    runs.iter().filter(move |run| {
        let least = (0..shares).min_by_key(|&at| loads[at]).unwrap_or(0);
        loads[least] += run.1;
        least == nth
    })
}
