//! What a track event means to the builder.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{
    Anchor, Binding, Builder, Closes, Event, FlowPhase, LONGEST_NAME, PlaceKind, StackId,
};
use tracescape_core::builder::{Frames, Lasts};
use tracescape_core::input::{Source, refuse_bomb};
use tracescape_core::model::ArgsId;
use tracescape_core::{LabelId, Nanos};

use super::annotations::{Json, site_json};
use super::messages::{Glossary, TrackEvent};
use super::sequence::{Sequence, Texts};
use super::tracks::{TrackNumber, Tracks};
use crate::import::chrome::rules::numbered;
use crate::import::format::Fault;
use crate::import::lines::name as name_of;
use crate::import::samples::NO_SUCH_STACK;
use crate::import::samples::v8::Profiles;

const UNKNOWN_ID: Fault = "Names or categories were never interned, and are shown by their ids";
const BAD_ARGUMENTS: Fault = "Arguments that are damaged, nest over 64 deep or pass 16 MiB were left out";
const BAD_VALUE: Fault = "Counter values that are not numbers, or have no track, were skipped";
pub(super) const UNKNOWN_TYPE: Fault = "Events of unknown types were skipped";

pub(super) struct Events<'a> {
    pub builder: &'a mut Builder,
    pub tracks: Tracks,
    pub profiles: Profiles,
    /// Its position among the trace's files.
    pub file: usize,
    /// The position in the file of the packet that is being read.
    pub at: u64,
    /// The arguments of its event.
    pub json: Vec<u8>,
    /// The bytes that decompression and interning have made of the file's.
    expanded: u64,
    /// Each lasts until its track's next. One without a name only ends the one before.
    states: Vec<(TrackNumber, Event, bool)>,
    /// The true names of slices, by their obfuscated ones.
    glossary: FxHashMap<String, String>,
    has_named: bool,
}

impl<'a> Events<'a> {
    pub fn new(builder: &'a mut Builder, file: usize) -> Self {
        let (tracks, profiles, json, states, glossary) = Default::default();
        Self { builder, tracks, profiles, file, json, at: 0, expanded: 0, states, glossary, has_named: false }
    }

    pub fn translate(&mut self, glossary: Glossary) {
        if self.has_named {
            self.builder
                .leave_out("translations of names that come after events", glossary.entries.len() as u64);
        } else {
            self.glossary
                .extend(glossary.entries.iter().map(|entry| (name_of(&entry.from), name_of(&entry.to))));
        }
    }

    pub fn expand(&mut self, len: usize) {
        self.expanded += len as u64;
        refuse_bomb(self.builder.refusal(), self.at, self.expanded, "");
    }

    pub fn warn(&mut self, fault: Fault) {
        self.builder.warnings.count(fault, || format!("byte {}", self.at));
    }

    pub fn read(
        &mut self,
        event: &TrackEvent,
        time: Nanos,
        sequence: &mut Sequence,
        machine: u32,
    ) -> Result<(), Fault> {
        let track = match (event.track.or(sequence.event_defaults().track), sequence.thread) {
            (None, Some(thread)) => thread,
            (uuid, _) => self.tracks.of_uuid(self.builder, uuid.unwrap_or(0)),
        };
        self.extra_samples(event, time, sequence);
        if event.kind == TrackEvent::COUNTER {
            self.sample(track, time, event.real_value.unwrap_or(event.whole_value as f64), sequence);
            self.builder.leave_out("arguments of counter samples", event.annotations.len() as u64);
            return Ok(());
        }
        let written = Json::write(&mut self.json, event, sequence);
        self.expand(self.json.len());
        if written.is_none() {
            self.warn(BAD_ARGUMENTS);
            self.json.clear();
        }
        // Most ends have no name, and need none.
        let (stack, is_named) =
            (StackId::Thread(track as u64), event.name.is_some() || event.name_id.is_some());
        let is_bare_end = event.kind == TrackEvent::END
            && !is_named
            && event.legacy.is_none()
            && flows(event).next().is_none();
        if is_bare_end {
            self.builder.end(time, &self.json, stack, Closes::Innermost);
            return Ok(());
        }
        let label = self.label(event, sequence);
        if let Some(legacy) = &event.legacy {
            return self.read_legacy(event, legacy, track, time, label, machine);
        }
        let placed = self.placed(track, time, label);
        match event.kind {
            TrackEvent::BEGIN => self.builder.begin(placed, stack),
            TrackEvent::END => self.builder.end(time, placed.args, stack, Closes::Named(label)),
            TrackEvent::INSTANT => self.builder.instant(placed),
            TrackEvent::STATE if !self.tracks.may_have_states(track) => {
                return Err("States on tracks that are described as of another kind were skipped");
            }
            TrackEvent::STATE => {
                self.builder.promise(time);
                self.tracks.make_async(track);
                self.states.push((track, placed, is_named));
            }
            _ => return Err(UNKNOWN_TYPE),
        }
        self.flow_points(flows(event), placed, event.kind == TrackEvent::END);
        Ok(())
    }

    pub fn placed(&mut self, track: TrackNumber, time: Nanos, label: LabelId) -> Event {
        let args = if self.json.is_empty() { ArgsId::NONE } else { self.builder.args(&self.json) };
        Event { place: self.tracks.leaf(self.builder, PlaceKind::Queue, track, time), time, label, args }
    }

