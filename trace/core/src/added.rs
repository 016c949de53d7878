//! Tracks that the user adds to a trace, such as a query's rows. They are drawn, and no analysis sees them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use crate::builder::MAX_DEPTH;
use crate::model::meaning::{Kind, Meaning};
use crate::model::{Busy, Device, Extent, Filed, Host, LabelTotal, Labels, PackedSlice, internals};
use crate::totals::label_totals;
use crate::{Error, Layer, Nanos, Role, Row, Slice, Trace, Track};

const DEVICE: &str = "SQL";
const CATEGORY: &str = "query";

pub struct Span {
    /// Both lie within the trace. None is no end.
    pub start: Nanos,
    pub end: Option<Nanos>,
    pub name: String,
}

/// Without any tracks that were added.
pub fn recorded(trace: &Trace) -> &Trace {
    trace.filed.recorded.as_deref().unwrap_or(trace)
}

pub fn shared_recorded(trace: &Arc<Trace>) -> &Arc<Trace> {
    trace.filed.recorded.as_ref().unwrap_or(trace)
}

/// The recorded trace and those tracks after its own. It shares all blocks, and every id stays what it is.
pub fn with_tracks(trace: &Arc<Trace>, added: Vec<(String, Vec<Span>)>) -> Result<Arc<Trace>, Error> {
    let old = shared_recorded(trace);
    if added.is_empty() {
        return Ok(old.clone());
    }
    let (mut hosts, mut devices, mut tracks) = (old.hosts.clone(), old.devices.clone(), old.tracks.clone());
    let (mut labels, mut totals) = (old.labels.clone(), label_totals(old).to_vec());
    for (name, spans) in added {
        let rows =
            rows(old, spans, &mut labels, &mut totals).map_err(|cause| Error::unusable(&name, cause))?;
        tracks.push(Track {
            name,
            device: devices.len(),
            is_async: true,
            nests: false,
            rows,
            instants: Row::new(),
            overhangs: Default::default(),
            memory: old.memory.clone(),
        });
    }
    match &mut hosts[..] {
        [only] if only.name.is_empty() => only.devices.end += 1,
        _ => hosts.push(Host { name: "Queries".to_owned(), devices: devices.len()..devices.len() + 1 }),
    }
    devices.push(Device {
        name: DEVICE.to_owned(),
        host: hosts.len() - 1,
        tracks: old.tracks.len()..tracks.len(),
        counters: old.counters.len()..old.counters.len(),
    });

    let (mut meanings, mut extent, mut busy) =
        (old.meanings().clone(), Extent::of(old).clone(), Busy::known(old).cloned());
    let plain = Meaning { role: Role::Annotation, kind: Kind::Code, is_corrected: false };
    meanings.by_label.resize(labels.len(), plain);
    for label in (old.labels.len()..labels.len()).map(internals::label_at) {
        let first = labels.namesake(label);
        if meanings.by_label[first.index()].kind.is_on_gpu() {
            meanings.other_sides.entry(first).or_insert(label);
        }
    }
    extent.tracks.resize(tracks.len(), None);
    extent.gpus.push(false);
    busy.iter_mut().for_each(|busy| busy.tracks.resize(tracks.len(), None));
    Ok(Arc::new(Trace {
        format: old.format.clone(),
        hosts,
        devices,
        tracks,
        counters: old.counters.clone(),
        flows: old.flows.clone(),
        measures: old.measures.clone(),
        labels,
        args: old.args.clone(),
        sources: old.sources.clone(),
        views: old.views.clone(),
        rank_facts: old.rank_facts.clone(),
        warnings: old.warnings.clone(),
        left_out: old.left_out.clone(),
        memory: old.memory.clone(),
        filed: Filed {
            totals: totals.into(),
            meanings: meanings.into(),
            strays: old.strays().clone().into(),
            extent: extent.into(),
            busy: busy.map_or_else(Default::default, Into::into),
            args: old.filed.args.clone(),
            cached_args: old.filed.cached_args.clone(),
            remote: old.filed.remote.clone(),
            recorded: Some(old.clone()),
            ..Filed::default()
        },
        ..**old
    }))
}

/// Each span goes to the first row that is free by then.
fn rows(
    trace: &Trace,
    mut spans: Vec<Span>,
    labels: &mut Labels,
    totals: &mut Vec<LabelTotal>,
) -> Result<Vec<Row>, String> {
    let end_of = |span: &Span| span.end.unwrap_or(Nanos::MAX);
    spans.sort_by(|a, b| (a.start, Reverse(end_of(a)), &a.name).cmp(&(b.start, Reverse(end_of(b)), &b.name)));
    let (mut rows, mut free) = (Vec::<Row>::new(), BinaryHeap::new());
    let mut taken = BinaryHeap::<Reverse<(Nanos, usize)>>::new();
    for span in &spans {
        while let Some(&Reverse((_, depth))) = taken.peek().filter(|own| own.0.0 <= span.start) {
            taken.pop();
            free.push(Reverse(depth));
        }
        let depth = free.pop().map_or(rows.len(), |Reverse(depth)| depth);
        if depth >= MAX_DEPTH {
            return Err(format!("over {MAX_DEPTH} of its rows overlap"));
        }
        rows.resize_with(rows.len().max(depth + 1), Row::new);
        taken.push(Reverse((end_of(span), depth)));
        let label = labels.intern(&span.name, CATEGORY, "", Some(Role::Annotation));
        if label.0 > PackedSlice::LABEL {
            return Err("the trace has no room for more names".to_owned());
        }
        let time = trace.start_ns + span.start..trace.start_ns + span.end.unwrap_or(trace.duration);
        let slice = Slice { unfinished: span.end.is_none(), ..internals::new_slice(label, time) };
        totals.resize(labels.len(), LabelTotal::default());
        totals[label.index()].add(Layer::Depth(depth as u32), &slice);
        rows[depth].push(slice);
    }
    rows.iter_mut().for_each(|row| row.rebase(trace.start_ns, trace.duration));
    Ok(rows)
}
