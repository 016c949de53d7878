//! The trace in memory. Only the builder makes one, and nothing changes it afterwards.

mod args;
mod block;
mod counter;
mod digest;
mod filed_args;
mod flow;
mod growth;
pub mod internals;
mod labels;
mod left_out;
mod load;
pub mod meaning;
mod packed;
mod page;
mod part;
mod rank_facts;
mod role;
mod row;
mod samples;
mod strays;
mod tail;
mod track;

use std::any::Any;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::memory::locked;

pub(crate) use args::{ArgColumns, BlockArgs, Shapes, passes};
pub use args::{ArgFinder, Args, ArgsBatch, ArgsId, BatchIds, ValueTest, decode, has_members, joined, valid};
pub(crate) use block::{Address, BlockStore, Entries, Head, Loaded, NO_DIGEST};
pub use block::{BLOCK_LEN, Block};
pub use counter::Counter;
pub(crate) use counter::{SamplePage, sample_page, sample_pages};
pub(crate) use digest::{FAN_OUT, Tiers, digest};
pub(crate) use filed_args::{ArgsStore, CachedArgs, FiledArgs};
pub(crate) use flow::{FLOWS_A_PAGE, FlowHead, FlowOutline, FlowSorter, FlowTable, flow_of, flow_pages};
pub use flow::{Flow, FlowEnd, FlowPage, Flows};
pub use labels::LabelId;
pub(crate) use labels::Labels;
pub use left_out::LeftOut;
pub use load::{Busy, Extent};
pub(crate) use load::{FiledBusy, TrackExtent};
use meaning::Meanings;
pub(crate) use packed::OPEN;
pub use packed::PackedSlice;
pub(crate) use page::{Page, PageStore};
pub use part::{Clock, LoadedPart, Part};
pub use rank_facts::RankFacts;
pub(crate) use row::{Edge, Seat};
pub use row::{Row, Slice};
pub(crate) use samples::{SAMPLES_A_PAGE, SampleHead, Samples};
pub(crate) use strays::Strays;
pub(crate) use tail::{OUTLIER_REACH, Tail};
pub use track::{Device, Host, Layer, SliceId, Track, TrackId, rank_in};

/// Nanoseconds. Within a [`Trace`] they count from its start.
pub type Nanos = i64;

/// The clock readings a trace may hold: from 18 years before its epoch to 146 after.
/// The difference of any two fits in [`Nanos`].
pub const CLOCK_RANGE: Range<Nanos> = -(1 << 59)..1 << 62;

/// The warning of a `.tscape` file that was read around its damage.
pub(crate) const DAMAGED: &str = "Damaged frames were skipped";
/// A warning that is passed on is not about the new file.
pub(crate) const NOTE: &str = "In the original file: ";

#[derive(Debug)]
pub struct Trace {
    pub(crate) format: String,
    pub(crate) start_ns: Nanos,
    pub(crate) duration: Nanos,
    pub(crate) hosts: Vec<Host>,
    pub(crate) devices: Vec<Device>,
    pub(crate) tracks: Vec<Track>,
    pub(crate) counters: Vec<Counter>,
    pub(crate) flows: Flows,
    /// By track, for a trace without a timeline.
    pub(crate) measures: Vec<Vec<Measure>>,
    pub(crate) labels: Labels,
    pub(crate) args: Args,
    pub(crate) sources: BTreeMap<String, Arc<str>>,
    /// The text of each view file that it carries.
    pub(crate) views: BTreeSet<Arc<str>>,
    pub(crate) rank_facts: RankFacts,
    pub(crate) warnings: Vec<String>,
    pub(crate) left_out: LeftOut,
    pub(crate) memory: Arc<crate::memory::Memory>,
    pub(crate) filed: Filed,
}

/// What a profiler summed for a name, or for its calls from one path of callers. Of [samples](crate::sampled), it is
/// a whole stack, and `calls` says how often that was seen.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Measure {
    /// The name comes last.
    pub path: Box<[LabelId]>,
    pub calls: u64,
    /// In nanoseconds, without and with its callees.
    pub own: u64,
    pub total: u64,
}

/// What a paged file has ready. Any other trace works it out when first asked.
#[derive(Debug, Default)]
pub(crate) struct Filed {
    /// By label.
    pub totals: OnceLock<Vec<LabelTotal>>,
    pub meanings: OnceLock<Meanings>,
    pub strays: OnceLock<Strays>,
    pub extent: OnceLock<Extent>,
    pub busy: OnceLock<Busy>,
    pub stored_busy: Option<FiledBusy>,
    /// Set when the arguments lie in the file's blocks.
    pub args: Option<FiledArgs>,
    pub cached_args: OnceLock<CachedArgs>,
    /// For whoever has none of their own.
    pub reader: Mutex<ArgsReader>,
    /// What analyses share: see [`internals::derived`].
    pub derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    pub keeper: Option<Arc<dyn crate::keeper::Keeper>>,
    pub remote: Option<Arc<crate::line::Remote>>,
    /// Set if this is that trace with tracks [added](crate::added).
    pub recorded: Option<Arc<Trace>>,
}

impl Filed {
    /// Once roles or times have changed.
    pub fn forget_states(&mut self) {
        (self.extent, self.busy, self.derived) = Default::default();
    }
}

#[derive(
    Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize, BorshSerialize, BorshDeserialize,
)]
pub struct LabelTotal {
    pub slices: u64,
    pub instants: u64,
    /// Of the finished slices.
    pub time: u128,
}

