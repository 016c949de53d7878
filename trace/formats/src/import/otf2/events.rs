//! Reads one location's events into its rows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracescape_core::builder::{MAX_DEPTH, Spot, Stack, Warnings};
use tracescape_core::{LabelId, Nanos};

use super::Shared;
use super::definitions::Group;
use super::labels::{Api, Call, Collective, Name};
use super::local::{Local, Mapped};
use super::mail::{Channel, Mail, Postbook};
use super::places::Seat;
use super::records::{Fields, TIMESTAMP};

const ATTRIBUTES: u8 = 6;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;
const SEND: u8 = 14;
const ISEND: u8 = 15;
const ISEND_COMPLETE: u8 = 16;
const IRECV_REQUEST: u8 = 17;
const RECV: u8 = 18;
const IRECV: u8 = 19;
const REQUEST_CANCELLED: u8 = 21;
const COLLECTIVE_BEGIN: u8 = 22;
const COLLECTIVE_END: u8 = 23;
const METRIC: u8 = 31;
const CONTEXT_ENTER: u8 = 66;
const CONTEXT_LEAVE: u8 = 67;

const SIGNED: u8 = 8;
const DOUBLE: u8 = 10;

/// The warning for a kind of record that is not read. Those that only frame a region need none.
fn omission(kind: u8) -> Option<&'static str> {
    Some(match kind {
        10 | 11 | 20 | 24 | 25 | 53..=56 | 62..=65 | 83 | 84 | 86..=88 => return None,
        26..=30 | 57..=61 => "Records of locks and tasks are not drawn",
        32..=34 => "Records of parameters are not read",
        35..=52 => "Records of one-sided communication are not drawn",
        68 => "Samples of the call stack are not drawn",
        69..=82 => "Records of file operations are not drawn",
        85 => "Non-blocking collectives are shown as plain calls",
        _ => "Records of a later OTF2 version were skipped",
    })
}

/// What one location holds.
pub struct Content {
    pub stack: Stack,
    pub mail: Mail,
    /// By metric.
    pub samples: BTreeMap<u32, Vec<(Nanos, f64)>>,
    pub warnings: Warnings,
}

struct Frame {
    start: Nanos,
    region: u32,
    call: Call,
}

