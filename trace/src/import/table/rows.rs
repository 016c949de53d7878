//! What a row means to the builder.

use std::borrow::Cow;

use super::cell::Cell;
use super::layout::{Layout, Role};
use super::tracks::Tracks;
use crate::builder::{Anchor, Binding, Builder, Event, PlaceKind};
use crate::import::{EVENTS_BETWEEN_PREVIEWS, Fault, Source};
use crate::model::{CLOCK_RANGE, LabelId, Layer, Nanos, joined};

const DEFAULT_DEVICE: &str = "process";
const DEFAULT_QUEUE: &str = "main";

const BAD_NAME: Fault = "Rows without a name were skipped";
const BAD_KIND: Fault = "Rows whose \"kind\" is not slice, instant, counter or flow were skipped";
const BAD_START: Fault = "Rows without a number or an ISO 8601 time for their start were skipped";
const BAD_END: Fault = "Rows with a negative or unusable duration or end were skipped";
const BAD_DEPTH: Fault = "Rows with an unusable \"depth\" or \"nth\" were skipped";
const BAD_VALUE: Fault = "Counter rows without a number for their \"value\" were skipped";
const COUNTER_ARGS: Fault = "Counter samples have no arguments, and those given were left out";
const TOO_DEEP: Fault = "Slices with a \"depth\" far beyond the others were nested by their times";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Slice,
    Instant,
    Counter,
    Flow,
}

const KINDS: [(&str, Kind); 4] =
    [("slice", Kind::Slice), ("instant", Kind::Instant), ("counter", Kind::Counter), ("flow", Kind::Flow)];

/// The columns that tell a queue, and a slice in it.
struct Whereabouts {
    host: Role,
    device: Role,
    queue: Role,
    depth: Role,
    nth: Role,
}

const FROM: Whereabouts = Whereabouts {
    host: Role::Host,
    device: Role::Device,
    queue: Role::Queue,
    depth: Role::Depth,
    nth: Role::Nth,
};
const TO: Whereabouts = Whereabouts {
    host: Role::ToHost,
    device: Role::ToDevice,
    queue: Role::ToQueue,
    depth: Role::ToDepth,
    nth: Role::ToNth,
};

pub(super) struct Rows<'a> {
    pub builder: &'a mut Builder,
    tracks: &'a mut Tracks,
    layout: &'a Layout,
    source: &'a Source<'a>,
    format: &'static str,
    /// For the rows that name none.
    pub default_host: &'a str,
    pub kept: u64,
    has_assumed_unit: bool,
}

impl<'a> Rows<'a> {
    pub fn new(
        builder: &'a mut Builder,
        tracks: &'a mut Tracks,
        layout: &'a Layout,
        source: &'a Source,
        format: &'static str,
    ) -> Self {
        Self { builder, tracks, layout, source, format, default_host: "", kept: 0, has_assumed_unit: false }
    }

    /// `row` has a cell for each column. `place` says where it is, for a warning.
    pub fn read(&mut self, row: &[Cell], place: impl FnOnce() -> String) {
        let outcome = self.interpret(row);
        if let Err(fault) | Ok(Some(fault)) = outcome {
            self.builder.warnings.count(fault, place);
        }
        if outcome.is_ok()
            && !self.has_assumed_unit
            && let Some(column) = self.layout.without_unit(row)
        {
            self.has_assumed_unit = true;
            self.builder.warnings.note(format!(
                "The column {column} names no unit, and is read as nanoseconds. End its name in _s, _ms, _us or _ns, or give --time-unit"
            ));
        }
        self.kept += u64::from(outcome.is_ok());
        if self.kept.is_multiple_of(EVENTS_BETWEEN_PREVIEWS) {
            self.source.offer_preview(self.builder, self.format, |_| 0);
        }
    }

