//! A query, worked out for one trace's labels and tracks.

use std::sync::Arc;

use tracescape_core::model::{Part, decode, internals};
use tracescape_core::states::Filter;
use tracescape_core::{Arguments, LabelId, Layer, Role, Slice, SliceSet, Trace, TrackId};

use super::argument::ArgumentTerm;
use super::picks::Picks;
use super::query::{Field, Query, Term};

/// One that all slices of the label have.
pub fn shared_argument(trace: &Trace, label: LabelId, key: &str) -> Option<String> {
    decode(internals::label_args(trace, label))
        .into_iter()
        .find(|(own, _)| own == key)
        .map(|(_, value)| value)
}

#[derive(Clone, Debug, Default)]
pub struct Matcher {
    query: Query,
    /// Each is None if no term is about it.
    labels: Option<Vec<bool>>,
    tracks: Option<Vec<bool>>,
    of_depth: Vec<Term>,
    of_duration: Vec<Term>,
    of_arguments: Vec<ArgumentTerm>,
    /// Each with whether it is negated. None keeps no slice, until its SQL has been answered.
    of_sql: Vec<(Option<Arc<SliceSet>>, bool)>,
    /// A term asks for something that only a slice has.
    needs_a_slice: bool,
}

impl Matcher {
    pub fn new(trace: &Trace, query: &Query) -> Self {
        let terms = |is_wanted: fn(&Field) -> bool| -> Vec<Term> {
            query.terms.iter().filter(|term| is_wanted(&term.field)).cloned().collect()
        };
        let label_passes = |term: &Term, index: usize| {
            let label = internals::label_at(index);
            term.test.passes(match term.field {
                Field::Name => trace.name(label),
                Field::Role => trace.role(label).name(),
                _ => trace.category(label),
            })
        };
        let track_passes = |term: &Term, index: usize| {
            let path = trace.path(TrackId::new(index));
            let parts =
                if term.field == Field::Device { &path[path.len() - 2..path.len() - 1] } else { &path };
            parts.iter().any(|part| term.test.passes(part))
        };
        let of_argument = |Term { field, test, is_negated }: &Term| match field {
            Field::Argument(key) => Some(ArgumentTerm::new(trace, key.clone(), test.clone(), *is_negated)),
            _ => None,
        };
        let of_sql = |term: &Term| term.sql().map(|sql| (Picks::of(trace).get(sql), term.is_negated));
        Self {
            query: query.clone(),
            of_sql: query.terms.iter().filter_map(of_sql).collect(),
            labels: passing(&terms(Field::is_of_label), trace.labels().len(), label_passes),
            tracks: passing(
                &terms(|field| matches!(field, Field::Track | Field::Device)),
                trace.tracks().len(),
                track_passes,
            ),
            of_depth: terms(|field| *field == Field::Depth),
            of_duration: terms(|field| *field == Field::Duration),
            of_arguments: query.terms.iter().filter_map(of_argument).collect(),
            needs_a_slice: query.terms.iter().any(|term| match term.field {
                Field::Track | Field::Device => false,
                Field::Role => term.test.passes(Role::Work.name()) == term.is_negated,
                _ => !term.is_negated,
            }),
        }
    }

    pub(crate) fn of_labels(labels: Vec<bool>) -> Self {
        Self { labels: Some(labels), ..Self::default() }
    }

