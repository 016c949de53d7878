//! speedscope's own format, by its `file-format-spec.ts`. The frames may follow the profiles.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Closes, Event, Frames, Lasts, PlaceId, PlaceKind};
use tracescape_core::model::{ArgsId, CLOCK_RANGE};
use tracescape_core::{LabelId, Nanos};

use super::{UNKNOWN, index, nanos, unknown_stack};
use crate::import::TimeUnit;
use crate::import::format::{Format, Import};
use crate::import::json::{self, Pulled, Puller, Raw};
use crate::import::lines::integer;
use crate::import::places;

pub(in crate::import) const FORMAT: Format = Format::new("speedscope", recognises, import);

fn recognises(head: &[u8]) -> bool {
    json::has_keys(head, &[&["shared", "frames"], &["profiles", "startValue"], &["profiles", "unit", "type"]])
}

#[derive(Default)]
struct Frame {
    name: String,
    file: String,
    line: i64,
}

#[derive(Default)]
struct Profile {
    name: String,
    unit: String,
    start: f64,
    /// Positions among the stacks, from 1.
    samples: Vec<u32>,
    weights: Vec<f64>,
    /// Time, frame, and whether it opens.
    events: Vec<(f64, usize, bool)>,
}

#[derive(Default)]
struct Document {
    frames: Vec<Frame>,
    profiles: Vec<Profile>,
    /// Each a caller and a frame.
    stacks: Vec<(u32, usize)>,
    numbers: FxHashMap<(u32, usize), u32>,
    /// The last stack at each depth, which the next sample mostly shares.
    before: Vec<u32>,
}

fn position(frame: Raw) -> usize {
    integer(frame.bare())
        .map(|at| at as usize)
        .or_else(|| frame.number().and_then(index))
        .unwrap_or(usize::MAX)
}

impl Document {
    fn read(&mut self, file: &mut Puller) -> Pulled {
        file.members(|file, key| match key {
            "shared" => self.read(file),
            "frames" => file.values(|frame| {
                let [name, file] = ["name", "file"].map(|key| frame.member(key).text().into_owned());
                self.frames.push(Frame {
                    name,
                    file,
                    line: frame.member("line").number().unwrap_or(0.0) as i64,
                });
            }),
            "profiles" => file.items(|file| {
                let mut profile = Profile::default();
                let outcome = file.members(|file, key| self.member(&mut profile, file, key));
                self.profiles.push(profile);
                outcome
            }),
            _ => file.skip(),
        })
    }

    fn member(&mut self, profile: &mut Profile, file: &mut Puller, key: &str) -> Pulled {
        match key {
            "name" => file.text().map(|name| profile.name = name),
            "unit" => file.text().map(|unit| profile.unit = unit),
            "startValue" => file.number().map(|start| profile.start = start.unwrap_or(0.0)),
            "weights" => file.values(|weight| profile.weights.push(weight.number().unwrap_or(f64::NAN))),
            "samples" => file.values(|frames| {
                let (mut stack, mut depth) = (0, 0);
                frames.items(|frame| {
                    let key = (stack, position(frame));
                    let known =
                        self.before.get(depth).copied().filter(|&own| self.stacks[own as usize - 1] == key);
                    stack = known.unwrap_or_else(|| self.number(key, depth));
                    depth += 1;
                });
                profile.samples.push(stack);
            }),
            "events" => file.values(|event| {
                let mut own = (f64::NAN, usize::MAX, false);
                event.members(|key, value| match key.bare() {
                    b"at" => own.0 = value.number().unwrap_or(f64::NAN),
                    b"frame" => own.1 = position(value),
                    b"type" => own.2 = value.bare() == b"O",
                    _ => {}
                });
                profile.events.push(own);
            }),
            _ => file.skip(),
        }
    }