    /// Fails if the row is skipped. One that is kept may have a fault too.
    fn interpret(&mut self, row: &[Cell]) -> Result<Option<Fault>, Fault> {
        let layout = self.layout;
        let text = |role| layout.cell(row, role).text();
        let kind = text(Role::Kind).map_or(Ok(Kind::Slice), |kind| {
            let known = KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(kind.trim()));
            known.map(|(_, kind)| *kind).ok_or(BAD_KIND)
        })?;
        let name = text(Role::Name).ok_or(BAD_NAME)?;
        let time = layout.number(row, Role::Start, BAD_START)?;
        let time = time.filter(|time| CLOCK_RANGE.contains(time)).ok_or(BAD_START)?;
        let (category, args) = (text(Role::Category).unwrap_or_default(), self.arguments(row, kind));
        match kind {
            Kind::Slice => {
                let end = self.end(row, time)?;
                if end.is_some_and(|end| end < time) {
                    return Err(BAD_END);
                }
                let label = self.builder.label(&name, &category);
                return self.slice(row, time, end, label, &args);
            }
            Kind::Instant => {
                let (queue, label) = (self.own_queue(row), self.builder.label(&name, &category));
                self.builder.instant(Event { place: self.tracks.place(queue), time, label, args: &args });
            }
            Kind::Counter => {
                let value = layout.cell(row, Role::Value).float().ok_or(BAD_VALUE)?;
                let device = Some(self.device(row, &FROM));
                let name = text(Role::Queue).map_or(name.clone(), |queue| format!("{queue}: {name}").into());
                let counter = self.tracks.find(self.builder, device, PlaceKind::Counter, &name);
                self.builder.sample(self.tracks.place(counter), time, value);
                return Ok((!args.is_empty()).then_some(COUNTER_ARGS));
            }
            Kind::Flow => {
                let end = self.end(row, time)?.ok_or(BAD_END)?;
                let (from, to) = (self.anchor(row, &FROM, time)?, self.anchor(row, &TO, end)?);
                let label = self.builder.label_with(&name, &category, &args);
                self.builder.flow(from, to, label);
            }
        }
        Ok(None)
    }

    fn slice(
        &mut self,
        row: &[Cell],
        time: Nanos,
        end: Option<Nanos>,
        label: LabelId,
        args: &[u8],
    ) -> Result<Option<Fault>, Fault> {
        let depth = self.layout.number(row, Role::Depth, BAD_DEPTH)?;
        let depth = depth.map(usize::try_from).transpose().or(Err(BAD_DEPTH))?;
        let queue = self.own_queue(row);
        let event = Event { place: self.tracks.place(queue), time, label, args };
        let granted = self.tracks.grant_depth(queue, depth);
        match granted {
            Some(depth) => self.builder.slice_at_depth(event, end, depth),
            None => self.builder.slice(event, end),
        }
        Ok((granted != depth).then_some(TOO_DEEP))
    }

    fn end(&self, row: &[Cell], start: Nanos) -> Result<Option<Nanos>, Fault> {
        let end = match self.layout.number(row, Role::Duration, BAD_END)? {
            Some(duration) => Some(start.saturating_add(duration)),
            None => self.layout.number(row, Role::End, BAD_END)?,
        };
        if end.is_none_or(|end| CLOCK_RANGE.contains(&end)) { Ok(end) } else { Err(BAD_END) }
    }

    /// What a flow does not say of where it goes is as where it comes from.
    fn name_of<'c>(&self, row: &[Cell<'c>], role: Role, fallback: Role) -> Option<Cow<'c, str>> {
        self.layout.cell(row, role).text().or_else(|| self.layout.cell(row, fallback).text())
    }

    fn device(&mut self, row: &[Cell], columns: &Whereabouts) -> usize {
        let host = self.name_of(row, columns.host, Role::Host);
        let host = host.as_deref().filter(|host| !host.is_empty()).unwrap_or(self.default_host);
        let host = self.tracks.find(self.builder, None, PlaceKind::Host, host);
        let name = self.name_of(row, columns.device, Role::Device);
        self.tracks.find(
            self.builder,
            Some(host),
            PlaceKind::Device,
            name.as_deref().unwrap_or(DEFAULT_DEVICE),
        )
    }

    fn queue(&mut self, row: &[Cell], columns: &Whereabouts) -> usize {
        let (device, name) = (self.device(row, columns), self.name_of(row, columns.queue, Role::Queue));
        self.tracks.find(
            self.builder,
            Some(device),
            PlaceKind::Queue,
            name.as_deref().unwrap_or(DEFAULT_QUEUE),
        )
    }

    fn own_queue(&mut self, row: &[Cell]) -> usize {
        let queue = self.queue(row, &FROM);
        if self.layout.cell(row, Role::Async).is_true() {
            self.builder.place(self.tracks.place(queue)).kind = PlaceKind::AsyncQueue;
        }
        queue
    }

    fn anchor(&mut self, row: &[Cell], columns: &Whereabouts, time: Nanos) -> Result<Anchor, Fault> {
        let nth = self.layout.number(row, columns.nth, BAD_DEPTH)?;
        // A position that no slice has leaves it to the depth, and then to the time.
        let nth = nth.and_then(|nth| u32::try_from(nth).ok()).unwrap_or(u32::MAX);
        let binding = match self.layout.number(row, columns.depth, BAD_DEPTH)? {
            None => Binding::Enclosing,
            Some(-1) => Binding::Nth(Layer::Instants, nth),
            Some(depth) => Binding::Nth(Layer::Depth(depth.try_into().or(Err(BAD_DEPTH))?), nth),
        };
        let queue = self.queue(row, columns);
        Ok(Anchor { place: self.tracks.place(queue), time, binding })
    }

    /// The members of `args`, the columns of the table's own, and those of counters and flows in other rows.
    fn arguments(&self, row: &[Cell], kind: Kind) -> Vec<u8> {
        let (mut given, mut others): (&[u8], Vec<u8>) = (&[], Vec::new());
        for (column, &cell) in self.layout.columns.iter().zip(row).filter(|(_, cell)| !cell.is_null()) {
            let is_argument = match (column.role, cell) {
                (Some(Role::Args), Cell::Text(text))
                    if matches!(text.trim_ascii(), [] | [b'{', .., b'}']) =>
                {
                    given = text.trim_ascii();
                    false
                }
                (None | Some(Role::Args), _) => true,
                (Some(Role::Value), _) => kind != Kind::Counter,
                (Some(role), _) => role.is_of_flows() && kind != Kind::Flow,
            };
            if is_argument {
                let opening = if others.is_empty() { "{" } else { "," };
                [opening, &column.key, ":", &cell.json()]
                    .iter()
                    .for_each(|text| others.extend(text.as_bytes()));
            }
        }
        if !others.is_empty() {
            others.push(b'}');
        }
        joined(given, &others).into_owned()
    }
}