    /// The same for a sum, which leaves out echoes and scaffolding unless they are all that is asked for,
    /// by this query and the `other` together. So it does with a skeleton's chunks, unless it `counts_chunks`.
    /// Samples have no time to sum.
    pub(crate) fn for_sums(&self, trace: &Trace, other: &Self, counts_chunks: bool) -> Self {
        let is_summed = |label: LabelId| match counts_chunks {
            true => trace.role(label).is_summed(),
            false => tracescape_core::model::internals::is_summed(trace, label),
        };
        let mut kept =
            trace.labels().filter(|&label| self.accepts_label(label) && other.accepts_label(label));
        let is_narrowed = self.labels.is_some() || other.labels.is_some();
        let is_asked_for = is_narrowed && !kept.any(is_summed);
        let counts =
            |label: LabelId| if is_asked_for { trace.role(label) != Role::Sample } else { is_summed(label) };
        if trace.labels().all(counts) {
            return self.clone();
        }
        let labels = trace.labels().map(|label| self.accepts_label(label) && counts(label));
        Self { labels: Some(labels.collect()), ..self.clone() }
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Whether it was made before all its `sql=` terms were answered.
    pub fn awaits_sql(&self) -> bool {
        self.of_sql.iter().any(|(slices, _)| slices.is_none())
    }

    pub fn is_everything(&self) -> bool {
        self.labels.is_none() && !self.looks_at_rows() && !self.looks_at_slices()
    }

    /// Whether a slice's track or depth can decide.
    pub fn looks_at_rows(&self) -> bool {
        self.tracks.is_some() || !self.of_depth.is_empty()
    }

    /// Whether a slice's duration or arguments can decide.
    pub fn looks_at_slices(&self) -> bool {
        !(self.of_duration.is_empty() && self.of_arguments.is_empty() && self.of_sql.is_empty())
    }

    /// By its name, category and role alone.
    #[inline]
    pub fn accepts_label(&self, label: LabelId) -> bool {
        self.labels.as_ref().is_none_or(|labels| labels.get(label.index()) == Some(&true))
    }

    /// By its track and depth alone.
    pub fn accepts_row(&self, track: TrackId, layer: Layer) -> bool {
        let passes =
            |term: &Term| matches!(layer, Layer::Depth(depth) if term.test.passes_whole(depth.into()));
        self.tracks.as_ref().is_none_or(|tracks| tracks.get(track.index()) == Some(&true))
            && self.of_depth.iter().all(|term| passes(term) != term.is_negated)
    }

    /// For a slice of a row that it [accepts](Self::accepts_row).
    #[inline]
    pub fn accepts(&self, trace: &Trace, slice: &Slice, arguments: &mut Arguments) -> bool {
        self.accepts_label(slice.label)
            && self.of_duration.iter().all(|term| term.test.passes_whole(slice.duration()) != term.is_negated)
            && self
                .of_sql
                .iter()
                .all(|(own, is_negated)| own.as_ref().is_some_and(|own| own.contains(slice) != *is_negated))
            && self.of_arguments.iter().all(|term| term.accepts(trace, slice, arguments))
    }

    /// False if the block's summaries tell that it accepts none of its slices.
    pub fn may_accept(&self, trace: &Trace, part: &Part, arguments: &mut Arguments) -> bool {
        self.of_duration.iter().all(|term| term.test.may_give(!term.is_negated, part.durations()))
            && self
                .of_sql
                .iter()
                .all(|(own, is_negated)| own.as_ref().is_some_and(|own| *is_negated || own.touches(part)))
            && self.of_arguments.iter().all(|term| term.may_accept(trace, part, arguments))
    }
}

impl Filter for Matcher {
    fn accepts_row(&self, track: TrackId, layer: Layer) -> bool {
        self.accepts_row(track, layer)
    }

    fn accepts(&self, trace: &Trace, slice: &Slice, arguments: &mut Arguments) -> bool {
        self.accepts(trace, slice, arguments)
    }

    fn may_accept(&self, trace: &Trace, part: &Part, arguments: &mut Arguments) -> bool {
        self.may_accept(trace, part, arguments)
    }

    fn accepts_unrecorded_work(&self) -> bool {
        !self.needs_a_slice
    }
}

fn passing(terms: &[Term], count: usize, passes: impl Fn(&Term, usize) -> bool) -> Option<Vec<bool>> {
    let passes_all = |index: usize| terms.iter().all(|term| passes(term, index) != term.is_negated);
    // Not on the pool: the window asks in a frame, while an analysis may be using that.
    (!terms.is_empty()).then(|| (0..count).map(passes_all).collect())
}
