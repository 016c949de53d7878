//! From our words to SkePU's. Arguments that it has no word for stay as they are.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tracescape_core::model::meaning::Kind;
use tracescape_core::{LabelId, Nanos, Trace};

use super::REGION_SUFFIX;
use super::program::{ELEMENT_BYTES, Object, Program, Step, arguments, first_written};

const ID_LISTS: [(&str, &str); 4] = [
    ("writes", "outputs"),
    ("reads", "elwise_inputs"),
    ("reads_at_random", "proxy_inputs"),
    ("scalars", "scalar_inputs"),
];

/// SkeVU tells from a back end's name whose memory a call works in, so each of ours takes the name
/// of its nearest kin.
const BACKENDS: [(&str, &str); 3] = [("seq", "CPU"), ("rayon", "OpenMP"), ("wgpu", GPU_BACKEND)];
const GPU_BACKEND: &str = "OpenCL";

pub(super) struct Translator<'a> {
    trace: &'a Trace,
    program: &'a Program,
    files: Object,
    instances: BTreeMap<i64, Value>,
}

fn micros(time: Nanos) -> Value {
    if time % 1000 == 0 { json!(time / 1000) } else { json!(time as f64 / 1000.0) }
}

fn set(event: &mut Object, key: &str, value: impl Into<Value>) {
    event.insert(key.to_owned(), value.into());
}

fn rename(event: &mut Object, from: &str, to: &str) {
    if let Some(value) = event.remove(from) {
        set(event, to, value);
    }
}

/// The only id of a list becomes a member of its own.
fn unlist(event: &mut Object, from: &str, to: &str) {
    if let Some(id) = event.remove(from).and_then(|mut ids| ids.get_mut(0).map(Value::take)) {
        set(event, to, id);
    }
}

/// A call or an external has all four lists, and a place.
fn as_work(event: &mut Object, label: &str) {
    for (ours, theirs) in ID_LISTS {
        let ids = event.remove(ours).unwrap_or(json!([]));
        set(event, theirs, ids);
    }
    set(event, "label", label);
    event.entry("file").or_insert(json!(""));
    event.entry("line").or_insert(json!(0));
}

impl<'a> Translator<'a> {
    pub fn new(trace: &'a Trace, program: &'a Program) -> Self {
        Self { trace, program, files: Object::new(), instances: BTreeMap::new() }
    }

    pub fn into_header(self) -> Value {
        json!({ "files": self.files, "instances": self.instances })
    }

    pub fn events(&mut self, step: &Step) -> Vec<Object> {
        let (mut event, name) = (arguments(self.trace, &step.slice), self.trace.name(step.slice.label));
        self.take_hash(&mut event);
        ["order", "last_order"].iter().for_each(|key| _ = event.remove(*key));
        // An event that came from SkePU names its region itself, and need not lie within it.
        if let (None, Some(region)) = (step.order, step.region) {
            set(&mut event, "region", self.trace.name(region));
        }
        if let Some(Value::String(region)) = event.get_mut("region") {
            *region = self.region_label(region);
        }
        let finish = |mut event: Object, kind: &str| {
            for (ours, theirs) in [
                ("container", "object_id"),
                ("instance", "object_id"),
                ("containers", "object_ids"),
                ("name", "label"),
            ] {
                rename(&mut event, ours, theirs);
            }
            if matches!(kind, "allocation" | "deallocation" | "region" | "element_access" | "scalar_value") {
                set(&mut event, "time", micros(step.slice.start));
            } else {
                set(&mut event, "start", micros(step.slice.start));
                set(&mut event, "end", micros(step.slice.end));
            }
            set(&mut event, "type", kind);
            event
        };
        let value = (step.kind == Kind::HostAccess && event.contains_key("value"))
            .then(|| finish(event.clone(), "scalar_value"));
        let kind = self.translate(step, name, &mut event);
        value.into_iter().chain(kind.map(|kind| finish(event, kind))).collect()
    }

