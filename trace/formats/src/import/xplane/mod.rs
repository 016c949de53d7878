//! The profiles of JAX, TensorFlow and TPUs, by XLA's `xplane.proto`. A plane's names follow its events.

mod events;
mod names;
mod runs;

use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, PlaceId, PlaceKind};

use super::format::{Format, HEAD_LEN, Import};
use super::places::{self, Places};
use super::protobuf::{Field, Messages, Part, Value, fields, nested};
use events::{Events, Line};
use names::Names;

pub(super) const FORMAT: Format = Format {
    select: runs::descend,
    with_companions: runs::latest_once,
    ..Format::new("xplane", recognises, import)
};

// Of `XSpace`.
const PLANE: u32 = 1;
const ERROR: u32 = 2;
const WARNING: u32 = 3;
const HOSTNAME: u32 = 4;
// Of `XPlane`.
const NAME: u32 = 2;
const LINE: u32 = 3;
const PLANE_STAT: u32 = 6;
const LONGEST_TID: usize = 10;
/// A line's time that is later than this counts from 1970, and an earlier one from the profile's start.
const EPOCH_TIMES: Nanos = 1 << 59;

fn recognises(head: &[u8]) -> bool {
    let starts: [&[u8]; 6] =
        [b"/host:", b"/device:", b"/virtualdevice:", b"#Chip", b"Task Environment", b"Host CPUs"];
    let name = nested(&head[..head.len().min(HEAD_LEN)], &[PLANE, NAME]).filter(|_| head.starts_with(b"\n"));
    name.is_some_and(|name| starts.iter().any(|start| name.starts_with(start)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Device {
    Host,
    Gpu,
    Tpu,
}

struct Reader<'a, 'i> {
    file: Messages<'i>,
    builder: &'a mut Builder,
    host: PlaceId,
    places: Places,
    events: Events,
    start: Nanos,
    has_epoch_times: bool,
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let (mut file, host) = (Messages::open(input, source, builder)?, places::host_of(builder, source));
    let (mut space, events) = (file.part(0, file.len()), Events::new(builder, source.index));
    let mut reader =
        Reader { file, builder, host, places: Places::default(), events, start: 0, has_epoch_times: false };
    let mut planes = 0..;
    while let Some((number, field)) = reader.file.next(&mut space) {
        match (number, field) {
            (PLANE, Field::Part(plane)) => reader.plane(plane, planes.next().unwrap_or(0)),
            (ERROR | WARNING, Field::Part(text)) => {
                reader.builder.warnings.note(format!("The profiler says: {}", reader.file.text(&text)))
            }
            (HOSTNAME, Field::Part(text)) => places::rename(reader.builder, host, &reader.file.text(&text)),
            _ => {}
        }
    }
    reader.file.finish(reader.builder);
    Ok(if reader.has_epoch_times { 0 } else { reader.start })
}

/// Its kind, its name, and its order.
fn device(plane: &str) -> (Device, String, i64) {
    match plane.strip_prefix("/device:").map(|own| own.replacen(':', " ", 1)) {
        Some(own) if own.starts_with("GPU") => (Device::Gpu, own, 1),
        Some(own) if own.starts_with("TPU") => (Device::Tpu, own, 1),
        Some(own) => (Device::Host, own, 2),
        None => (Device::Host, plane.strip_prefix("/host:").unwrap_or(plane).to_owned(), 0),
    }
}

impl Reader<'_, '_> {
    fn plane(&mut self, mut plane: Part, position: i64) {
        let (mut names, name) = Names::of_plane(&mut self.file, plane.clone());
        let (kind, name, group) = device(&name);
        let device = places::add(self.builder, Some(self.host), PlaceKind::Device, (group, position), name);
        while let Some(field) = self.file.next(&mut plane) {
            match field {
                (LINE, Field::Part(line)) => self.line(line, kind, device, &mut names),
                (PLANE_STAT, Field::Part(stat)) => {
                    let stat = self.file.read(&stat).and_then(|stat| names.stat(stat));
                    if let Some((names::Stat { name, .. }, (_, Value::Number(time)))) = stat
                        && name == "profile_start_time"
                    {
                        self.start = time as Nanos;
                    }
                }
                _ => {}
            }
        }
    }

    /// Its id, name and time come before its events.
    fn line(&mut self, mut message: Part, kind: Device, device: PlaceId, names: &mut Names) {
        let (mut id, mut name, mut start, mut known) = (0, String::new(), 0, None);
        while let Some(field) = self.file.next(&mut message) {
            match field {
                (1, Field::Number(own)) => id = own as i64,
                (2 | 11, Field::Part(text)) => {
                    name = Some(self.file.text(&text)).filter(|own| !own.is_empty()).unwrap_or(name)
                }
                (3, Field::Number(time)) => start = time as Nanos,
                (4, Field::Part(event)) => {
                    let line: &Line = known.get_or_insert_with(|| {
                        self.has_epoch_times |= start > EPOCH_TIMES;
                        let place = self
                            .places
                            .of(self.builder, (device, PlaceKind::Queue, (0, id)), || format!("line {id}"));
                        Line::new(place, start, kind, &name)
                    });
                    self.file.reach(event.rest.start);
                    let outcome =
                        self.events.read(fields_of(&mut self.file, &event), line, names, self.builder);
                    if let Err(skipped) = outcome {
                        self.builder.warnings.count(skipped, || format!("byte {}", event.rest.start));
                    }
                }
                _ => {}
            }
        }
        // XLA appends a hash of twenty digits to a thread's name.
        let bare =
            name.rsplit_once('/').filter(|(_, hash)| hash.len() > LONGEST_TID && hash.parse::<i64>().is_ok());
        if let Some(Line { place, .. }) = known {
            places::rename(self.builder, place, bare.map_or(&name, |(bare, _)| bare));
            self.builder.place(place).qualifier = format!("({})", id.rem_euclid(1_000_000));
        }
    }
}

/// None of one that is cut.
fn fields_of<'f>(file: &'f mut Messages, message: &Part) -> impl Iterator<Item = (u32, Value<'f>)> + use<'f> {
    fields(file.read(message).unwrap_or_default())
}
