//! Short names that keep the part in which they differ.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use tracescape_core::{Trace, text};

/// Of the instances of one template, so many of the commonest are told apart.
const MAX_TWINS: usize = 64;

/// By full name, for those that would shorten to the same text.
#[derive(Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct ShortNames(FxHashMap<Box<str>, String>);

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

impl ShortNames {
    /// `counts` are by label.
    pub fn of(trace: &Trace, counts: &[u64]) -> Self {
        let used = trace.labels().zip(counts).map(|(label, &count)| (trace.name(label), count));
        Self::among(used.filter(|(_, count)| *count > 0))
    }

    /// Each twin gets the words at which it first differs from the others, as in `kernel<advect, 2>`.
    pub(crate) fn among<'a>(names: impl Iterator<Item = (&'a str, u64)>) -> Self {
        let mut by_short: FxHashMap<String, FxHashMap<&str, u64>> = FxHashMap::default();
        for (name, count) in names.filter(|(name, _)| name.contains(['<', '('])) {
            let short = text::short_name(name);
            if short != name {
                *by_short.entry(short).or_default().entry(name).or_default() += count;
            }
        }
        let mut told = FxHashMap::default();
        for (short, twins) in by_short.into_iter().filter(|(_, twins)| twins.len() > 1) {
            let mut twins = Vec::from_iter(twins);
            twins.sort_unstable_by_key(|&(name, count)| (Reverse(count), name));
            let twins: Vec<(&str, Vec<&str>)> =
                twins.iter().take(MAX_TWINS).map(|&(name, _)| (name, words(name).collect())).collect();
            for (name, own) in &twins {
                let difference =
                    |(_, twin): &(&str, Vec<&str>)| (0..own.len()).find(|&at| twin.get(at) != Some(&own[at]));
                let telling: BTreeMap<usize, &str> =
                    twins.iter().filter_map(difference).map(|at| (at, own[at])).collect();
                let listed = Vec::from_iter(telling.into_values()).join(", ");
                if !listed.is_empty() {
                    told.insert(
                        (*name).into(),
                        format!("{}<{listed}>", text::unqualified(&short).unwrap_or(&short)),
                    );
                }
            }
        }
        Self(told)
    }

    /// None unless it has a twin.
    pub fn told_apart(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn get(&self, name: &str) -> String {
        self.told_apart(name).map_or_else(|| text::short_name(name), str::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_of_a_template_are_told_apart_by_where_they_differ() {
        let names = [
            "void grid::each<float, advect::[lambda 1]>(Range)",
            "void grid::each<float, advect::[lambda 2]>(Range)",
            "void grid::each<float, reset::[lambda 1]>(Range)",
            "void grid::sum<float>(Range)",
        ];
        let short = ShortNames::among(names.into_iter().map(|name| (name, 1)));
        assert_eq!(
            names.map(|name| short.get(name)),
            ["each<advect, 1>", "each<advect, 2>", "each<reset>", "grid::sum"]
        );
    }
}
