use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value};
use tracing_core::field::{Field, Visit};
use tracing_core::{Subscriber, span};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::event::{Detail, Event};
use super::ring;

/// A `tracing-subscriber` layer that puts a program's spans and events into the recording.
///
/// Each time that a span is entered is a slice, with the span's fields as its arguments. An event
/// is an instant.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TraceLayer;

impl TraceLayer {
    pub fn new() -> Self {
        Self
    }
}

#[derive(Default)]
struct Fields(Map<String, Value>);

/// A span's fields, and the same as JSON.
struct SpanFields(Fields, Arc<str>);

impl Fields {
    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        self.0.insert(field.name().to_owned(), value.into());
    }

    fn json(&self) -> String {
        serde_json::to_string(&self.0).unwrap_or_default()
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        if value.is_finite() { self.set(field, value) } else { self.set(field, value.to_string()) }
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, value);
    }
}

fn update_fields<S: Subscriber + for<'a> LookupSpan<'a>>(
    id: &span::Id,
    context: &Context<S>,
    record: impl FnOnce(&mut Fields),
) {
    let Some(span) = context.span(id) else { return };
    let mut extensions = span.extensions_mut();
    let mut fields = extensions.remove::<SpanFields>().map(|known| known.0).unwrap_or_default();
    record(&mut fields);
    let json = fields.json().into();
    extensions.insert(SpanFields(fields, json));
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TraceLayer {
    fn on_new_span(&self, attributes: &span::Attributes, id: &span::Id, context: Context<S>) {
        if !attributes.is_empty() && ring::is_on() {
            update_fields(id, &context, |fields| attributes.record(fields));
        }
    }

    fn on_record(&self, id: &span::Id, values: &span::Record, context: Context<S>) {
        if ring::is_on() {
            update_fields(id, &context, |fields| values.record(fields));
        }
    }

    fn on_enter(&self, id: &span::Id, context: Context<S>) {
        if let Some(metadata) = context.metadata(id) {
            ring::record(|time| Event::Span { time, metadata });
        }
    }

    // Fields go in last, because some are recorded while the span runs.
    fn on_exit(&self, id: &span::Id, context: Context<S>) {
        let span = context.span(id).filter(|span| ring::is_on() && !span.fields().is_empty());
        if let Some(json) =
            span.and_then(|span| span.extensions().get::<SpanFields>().map(|fields| fields.1.clone()))
        {
            ring::record_untimed(|| Event::Fields(json));
        }
        ring::record(|time| Event::End { time });
    }

    fn on_event(&self, event: &tracing_core::Event, _: Context<S>) {
        if ring::is_on() {
            // Formatting runs the program's own code, which may record too.
            let mut fields = Fields::default();
            event.record(&mut fields);
            let detail = Box::new(Detail::Message { metadata: event.metadata(), fields: fields.json() });
            ring::record(|time| Event::Detailed { time, detail });
        }
    }
}
