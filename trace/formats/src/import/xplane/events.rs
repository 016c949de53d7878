//! What a line's events mean, by XLA's `xplane_schema.cc`.

use tracescape_core::builder::{Anchor, Binding, Builder, Event, FlowPhase, PlaceId};
use tracescape_core::input::refuse_bomb;
use tracescape_core::model::CLOCK_RANGE;
use tracescape_core::{LabelId, Nanos, Role};

use super::Device;
use super::names::{EventType, Names, Sign};
use crate::import::arguments::Arguments;
use crate::import::chrome::rules::numbered;
use crate::import::format::Fault;
use crate::import::protobuf::Value;

/// A GPU's lines that are made from its streams.
const DERIVED: [&str; 8] = [
    "Steps",
    "XLA Modules",
    "XLA Ops",
    "Framework ",
    "TensorFlow ",
    "Source code",
    "Launch Stats",
    "XLA TraceMe",
];
const COLLECTIVES: [&str; 6] = [
    "all-reduce",
    "all-gather",
    "all-to-all",
    "reduce-scatter",
    "collective-permute",
    "collective-broadcast",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Use {
    Code,
    Call,
    Kernel,
    Copy,
    Fill,
    /// One of a TPU's.
    Operation,
    /// It sums up what other lines of its device hold.
    Echo,
}

pub(super) struct Line {
    pub place: PlaceId,
    start: Nanos,
    usual: Use,
}

impl Line {
    pub fn new(place: PlaceId, start: Nanos, device: Device, name: &str) -> Self {
        let usual = match device {
            Device::Host => Use::Code,
            Device::Gpu if !DERIVED.iter().any(|derived| name.starts_with(derived)) => Use::Kernel,
            Device::Tpu if matches!(name, "XLA Ops" | "Sparse Core Ops") => Use::Operation,
            Device::Gpu | Device::Tpu => Use::Echo,
        };
        Self { place, start, usual }
    }

    fn time(&self, picos: i128) -> Option<Nanos> {
        let time = i128::from(self.start) + (picos + 500).div_euclid(1000);
        time.try_into().ok().filter(|time| CLOCK_RANGE.contains(time))
    }
}

pub(super) struct Events {
    file: usize,
    launches: u64,
    flow_labels: [LabelId; 2],
    arguments: Arguments,
    /// A stat of a few bytes can name a long text.
    read_len: u64,
    written_len: u64,
}

impl Events {
    pub fn new(builder: &mut Builder, file: usize) -> Self {
        let flow_labels = [builder.label("launch", "cuda"), builder.label("context", "")];
        Self {
            file,
            launches: numbered(0, ("xplane", file)),
            flow_labels,
            arguments: Arguments::default(),
            read_len: 0,
            written_len: 0,
        }
    }

    pub fn read<'f>(
        &mut self,
        fields: impl Iterator<Item = (u32, Value<'f>)>,
        line: &Line,
        names: &mut Names,
        builder: &mut Builder,
    ) -> Result<(), Fault> {
        let (mut id, mut offset, mut length, mut role, mut is_whole) = (0, 0, 0, line.usual, false);
        let (mut correlation, mut step, mut contexts) = (None, None, [[None; 2]; 2]);
        self.arguments.clear();
        for field in fields {
            is_whole = true;
            match field {
                (1, Value::Number(own)) => id = own,
                (2, Value::Number(picos)) => offset = i128::from(picos as i64),
                (3, Value::Number(picos)) => length = i128::from(picos as i64),
                (4, Value::Bytes(bytes)) if let Some((stat, value)) = names.stat(bytes) => {
                    let number = if let Value::Number(number) = value.1 { Some(number) } else { None };
                    match (stat.sign, role) {
                        (Sign::Context { is_id, is_taken }, _) => {
                            contexts[usize::from(is_taken)][usize::from(is_id)] = number
                        }
                        (Sign::Correlation, _) => correlation = number,
                        (Sign::Step, Use::Code) => step = number,
                        (Sign::Copy, Use::Kernel) => role = Use::Copy,
                        (Sign::Fill, Use::Kernel) => role = Use::Fill,
                        _ => {}
                    }
                    if !matches!(stat.sign, Sign::Context { .. } | Sign::Hidden)
                        && !builder.refusal().is_set()
                    {
                        names.add(stat, value, &mut self.arguments);
                        self.read_len += bytes.len() as u64;
                        refuse_bomb(
                            builder.refusal(),
                            self.read_len,
                            self.written_len + self.arguments.json().len() as u64,
                            "",
                        );
                    }
                }
                (5, _) => {
                    builder.leave_out("sums of events", 1);
                    return Ok(());
                }
                _ => {}
            }
        }
        if !is_whole {
            return Ok(());
        }
        self.written_len += self.arguments.json().len() as u64;
        let times = line.time(offset).zip(line.time(offset + length)).filter(|_| length >= 0);
        let (time, end) = times.ok_or("Events with an unusable time were skipped")?;
        let role = if role == Use::Code && correlation.is_some() { Use::Call } else { role };
        let mut label = label(names, id, role, builder);
        if let Some(step) = step {
            let name = format!("{} {}", builder.name(label), step as i64);
            label = builder.label_as(&name, "iteration", &[], Some(Role::Annotation));
        }
        let event = Event { place: line.place, time, label, args: self.arguments.json() };
        if length == 0 {
            builder.instant(event)
        } else {
            builder.slice(event, Some(end))
        }

        let anchor = Anchor { place: line.place, time, binding: Binding::Labelled(label) };
        if let Some(id) = correlation.filter(|_| role != Use::Echo) {
            let phase = if role == Use::Call { FlowPhase::Offer } else { FlowPhase::Branch };
            builder.flow_point(self.launches.wrapping_add(id), phase, anchor, self.flow_labels[0]);
        }
        for ([kind, id], phase) in contexts.into_iter().zip([FlowPhase::Offer, FlowPhase::Branch]) {
            if let Some(id) = id {
                builder.flow_point(
                    numbered(id, ("xplane", self.file, kind.unwrap_or(0))),
                    phase,
                    anchor,
                    self.flow_labels[1],
                );
            }
        }
        Ok(())
    }
}

fn label(Names { events, labels, .. }: &mut Names, id: u64, role: Use, builder: &mut Builder) -> LabelId {
    *labels.entry((id, role)).or_insert_with(|| {
        let EventType { name, arguments, hlo_category } = events.entry(id).or_insert_with(|| {
            builder
                .warnings
                .count("Names are missing from their plane, and are shown by their ids", || format!("#{id}"));
            EventType { name: format!("#{id}"), ..EventType::default() }
        });
        let is_collective =
            |name: &str| COLLECTIVES.iter().any(|own| name.trim_start_matches('%').starts_with(own));
        let (category, role) = match role {
            Use::Code => ("", None),
            Use::Call => ("cuda_runtime", None),
            Use::Operation if is_collective(name) || is_collective(hlo_category) => {
                ("kernel", Some(Role::Communication))
            }
            Use::Kernel | Use::Operation => ("kernel", None),
            Use::Copy => ("gpu_memcpy", name.ends_with("D2D").then_some(Role::Work)),
            Use::Fill => ("gpu_memset", None),
            Use::Echo => ("gpu_user_annotation", None),
        };
        builder.label_as(name, category, arguments.json(), role)
    })
}
