//! Takes a file's events in their order.

use std::collections::BTreeMap;
use std::io::Write;

use tracescape_core::Nanos;
use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Source};
use tracescape_core::model::ArgsId;

use super::arguments;
use super::fields::{Field, Fields, Kind, integer, nanos};
use super::objects::Objects;
use super::recording::{Numbered, Record, Recording};
use super::regions::{Inside, MAX_DEPTH, Region, Regions};
use super::sites::{Shape, Sites};

/// So many unknown types are named in their warning.
const MAX_UNKNOWN: usize = 8;

pub(super) struct Events<'b> {
    pub builder: &'b mut Builder,
    pub file: Recording,
    sites: Sites,
    regions: Regions,
    objects: Objects,
    unknown: BTreeMap<String, u64>,
    /// The position in the file of the event at hand, and its arguments.
    order: u64,
    arguments: Vec<u8>,
}

impl<'b> Events<'b> {
    pub fn new(builder: &'b mut Builder) -> Self {
        let (file, sites, regions, objects, unknown, arguments) = Default::default();
        Self { builder, file, sites, regions, objects, unknown, order: 0, arguments }
    }

    pub fn event(&mut self, fields: &Fields, input: &Input) {
        match (fields.kind(), fields.times()) {
            (Some(kind), Some(times)) => self.admit(kind, times, fields, input),
            (Some(_), None) => self.warn("Events with missing or unusable times were skipped", input),
            (None, _) if fields.get(Field::Type).is_absent() => {
                self.warn("Objects without an event's \"type\" were skipped", input)
            }
            (None, _) => {
                let name: String = fields.get(Field::Type).text().chars().take(40).collect();
                let name = format!("{name:?}");
                let is_listed = self.unknown.len() < MAX_UNKNOWN || self.unknown.contains_key(&name);
                *self.unknown.entry(if is_listed { name } else { "others".to_owned() }).or_default() += 1;
            }
        }
        self.order += 1;
    }

    pub fn finish(mut self, source: &Source) -> Recording {
        self.close_regions(0);
        if !self.unknown.is_empty() {
            let types: Vec<String> =
                self.unknown.iter().map(|(name, count)| format!("{count} {name}")).collect();
            self.builder
                .warnings
                .note(format!("Events of unknown types are not drawn: {}", types.join(", ")));
        }
        if self.file.header.rank.is_some_and(|rank| rank.number > 0) && self.file.header.clock.is_none() {
            self.builder.warnings.note("The header has no usable clock, so this rank keeps its own");
        }
        let (name, index) = (source.fallback_host.to_owned(), source.index);
        Recording { name, index, sites: self.sites.all, samples: self.objects.samples, ..self.file }
    }

    fn warn(&mut self, what: &'static str, input: &Input) {
        self.builder.warnings.count(what, || input.place());
    }

    fn admit(&mut self, kind: Kind, (start, end): (Nanos, Nanos), fields: &Fields, input: &Input) {
        let site = self.sites.number(kind, fields);
        if !arguments::write(kind, fields, self.order, &mut self.arguments) {
            self.warn("Events with ids or extents that are not numbers were kept without those", input);
        }
        let mut record = Record { start, end, site, args: ArgsId::NONE, instance: None };
        if kind == Kind::Region {
            self.open_region(start, fields, input);
            return self.file.records.push(record);
        }
        self.arguments.push(b'}');
        record.args = self.builder.args(&self.arguments);
        record.instance = integer(fields.get(Field::Object)).filter(|_| kind == Kind::Call);
        let depth = self.depth_of(fields, input);
        let is_on_device = self.sites.all[site as usize].shape == Shape::OnDevice;
        self.regions.note(depth, self.order, (start, end), is_on_device);
        self.follow_objects(kind, &record, fields, input);
        if let (Kind::Call | Kind::External | Kind::RankCall, Some(seq)) =
            (kind, integer(fields.get(Field::Seq)))
        {
            let is_lean = kind == Kind::RankCall;
            let signature = if is_lean {
                fields.get(Field::Signature)
            } else {
                fields.get(Field::Mpi).member("signature")
            };
            let signature = signature.text().parse().ok();
            self.file.numbered.push(Numbered { record: self.file.records.len(), seq, signature, is_lean });
        }
        self.file.records.push(record);
    }

    /// How many regions enclose the event.
    fn depth_of(&mut self, fields: &Fields, input: &Input) -> usize {
        let label = fields.get(Field::Region);
        let depth = if label.is_absent() { Some(0) } else { self.regions.depth_of(label.bare()) };
        depth.unwrap_or_else(|| {
            self.warn("Events name a region that has not begun", input);
            0
        })
    }

    fn open_region(&mut self, time: Nanos, fields: &Fields, input: &Input) {
        let mut around = match integer(fields.get(Field::RegionDepth)) {
            Some(depth @ 1..) => usize::try_from(depth - 1).unwrap_or(usize::MAX),
            _ => self.depth_of(fields, input),
        };
        if around >= MAX_DEPTH {
            self.warn("Regions deeper than the limit of 1,024 end where the next begins", input);
            around = MAX_DEPTH - 1;
        }
        self.regions.note(around, self.order, (time, time), false);
        self.close_regions(around);
        self.regions.open(Region {
            label: fields.get(Field::Label).bare().to_vec(),
            record: self.file.records.len(),
            arguments: self.arguments.clone(),
            stated_end: nanos(fields.get(Field::RegionEnd)).filter(|&end| end >= time),
            inside: Inside::nothing(self.order, time),
        });
    }

    fn close_regions(&mut self, depth: usize) {
        while let Some(mut region) = self.regions.close_beyond(depth) {
            // Writing to a `Vec` cannot fail.
            let _ = write!(region.arguments, r#","last_order":{}}}"#, region.inside.last_order);
            let record = &mut self.file.records[region.record];
            (record.end, record.args) = (region.end(), self.builder.args(&region.arguments));
        }
    }

    fn follow_objects(&mut self, kind: Kind, record: &Record, fields: &Fields, input: &Input) {
        let (containers, results): (&[Field], _) = match (kind, integer(fields.get(Field::Object))) {
            (Kind::Allocation, Some(id)) => {
                self.objects.meet(id);
                return;
            }
            (Kind::ScalarValue, Some(id)) => {
                let value = fields.get(Field::Value).text().parse().unwrap_or(f64::NAN);
                return self.objects.valued(id, record.start, value);
            }
            // A reduction's result may be a scalar, which has no allocation.
            (Kind::Call, _) if memchr::memmem::find(fields.get(Field::Pattern).0, b"Reduce").is_some() => {
                (&[Field::Elementwise, Field::Proxies], Field::Outputs)
            }
            (Kind::Call | Kind::External, _) => {
                (&[Field::Elementwise, Field::Proxies, Field::Outputs], Field::Outputs)
            }
            (Kind::Copy | Kind::ElementAccess, _) => (&[Field::Source], Field::Object),
            _ => return,
        };
        for &field in containers {
            fields.get(field).items(|id| {
                if let Some(id) = integer(id).filter(|&id| self.objects.meet(id)) {
                    let place = || format!("{} (id {id})", input.place());
                    self.builder.warnings.count("Containers are used that were never allocated", place);
                }
            });
        }
        let results = fields.get(results);
        let (are_several, mut position) = (results.0.contains(&b','), 0);
        results.items(|id| {
            position += 1;
            if let Some(id) = integer(id) {
                self.objects.written(id, (record.site, are_several.then_some(position)));
            }
        });
    }
}
