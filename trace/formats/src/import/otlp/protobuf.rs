//! OTLP's protobuf: `TracesData` one after another, bare or each after its length, as the collector's file exporter has them.

use serde_json::Value as Json;
use tracescape_core::Nanos;
use tracescape_core::builder::Builder;

use super::{Given, Resource, Spans, id};
use crate::import::arguments::Arguments;
use crate::import::format::{HEAD_LEN, Import};
use crate::import::lines::{name, text};
use crate::import::protobuf::{Field, Messages, Part, Value, fields, nested};

const LENGTH_LEN: usize = 4;
const MAX_NESTING: u32 = 64;

/// By the first attribute of its resource, or else by its first span's ids.
fn is_data(head: &[u8]) -> bool {
    let is_key = |key: &[u8]| !key.is_empty() && key.iter().all(u8::is_ascii_graphic);
    let has_attribute =
        nested(head, &[1, 1, 1, 1]).is_some_and(is_key) && nested(head, &[1, 1, 1, 2]).is_some();
    let has_span = [(1, 16), (2, 8)]
        .iter()
        .all(|&(field, len)| nested(head, &[1, 2, 2, field]).is_some_and(|id| id.len() == len));
    head.starts_with(b"\n") && (has_attribute || has_span)
}

pub(super) fn recognises(head: &[u8]) -> bool {
    let head = &head[..head.len().min(HEAD_LEN)];
    is_data(head)
        || head.split_at_checked(LENGTH_LEN).is_some_and(|(length, rest)| length[0] < b'\t' && is_data(rest))
}

pub(super) fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let has_lengths = !input.bytes().starts_with(b"\n");
    let (mut file, mut at) = (Messages::open(input, source, builder)?, 0);
    while at < file.len() {
        let length =
            file.bytes(at, LENGTH_LEN).first_chunk().map_or(u32::MAX, |bytes| u32::from_be_bytes(*bytes));
        let mut data = if has_lengths {
            file.part(at + LENGTH_LEN as u64, length.into())
        } else {
            file.part(0, file.len())
        };
        at = data.rest.end;
        while let Some(field) = file.next(&mut data) {
            if let (1, Field::Part(own)) = field {
                of_resource(&mut file, own, state.shared(), builder);
            }
        }
    }
    file.finish(builder);
    Ok(0)
}

fn of_resource(file: &mut Messages, mut message: Part, spans: &mut Spans, builder: &mut Builder) {
    spans.resources.push(Resource::default());
    while let Some(field) = file.next(&mut message) {
        match field {
            (1, Field::Part(own)) if let Some(resource) = spans.resources.last_mut() => {
                attributes(file.read(&own).unwrap_or_default(), 1, 0)
                    .for_each(|(key, value)| resource.set(&key, &value));
            }
            // The second number is that of versions before 0.15.
            (2 | 1000, Field::Part(mut scope)) => {
                while let Some(field) = file.next(&mut scope) {
                    let (2, Field::Part(span)) = field else { continue };
                    file.reach(span.rest.start);
                    file.read(&span).into_iter().for_each(|span| spans.add(given(span), builder));
                }
            }
            _ => {}
        }
    }
}

fn number(message: &[u8], wanted: u32) -> u64 {
    fields(message)
        .find_map(
            |(number, value)| {
                if let Value::Number(own) = value { (number == wanted).then_some(own) } else { None }
            },
        )
        .unwrap_or(0)
}

fn given(span: &[u8]) -> Given {
    let mut own = Given::default();
    attributes(span, 9, 0).for_each(|(key, value)| own.arguments.add(&key, &value));
    for field in fields(span) {
        match field {
            (1, Value::Bytes(id)) => own.trace = id.into(),
            (2, Value::Bytes(id)) => own.id = id.into(),
            (4, Value::Bytes(id)) => own.parent = id.into(),
            (5, Value::Bytes(text)) => own.name = name(text),
            (6, Value::Number(kind)) => own.kind = kind as usize,
            (7, Value::Number(time)) => own.start = Some(time as Nanos),
            (8, Value::Number(time)) => own.end = Some(time as Nanos),
            (11, Value::Bytes(event)) => {
                let mut arguments = Arguments::default();
                attributes(event, 3, 0).for_each(|(key, value)| arguments.add(&key, &value));
                own.events.push((
                    number(event, 1) as Nanos,
                    name(nested(event, &[2]).unwrap_or_default()),
                    arguments,
                ));
            }
            (13, Value::Bytes(link)) => own
                .links
                .extend(nested(link, &[1]).zip(nested(link, &[2])).and_then(|(trace, span)| id(trace, span))),
            (15, Value::Bytes(status)) => {
                own.status = number(status, 3) as usize;
                nested(status, &[2]).inspect(|message| own.arguments.add("status_message", &text(message)));
            }
            _ => {}
        }
    }
    own
}

fn messages(message: &[u8], wanted: u32) -> impl Iterator<Item = &[u8]> {
    fields(message).filter_map(move |(number, value)| {
        if let Value::Bytes(own) = value { (number == wanted).then_some(own) } else { None }
    })
}

fn attributes(message: &[u8], field: u32, depth: u32) -> impl Iterator<Item = (String, Json)> {
    messages(message, field).map(move |pair| {
        (
            text(nested(pair, &[1]).unwrap_or_default()),
            any_value(nested(pair, &[2]).unwrap_or_default(), depth),
        )
    })
}

fn any_value(message: &[u8], depth: u32) -> Json {
    match fields(message).last() {
        Some((1, Value::Bytes(own))) => text(own).into(),
        Some((2, Value::Number(own))) => (own != 0).into(),
        Some((3, Value::Number(own))) => (own as i64).into(),
        Some((4, Value::Number(bits))) => f64::from_bits(bits).into(),
        Some((5 | 6, _)) if depth >= MAX_NESTING => "…".into(),
        Some((5, Value::Bytes(items))) => messages(items, 1).map(|item| any_value(item, depth + 1)).collect(),
        Some((6, Value::Bytes(members))) => attributes(members, 1, depth + 1).collect(),
        Some((7, Value::Bytes(own))) => data_encoding::BASE64.encode(own).into(),
        _ => Json::Null,
    }
}
