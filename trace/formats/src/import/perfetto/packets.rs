//! Gives each packet the state of its sequence, and hands its parts to those that know them.

use std::collections::BTreeMap;
use std::io::{self, Read};

use prost::Message;
use rustc_hash::FxHashMap;
use tracescape_core::Progress;
use tracescape_core::builder::{Builder, Warnings};
use tracescape_core::input::{Meter, Source};

use super::clocks::{Clocks, MONOTONIC};
use super::events::Events;
use super::messages::{Packet, TrackEvent, fields};
use super::sequence::Sequence;
use super::{NAME, each_packet};
use crate::import::format::{EVENTS_BETWEEN_PREVIEWS, Fault};
use crate::import::unpack::input_of;

const MAX_SEQUENCES: usize = 1 << 20;
/// Of packets that are not drawn.
const MAX_KINDS: usize = 32;
/// What one compressed packet costs to open, in bytes that could be unpacked in that time.
const OPENING_COST: usize = 8 << 10;

pub(super) const DAMAGED: Fault = "Packets that cannot be decoded were skipped";
const DAMAGED_WITHIN: Fault = "Compressed packets are damaged, and their rest was skipped";
const LOST: Fault = "Gaps where the recorder lost packets, as it does when its buffer is full";
const STATELESS: Fault = "Events were skipped, since the packets that define their names and times are lost";
pub(super) const TIMELESS: Fault = "Events with a missing or unusable timestamp were skipped";

fn kind_name(field: u32) -> String {
    let name = match field {
        5 => "chrome_events",
        7 => "sys_stats",
        9 => "process_stats",
        33 => "trace_config",
        34 => "ftrace_stats",
        35 => "trace_stats",
        37 => "profile_packet",
        39 => "android_log",
        45 => "system_info",
        51 => "chrome_metadata",
        52 => "gpu_counter_event",
        53 => "gpu_render_stage_event",
        69 => "service_event",
        72 => "extension_descriptor",
        89 => "trace_uuid",
        107 => "remote_clock_sync",
        124 => "trace_provenance",
        u32::MAX => return "packets of further kinds".to_owned(),
        _ => return format!("packets of field {field}"),
    };
    format!("{name} packets")
}

pub(super) struct Packets<'a> {
    events: Events<'a>,
    source: &'a Source<'a>,
    clocks: Clocks,
    /// By machine and number.
    sequences: FxHashMap<(u32, u32), Sequence>,
    /// How often bytes of the file were skipped. No sequence's state is good past that.
    losses: u64,
    undrawn: BTreeMap<u32, u64>,
    count: u64,
}

impl<'a> Packets<'a> {
    pub fn new(builder: &'a mut Builder, source: &'a Source) -> Self {
        builder.starts_midway();
        let events = Events::new(builder, source.index);
        let (clocks, sequences, undrawn) = Default::default();
        Self { events, source, clocks, sequences, losses: 0, undrawn, count: 0 }
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.events.builder.warnings
    }

    /// Notes that packets of unknown sequences are missing.
    pub fn lose(&mut self, fault: Fault, at: u64) {
        self.events.at = at;
        self.events.warn(fault);
        self.losses += 1;
    }

    /// `at` is the packet's position in the file.
    pub fn read(&mut self, bytes: &[u8], at: u64) {
        self.events.at = at;
        match self.read_plain(bytes) {
            Some(Packet { deflated: Some(packed), .. }) => {
                self.unpack(Ok(flate2::bufread::ZlibDecoder::new(&packed[..])), at);
            }
            Some(Packet { zstd: Some(packed), .. }) => {
                self.unpack(zstd::Decoder::with_buffer(&packed[..]), at)
            }
            _ => {}
        }
    }

    fn unpack(&mut self, stream: io::Result<impl Read>, at: u64) {
        let (progress, refusal) = (Progress::default(), self.events.builder.refusal().clone());
        self.events.expand(OPENING_COST);
        let Ok(mut input) = stream.and_then(|stream| input_of(stream, Meter::new(&progress, refusal))) else {
            return self.lose(DAMAGED_WITHIN, at);
        };
        let flaw = each_packet(&mut input, |bytes, _| {
            self.events.expand(bytes.len() + 2);
            let packet = self.read_plain(bytes);
            if packet.is_some_and(|packet| packet.deflated.is_some() || packet.zstd.is_some()) {
                self.lose("Compressed packets within compressed packets were skipped", at);
            }
        });
        self.events.expand(input.bytes().len());
        if flaw.is_some() || input.fault().is_some() {
            self.lose(DAMAGED_WITHIN, at);
        }
    }

