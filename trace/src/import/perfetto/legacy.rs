//! Track events that have a phase of Chrome's JSON, and perhaps ids in place of a track.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::events::{Events, UNKNOWN_TYPE, flows};
use super::messages::{Legacy, TrackEvent};
use super::tracks::TrackNumber;
use crate::builder::{Anchor, Binding, FlowPhase};
use crate::import::Fault;
use crate::import::json::Raw;
use crate::model::{CLOCK_RANGE, LabelId, Nanos};

/// Of a stack or a flow. Its top bit keeps it apart from the numbers of tracks.
fn number(identity: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(identity) | 1 << 63
}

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
        let id = legacy.id.or(legacy.local_id).or(legacy.global_id);
        let identity = (id, &legacy.scope, pid.filter(|_| legacy.local_id.is_some()));
        let mut stack = track;
        if matches!(phase, b'b' | b'e' | b'n' | b'S' | b'F') && id.is_some() {
            stack =
                number((identity, pid.filter(|_| legacy.global_id.is_none()), self.builder.category(label)))
                    as usize;
            track = self.tracks.below_process(self.builder, pid, "");
        }
        if phase == b'C' {
            let (name, json) = (self.builder.name(label), std::mem::take(&mut self.json));
            let name = id.map_or_else(|| name.to_owned(), |id| format!("{name} {id:#x}"));
            Raw(&json).members(|key, value| {
                let key = if key.bare() == b"value" { "".into() } else { key.text() };
                self.expand(name.len());
                if !self.builder.refusal().is_set() {
                    let series = self.tracks.below_process(self.builder, pid, format!("{name} {key}").trim());
                    self.plain_sample(series, time, value.text().parse().unwrap_or(f64::NAN));
                }
            });
            return Ok(());
        }
        let placed = self.placed(track, time, label);
        let mut flow_point = |phase: FlowPhase, binding: Binding| {
            let anchor = Anchor { place: placed.place, time, binding };
            self.builder.flow_point(number((identity, label)) as usize, phase, anchor, label);
        };
        match phase {
            b's' => flow_point(FlowPhase::Start, Binding::Enclosing),
            b't' => flow_point(FlowPhase::Step, Binding::Enclosing),
            b'f' if legacy.binds_to_enclosing => flow_point(FlowPhase::End, Binding::Enclosing),
            b'f' => flow_point(FlowPhase::End, Binding::Next),
            b'B' | b'b' | b'S' => self.builder.begin(placed, stack),
            b'E' | b'e' | b'F' => self.builder.end(time, placed.args, stack),
            b'i' | b'I' | b'n' | b'R' => self.builder.instant(placed),
            b'X' => {
                let end = legacy.duration_us.filter(|&micros| micros >= 0);
                let end = end.map(|micros| time.saturating_add(micros.saturating_mul(1_000)));
                if end.is_some_and(|end| !CLOCK_RANGE.contains(&end)) {
                    return Err("Events with an unusable duration were skipped");
                }
                self.builder.slice(placed, end);
            }
            _ => return Err(UNKNOWN_TYPE),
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