pub struct Reader<'a, 'b> {
    shared: &'a Shared<'b>,
    seat: &'a Seat,
    local: Local,
    stack: Stack,
    postbook: Postbook,
    samples: BTreeMap<u32, Vec<(Nanos, f64)>>,
    warnings: Warnings,
    /// None before the first timestamp.
    now: Option<Nanos>,
    open: Vec<Frame>,
    /// How many regions are open past the depth limit.
    too_deep: u64,
    has_attributes: bool,
    collective_start: Option<Nanos>,
    /// What has been looked up, by local id.
    calls: FxHashMap<u32, Call>,
    communicators: FxHashMap<u32, (u32, Option<&'a Group>)>,
    collectives: FxHashMap<Collective, LabelId>,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(shared: &'a Shared<'b>, seat: &'a Seat, local: Local, warnings: Warnings) -> Self {
        let (postbook, samples, now, open, too_deep, has_attributes, collective_start) = Default::default();
        let (calls, communicators, collectives) = Default::default();
        let stack = Stack::new(seat.queue, &shared.memory);
        Self {
            shared,
            seat,
            local,
            stack,
            postbook,
            samples,
            warnings,
            now,
            open,
            too_deep,
            has_attributes,
            collective_start,
            calls,
            communicators,
            collectives,
        }
    }

    #[inline]
    pub fn add(&mut self, kind: u8, mut fields: Fields) -> Option<()> {
        if kind == TIMESTAMP {
            let time = self.local.time(fields.full()?)?;
            if self.now.is_some_and(|now| time < now) {
                self.warn("Timestamps that go back were moved up to the one before");
            } else {
                self.now = Some(time);
            }
            return Some(());
        }
        let now = self.now.unwrap_or(0);
        self.now = Some(now);
        if std::mem::replace(&mut self.has_attributes, kind == ATTRIBUTES) && kind <= COLLECTIVE_END {
            self.warn("Additional attributes of events are not read");
        }
        match kind {
            ENTER => self.enter(fields.id()?, false, now),
            LEAVE | CONTEXT_LEAVE => self.leave(fields.id()?, now),
            _ => self.add_other(kind, fields, now)?,
        }
        Some(())
    }

    fn add_other(&mut self, kind: u8, mut fields: Fields, now: Nanos) -> Option<()> {
        match kind {
            CONTEXT_ENTER => self.enter(fields.id()?, true, now),
            SEND | ISEND | RECV | IRECV => {
                let (peer, communicator, tag, bytes) =
                    (fields.id()?, fields.id()?, fields.id()?, fields.number()?);
                let request = if matches!(kind, ISEND | IRECV) { Some(fields.number()?) } else { None };
                let (communicator, group) = self.communicator(communicator);
                let Some(peer) = self.in_world(group, peer) else {
                    self.warn("Messages whose peer is no known rank are not drawn");
                    return Some(());
                };
                let channel = Channel { peer, communicator, tag };
                if matches!(kind, SEND | ISEND) {
                    let spot = self.spot("send", now);
                    self.postbook.send(channel, spot, bytes, request);
                } else {
                    let spot = self.spot("receive", now);
                    self.postbook.receive(channel, spot, request);
                }
            }
            ISEND_COMPLETE => self.postbook.complete_send(fields.number()?),
            IRECV_REQUEST => self.postbook.post(fields.number()?, now),
            REQUEST_CANCELLED => self.postbook.cancel(fields.number()?),
            COLLECTIVE_BEGIN => self.collective_start = Some(now),
            COLLECTIVE_END => self.end_collective(fields, now)?,
            METRIC => self.measure(fields, now)?,
            ATTRIBUTES => {}
            _ => omission(kind).into_iter().for_each(|what| self.warn(what)),
        }
        Some(())
    }

    pub fn finish(mut self) -> Content {
        while let Some(frame) = self.open.pop() {
            self.stack.push(self.open.len(), frame.call.label, frame.start, None);
            self.stack.reach(self.now.unwrap_or(frame.start));
        }
        let Self { stack, postbook, samples, warnings, .. } = self;
        Content { stack, mail: postbook.close(), samples, warnings }
    }

    #[cold]
    fn warn(&mut self, what: &'static str) {
        self.warnings.count(what, || format!("location {}", self.seat.location));
    }

    #[inline(always)]
    fn enter(&mut self, region: u32, is_context: bool, now: Nanos) {
        if self.open.len() == MAX_DEPTH {
            self.too_deep += 1;
            return self.warn("Regions past the depth limit are not drawn");
        }
        if let Some(&call) = self.calls.get(&region).filter(|_| !is_context) {
            return self.open.push(Frame { start: now, region, call });
        }
        let call = self.look_up(region, is_context);
        self.open.push(Frame { start: now, region, call });
    }

    #[cold]
    fn look_up(&mut self, id: u32, is_context: bool) -> Call {
        let Shared { definitions, labels, .. } = self.shared;
        let region = match is_context {
            true => definitions.context_regions.get(&self.local.global(Mapped::CallingContext, id)).copied(),
            false => Some(self.local.global(Mapped::Region, id)),
        };
        let Some(call) = region.and_then(|region| labels.call(region, self.seat.is_accelerator)) else {
            self.warn("Regions without a definition have no name");
            return Call { label: labels.plain("undefined region", ""), api: Api::Other, name: u32::MAX };
        };
        if !is_context {
            self.calls.insert(id, call);
        }
        call
    }

    #[inline]
    fn leave(&mut self, region: u32, now: Nanos) {
        if self.too_deep > 0 {
            return self.too_deep -= 1;
        }
        let Some(frame) = self.open.pop() else {
            return self.warn("End events with nothing open were skipped");
        };
        if frame.region != region {
            self.warn("End events that name an outer region ended the innermost one");
        }
        if frame.call.api == Api::WaitAll {
            self.postbook.wait_for_all(self.stack.next_at(self.open.len(), now));
        }
        self.stack.push(self.open.len(), frame.call.label, frame.start, Some(now));
    }

    /// The innermost open region, or else a new instant.
    #[inline]
    fn spot(&mut self, name: &str, now: Nanos) -> Spot {
        match self.open.len().checked_sub(1) {
            Some(depth) => self.stack.next_at(depth, now),
            None => self.stack.instant(self.shared.labels.plain(name, "mpi"), now),
        }
    }

    #[inline]
    fn communicator(&mut self, id: u32) -> (u32, Option<&'a Group>) {
        self.communicators.get(&id).copied().unwrap_or_else(|| {
            let global = self.local.global(Mapped::Communicator, id);
            let peers = self.shared.definitions.peers(global, self.seat.rank);
            *self.communicators.entry(id).or_insert((global, peers))
        })
    }

    #[inline]
    fn in_world(&self, group: Option<&Group>, rank: u32) -> Option<u32> {
        let own = self.seat.rank?;
        let rank = match group? {
            Group::World => rank,
            Group::Alone => Some(own).filter(|_| rank == 0)?,
            Group::Of(members) => *members.get(rank as usize)?,
        };
        Some(rank).filter(|&rank| (rank as usize) < self.shared.definitions.world.len())
    }

    /// The MPI call around it becomes the collective. Without one, it is a slice of its own.
    fn end_collective(&mut self, mut fields: Fields, now: Nanos) -> Option<()> {
        let (operation, communicator, root, sent) =
            (fields.byte()?, fields.id()?, fields.id()?, fields.number()?);
        let (communicator, group) = self.communicator(communicator);
        let around = self.open.last().map(|frame| frame.call).filter(|call| call.api == Api::Mpi);
        let mut collective = Collective {
            name: around.map_or(Name::Operation(operation), |call| Name::Text(call.name)),
            communicator,
            alone: self.seat.rank.filter(|_| matches!(group, Some(Group::Alone))),
            root: self.in_world(group, root),
            bytes: Some(sent),
        };
        if self.collectives.len() >= self.shared.most_collectives
            && !self.collectives.contains_key(&collective)
        {
            self.warn("Collectives of too many sizes are shown without root and bytes");
            (collective.root, collective.bytes) = (None, None);
        }
        let label =
            *self.collectives.entry(collective).or_insert_with(|| self.shared.labels.collective(collective));
        let (start, depth) = (self.collective_start.take().unwrap_or(now), self.open.len());
        match self.open.last_mut() {
            Some(frame) if around.is_some() => frame.call = Call { label, api: Api::Other, ..frame.call },
            _ if depth == MAX_DEPTH => self.warn("Regions past the depth limit are not drawn"),
            frame => {
                let earliest = frame.map(|frame| frame.start).max(self.stack.end_at(depth));
                self.stack.push(depth, label, start.max(earliest.unwrap_or(start)), Some(now));
            }
        }
        Some(())
    }

    fn measure(&mut self, mut fields: Fields, now: Nanos) -> Option<()> {
        let id = self.local.global(Mapped::Metric, fields.id()?);
        let metrics = self.shared.definitions.metrics_of(id).unwrap_or_default();
        for index in 0..usize::from(fields.byte()?) {
            let value = match (fields.byte()?, fields.number()?) {
                (SIGNED, bits) => bits as i64 as f64,
                (DOUBLE, bits) => f64::from_bits(bits),
                (_, bits) => bits as f64,
            };
            let scaled = |&id: &u32| Some((id, value * self.shared.definitions.metrics.get(&id)?.scale));
            match metrics.get(index).and_then(scaled).filter(|(_, value)| value.is_finite()) {
                Some((id, value)) => self.samples.entry(id).or_default().push((now, value)),
                None => self.warn("Values of undefined metrics, or that are not finite, were skipped"),
            }
        }
        Some(())
    }
}
