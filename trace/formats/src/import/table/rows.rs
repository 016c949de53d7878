//! What a row means to the builder, once its times are nanoseconds.

use std::borrow::Cow;

use tracescape_core::builder::{Anchor, Binding, Builder, Event, PlaceKind};
use tracescape_core::input::Source;
use tracescape_core::model::{CLOCK_RANGE, joined};
use tracescape_core::{LabelId, Layer, Nanos, Role};

use super::cell::{Cell, Place};
use super::layout::{Layout, Purpose};
use super::tracks::Tracks;
use crate::import::format::{EVENTS_BETWEEN_PREVIEWS, Fault};

const DEFAULT_DEVICE: &str = "process";
const DEFAULT_QUEUE: &str = "main";

/// The cell that makes a row unusable, and what is wrong with it.
pub(super) type Flaw = (Purpose, &'static str);

const OUT_OF_RANGE: &str = "is beyond the range of a clock";
const NO_COUNT: &str = "is no whole number from 0 up";
const COUNTER_ARGS: Fault = "Counter samples have no arguments, and those given were left out";
const TWO_ENDS: Fault = "Slices whose end is not their start plus their duration were given their duration";
const TOO_DEEP: Fault = "Slices with a \"depth\" far beyond the others were nested by their times";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Slice,
    Instant,
    Counter,
    Flow,
}

const KINDS: [(&str, Kind); 4] =
    [("slice", Kind::Slice), ("instant", Kind::Instant), ("counter", Kind::Counter), ("flow", Kind::Flow)];

impl Kind {
    pub fn of(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Null => Some(Self::Slice),
            Cell::Text(text) => {
                let is_it = |name: &str| name.as_bytes().eq_ignore_ascii_case(text.trim_ascii());
                KINDS.iter().find(|(name, _)| is_it(name)).map(|(_, kind)| *kind)
            }
            _ => None,
        }
    }
}

/// Anything else in that column is an argument.
fn role_in(cell: Cell) -> Option<Role> {
    cell.text()?.parse().ok()
}

/// The columns that tell a queue, and a slice in it.
struct Whereabouts {
    host: Purpose,
    device: Purpose,
    queue: Purpose,
    depth: Purpose,
    nth: Purpose,
}

const FROM: Whereabouts = Whereabouts {
    host: Purpose::Host,
    device: Purpose::Device,
    queue: Purpose::Queue,
    depth: Purpose::Depth,
    nth: Purpose::Nth,
};
const TO: Whereabouts = Whereabouts {
    host: Purpose::ToHost,
    device: Purpose::ToDevice,
    queue: Purpose::ToQueue,
    depth: Purpose::ToDepth,
    nth: Purpose::ToNth,
};

pub(super) struct Rows<'a> {
    pub builder: &'a mut Builder,
    tracks: &'a mut Tracks,
    pub layout: &'a Layout,
    source: &'a Source<'a>,
    format: &'static str,
    /// For the rows that name none.
    pub default_host: &'a str,
    pub kept: u64,
    /// Neighbouring rows mostly share their host, device and queue.
    last_queue: ([Vec<u8>; 3], Option<usize>),
}

impl<'a> Rows<'a> {
    pub fn new(
        builder: &'a mut Builder,
        tracks: &'a mut Tracks,
        layout: &'a Layout,
        source: &'a Source,
        format: &'static str,
    ) -> Self {
        Self {
            builder,
            tracks,
            layout,
            source,
            format,
            default_host: "",
            kept: 0,
            last_queue: Default::default(),
        }
    }

    /// `row` has a cell for each column.
    pub fn read(&mut self, row: &[Cell], place: Place) -> Result<(), Flaw> {
        if let Some(fault) = self.interpret(row)? {
            self.builder.warnings.count(fault, || place.to_string());
        }
        self.kept += 1;
        if self.kept.is_multiple_of(EVENTS_BETWEEN_PREVIEWS) {
            self.source.offer_preview(self.builder, self.format, |_| 0);
        }
        Ok(())
    }

