//! A query, worked out for one trace's labels and tracks.

use super::query::{Field, Query, Term};
use crate::model::{ArgsReader, decode};
use crate::{LabelId, Layer, Slice, Trace, TrackId};

/// Reads the arguments of slices, one thread's worth. Neighbours in a row are cheapest.
#[derive(Debug, Default)]
pub struct Arguments(ArgsReader);

impl Arguments {
    /// As [`Trace::arguments`].
    pub fn all(&mut self, trace: &Trace, slice: &Slice) -> Vec<(String, String)> {
        decode(&self.0.json(trace, slice))
    }

    pub fn get(&mut self, trace: &Trace, slice: &Slice, key: &str) -> Option<String> {
        self.having(trace, slice, key).into_iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// Nothing if the key is plainly not among them, which spares the parsing.
    fn having(&mut self, trace: &Trace, slice: &Slice, key: &str) -> Vec<(String, String)> {
        let (json, last) = (self.0.json(trace, slice), key.rsplit('.').next().unwrap_or(key));
        let may_have = !json.is_empty()
            && (memchr::memmem::find(&json, last.as_bytes()).is_some() || json.contains(&b'\\'));
        if may_have { decode(&json) } else { Vec::new() }
    }
}

/// One that all slices of the label have.
pub fn shared_argument(trace: &Trace, label: LabelId, key: &str) -> Option<String> {
    decode(trace.labels.args(label)).into_iter().find(|(own, _)| own == key).map(|(_, value)| value)
}

#[derive(Debug, Default)]
pub struct Matcher {
    /// Each is None if no term is about it.
    labels: Option<Vec<bool>>,
    tracks: Option<Vec<bool>>,
    of_depth: Vec<Term>,
    /// Those of durations come first, being the cheaper ones.
    of_slices: Vec<Term>,
}

impl Matcher {
    pub fn new(trace: &Trace, query: &Query) -> Self {
        let terms = |is_wanted: fn(&Field) -> bool| -> Vec<Term> {
            query.terms.iter().filter(|term| is_wanted(&term.field)).cloned().collect()
        };
        let label_passes = |term: &Term, index: usize| {
            let label = LabelId(index as u32);
            term.test.passes(if term.field == Field::Name {
                trace.name(label)
            } else {
                trace.category(label)
            })
        };
        let track_passes = |term: &Term, index: usize| {
            let path = trace.path(TrackId::new(index));
            let parts =
                if term.field == Field::Device { &path[path.len() - 2..path.len() - 1] } else { &path };
            parts.iter().any(|part| term.test.passes(part))
        };
        let mut of_slices = terms(|field| matches!(field, Field::Duration | Field::Argument(_)));
        of_slices.sort_by_key(|term| term.field != Field::Duration);
        Self {
            labels: passing(
                &terms(|field| matches!(field, Field::Name | Field::Category)),
                trace.labels().len(),
                label_passes,
            ),
            tracks: passing(
                &terms(|field| matches!(field, Field::Track | Field::Device)),
                trace.tracks().len(),
                track_passes,
            ),
            of_depth: terms(|field| *field == Field::Depth),
            of_slices,
        }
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
        !self.of_slices.is_empty()
    }

    /// By its name and category alone.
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
        let mut passes = |term: &Term| match &term.field {
            Field::Argument(key) => {
                (arguments.having(trace, slice, key.as_deref().unwrap_or_default()).iter())
                    .any(|(own, value)| key.as_ref().is_none_or(|key| key == own) && term.test.passes(value))
            }
            _ => term.test.passes_whole(slice.duration()),
        };
        self.accepts_label(slice.label) && self.of_slices.iter().all(|term| passes(term) != term.is_negated)
    }
}

fn passing(terms: &[Term], count: usize, passes: impl Fn(&Term, usize) -> bool) -> Option<Vec<bool>> {
    let passes_all = |index: usize| terms.iter().all(|term| passes(term, index) != term.is_negated);
    // Not on the pool: the window asks in a frame, while an analysis may be using that.
    (!terms.is_empty()).then(|| (0..count).map(passes_all).collect())
}
