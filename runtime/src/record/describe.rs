//! The names, categories and arguments that events get. `docs/runtime.md` lists them.

use std::io::Write;
use std::panic::Location;

use serde_json::{Value, json};
use tracescape_core::Role;
use tracing_core::Metadata;

use super::event::{Access, Call, ContainerEvent, Direction, Kind, Site, Subject};
use crate::Backend;

/// Tells labels apart by the addresses of their parts, which is quick. Equal parts at different
/// addresses make two labels, and the viewer joins those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([usize; 5]);

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Plain(Kind, &'static str, &'static Location<'static>),
    Call(Site),
    Kernel(Site),
    Transfer(Direction, &'static str, &'static Location<'static>),
    Container(ContainerEvent, &'static Location<'static>),
    Tracing(&'static Metadata<'static>),
}

pub(super) struct Label {
    pub name: String,
    pub category: &'static str,
    /// The arguments that all its events share.
    pub shared: Value,
    /// Where the category does not tell it.
    pub role: Option<Role>,
}

fn address<T: ?Sized>(part: &'static T) -> usize {
    std::ptr::from_ref(part).addr()
}

fn placed(at: &Location) -> Value {
    json!({ "file": at.file(), "line": at.line() })
}

fn container_label(event: ContainerEvent) -> (&'static str, &'static str) {
    match event {
        ContainerEvent::Allocate => ("allocate", "allocation"),
        ContainerEvent::Name => ("name", "allocation"),
        ContainerEvent::Free => ("free", "allocation"),
        ContainerEvent::Read => ("host read", "host access"),
        ContainerEvent::Write => ("host write", "host access"),
        ContainerEvent::Value(_) => ("scalar result", "host access"),
    }
}

impl Origin {
    #[inline]
    pub fn key(&self) -> Key {
        let named = |variant: usize, name: &'static str, at: &'static Location<'static>| {
            [variant, address(name), name.len(), address(at), 0]
        };
        let of_site = |variant: usize, site: &Site| {
            let mut key = named(variant + 16 * site.backend as usize, site.label, site.at);
            key[4] = address(site.function) ^ site.combine.map_or(0, address).rotate_left(32);
            key
        };
        Key(match self {
            &Self::Plain(kind, name, at) => named(1 + 16 * kind as usize, name, at),
            Self::Call(site) => of_site(2, site),
            Self::Kernel(site) => of_site(3, site),
            &Self::Transfer(direction, name, at) => named(4 + 16 * direction as usize, name, at),
            &Self::Container(event, at) => named(5, container_label(event).0, at),
            &Self::Tracing(metadata) => [6, address(metadata), 0, 0, 0],
        })
    }

    pub fn label(&self) -> Label {
        let (name, category, shared) = match *self {
            Self::Plain(Kind::Compile, name, at) => (format!("compile {name}"), "compile", placed(at)),
            Self::Plain(Kind::Region, name, at) => (name.to_owned(), "region", placed(at)),
            Self::Plain(Kind::Iteration, name, at) => (name.to_owned(), "iteration", placed(at)),
            Self::Plain(Kind::Chunk, name, at) => (name.to_owned(), "chunk", placed(at)),
            Self::Plain(Kind::Runtime, name, at) => (name.to_owned(), "runtime", placed(at)),
            Self::Plain(Kind::Snapshot, name, at) => (format!("snapshot {name}"), "external", placed(at)),
            Self::Call(site) => (site.label.to_owned(), "skeleton", of_site(&site)),
            Self::Kernel(site) => (site.label.to_owned(), "kernel", of_site(&site)),
            Self::Transfer(direction, name, at) => {
                let (verb, direction) = if matches!(direction, Direction::ToGpu) {
                    ("upload", "host-to-device")
                } else {
                    ("download", "device-to-host")
                };
                let mut shared = placed(at);
                shared["direction"] = json!(direction);
                (format!("{verb} {name}").trim_end().to_owned(), "transfer", shared)
            }
            Self::Container(event, at) => {
                (container_label(event).0.to_owned(), container_label(event).1, placed(at))
            }
            Self::Tracing(metadata) => {
                let name = if metadata.is_span() { metadata.name() } else { metadata.level().as_str() };
                let shared = json!({ "file": metadata.file(), "line": metadata.line() });
                (name.to_owned(), metadata.target(), shared)
            }
        };
        // On the GPU a call is only its submission.
        let role = matches!(self, Self::Call(site) if site.backend == Backend::Wgpu).then_some(Role::Launch);
        Label { name, category, shared, role }
    }
}

fn of_site(site: &Site) -> Value {
    let mut shared = placed(site.at);
    (shared["pattern"], shared["backend"]) = (json!(site.pattern), json!(site.backend.to_string()));
    for (key, function) in [("function", Some(site.function)), ("combine", site.combine)] {
        if let Some(function) = function.filter(|own| !own.file.is_empty()) {
            shared[key] = json!({ "name": function.name, "file": function.file, "line": function.line });
        }
    }
    shared
}

// Writing to a `Vec` cannot fail, and a list of integers prints as JSON.

pub(super) fn call(call: &Call, out: &mut Vec<u8>) {
    let _ =
        write!(out, r#"{{"extents":{:?},"writes":{:?},"values":{}"#, call.extents, call.writes, call.values);
    for (access, key) in
        [(Access::Elementwise, "reads"), (Access::Random, "reads_at_random"), (Access::Scalar, "scalars")]
    {
        let ids: Vec<u64> = call.reads.iter().filter(|read| read.0 == access).map(|read| read.1).collect();
        if !ids.is_empty() {
            let _ = write!(out, r#","{key}":{ids:?}"#);
        }
    }
    let mut add = |key: &str, value: Option<Value>| value.map(|value| write!(out, r#","{key}":{value}"#));
    add("axis", call.axis.map(Value::from));
    add("prng", call.stream.map(Value::from));
    add("fused", (!call.fused.is_empty()).then(|| json!(call.fused)));
    add("why", call.lack.as_deref().or(call.choice.map(|choice| choice.reason)).map(Value::from));
    add("expected_ns", call.choice.map(|choice| expected(choice.expected)));
    out.push(b'}');
}

fn expected(times: [Option<f64>; 3]) -> Value {
    let all = [Backend::Sequential, Backend::Rayon, Backend::Wgpu].into_iter().zip(times);
    all.filter_map(|(backend, time)| Some((backend.to_string(), time? as u64))).collect()
}

pub(super) fn container(subject: Subject, value: Option<f64>, out: &mut Vec<u8>) {
    let _ =
        write!(out, r#"{{"container":{},"bytes":{},"elements":{}"#, subject.id, subject.bytes, subject.len);
    if !subject.name.is_empty() {
        let _ = write!(out, r#","name":{}"#, json!(subject.name));
    }
    if let Some(value) = value {
        let value = if value.is_finite() { json!(value) } else { json!(value.to_string()) };
        let _ = write!(out, r#","value":{value}"#);
    }
    out.push(b'}');
}

pub(super) fn index(index: usize, out: &mut Vec<u8>) {
    let _ = write!(out, r#"{{"index":{index}}}"#);
}
