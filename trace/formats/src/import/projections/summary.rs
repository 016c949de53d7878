//! `NAME.sts`: the names of chares, entry methods and user events, by their numbers.

use rustc_hash::FxHashMap;
use tracescape_core::builder::Builder;
use tracescape_core::input::Input;

use crate::import::lines::{self, each_line, number, words};

/// The file does not mark the runtime's own chares. They are these, those that begin with
/// [`RUNTIME_PREFIXES`] and a capital, and the load balancers.
const RUNTIME_CHARES: &str = "ArrayElement BlockMap Chare CldMap ConfigurableRRMap DefaultArrayMap \
    FastArrayMap FutureBOC FutureMain Group HilbertArrayMap KMeansBOC LBDatabase LBDBInit LBManager LBMgrInit \
    MetaBalancer MetaBalancerRedn MetaLBInit PropMap ReadFileMap RRMap SDAG Simple1DFileMap ckcallback_group \
    ckcallback_main dummy_pack_chare dummy_thread_chare dummy_unpack_chare null waitqd_QDChare";
const RUNTIME_PREFIXES: [&str; 3] = ["Ck", "TraceProjections", "TraceSummary"];
/// Of one line.
const MAX_WORDS: usize = 1 << 16;

pub(super) struct Chare {
    pub name: String,
    /// Those of an array's index, and 0 for any other chare. Old versions do not say.
    pub dimensions: Option<usize>,
}

impl Chare {
    pub fn is_runtime(&self) -> bool {
        let is_prefixed = |prefix| {
            self.name.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
        };
        RUNTIME_PREFIXES.into_iter().any(is_prefixed)
            || self.name.ends_with("LB")
            || RUNTIME_CHARES.split(' ').any(|name| name == self.name)
    }
}

#[derive(Default)]
pub(super) struct Summary {
    pub processors: u32,
    chares: FxHashMap<i64, Chare>,
    /// Each with its chare.
    entries: FxHashMap<i64, (String, i64)>,
    pub user_events: FxHashMap<i64, String>,
    pub statistics: FxHashMap<i64, String>,
}

impl Summary {
    pub fn read(input: &mut Input, builder: &mut Builder) -> Self {
        let (mut summary, mut has_end) = (Self::default(), false);
        let cut = each_line(input, |line, input| {
            has_end |= line == b"END";
            if summary.read_line(line).is_none() {
                builder.warnings.count("Definitions that cannot be read were skipped", || input.place());
            }
        });
        if !has_end && input.bytes().trim_ascii() != b"END" {
            builder.warnings.note(cut.unwrap_or_else(|| format!("The file is cut off at {}", input.place())));
        }
        summary
    }

    fn read_line(&mut self, line: &[u8]) -> Option<()> {
        let words: Vec<&[u8]> = words(line).take(MAX_WORDS).collect();
        match &words[..] {
            _ if words.len() == MAX_WORDS => return None,
            [b"PROCESSORS", count, ..] => self.processors = number(count)?,
            [b"CHARE", id, name, rest @ ..] => {
                let dimensions = rest.first().map(|count| number(count).unwrap_or(0));
                self.chares.insert(number(id)?, Chare { name: lines::name(name), dimensions });
            }
            [b"ENTRY", _, id, name @ .., chare, _] => {
                self.entries.insert(number(id)?, (lines::name(&name.join(&b' ')), number(chare)?));
            }
            [b"EVENT", id, name @ ..] => {
                drop(self.user_events.insert(number(id)?, lines::name(&name.join(&b' '))))
            }
            [b"STAT", id, name @ ..] => {
                drop(self.statistics.insert(number(id)?, lines::name(&name.join(&b' '))))
            }
            [b"PROCESSORS" | b"CHARE" | b"ENTRY" | b"EVENT" | b"STAT", ..] => return None,
            _ => {}
        }
        Some(())
    }

    /// An entry method's name and its chare.
    pub fn entry(&self, id: i64) -> Option<(&str, &Chare)> {
        let (name, chare) = self.entries.get(&id)?;
        Some((name, self.chares.get(chare)?))
    }
}
