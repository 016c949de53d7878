//! Joins the files of an MPI run. Only rank 0's says what the calls are; the others number them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tracescape_core::LabelId;
use tracescape_core::builder::Builder;

use super::header::Rank;
use super::recording::Recording;
use crate::import::TimeUnit;
use crate::import::format::SharedState;

/// So many missing ranks are named in their warning.
const MAX_MISSING: usize = 8;

#[derive(Default)]
struct Run {
    /// What the names of its files begin with.
    stem: String,
    rank_count: i64,
    ranks: BTreeSet<i64>,
    /// The label and signature of each of rank 0's calls, by `seq`.
    calls: FxHashMap<i64, (LabelId, Option<u64>)>,
}

#[derive(Default)]
pub(super) struct Runs {
    runs: Vec<Run>,
    /// Lean files that came before their rank 0's, or whose name does not tell which that is.
    waiting: Vec<Recording>,
}

/// `trace` for both `trace.json` and `trace.rank1.json.gz`.
fn stem(name: &str) -> &str {
    let name = name.rsplit_once(".json").map_or(name, |(stem, _)| stem);
    name.rsplit_once(".rank").map_or(name, |(stem, _)| stem)
}

impl Runs {
    pub(super) fn add(&mut self, file: Recording, builder: &mut Builder) {
        let Some(first) = file.records.first() else { return };
        if !file.is_lean() {
            let labels = file.labels(builder);
            file.report(&labels, builder);
            // A file that is cut has lost its header, and still names the other ranks' calls.
            if file.header.rank.is_some() || !file.numbered.is_empty() {
                let calls =
                    file.numbered.iter().map(|call| (call.seq, (labels[call.record], call.signature)));
                self.runs.push(Run { ranks: [0].into(), calls: calls.collect(), ..Run::of(&file) });
            }
        } else if let Some(run) = self.runs.iter_mut().find(|run| run.stem == stem(&file.name)) {
            run.join(&file, builder);
        } else {
            builder.promise(file.time(first.start));
            self.waiting.push(file);
        }
    }
}

impl SharedState for Runs {
    fn turn(&self) -> u8 {
        2
    }

    fn finish(mut self: Box<Self>, mut builder: Builder, _: Option<TimeUnit>) -> Result<Builder, String> {
        for file in &self.waiting {
            let by_name = self.runs.iter().position(|run| run.stem == stem(&file.name));
            let lacks_it = |run: &Run| {
                file.header.rank.is_none_or(|Rank { number, count }| {
                    run.rank_count == count && !run.ranks.contains(&number)
                })
            };
            let index = by_name.or_else(|| self.runs.iter().position(lacks_it)).unwrap_or_else(|| {
                self.runs.push(Run::of(file));
                self.runs.len() - 1
            });
            builder.warnings.settle(None);
            self.runs[index].join(file, &mut builder);
            builder.end_file(super::NAME, 0);
            builder.warnings.settle(Some(file.name.as_str()).filter(|name| !name.is_empty()));
        }
        self.runs.iter().filter_map(Run::missing).for_each(|warning| builder.warnings.note(warning));
        Ok(builder)
    }
}

impl Run {
    fn of(file: &Recording) -> Self {
        let rank_count = file.header.rank.map_or(0, |rank| rank.count);
        Self { stem: stem(&file.name).to_owned(), rank_count, ..Self::default() }
    }

    fn join(&mut self, file: &Recording, builder: &mut Builder) {
        if let Some(rank) = file.header.rank {
            self.ranks.insert(rank.number);
            self.rank_count = self.rank_count.max(rank.count);
        }
        let mut labels = file.labels(builder);
        for call in file.numbered.iter().filter(|call| call.is_lean && self.ranks.contains(&0)) {
            match self.calls.get(&call.seq) {
                Some(&(label, signature))
                    if signature.zip(call.signature).is_none_or(|(full, lean)| full == lean) =>
                {
                    labels[call.record] = label;
                }
                _ => builder
                    .warnings
                    .count("Calls that rank 0 does not make are named by their pattern", || {
                        format!("seq {}", call.seq)
                    }),
            }
        }
        file.report(&labels, builder);
    }

    fn missing(&self) -> Option<String> {
        let missing = (0..self.rank_count).filter(|rank| !self.ranks.contains(rank));
        let mut listed: Vec<String> = missing.take(MAX_MISSING + 1).map(|rank| rank.to_string()).collect();
        if let Some(last) = listed.get_mut(MAX_MISSING) {
            "and more".clone_into(last);
        }
        let run = if self.stem.is_empty() { "the MPI run" } else { &self.stem };
        (!listed.is_empty()).then(|| {
            format!(
                "Of the {} ranks of {run}, these are missing: {}. Open their files together, or their folder",
                self.rank_count,
                listed.join(", ")
            )
        })
    }
}