    fn number(&mut self, key: (u32, usize), depth: usize) -> u32 {
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.stacks.push(key);
            self.stacks.len() as u32
        });
        self.before.splice(depth.., [number]);
        number
    }

    /// `is_sampled` is false for one that was measured.
    fn label(&self, at: usize, is_sampled: bool, builder: &mut Builder) -> LabelId {
        let Some(Frame { name, file, line }) = self.frames.get(at) else {
            builder
                .warnings
                .count("Frames that the file does not define are shown as unknown", || format!("frame {at}"));
            return if is_sampled {
                builder.frame_label(UNKNOWN, "", None)
            } else {
                builder.label(UNKNOWN, "")
            };
        };
        let site = || serde_json::json!({ "file": file, "line": line }).to_string();
        match is_sampled {
            true => builder.frame_label(name, places::file_name(file), Some((file, *line))),
            false => builder.label_with(
                name,
                "",
                (*line > 0 && !file.is_empty()).then(site).unwrap_or_default().as_bytes(),
            ),
        }
    }

    fn finish(&self, process: PlaceId, given: Option<TimeUnit>, builder: &mut Builder) {
        let (mut labels, mut stacks) = (FxHashMap::default(), vec![Frames::default()]);
        let mut label = |at: usize, is_sampled: bool, builder: &mut Builder| {
            *labels.entry((at, is_sampled)).or_insert_with(|| self.label(at, is_sampled, builder))
        };
        for &(caller, frame) in &self.stacks {
            let label = label(frame, true, builder);
            stacks.push(builder.frame(stacks[caller as usize], label));
        }
        for (nth, profile) in (0..).zip(&self.profiles) {
            let name = if profile.name.is_empty() { format!("profile {nth}") } else { profile.name.clone() };
            let place = places::add(builder, Some(process), PlaceKind::Queue, (0, nth), name);
            let units = ["nanoseconds", "microseconds", "milliseconds", "seconds"];
            let unit =
                units.iter().position(|own| *own == profile.unit).map(|power| 1e3_f64.powi(power as i32));
            profile.add_samples(place, unit, &stacks, builder);
            let Some(unit) = unit.or(given.map(|unit| unit.nanos() as f64)) else {
                profile.add_weights(place, |frame, builder| label(frame, true, builder), builder);
                continue;
            };
            for &(time, frame, opens) in &profile.events {
                let time = nanos(time, unit);
                let label = label(frame, false, builder);
                match (CLOCK_RANGE.contains(&time), opens) {
                    (false, _) => builder
                        .warnings
                        .count("Events with an unusable time were skipped", || format!("profile {nth}")),
                    (true, true) => {
                        builder.begin(Event { place, time, label, args: ArgsId::NONE }, place.into())
                    }
                    (true, false) => builder.end(time, ArgsId::NONE, place.into(), Closes::Named(label)),
                }
            }
        }
    }
}

impl Profile {
    /// Events whose unit is no time were made from a list of stacks.
    fn add_weights(
        &self,
        thread: PlaceId,
        mut label: impl FnMut(usize, &mut Builder) -> LabelId,
        builder: &mut Builder,
    ) {
        let (mut open, mut before) = (Vec::<Frames>::new(), self.start);
        for &(at, frame, opens) in &self.events {
            let weight = at.round() - std::mem::replace(&mut before, at).round();
            open.last().inspect(|&&stack| builder.untimed_samples(thread, stack, weight as u64));
            if opens {
                let label = label(frame, builder);
                open.push(builder.frame(open.last().copied().unwrap_or_default(), label));
            } else {
                open.pop();
            }
        }
    }

    /// A weight is a sample's time, or else how many samples it stands for.
    fn add_samples(&self, thread: PlaceId, unit: Option<f64>, stacks: &[Frames], builder: &mut Builder) {
        if self.unit == "bytes" {
            builder.warnings.note(format!("The samples of {:?} count bytes", self.name));
        }
        let mut time = self.start;
        for (nth, &stack) in self.samples.iter().enumerate() {
            let stack = if stack == 0 { unknown_stack(builder) } else { stacks[stack as usize] };
            match (self.weights.get(nth).copied().filter(|&weight| weight >= 0.0), unit) {
                (Some(weight), Some(unit)) => {
                    builder.stack_sample(
                        thread,
                        nanos(time, unit),
                        stack,
                        1,
                        Lasts::For(nanos(weight, unit)),
                    );
                    time += weight;
                }
                (Some(weight), None) => builder.untimed_samples(thread, stack, weight.round() as u64),
                (None, _) => {
                    builder.warnings.count("Samples with a missing or negative weight were skipped", || {
                        format!("sample {nth}")
                    })
                }
            }
        }
    }
}

fn import(Import { input, source, builder, state }: Import) -> Result<Nanos, String> {
    let (mut document, mut documents) = (Document::default(), 0..);
    let warnings =
        json::pull(input, |file| if documents.next() == Some(0) { document.read(file) } else { file.skip() });
    builder.leave_out("further documents in the file", u64::saturating_sub(documents.start, 1));
    builder.warnings.absorb(warnings);
    let host = places::host_of(builder, source);
    let process = places::add(builder, Some(host), PlaceKind::Device, (0, 0), "process".to_owned());
    document.finish(process, state.time_unit, builder);
    Ok(0)
}