    /// A row that is kept may have a fault too.
    fn interpret(&mut self, row: &[Cell]) -> Result<Option<Fault>, Flaw> {
        let layout = self.layout;
        let text = |purpose| layout.cell(row, purpose).text().unwrap_or_default();
        let kind = Kind::of(layout.cell(row, Purpose::Kind)).ok_or((
            Purpose::Kind,
            "is not slice, instant, counter or flow. If it means something else, rename the column",
        ))?;
        let time =
            self.time(row, Purpose::Start).ok_or((Purpose::Start, "leaves its row without a start"))?;
        if !CLOCK_RANGE.contains(&time) {
            return Err((Purpose::Start, OUT_OF_RANGE));
        }
        let (name, category, args) =
            (text(Purpose::Name), text(Purpose::Category), self.arguments(row, kind));
        let role = role_in(layout.cell(row, Purpose::Role));
        match kind {
            Kind::Slice => {
                let (column, end) = self.end(row, time)?;
                if end.is_some_and(|end| end < time) {
                    return Err((column, "ends its slice before it starts"));
                }
                let label = self.builder.label_as(&name, &category, &[], role);
                let fault = self.slice(row, time, end, label, &args)?;
                return Ok(fault.or(self.has_two_ends(row, time).then_some(TWO_ENDS)));
            }
            Kind::Instant => {
                let (queue, label) =
                    (self.own_queue(row), self.builder.label_as(&name, &category, &[], role));
                self.builder.instant(Event { place: self.tracks.place(queue), time, label, args: &*args });
            }
            Kind::Counter if layout.index(Purpose::Value).is_none() => {
                return Err((Purpose::Kind, "needs a column \"value\""));
            }
            Kind::Counter if layout.cell(row, Purpose::Value).is_null() => {
                self.builder.leave_out("counter samples without a value", 1);
            }
            Kind::Counter => {
                let value =
                    layout.cell(row, Purpose::Value).float().ok_or((Purpose::Value, "is no number"))?;
                let device = Some(self.device(row, &FROM));
                let queue = layout.track(row, Purpose::Queue);
                let name = queue.map_or(name.clone(), |queue| format!("{queue}: {name}").into());
                let counter = self.tracks.find(self.builder, device, PlaceKind::Counter, &name);
                self.builder.sample(self.tracks.place(counter), time, value);
                return Ok((!args.is_empty()).then_some(COUNTER_ARGS));
            }
            Kind::Flow => {
                let end = self.end(row, time)?.1.ok_or((Purpose::Kind, "needs a duration or an end"))?;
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
    ) -> Result<Option<Fault>, Flaw> {
        let depth = self.whole(row, Purpose::Depth)?;
        let depth = depth.map(usize::try_from).transpose().or(Err((Purpose::Depth, NO_COUNT)))?;
        let queue = self.own_queue(row);
        let event = Event { place: self.tracks.place(queue), time, label, args };
        let granted = self.tracks.grant_depth(queue, depth);
        match granted {
            Some(depth) => self.builder.slice_at_depth(event, end, depth),
            None => self.builder.slice(event, end),
        }
        Ok((granted != depth).then_some(TOO_DEEP))
    }

    fn time(&self, row: &[Cell], purpose: Purpose) -> Option<Nanos> {
        match self.layout.cell(row, purpose) {
            Cell::Time(nanos) => nanos.try_into().ok(),
            _ => None,
        }
    }

    fn whole(&self, row: &[Cell], purpose: Purpose) -> Result<Option<i64>, Flaw> {
        let cell = Some(self.layout.cell(row, purpose)).filter(|cell| !cell.is_null());
        cell.map(|cell| cell.whole().ok_or((purpose, NO_COUNT))).transpose()
    }

    /// With the column that gives it.
    fn end(&self, row: &[Cell], start: Nanos) -> Result<(Purpose, Option<Nanos>), Flaw> {
        let (column, end) = match self.time(row, Purpose::Duration) {
            Some(duration) => (Purpose::Duration, Some(start.saturating_add(duration))),
            None => (Purpose::End, self.time(row, Purpose::End)),
        };
        if end.is_none_or(|end| CLOCK_RANGE.contains(&end)) {
            Ok((column, end))
        } else {
            Err((column, OUT_OF_RANGE))
        }
    }

    /// Beyond what rounding each column to its unit explains.
    fn has_two_ends(&self, row: &[Cell], start: Nanos) -> bool {
        let columns = [Purpose::Duration, Purpose::End];
        let [Some(duration), Some(end)] = columns.map(|column| self.time(row, column)) else { return false };
        let units = columns.into_iter().filter_map(|column| self.layout.unit(column));
        let rounding = units.filter_map(|unit| unit.times_whole(1)).max().unwrap_or(1_000).unsigned_abs();
        start.saturating_add(duration).abs_diff(end) > (2 * rounding).max(duration.unsigned_abs() / 100)
    }

    /// What a flow does not say of where it goes is as where it comes from.
    fn name_of<'c>(&self, row: &[Cell<'c>], purpose: Purpose, fallback: Purpose) -> Option<Cow<'c, str>> {
        self.layout.track(row, purpose).or_else(|| self.layout.track(row, fallback))
    }

    fn device(&mut self, row: &[Cell], columns: &Whereabouts) -> usize {
        let host = self.name_of(row, columns.host, Purpose::Host);
        let host = host.as_deref().filter(|host| !host.is_empty()).unwrap_or(self.default_host);
        let host = self.tracks.find(self.builder, None, PlaceKind::Host, host);
        let name = self.name_of(row, columns.device, Purpose::Device);
        let name = name.as_deref().unwrap_or(DEFAULT_DEVICE);
        self.tracks.find(self.builder, Some(host), PlaceKind::Device, name)
    }

    fn queue(&mut self, row: &[Cell], columns: &Whereabouts) -> usize {
        let (device, name) = (self.device(row, columns), self.name_of(row, columns.queue, Purpose::Queue));
        let name = name.as_deref().unwrap_or(DEFAULT_QUEUE);
        self.tracks.find(self.builder, Some(device), PlaceKind::Queue, name)
    }

    fn own_queue(&mut self, row: &[Cell]) -> usize {
        let cells =
            [Purpose::Host, Purpose::Device, Purpose::Queue].map(|purpose| self.layout.cell(row, purpose));
        let is_same = cells.iter().zip(&self.last_queue.0).all(|(cell, last)| *cell == Cell::Text(last));
        let queue = self.last_queue.1.filter(|_| is_same).unwrap_or_else(|| {
            let queue = self.queue(row, &FROM);
            self.last_queue.1 = Some(queue);
            for (cell, last) in cells.into_iter().zip(&mut self.last_queue.0) {
                match cell {
                    Cell::Text(text) => text.clone_into(last),
                    _ => self.last_queue.1 = None,
                }
            }
            queue
        });
        if self.layout.cell(row, Purpose::Async).is_true() {
            let kind = &mut self.builder.place(self.tracks.place(queue)).kind;
            *kind = if kind.is_async() { *kind } else { PlaceKind::AsyncQueue };
        }
        queue
    }

    fn anchor(&mut self, row: &[Cell], columns: &Whereabouts, time: Nanos) -> Result<Anchor, Flaw> {
        let nth = self.whole(row, columns.nth)?;
        // A position that no slice has leaves it to the depth, and then to the time.
        let nth = nth.and_then(|nth| u32::try_from(nth).ok()).unwrap_or(u32::MAX);
        let binding = match self.whole(row, columns.depth)? {
            None => Binding::Enclosing,
            Some(-1) => Binding::Nth(Layer::Instants, nth),
            Some(depth) => {
                Binding::Nth(Layer::Depth(depth.try_into().or(Err((columns.depth, NO_COUNT)))?), nth)
            }
        };
        let queue = self.queue(row, columns);
        Ok(Anchor { place: self.tracks.place(queue), time, binding })
    }

    /// The members of `args`, the columns of the table's own, and those of counters and flows in other rows.
    fn arguments<'c>(&self, row: &[Cell<'c>], kind: Kind) -> Cow<'c, [u8]> {
        let (mut given, mut others): (&[u8], Vec<u8>) = (&[], Vec::new());
        for (column, &cell) in self.layout.columns.iter().zip(row).filter(|(_, cell)| !cell.is_null()) {
            let is_argument = match (column.purpose, cell) {
                (Some(Purpose::Args), Cell::Text(text))
                    if matches!(text.trim_ascii(), [] | [b'{', .., b'}']) =>
                {
                    given = text.trim_ascii();
                    false
                }
                (None | Some(Purpose::Args), _) => true,
                (Some(Purpose::Role), _) => role_in(cell).is_none(),
                (Some(Purpose::Value), _) => kind != Kind::Counter,
                (Some(purpose), _) => purpose.is_of_flows() && kind != Kind::Flow,
            };
            if is_argument {
                let opening = if others.is_empty() { "{" } else { "," };
                [opening, &column.key, ":", &cell.json()]
                    .iter()
                    .for_each(|text| others.extend(text.as_bytes()));
            }
        }
        if others.is_empty() {
            return given.into();
        }
        others.push(b'}');
        joined(given, &others).into_owned().into()
    }
}
