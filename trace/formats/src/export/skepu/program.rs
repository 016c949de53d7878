//! The events of one host that SkePU's format has words for, in the order that it would record them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};
use tracescape_core::model::{internals, joined, meaning::Kind};
use tracescape_core::{Error, Host, LabelId, Layer, Nanos, Progress, Slice, Trace, Track};

pub(super) type Object = Map<String, Value>;

/// None for one that SkePU's format has no word for.
pub(super) fn kind(trace: &Trace, label: LabelId) -> Option<Kind> {
    let kind = Kind::of(trace, label);
    match kind {
        Kind::Region | Kind::Iteration => Some(Kind::Region),
        Kind::Skeleton | Kind::External | Kind::Compile | Kind::Exchange | Kind::Transfer => Some(kind),
        Kind::Allocation | Kind::Copy | Kind::Scalar | Kind::HostAccess | Kind::VirtualContainer => {
            Some(kind)
        }
        _ => None,
    }
}

pub(super) struct Step {
    pub kind: Kind,
    pub slice: Slice,
    /// The innermost region around it on its thread, and how many there are.
    pub region: Option<LabelId>,
    pub depth: usize,
    /// Its position in the SkePU file that it came from.
    pub order: Option<i64>,
}

#[derive(Default)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    /// Each container's last name.
    pub names: FxHashMap<i64, String>,
    /// The results of reductions to one value. The runtime allocates them, and SkePU does not.
    pub scalars: FxHashSet<i64>,
    /// Those of everything but regions.
    pub labels: FxHashSet<String>,
    pub greatest_id: i64,
    single_elements: FxHashSet<i64>,
    /// A call says what it writes, as none on the lean ranks of an MPI run does.
    pub has_calls: bool,
}

/// Of an element, in a recording that gives only bytes.
pub(super) const ELEMENT_BYTES: i64 = 4;

pub(super) fn arguments(trace: &Trace, slice: &Slice) -> Object {
    let json =
        joined(internals::label_args(trace, slice.label), &internals::own_args(trace, slice)).into_owned();
    serde_json::from_slice(&json).unwrap_or_default()
}

pub(super) fn first_written(arguments: &Object) -> Option<i64> {
    arguments.get("writes")?.get(0)?.as_i64()
}

impl Program {
    pub fn of(trace: &Trace, host: &Host, time: &Range<Nanos>, progress: &Progress) -> Result<Self, Error> {
        let mut program = Self::default();
        let kinds: Vec<_> = trace.labels().map(|label| kind(trace, label)).collect();
        if !kinds.contains(&Some(Kind::Skeleton)) {
            return Ok(program);
        }
        for track in trace.devices()[host.devices()].iter().flat_map(|device| device.tracks()) {
            program.add(trace, &trace.tracks()[track], &kinds, time);
            progress.advance(1)?;
        }
        program.scalars.retain(|id| program.single_elements.contains(id));
        // A region is recorded at its start, and all else at its end.
        program.steps.sort_by_key(|Step { kind, slice, order, .. }| match kind {
            Kind::Region => (*order, slice.start, 1, 0),
            _ if slice.duration() == 0 => (*order, slice.end, 2, 0),
            _ => (*order, slice.end, 0, slice.duration()),
        });
        Ok(program)
    }

    fn add(&mut self, trace: &Trace, track: &Track, kinds: &[Option<Kind>], time: &Range<Nanos>) {
        let instants = track.row(Layer::Instants);
        // What was allocated before the range may be used within it.
        let instants = internals::slices_before(instants, time.end).filter(|instant| {
            instant.start >= time.start || kinds[instant.label.index()] == Some(Kind::Allocation)
        });
        let slices = internals::in_time_order(track, time).map(|(_, slice)| slice).chain(instants);
        let mut slices: Vec<_> =
            slices.filter_map(|slice| Some((kinds[slice.label.index()]?, slice))).collect();
        slices.sort_by_key(|(_, slice)| slice.start);
        let mut around: Vec<Slice> = Vec::new();
        for (kind, slice) in slices {
            while around.pop_if(|region| region.end < slice.end).is_some() {}
            let arguments = arguments(trace, &slice);
            self.learn(kind, trace.name(slice.label), &arguments);
            let (region, order) =
                (around.last().map(|region| region.label), arguments.get("order").and_then(Value::as_i64));
            self.steps.push(Step { kind, slice, region, depth: around.len(), order });
            around.extend((kind == Kind::Region).then_some(slice));
        }
    }

    fn learn(&mut self, kind: Kind, name: &str, arguments: &Object) {
        let integer = |key| arguments.get(key).and_then(Value::as_i64);
        let text = |key| arguments.get(key).and_then(Value::as_str);
        let ids = [integer("container"), integer("instance"), first_written(arguments)];
        self.greatest_id = ids.into_iter().flatten().fold(self.greatest_id, i64::max);
        let label = text("name").unwrap_or(name.trim_start_matches("compile "));
        if kind != Kind::Region && !self.labels.contains(label) {
            self.labels.insert(label.to_owned());
        }
        match (kind, integer("container")) {
            (Kind::Skeleton, _) => {
                self.has_calls |= arguments.contains_key("writes");
                if matches!(text("pattern"), Some("Reduce" | "MapReduce")) {
                    self.scalars.extend(first_written(arguments));
                }
            }
            (Kind::Allocation, Some(id)) => {
                self.names.extend(text("name").map(|name| (id, name.to_owned())));
                self.single_elements.extend((integer("bytes") == Some(ELEMENT_BYTES)).then_some(id));
            }
            _ => {}
        }
    }
}
