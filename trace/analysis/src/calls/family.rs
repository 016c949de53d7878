//! Names that differ only in an address or a step's number. No two runs agree on those.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use borsh::{BorshDeserialize, BorshSerialize};
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::{Error, LabelId, Trace};

use crate::filter::Query;

/// Java and Windows write no `0x`. Shorter hexadecimal numbers are flags and codes.
const ADDRESS: &str = r"(?:0[xX]|@)[0-9a-fA-F]{6,}\b";
const NUMBER: &str = "[0-9]+(?:,[0-9]{3})*";

/// A family of more names is one frame of a flame graph. Apart, they would be too narrow to read.
const MAX_APART: usize = 100;

static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r"(?:(?:\b|_)(?i:(?:time|sub)?step|iter|iteration|epoch|batch)|Step|Iteration|Epoch|Batch)[ _#:=\[(-]{0,2}";
    Regex::new(&format!(r"{ADDRESS}|({counted}){NUMBER}\b")).expect("the pattern is sound")
});

/// `ProfilerStep#N` for `ProfilerStep#12`.
pub(crate) fn family_of(name: &str) -> Cow<'_, str> {
    VARYING.replace_all(name, |found: &Captures| match found.get(1) {
        Some(word) => format!("{}N", word.as_str()),
        None if found[0].starts_with('@') => "@…".to_owned(),
        None => "0x…".to_owned(),
    })
}

/// The term for all names of the same family as this one.
pub(super) fn query_for(name: &str) -> String {
    let (mut pattern, mut done) = (String::new(), 0);
    for found in VARYING.captures_iter(name) {
        let whole = found.get_match();
        let (fixed, varying) = found.get(1).map_or((whole.start(), ADDRESS), |word| (word.end(), NUMBER));
        pattern += &(regex::escape(&name[done..fixed]) + varying);
        done = whole.end();
    }
    Query::exactly("name", &format!("^{pattern}{}$", regex::escape(&name[done..]))).replacen('=', "~", 1)
}

/// The families of a trace that have very many names.
#[derive(Debug, Default, Clone, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Crowds {
    firsts: FxHashMap<LabelId, LabelId>,
    /// By their first labels.
    names: FxHashMap<LabelId, String>,
}

impl Crowds {
    pub(super) fn of(trace: &Trace) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || {
            let (mut families, mut crowds) = (FxHashMap::<_, Vec<LabelId>>::default(), Self::default());
            for label in trace.labels().filter(|&label| trace.function(label) == label) {
                if let Cow::Owned(family) = family_of(trace.name(label)) {
                    families.entry((family, trace.is_on_gpu(label))).or_default().push(label);
                }
            }
            for ((name, _), labels) in families.into_iter().filter(|(_, labels)| labels.len() > MAX_APART) {
                crowds.names.insert(labels[0], name);
                crowds.firsts.extend(labels.iter().map(|&label| (label, labels[0])));
            }
            Ok(crowds)
        })
    }

    pub(super) fn first_of(&self, label: LabelId) -> LabelId {
        self.firsts.get(&label).copied().unwrap_or(label)
    }

    pub fn name<'a>(&'a self, trace: &'a Trace, label: LabelId) -> &'a str {
        self.names.get(&label).map_or(trace.name(label), String::as_str)
    }

    /// The term for the slices that go by a [`name`](Self::name).
    pub fn query(&self, trace: &Trace, name: &str) -> String {
        let first = self.names.iter().find(|(_, own)| *own == name);
        first.map_or_else(|| Query::exactly("name", name), |(&label, _)| query_for(trace.name(label)))
    }
}
