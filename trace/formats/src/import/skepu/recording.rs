//! One file that has been read, and how it is reported to the builder.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Event, PlaceId, PlaceKind};
use tracescape_core::model::ArgsId;
use tracescape_core::{LabelId, Nanos};

use super::header::Header;
use super::objects::Sample;
use super::sites::{Shape, Site};

pub(super) struct Record {
    pub start: Nanos,
    pub end: Nanos,
    pub site: u32,
    pub args: ArgsId,
    pub instance: Option<i64>,
}

/// A call that every rank of an MPI run makes.
pub(super) struct Numbered {
    pub record: usize,
    pub seq: i64,
    /// A hash of its pattern and label.
    pub signature: Option<u64>,
    pub is_lean: bool,
}

#[derive(Default)]
pub(super) struct Recording {
    /// The file's name, unless it is the only one, and its position among the files.
    pub name: String,
    pub index: usize,
    pub header: Header,
    pub sites: Vec<Site>,
    pub records: Vec<Record>,
    pub numbered: Vec<Numbered>,
    pub samples: Vec<Sample>,
}

impl Recording {
    pub fn is_lean(&self) -> bool {
        self.numbered.iter().any(|call| call.is_lean) || self.header.rank.is_some_and(|rank| rank.number > 0)
    }

    /// On the clock of rank 0.
    pub fn time(&self, time: Nanos) -> Nanos {
        self.header.clock.as_ref().map_or(time, |clock| clock.correct(time))
    }

    /// The label of each record.
    pub fn labels(&self, builder: &mut Builder) -> Vec<LabelId> {
        let mut known = FxHashMap::default();
        let label = |record: &Record| {
            let functions = record.instance.and_then(|instance| self.header.functions_of(instance));
            *known.entry((record.site, functions)).or_insert_with(|| {
                let site = &self.sites[record.site as usize];
                // Every site may repeat a long list of functions.
                if builder.refusal().is_set() {
                    return builder.label("", "");
                }
                let shared = self.header.complete(&site.shared, functions).to_string();
                let shared = if shared == "{}" { "" } else { shared.as_str() };
                builder.label_with(&site.name, site.category, shared.as_bytes())
            })
        };
        self.records.iter().map(label).collect()
    }

    pub fn report(&self, labels: &[LabelId], builder: &mut Builder) {
        let host = self.add_host(builder);
        let [(cpu, program), (_, cuda)] =
            [(0, "host", "program"), (1, "GPU", "CUDA")].map(|(order, device, queue)| {
                let device = builder.add_place(PlaceKind::Device, Some(host), device.to_owned());
                builder.place(device).order = (order, 0);
                (device, builder.add_place(PlaceKind::Queue, Some(device), queue.to_owned()))
            });
        for (record, &label) in self.records.iter().zip(labels) {
            let event = Event { place: program, time: self.time(record.start), label, args: record.args };
            let end = Some(self.time(record.end).max(event.time));
            match self.sites[record.site as usize].shape {
                Shape::Instant => builder.instant(event),
                Shape::Slice => builder.slice(event, end),
                Shape::OnDevice => builder.slice(Event { place: cuda, ..event }, end),
            }
        }
        self.plot(cpu, builder);
    }

    fn add_host(&self, builder: &mut Builder) -> PlaceId {
        let rank = self.header.rank.map(|rank| rank.number);
        let name = rank.map_or(self.name.clone(), |rank| format!("rank {rank}"));
        let host = builder.add_place(PlaceKind::Host, None, name);
        let place = builder.place(host);
        (place.qualifier, place.order) = (self.name.clone(), (rank.unwrap_or(self.index as i64), 0));
        host
    }

    /// A value that no call made, such as the zero that a sum begins with, belongs to no series.
    fn plot(&self, device: PlaceId, builder: &mut Builder) {
        let mut counters = FxHashMap::default();
        for sample in self.samples.iter().filter(|sample| sample.value.is_finite()) {
            let Some((site, result)) = sample.maker else { continue };
            let name = &self.sites[site as usize].name;
            let counter = *counters.entry((name, result)).or_insert_with(|| {
                let name = result.map_or(name.clone(), |result| format!("{name} {result}"));
                builder.add_place(PlaceKind::Counter, Some(device), name)
            });
            builder.sample(counter, self.time(sample.time), sample.value);
        }
    }
}