    /// Gives the event's type, or none if SkePU would not record it.
    fn translate(&mut self, step: &Step, name: &str, event: &mut Object) -> Option<&'static str> {
        let is_lean = !self.program.has_calls;
        Some(match step.kind {
            Kind::Skeleton | Kind::External if is_lean => {
                // The rest came from the call of rank 0.
                const JOINED: [&str; 6] =
                    ["file", "line", "backend", "function", "combine", "further_functions"];
                JOINED.iter().for_each(|key| _ = event.remove(*key));
                if step.kind == Kind::External {
                    set(event, "pattern", "external");
                }
                "rank_call"
            }
            Kind::Exchange if is_lean => "rank_communication",
            Kind::Skeleton => {
                self.call(step.slice.label, event);
                as_work(event, name);
                "skeleton_call"
            }
            Kind::External if event.contains_key("data_file") => {
                unlist(event, "reads_at_random", "object_id");
                "snapshot"
            }
            Kind::External => {
                as_work(event, name);
                "external"
            }
            Kind::HostAccess => {
                let ids = json!([event.remove("container")?]);
                let lists: &[&str] = match name {
                    "scalar result" => &["scalars"],
                    // The host sees the elements that it does not write.
                    "host write" => &["reads_at_random", "writes"],
                    _ => &["reads_at_random"],
                };
                lists.iter().for_each(|list| set(event, list, ids.clone()));
                ["name", "bytes", "elements", "value"].iter().for_each(|key| _ = event.remove(*key));
                as_work(event, name);
                "external"
            }
            Kind::Transfer => {
                if let Some(bytes) = event.get("bytes").and_then(Value::as_i64) {
                    event.entry("elements").or_insert(json!(bytes / ELEMENT_BYTES));
                    event.entry("backend").or_insert(json!(GPU_BACKEND));
                }
                event.entry("name").or_insert(json!(""));
                set(event, "time", micros(step.slice.end));
                "transfer"
            }
            Kind::Allocation => {
                let id = event.get("container")?.as_i64().filter(|id| !self.program.scalars.contains(id))?;
                let last_name =
                    || self.program.names.get(&id).cloned().unwrap_or_else(|| format!("Container #{id}"));
                event.entry("name").or_insert_with(|| last_name().into());
                match name {
                    "allocate" => "allocation",
                    "free" => "deallocation",
                    _ => return None,
                }
            }
            Kind::Region => {
                set(event, "label", self.region_label(name));
                event.entry("region_depth").or_insert(json!(step.depth + 1));
                set(event, "region_end", micros(step.slice.end));
                "region"
            }
            Kind::Copy => {
                unlist(event, "reads", "source");
                unlist(event, "writes", "object_id");
                if name == "element access" { "element_access" } else { "copy" }
            }
            Kind::Compile => {
                set(event, "label", name.strip_prefix("compile ").unwrap_or(name));
                event.entry("ok").or_insert(json!(true));
                "kernel_compile"
            }
            Kind::Scalar => "scalar_value",
            Kind::Exchange => "communication",
            Kind::VirtualContainer => "virtual_container",
            _ => return None,
        })
    }

    fn call(&mut self, label: LabelId, event: &mut Object) {
        if event.contains_key("parameters") {
            event.remove("window");
        }
        if let Some(pattern) = self.pattern(event) {
            set(event, "pattern", pattern);
        }
        let backend = event.get("backend").and_then(Value::as_str);
        if let Some((ours, theirs)) = BACKENDS.into_iter().find(|&(ours, _)| backend == Some(ours)) {
            set(event, "backend", theirs);
            set(event, "runtime_backend", ours);
        }
        rename(event, "extents", "elements");
        let fresh = self.program.greatest_id.saturating_add(1 + label.index() as i64);
        let instance = event.entry("instance").or_insert(json!(fresh)).as_i64().unwrap_or(fresh);
        let mut functions: Vec<Value> =
            ["function", "combine"].iter().filter_map(|key| event.remove(*key)).collect();
        if let Some(Value::Array(further)) = event.remove("further_functions") {
            functions.extend(further);
        }
        if functions.is_empty() || self.instances.contains_key(&instance) {
            return;
        }
        for function in functions.iter_mut().filter_map(Value::as_object_mut) {
            self.take_hash(function);
            let line = function.get("line").cloned().unwrap_or(json!(0));
            function.entry("end_line").or_insert(line);
            let is_lambda = function.get("name").is_some_and(|name| name == "lambda");
            set(function, "kind", if is_lambda { "lambda" } else { "function" });
        }
        let place =
            json!({ "file": event.get("file"), "line": event.get("line"), "end_line": event.get("line") });
        let definition =
            json!({ "label": self.trace.name(label), "instance": place, "user_functions": functions });
        self.instances.insert(instance, definition);
    }

    /// SkePU's spelling, where it says more than the runtime's.
    fn pattern(&self, call: &Object) -> Option<String> {
        let is_to_scalar = first_written(call).is_some_and(|id| self.program.scalars.contains(&id));
        Some(match call.get("pattern")?.as_str()? {
            "Reduce" if is_to_scalar => "Reduce 1D-Full".to_owned(),
            "Reduce" => "Reduce 1D-Partial".to_owned(),
            stencil @ ("MapOverlap" | "MapPool") => {
                format!("{stencil} {}D", call.get("extents")?.as_array()?.len())
            }
            _ => return None,
        })
    }

    fn region_label(&self, name: &str) -> String {
        format!("{name}{}", if self.program.labels.contains(name) { REGION_SUFFIX } else { "" })
    }

    fn take_hash(&mut self, placed: &mut Object) {
        if let (Some(hash), Some(Value::String(file))) = (placed.remove("sha256"), placed.get("file")) {
            self.files.insert(file.clone(), hash);
        }
    }
}
