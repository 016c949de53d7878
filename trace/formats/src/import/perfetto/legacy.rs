//! Track events that have a phase of Chrome's JSON, and perhaps ids in place of a track.

use tracescape_core::builder::{Anchor, Binding, Closes, FlowPhase, StackId};
use tracescape_core::model::CLOCK_RANGE;
use tracescape_core::{LabelId, Nanos};

use super::events::{Events, UNKNOWN_TYPE, flows};
use super::messages::{Legacy, TrackEvent};
use super::tracks::TrackNumber;
use crate::import::chrome::rules::{Id, Reach, numbered, undrawn};
use crate::import::format::Fault;
use crate::import::json::Raw;

impl Events<'_> {
    pub fn read_legacy(
        &mut self,
        event: &TrackEvent,
        legacy: &Legacy,
        mut track: TrackNumber,
        time: Nanos,
        label: LabelId,
        machine: u32,
    ) -> Result<(), Fault> {
        let phase = match event.kind {
            TrackEvent::BEGIN => b'B',
            TrackEvent::END => b'E',
            TrackEvent::INSTANT => b'I',
            _ => u8::try_from(legacy.phase).or(Err(UNKNOWN_TYPE))?,
        };
        let (pid, tid) = self.tracks.owners(track);
        let pid = legacy.pid.map(|pid| (machine, pid)).or(pid);
        if (legacy.pid.is_some() || legacy.tid.is_some())
            && let Some((pid, tid)) = pid.zip(legacy.tid.map(i64::from).or(tid))
        {
            track = self.tracks.of_thread(self.builder, pid, tid);
        }
        let ids =
            [(legacy.id, Reach::Plain), (legacy.local_id, Reach::Local), (legacy.global_id, Reach::Global)];
        let id = ids.into_iter().find_map(|(number, reach)| Some(Id { number: number?, reach }));
        let async_id = id.filter(|_| matches!(phase, b'b' | b'e' | b'n' | b'S' | b'F' | b'T' | b'p'));
        if async_id.is_some() {
            track = self.tracks.below_process(self.builder, pid, "");
        }
        if phase == b'C' {
            let (name, json) = (self.builder.name(label), std::mem::take(&mut self.json));
            let name = id.map_or_else(|| name.to_owned(), |id| format!("{name} {:#x}", id.number));
            Raw(&json).members(|key, value| {
                let key = if key.bare() == b"value" { "".into() } else { key.text() };
                self.expand(name.len());
                if !self.builder.refusal().is_set() {
                    let series = self.tracks.below_process(self.builder, pid, format!("{name} {key}").trim());
                    self.plain_sample(series, time, value.number().unwrap_or(f64::NAN));
                }
            });
            return Ok(());
        }
        let placed = self.placed(track, time, label);
        let stack = async_id.map_or(StackId::Thread(track as u64), |id| {
            id.stack(self.builder.category(label), &legacy.scope, placed.place)
        });
        let mut flow_point = |phase: FlowPhase, binding: Binding| {
            let id = id.unwrap_or(Id { number: 0, reach: Reach::Plain });
            let chain = id.chain(label, self.builder.category(label), &legacy.scope, self.file, pid);
            self.builder.flow_point(chain, phase, Anchor { place: placed.place, time, binding }, label);
        };
        match phase {
            b's' => flow_point(FlowPhase::Start, Binding::Enclosing),
            b't' => flow_point(FlowPhase::Step, Binding::Enclosing),
            b'f' if legacy.binds_to_enclosing => flow_point(FlowPhase::End, Binding::Enclosing),
            b'f' => flow_point(FlowPhase::End, Binding::Next),
            b'B' | b'b' | b'S' => self.builder.begin(placed, stack),
            b'E' => self.builder.end(time, placed.args, stack, Closes::NamedOrEndless(label)),
            b'e' | b'F' => self.builder.end(time, placed.args, stack, Closes::Named(label)),
            b'i' | b'I' | b'R' | b'n' | b'T' | b'p' => self.builder.instant(placed),
            b'X' => {
                let end = legacy.duration_us.filter(|&micros| micros >= 0);
                let end = end.map(|micros| time.saturating_add(micros.saturating_mul(1_000)));
                if end.is_some_and(|end| !CLOCK_RANGE.contains(&end)) {
                    return Err("Events with an unusable duration were skipped");
                }
                self.builder.slice(placed, end);
            }
            b'P' if self.profiles.event(
                numbered(id.map_or(0, |id| id.number), pid),
                placed.place,
                time,
                Raw(&self.json),
                self.builder,
            ) => {}
            b'M' => self.builder.leave_out("metadata events", 1),
            _ => self.builder.leave_out(undrawn(phase).ok_or(UNKNOWN_TYPE)?, 1),
        }
        let bound = match legacy.flow_direction {
            1 => Some(FlowPhase::Branch),
            2 => Some(FlowPhase::Start),
            3 => Some(FlowPhase::Step),
            _ => None,
        };
        let points = flows(event).chain(bound.map(|phase| (legacy.bind_id, phase)));
        self.flow_points(points, placed, matches!(phase, b'E' | b'e' | b'F'));
        Ok(())
    }
}
