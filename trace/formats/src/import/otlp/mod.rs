//! OpenTelemetry's spans, by `trace.proto` of opentelemetry-proto: in JSON, or in protobuf.

mod json;
mod layout;
mod protobuf;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use tracescape_core::builder::Builder;
use tracescape_core::model::{ArgsId, CLOCK_RANGE};
use tracescape_core::{LabelId, Nanos};

use super::arguments::Arguments;
use super::format::Format;

pub(super) const JSON: Format = Format::new(NAME, json::recognises, json::import);
pub(super) const PROTOBUF: Format = Format::new(NAME, protobuf::recognises, protobuf::import);

const NAME: &str = "otlp";
const KINDS: [&str; 6] = ["", "internal", "server", "client", "producer", "consumer"];
const STATUSES: [&str; 3] = ["", "ok", "error"];

/// Of a span's id with its trace's.
type Id = u64;

fn id(trace: &[u8], span: &[u8]) -> Option<Id> {
    span.iter()
        .any(|&byte| byte != 0)
        .then(|| BuildHasherDefault::<DefaultHasher>::default().hash_one((trace, span)))
}

/// A span as its file has it.
#[derive(Default)]
struct Given {
    trace: Vec<u8>,
    id: Vec<u8>,
    parent: Vec<u8>,
    name: String,
    kind: usize,
    status: usize,
    start: Option<Nanos>,
    end: Option<Nanos>,
    arguments: Arguments,
    events: Vec<(Nanos, String, Arguments)>,
    links: Vec<Id>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Resource {
    host: String,
    service: String,
    instance: String,
}

impl Resource {
    fn set(&mut self, key: &str, value: &serde_json::Value) {
        let text = || value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match key {
            "host.name" => self.host = text(),
            "service.name" => self.service = text(),
            "service.instance.id" => self.instance = text(),
            _ => {}
        }
    }
}

struct Span {
    id: Option<Id>,
    parent: Option<Id>,
    resource: usize,
    start: Nanos,
    end: Option<Nanos>,
    label: LabelId,
    args: ArgsId,
}

/// Those of all files. A span is written when it ends, so its parent comes later, and maybe in another file.
#[derive(Default)]
struct Spans {
    resources: Vec<Resource>,
    all: Vec<Span>,
    /// Each with its span's position.
    events: Vec<(usize, Nanos, LabelId, ArgsId)>,
    links: Vec<(usize, Id)>,
}

impl Spans {
    /// It is of the last resource.
    fn add(&mut self, mut given: Given, builder: &mut Builder) {
        let is_usable = |time: &Nanos| *time > 0 && CLOCK_RANGE.contains(time);
        let end = given.end.filter(|&end| end != 0);
        let Some(start) = given
            .start
            .filter(|start| is_usable(start) && end.is_none_or(|end| is_usable(&end) && end >= *start))
        else {
            return builder
                .warnings
                .count("Spans with a missing or unusable time were skipped", || format!("{:?}", given.name));
        };
        for (key, id) in [("trace_id", &given.trace), ("span_id", &given.id)] {
            given.arguments.add_text(key, data_encoding::HEXLOWER.encode(id).as_bytes());
        }
        STATUSES
            .get(given.status)
            .filter(|own| !own.is_empty())
            .inspect(|status| given.arguments.add("status", status));
        for (time, name, arguments) in given.events {
            match is_usable(&time) {
                true => self.events.push((
                    self.all.len(),
                    time,
                    builder.label(&name, "event"),
                    builder.args(arguments.json()),
                )),
                false => builder
                    .warnings
                    .count("Events with a missing or unusable time were skipped", || format!("{name:?}")),
            }
        }
        self.links.extend(given.links.iter().map(|&link| (self.all.len(), link)));
        builder.promise(start);
        self.all.push(Span {
            id: id(&given.trace, &given.id),
            parent: id(&given.trace, &given.parent),
            resource: self.resources.len() - 1,
            start,
            end,
            label: builder.label(&given.name, KINDS.get(given.kind).unwrap_or(&"")),
            args: builder.args(given.arguments.json()),
        });
    }
}
