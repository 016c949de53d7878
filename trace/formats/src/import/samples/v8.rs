//! V8's profiles, by `Profiler.Profile` of the DevTools protocol: as a `.cpuprofile`, or in the chunks of a Chrome trace.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Frames, Lasts, PlaceId};
use tracescape_core::{LabelId, Nanos};

use super::NO_SUCH_STACK;
use crate::import::chrome::rules::number_of;
use crate::import::format::{Format, Import};
use crate::import::json::{self, Pulled, Puller, Raw, scaled};
use crate::import::places;

pub(in crate::import) const FORMAT: Format = Format::new("cpuprofile", recognises, import);

const ROOT: &str = "(root)";

fn recognises(head: &[u8]) -> bool {
    json::has_keys(head, &[&["nodes", "callFrame"], &["head", "functionName", "children"], &["timeDeltas"]])
}

/// A tree of frames whose nodes come in any order.
#[derive(Default)]
pub(in crate::import) struct Tree {
    labels: FxHashMap<u64, LabelId>,
    parents: FxHashMap<u64, u64>,
    stacks: FxHashMap<u64, Frames>,
}

impl Tree {
    pub fn add(&mut self, id: u64, label: LabelId, parent: Raw) {
        self.labels.insert(id, label);
        if !parent.is_absent() {
            self.parents.insert(id, number_of(parent.bare()));
        }
    }

    /// Without V8's root, unless that is all of it.
    pub fn stack(&mut self, id: u64, builder: &mut Builder) -> Option<Frames> {
        let (mut unknown, mut next, mut stack) = (Vec::new(), Some(id), Frames::default());
        while let Some(node) = next {
            if let Some(&known) = self.stacks.get(&node) {
                stack = known;
                break;
            }
            let Some(&label) = self.labels.get(&node) else { break };
            // So a ring of parents ends.
            self.stacks.insert(node, Frames::default());
            unknown.push((node, label));
            next = self.parents.get(&node).copied();
        }
        for (node, label) in unknown.into_iter().rev() {
            if stack != Frames::default() || builder.name(label) != ROOT {
                stack = builder.frame(stack, label);
            }
            self.stacks.insert(node, stack);
        }
        if stack == Frames::default() {
            self.labels.get(&id).map(|&label| builder.frame(stack, label))
        } else {
            Some(stack)
        }
    }
}

#[derive(Default)]
struct Chunk {
    /// Of the event that it came in.
    time: Nanos,
    nodes: Vec<u64>,
    deltas: Vec<Nanos>,
}

#[derive(Default)]
struct Profile {
    thread: Option<PlaceId>,
    start: Nanos,
    tree: Tree,
    hits: Vec<(u64, u64)>,
    chunks: Vec<Chunk>,
}

/// One that is no number is past any clock's range.
fn micros(value: Raw) -> Nanos {
    scaled(value.bare(), 3).unwrap_or(Nanos::MAX)
}

impl Profile {
    /// Before 2016 a node held its own frame, and its children whole.
    fn node(&mut self, node: Raw, builder: &mut Builder) -> u64 {
        let (mut id, mut frame, [mut parent, mut children, mut hits]) = (0, node, [Raw::default(); 3]);
        node.members(|key, value| match key.bare() {
            b"id" => id = number_of(value.bare()),
            b"callFrame" => frame = value,
            b"parent" => parent = value,
            b"children" => children = value,
            b"hitCount" => hits = value,
            _ => {}
        });
        let [name, url, line] = ["functionName", "url", "lineNumber"].map(|key| frame.member(key));
        let (url, line) =
            (url.text(), scaled(line.bare(), 0).unwrap_or(-1).saturating_add(i64::from(frame != node)));
        let script = places::file_name(&url);
        let name = match name.text() {
            name if !name.is_empty() => name.into_owned(),
            _ if script.is_empty() => "(anonymous)".to_owned(),
            _ => format!("(anonymous) {script}:{line}"),
        };
        self.tree.add(
            id,
            builder.frame_label(&name, script, Some((url.strip_prefix("file://").unwrap_or(&url), line))),
            parent,
        );
        self.hits.extend(hits.number().filter(|&hits| hits > 0.0).map(|hits| (id, hits as u64)));
        children.items(|child| {
            let child =
                if child.0.starts_with(b"{") { self.node(child, builder) } else { number_of(child.bare()) };
            self.tree.parents.insert(child, id);
        });
        id
    }

