//! Names that differ only in an address or a step's number. No two runs agree on those.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::filter::Query;

/// Java and Windows write no `0x`. Shorter hexadecimal numbers are flags and codes.
const ADDRESS: &str = r"(?:0[xX]|@)[0-9a-fA-F]{6,}\b";
const NUMBER: &str = "[0-9]+(?:,[0-9]{3})*";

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