    pub fn flow_points(
        &mut self,
        points: impl Iterator<Item = (u64, FlowPhase)>,
        event: Event,
        is_end: bool,
    ) {
        let binding = if is_end { Binding::Ending } else { Binding::Labelled(event.label) };
        for (id, phase) in points {
            // Each recording numbers its flows anew.
            let anchor = Anchor { place: event.place, time: event.time, binding };
            self.builder.flow_point(numbered(id, self.file), phase, anchor, event.label);
        }
    }

    fn label(&mut self, event: &TrackEvent, sequence: &mut Sequence) -> LabelId {
        let name_id = event.name_id.or_else(|| event.legacy.as_ref()?.name_id);
        let is_interned = event.name.is_none()
            && event.categories.is_empty()
            && event.category_ids.len() < 2
            && event.site.is_none();
        let ids = [name_id, event.category_ids.first().copied(), event.site_id];
        if let Some(&label) = sequence.labels.get(&ids).filter(|_| is_interned) {
            return label;
        }
        let mut is_known = true;
        let mut look_up = |texts: &Texts, id: u64| {
            is_known &= texts.contains_key(&id);
            texts.get(&id).map_or_else(|| format!("#{id}"), |text| name_of(text))
        };
        let name = event.name.as_deref().map(name_of).or_else(|| Some(look_up(&sequence.names, name_id?)));
        let interned = event.category_ids.iter().map(|&id| look_up(&sequence.categories, id));
        let mut category = String::new();
        for part in interned.chain(event.categories.iter().map(|category| name_of(category))) {
            category.extend([if category.is_empty() { "" } else { "," }, &part]);
            if category.len() > LONGEST_NAME {
                break;
            }
        }
        let site = event.site.as_deref().or_else(|| sequence.sites.get(&event.site_id?));
        let name = name.map(|name| self.glossary.get(&name).cloned().unwrap_or(name));
        self.has_named = true;
        let (name, shared) = (name.unwrap_or_default(), site.map(site_json).unwrap_or_default());
        self.expand(name.len() + category.len() + shared.len());
        let label = self.builder.label_with(&name, &category, shared.as_bytes());
        if !is_known {
            self.warn(UNKNOWN_ID);
        } else if is_interned {
            sequence.labels.insert(ids, label);
        }
        label
    }

    /// Any event may carry values for other tracks.
    fn extra_samples(&mut self, event: &TrackEvent, time: Nanos, sequence: &mut Sequence) {
        let whole = event.whole_values.iter().enumerate().map(|(nth, &value)| (nth, value as f64, false));
        let real = event.real_values.iter().enumerate().map(|(nth, &value)| (nth, value, true));
        for (nth, value, is_real) in whole.chain(real) {
            let defaults = sequence.event_defaults();
            let (own, usual) = match is_real {
                true => (&event.real_counters, &defaults.real_counters),
                false => (&event.whole_counters, &defaults.whole_counters),
            };
            match if own.is_empty() { usual } else { own }.get(nth) {
                Some(&uuid) => {
                    let track = self.tracks.of_uuid(self.builder, uuid);
                    self.sample(track, time, value, sequence);
                }
                None => self.warn(BAD_VALUE),
            }
        }
    }

    fn sample(&mut self, track: TrackNumber, time: Nanos, mut value: f64, sequence: &mut Sequence) {
        if let Some(counter) = self.tracks.counter_descriptor(track) {
            if counter.built_in != 0 {
                return self.builder.leave_out("readings of threads' CPU time and instructions", 1);
            }
            value *= counter.multiplier.max(1) as f64;
            if counter.is_incremental {
                value = *sequence.sums.entry(track).and_modify(|sum| *sum += value).or_insert(value);
            }
        }
        self.plain_sample(track, time, value);
    }

    pub fn plain_sample(&mut self, track: TrackNumber, time: Nanos, value: f64) {
        if !value.is_finite() {
            return self.warn(BAD_VALUE);
        }
        let counter = self.tracks.leaf(self.builder, PlaceKind::Counter, track, time);
        self.builder.sample(counter, time, value);
    }

    /// Without a `stack` it only reads a counter.
    pub fn stack_sample(
        &mut self,
        thread: TrackNumber,
        time: Option<Nanos>,
        stack: Option<u64>,
        sequence: &mut Sequence,
    ) {
        let stack =
            stack.map_or(Some(Frames::default()), |id| sequence.stacks.as_mut()?.get(id, self.builder));
        match (time, stack) {
            (Some(time), Some(stack)) => {
                let thread = self.tracks.leaf(self.builder, PlaceKind::Queue, thread, time);
                self.builder.stack_sample(thread, time, stack, 1, Lasts::AsUsual);
            }
            (None, _) => self.warn(super::packets::TIMELESS),
            (_, None) => self.warn(NO_SUCH_STACK),
        }
    }

    pub fn finish(mut self, source: &Source) {
        self.profiles.finish(self.builder);
        self.states.sort_by_key(|&(track, event, _)| (track, event.time));
        self.states.dedup_by_key(|&mut (track, event, is_named)| (track, event.label, is_named));
        for (index, &(track, event, _)) in self.states.iter().enumerate().filter(|(_, state)| state.2) {
            let next = self.states.get(index + 1).filter(|next| next.0 == track);
            self.builder.slice(event, next.map(|next| next.1.time));
        }
        self.tracks.finish(self.builder, source);
    }
}

pub(super) fn flows(event: &TrackEvent) -> impl Iterator<Item = (u64, FlowPhase)> {
    let passing = event.flows.iter().chain(&event.old_flows).map(|&id| (id, FlowPhase::Step));
    passing.chain(event.ending_flows.iter().chain(&event.old_ending_flows).map(|&id| (id, FlowPhase::End)))
}