impl LabelTotal {
    #[inline]
    pub fn add(&mut self, layer: Layer, slice: &Slice) {
        *(if layer == Layer::Instants { &mut self.instants } else { &mut self.slices }) += 1;
        self.time += if slice.unfinished { 0 } else { slice.duration() as u128 };
    }
}

/// Reads the arguments of slices. Those of one block after another cost a paged trace one read.
#[derive(Debug, Default)]
pub struct ArgsReader(Option<(ArgsId, Arc<BlockArgs>)>);

impl ArgsReader {
    /// Without those of its label, and as its producer wrote them.
    pub(crate) fn raw<'a>(&'a mut self, trace: &'a Trace, slice: &Slice) -> Cow<'a, [u8]> {
        match &trace.filed.args {
            Some(filed) => filed.json(slice.args, &mut self.0).into(),
            None => trace.args.json(slice.args),
        }
    }

    /// The same as valid JSON, or nothing.
    pub fn own(&mut self, trace: &Trace, slice: &Slice) -> Vec<u8> {
        valid(self.raw(trace, slice).into_owned())
    }

    /// The text of a JSON object, or nothing.
    pub fn json(&mut self, trace: &Trace, slice: &Slice) -> Vec<u8> {
        let own = match &trace.filed.args {
            Some(_) => self.raw(trace, slice),
            _ => self.own(trace, slice).into(),
        };
        joined(trace.labels.args(slice.label), &own).into_owned()
    }
}

impl Trace {
    /// The format it was read from, such as `chrome` or `tscape`.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// The producer's clock at the first event.
    #[inline]
    pub fn start_ns(&self) -> Nanos {
        self.start_ns
    }

    #[inline]
    pub fn duration(&self) -> Nanos {
        self.duration
    }

    /// All its time, but for that of a few events stamped at 0 or far in the future.
    pub fn run(&self) -> Range<Nanos> {
        self.strays().run.clone()
    }

    /// The length of the [`run`](Self::run).
    pub fn run_length(&self) -> Nanos {
        let run = self.run();
        run.end - run.start
    }

    pub(crate) fn strays(&self) -> &Strays {
        self.filed.strays.get_or_init(|| Strays::of(self))
    }

    /// Those that tell of the trace as it is now. A stored trace may have had others.
    pub(crate) fn renew_warnings(&mut self) {
        self.warnings
            .retain(|warning| !warning.contains(strays::WARNING) && !warning.contains(rank_facts::MOVED));
        let count = self.strays().count;
        self.warnings.extend((count > 0).then(|| format!("{}: {count}", strays::WARNING)));
        self.warnings.extend(self.rank_facts.warning());
    }

    /// False for a profile, whose tracks have sums for each name and no events.
    pub fn has_timeline(&self) -> bool {
        self.measures.is_empty()
    }

    #[inline]
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    #[inline]
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// In display order, so the tracks of a device, and those of a host, are neighbours.
    #[inline]
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    #[inline]
    pub fn track(&self, id: TrackId) -> &Track {
        &self.tracks[id.index()]
    }

    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    pub fn flows(&self) -> impl ExactSizeIterator<Item = Flow> + '_ {
        self.flows.iter()
    }

    /// The flows that leave the slice, then those that reach it.
    pub fn flows_of(&self, slice: SliceId) -> impl Iterator<Item = Flow> + '_ {
        self.flows.of(slice)
    }

    /// What was skipped or repaired while reading.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether a file of it, or the original of one, ends before its recording did or has lost a part.
    pub fn is_cut_off(&self) -> bool {
        // Warnings are what every export carries along.
        const SIGNS: [&str; 3] = [" cut off", "The rest of the file cannot be read", crate::model::DAMAGED];
        self.warnings.iter().any(|line| SIGNS.iter().any(|sign| line.contains(sign)))
    }

    /// How many things of each kind the files hold that are sound but not shown, sorted by kind.
    pub fn left_out(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.left_out.iter()
    }

    pub fn slice_count(&self) -> u64 {
        self.tracks.iter().map(Track::slice_count).sum()
    }

    /// # Panics
    /// If the id is not one of this trace.
    #[inline]
    pub fn slice(&self, id: SliceId) -> Slice {
        self.track(id.track).row(id.layer).get(id.index)
    }

    /// Host, device and queue. A trace of one unnamed host leaves the host out.
    pub fn path(&self, id: TrackId) -> Vec<&str> {
        let track = self.track(id);
        let device = &self.devices[track.device];
        let host = Some(self.hosts[device.host].name()).filter(|name| !name.is_empty());
        host.into_iter().chain([device.name(), track.name()]).collect()
    }

    pub fn labels(&self) -> impl ExactSizeIterator<Item = LabelId> + use<> {
        (0..self.labels.len() as u32).map(LabelId)
    }

    #[inline]
    pub fn name(&self, label: LabelId) -> &str {
        self.labels.name(label)
    }

    #[inline]
    pub fn category(&self, label: LabelId) -> &str {
        self.labels.category(label)
    }

    /// The first label of the same name, which stands for the name whatever the category.
    #[inline]
    pub fn namesake(&self, label: LabelId) -> LabelId {
        self.labels.namesake(label)
    }

    /// The slice's arguments as keys and values. Nested keys are joined by dots.
    pub fn arguments(&self, slice: &Slice) -> Vec<(String, String)> {
        decode(&locked(&self.filed.reader).json(self, slice))
    }

    /// The paths of the source files that the trace carries.
    pub fn source_paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.sources.keys().map(String::as_str)
    }

    /// The text of a source file that the trace carries, by the path that its arguments give.
    pub fn source(&self, path: &str) -> Option<&str> {
        self.sources.get(path).map(Arc::as_ref)
    }
}