    /// Gives the packet back, for what may be compressed in it.
    fn read_plain(&mut self, bytes: &[u8]) -> Option<Packet> {
        if self.events.builder.refusal().is_set() {
            return None;
        }
        let Ok(mut packet) = Packet::decode(bytes) else {
            // Its sequence is unknown, and it may have moved a clock.
            self.lose(DAMAGED, self.events.at);
            return None;
        };
        if packet.event.is_none()
            && let Some(kind) = fields(bytes).find(|&field| !Packet::knows(field))
        {
            let has_room = self.undrawn.len() < MAX_KINDS || self.undrawn.contains_key(&kind);
            *self.undrawn.entry(if has_room { kind } else { u32::MAX }).or_default() += 1;
        }
        if let Err(fault) = self.interpret(&mut packet) {
            self.events.warn(fault);
        }
        self.count += 1;
        if self.count.is_multiple_of(EVENTS_BETWEEN_PREVIEWS) {
            self.source.offer_preview(self.events.builder, NAME, |copy| {
                self.events.tracks.finish(copy, self.source);
                0
            });
        }
        Some(packet)
    }

    fn interpret(&mut self, packet: &mut Packet) -> Result<(), Fault> {
        let (writer, events) = ((packet.machine, packet.sequence), &mut self.events);
        events.builder.refusal().allows(self.sequences.len(), MAX_SEQUENCES, "packet sequences");
        // A sequence's first packet always claims to follow a loss.
        if packet.follows_loss && self.sequences.contains_key(&writer) {
            events.warn(LOST);
        }
        let sequence = self.sequences.entry(writer).or_default();
        sequence.update(packet, self.losses);
        if let Some(descriptor) = packet.descriptor.take() {
            events.tracks.describe(events.builder, *descriptor, packet.machine);
        }
        if let Some(process) = &packet.process {
            events.tracks.describe_process(events.builder, process, packet.machine);
        }
        if let Some(thread) = &packet.thread {
            sequence.thread = Some(events.tracks.describe_thread(events.builder, thread, packet.machine));
            sequence.reference_us = thread.reference_us;
        }
        if let Some(tree) = packet.tree.take() {
            events.tracks.list(*tree, packet.machine).ok_or(DAMAGED)?;
        }
        if let Some(glossary) = packet.translations.take().and_then(|tables| tables.slice_names) {
            events.translate(glossary);
        }
        if let Some(bundle) = packet.kernel_events.take() {
            events.read_kernel_events(*bundle, &mut self.clocks, packet.machine);
        }
        if let Some(snapshot) = &packet.snapshot {
            self.clocks.synchronise(snapshot, writer);
        }
        // Any packet's timestamp moves an incremental clock.
        let clock = packet.clock.or(sequence.defaults.clock);
        let time = packet.timestamp.map(|timestamp| self.clocks.time(clock, timestamp, writer));
        if let Some(sample) = packet.sample.take() {
            let thread = events.tracks.of_thread(
                events.builder,
                (packet.machine, sample.pid as i32),
                sample.tid.into(),
            );
            events.stack_sample(thread, time.flatten(), sample.stack, sequence);
        }
        if let Some(samples) = packet.streamed_samples.take() {
            let thread = sequence.thread.ok_or(STATELESS)?;
            for (&stack, &delta) in samples.stacks.iter().zip(&samples.deltas_us) {
                sequence.reference_us = sequence.reference_us.saturating_add(delta);
                let time = self.clocks.time(
                    Some(MONOTONIC),
                    (sequence.reference_us as u64).saturating_mul(1_000),
                    writer,
                );
                events.stack_sample(thread, time, Some(stack), sequence);
            }
        }
        let Some(bytes) = packet.event.take() else { return Ok(()) };
        if packet.flags & Packet::NEEDS_STATE != 0 && sequence.good_since != Some(self.losses) {
            return Err(STATELESS);
        }
        let has_typed_arguments = fields(&bytes).any(|field| !TrackEvent::knows(field));
        let event = TrackEvent::decode(bytes).or(Err(DAMAGED))?;
        sequence.reference_us = sequence.reference_us.saturating_add(event.delta_us.unwrap_or(0));
        let time = match event.absolute_us.or(event.delta_us.and(Some(sequence.reference_us))) {
            Some(micros) => self.clocks.time(Some(MONOTONIC), (micros as u64).saturating_mul(1_000), writer),
            None => time.flatten(),
        };
        // Only defaults that never came could say what its track and its values are of.
        let has_bare_values = !event.whole_values.is_empty() && event.whole_counters.is_empty();
        if has_bare_values
            && event.track.is_none()
            && sequence.defaults.event.is_none()
            && sequence.thread.is_none()
        {
            return Err(STATELESS);
        }
        events.read(&event, time.ok_or(TIMELESS)?, sequence, packet.machine)?;
        if has_typed_arguments {
            events.builder.leave_out("sets of arguments in their producer's own schema", 1);
        }
        Ok(())
    }

    pub fn finish(mut self) {
        for (&kind, &count) in &self.undrawn {
            self.events.builder.leave_out(&kind_name(kind), count);
        }
        if self.clocks.are_unrelated {
            self.warnings().note("No snapshot relates some of the clocks, whose times are drawn as they are");
        }
        self.events.finish(self.source);
    }
}
