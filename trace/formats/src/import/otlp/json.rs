//! OTLP's JSON: one document, or one a line. Keys are in camel case, or as the protobuf spells them.

use data_encoding::{BASE64, HEXLOWER_PERMISSIVE};
use serde_json::Value;
use tracescape_core::Nanos;
use tracescape_core::builder::Builder;

use super::{Given, KINDS, Resource, STATUSES, Spans, id};
use crate::import::arguments::Arguments;
use crate::import::format::Import;
use crate::import::json::{self, Pulled, Puller, Raw, scaled};

pub(super) fn recognises(head: &[u8]) -> bool {
    json::has_keys(head, &[&["resourceSpans"], &["resource_spans"], &["batches", "resource"]])
}

pub(super) fn import(Import { input, builder, state, .. }: Import) -> Result<Nanos, String> {
    let warnings = json::pull(input, |file| read(file, state.shared(), builder));
    builder.warnings.absorb(warnings);
    Ok(0)
}

fn read(file: &mut Puller, spans: &mut Spans, builder: &mut Builder) -> Pulled {
    file.members(|file, key| match key {
        "resourceSpans" | "resource_spans" | "batches" => file.items(|file| {
            spans.resources.push(Resource::default());
            of_resource(file, spans, builder)
        }),
        "resourceMetrics" | "resourceLogs" => {
            file.skip().map(|()| builder.leave_out("batches of metrics and logs", 1))
        }
        // As Tempo and Jaeger answer.
        "trace" | "result" => read(file, spans, builder),
        _ => file.skip(),
    })
}

fn of_resource(file: &mut Puller, spans: &mut Spans, builder: &mut Builder) -> Pulled {
    file.members(|file, key| match key {
        "resource" => file.value(|own| {
            let last = spans.resources.len() - 1;
            attributes(own.member("attributes"), |key, value| spans.resources[last].set(key, &value));
        }),
        "scopeSpans" | "scope_spans" | "instrumentationLibrarySpans" => {
            file.items(|file| of_resource(file, spans, builder))
        }
        "spans" => file.values(|span| spans.add(given(span), builder)),
        _ => file.skip(),
    })
}

/// The protocol says hex, and protobuf's own JSON has base64.
fn bytes(id: Raw) -> Vec<u8> {
    let text = id.text();
    HEXLOWER_PERMISSIVE
        .decode(text.as_bytes())
        .or_else(|_| BASE64.decode(text.as_bytes()))
        .unwrap_or_else(|_| text.as_bytes().into())
}

/// From a number, or a name such as `SPAN_KIND_SERVER`.
fn position(value: Raw, names: &[&str]) -> usize {
    let last = value.bare().rsplit(|&byte| byte == b'_').next().unwrap_or_default();
    let named = || names.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(last));
    value.number().map(|number| number as usize).or_else(named).unwrap_or(0)
}

fn given(span: Raw) -> Given {
    let mut own = Given::default();
    let either = |object: Raw<'_>, keys: [&str; 2]| {
        bytes(keys.map(|key| object.member(key)).into_iter().find(|id| !id.is_absent()).unwrap_or_default())
    };
    span.members(|key, value| match key.bare() {
        b"traceId" | b"trace_id" => own.trace = bytes(value),
        b"spanId" | b"span_id" => own.id = bytes(value),
        b"parentSpanId" | b"parent_span_id" => own.parent = bytes(value),
        b"name" => own.name = value.text().into_owned(),
        b"kind" => own.kind = position(value, &KINDS),
        b"startTimeUnixNano" | b"start_time_unix_nano" => own.start = scaled(value.bare(), 0),
        b"endTimeUnixNano" | b"end_time_unix_nano" if !value.is_absent() => {
            own.end = scaled(value.bare(), 0).or(Some(-1))
        }
        b"attributes" => attributes(value, |key, value| own.arguments.add(key, &value)),
        b"status" => {
            own.status = position(value.member("code"), &STATUSES);
            Some(value.member("message").text())
                .filter(|text| !text.is_empty())
                .inspect(|text| own.arguments.add("status_message", text));
        }
        b"events" => value.items(|event| {
            let time = ["timeUnixNano", "time_unix_nano"]
                .into_iter()
                .find_map(|key| scaled(event.member(key).bare(), 0));
            let mut arguments = Arguments::default();
            attributes(event.member("attributes"), |key, value| arguments.add(key, &value));
            own.events.push((time.unwrap_or(0), event.member("name").text().into_owned(), arguments));
        }),
        b"links" => value.items(|link| {
            own.links.extend(id(&either(link, ["traceId", "trace_id"]), &either(link, ["spanId", "span_id"])))
        }),
        _ => {}
    });
    own
}

fn attributes(list: Raw, mut visit: impl FnMut(&str, Value)) {
    list.items(|pair| {
        let [mut key, mut value] = [Raw::default(); 2];
        pair.members(|name, own| if name.bare() == b"key" { key = own } else { value = own });
        visit(&key.text(), any_value(value));
    });
}

fn any_value(wrapped: Raw) -> Value {
    let mut found = Value::Null;
    wrapped.members(|kind, value| {
        found = match kind.bare() {
            b"intValue" | b"int_value" => scaled(value.bare(), 0).into(),
            b"doubleValue" | b"double_value" => value.number().into(),
            b"boolValue" | b"bool_value" => value.is_true().into(),
            b"arrayValue" | b"array_value" => {
                let mut items = Vec::new();
                value.member("values").items(|item| items.push(any_value(item)));
                items.into()
            }
            b"kvlistValue" | b"kvlist_value" => {
                let mut members = serde_json::Map::new();
                attributes(value.member("values"), |key, value| _ = members.insert(key.to_owned(), value));
                members.into()
            }
            _ => value.text().into(),
        }
    });
    found
}