    fn finish(mut self, thread: PlaceId, builder: &mut Builder) {
        self.chunks.sort_by_key(|chunk| chunk.time);
        let (mut time, mut untimed) = (self.start, self.hits);
        if self.chunks.iter().any(|chunk| !chunk.nodes.is_empty()) {
            untimed.clear();
        }
        for Chunk { nodes, deltas, .. } in self.chunks {
            untimed.extend(nodes.iter().skip(deltas.len()).map(|&node| (node, 1)));
            for (node, delta) in nodes.into_iter().zip(deltas) {
                time = time.saturating_add(delta);
                match self.tree.stack(node, builder) {
                    Some(stack) => builder.stack_sample(thread, time, stack, 1, Lasts::UntilNext),
                    None => builder.warnings.count(NO_SUCH_STACK, || format!("node {node}")),
                }
            }
        }
        for (node, count) in untimed {
            match self.tree.stack(node, builder) {
                Some(stack) => builder.untimed_samples(thread, stack, count),
                None => builder.warnings.count(NO_SUCH_STACK, || format!("node {node}")),
            }
        }
    }

    fn read(&mut self, file: &mut Puller, chunk: &mut Chunk, builder: &mut Builder) -> Pulled {
        let mut before = None;
        file.members(|file, key| match key {
            "nodes" => file.values(|node| _ = self.node(node, builder)),
            "head" => file.value(|node| _ = self.node(node, builder)),
            "startTime" if before.is_none() => file.value(|time| self.start = micros(time)),
            "samples" => file.values(|node| chunk.nodes.push(number_of(node.bare()))),
            "timeDeltas" => file.values(|delta| chunk.deltas.push(micros(delta))),
            // The older form, whose start is in seconds.
            "timestamps" => file.values(|time| {
                self.start = 0;
                chunk.deltas.push(micros(time).saturating_sub(before.replace(micros(time)).unwrap_or(0)));
            }),
            // As the protocol's answer has it.
            "profile" | "result" => self.read(file, chunk, builder),
            _ => file.skip(),
        })
    }
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let thread = places::only_thread(builder, source, "JavaScript");
    let warnings = json::pull(input, |file| {
        let (mut profile, mut chunk) = (Profile::default(), Chunk::default());
        let outcome = profile.read(file, &mut chunk, builder);
        profile.chunks.push(chunk);
        profile.finish(thread, builder);
        outcome
    });
    builder.warnings.absorb(warnings);
    Ok(0)
}

/// Those within a trace, by a number for their process and id.
#[derive(Default)]
pub(in crate::import) struct Profiles(BTreeMap<u64, Profile>);

impl Profiles {
    /// Takes the arguments of a `Profile`, `ProfileChunk` or `CpuProfile` event, and tells whether it is one.
    pub fn event(
        &mut self,
        key: u64,
        thread: PlaceId,
        time: Nanos,
        args: Raw,
        builder: &mut Builder,
    ) -> bool {
        let data = args.member("data");
        let [start, own, deltas] = ["startTime", "cpuProfile", "timeDeltas"].map(|key| data.member(key));
        if start.is_absent() && own.is_absent() && data.member("endTime").is_absent() {
            return false;
        }
        let (profile, mut chunk) = (self.0.entry(key).or_default(), Chunk { time, ..Chunk::default() });
        // Chunks come from the profiler's own thread. The start is on V8's clock, which need not be the trace's.
        if !start.is_absent() || profile.thread.is_none() {
            (profile.thread, profile.start) = (Some(thread), time);
        }
        deltas.items(|delta| chunk.deltas.push(micros(delta)));
        own.members(|key, value| match key.bare() {
            b"nodes" => value.items(|node| _ = profile.node(node, builder)),
            b"startTime" => profile.start = micros(value),
            b"samples" => value.items(|node| chunk.nodes.push(number_of(node.bare()))),
            b"timeDeltas" => value.items(|delta| chunk.deltas.push(micros(delta))),
            _ => {}
        });
        profile.hits.clear();
        profile.chunks.push(chunk);
        true
    }

    pub fn finish(&mut self, builder: &mut Builder) {
        for profile in std::mem::take(&mut self.0).into_values() {
            if let Some(thread) = profile.thread {
                profile.finish(thread, builder);
            }
        }
    }
}
