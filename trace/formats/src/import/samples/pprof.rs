//! pprof, by its `profile.proto`. The samples come before the tables that they refer to.

use prost::encoding::decode_varint;
use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Frames};
use tracescape_core::{LabelId, Nanos};

use super::{UNKNOWN, unknown_stack};
use crate::import::format::{Format, HEAD_LEN, Import};
use crate::import::places;
use crate::import::protobuf::{Field, Messages, Value, fields};

pub(in crate::import) const FORMAT: Format = Format::new("pprof", recognises, import);

const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const MAPPING: u32 = 3;
const LOCATION: u32 = 4;
const FUNCTION: u32 = 5;
const STRING: u32 = 6;
const PERIOD_TYPE: u32 = 11;
const PERIOD: u32 = 12;
const DEFAULT_TYPE: u32 = 14;

fn recognises(head: &[u8]) -> bool {
    let all = || fields(&head[..head.len().min(HEAD_LEN)]);
    let is_type = |bytes: &[u8]| {
        matches!(
            Vec::from_iter(fields(bytes).take(3))[..],
            [(1, Value::Number(_))] | [(1, Value::Number(_)), (2, Value::Number(_))]
        )
    };
    let fits = |field| match field {
        (SAMPLE_TYPE | PERIOD_TYPE, Value::Bytes(bytes)) => is_type(bytes) || bytes.is_empty(),
        (SAMPLE..=STRING | 13, Value::Bytes(_)) | (7..=10 | PERIOD..=15, Value::Number(_)) => true,
        _ => false,
    };
    let has_type =
        |field| matches!(field, (SAMPLE_TYPE | PERIOD_TYPE, Value::Bytes(bytes)) if is_type(bytes));
    all().take(16).all(fits) && all().any(has_type) && all().any(|field| (SAMPLE..=STRING).contains(&field.0))
}

/// The values of a message's fields of those numbers.
fn numbers<const N: usize>(message: &[u8], wanted: [u32; N]) -> [u64; N] {
    wanted.map(|wanted| repeated(message, wanted).last().unwrap_or(0))
}

/// Packed or not.
fn repeated(message: &[u8], wanted: u32) -> impl Iterator<Item = u64> {
    fields(message).filter(move |field| field.0 == wanted).flat_map(|(_, value)| {
        let (single, mut packed) = match value {
            Value::Number(number) => (Some(number), &[][..]),
            Value::Bytes(bytes) => (None, bytes),
        };
        single.into_iter().chain(std::iter::from_fn(move || {
            (!packed.is_empty()).then(|| decode_varint(&mut packed).ok())?
        }))
    })
}

struct Location {
    mapping: u64,
    address: u64,
    /// The innermost first, where calls were inlined.
    functions: Vec<u64>,
}

/// Texts are positions among the strings.
#[derive(Default)]
struct Tables {
    strings: Vec<String>,
    /// Name and unit.
    types: Vec<[u64; 2]>,
    period_type: [u64; 2],
    period: u64,
    default_type: u64,
    libraries: FxHashMap<u64, u64>,
    locations: FxHashMap<u64, Location>,
    /// Name, file and line.
    functions: FxHashMap<u64, [u64; 3]>,
    /// By mapping and function.
    labels: FxHashMap<(u64, u64), LabelId>,
}

impl Tables {
    fn read(file: &mut Messages) -> Self {
        let (mut tables, mut profile) = (Self::default(), file.part(0, file.len()));
        while let Some(field) = file.next(&mut profile) {
            match field {
                (PERIOD, Field::Number(period)) => tables.period = period,
                (DEFAULT_TYPE, Field::Number(name)) => tables.default_type = name,
                (STRING, Field::Part(part)) => tables.strings.push(file.text(&part)),
                (number, Field::Part(part))
                    if number != SAMPLE
                        && let Some(message) = file.read(&part) =>
                {
                    tables.add(number, message)
                }
                _ => {}
            }
        }
        tables
    }

    fn add(&mut self, number: u32, message: &[u8]) {
        let [id] = numbers(message, [1]);
        match number {
            SAMPLE_TYPE => self.types.push(numbers(message, [1, 2])),
            PERIOD_TYPE => self.period_type = numbers(message, [1, 2]),
            MAPPING => _ = self.libraries.insert(id, numbers(message, [5])[0]),
            FUNCTION => _ = self.functions.insert(id, numbers(message, [2, 4, 5])),
            LOCATION => {
                let function = |field| {
                    if let (4, Value::Bytes(line)) = field { Some(numbers(line, [1])[0]) } else { None }
                };
                let [mapping, address] = numbers(message, [2, 3]);
                self.locations.insert(
                    id,
                    Location { mapping, address, functions: fields(message).filter_map(function).collect() },
                );
            }
            _ => {}
        }
    }

    fn string(&self, at: u64) -> &str {
        self.strings.get(at as usize).map_or("", String::as_str)
    }

    /// The position of the value that counts samples, and what to divide it by. Without one, it says what is counted.
    fn counted(&self, builder: &mut Builder) -> (usize, u64) {
        let named = |name: &str| self.types.iter().position(|own| self.string(own[0]) == name);
        let shown = named(self.string(self.default_type)).unwrap_or(self.types.len().saturating_sub(1));
        let own @ [name, unit] = self.types.get(shown).copied().unwrap_or_default();
        let is_time = self.string(unit).ends_with("seconds");
        match named("samples") {
            Some(at) => return (at, 1),
            None if is_time && own == self.period_type && self.period > 0 => return (shown, self.period),
            None if self.string(unit).is_empty() => {}
            None => builder.warnings.note(format!(
                "Its samples count {}, in the unit {}",
                self.string(name),
                self.string(unit)
            )),
        }
        (shown, 1)
    }

    fn extend(&mut self, mut stack: Frames, location: u64, builder: &mut Builder) -> Frames {
        let Some(Location { mapping, address, functions }) = self.locations.get(&location) else {
            builder.warnings.count("Frames that the file does not define are shown as unknown", || {
                format!("location {location}")
            });
            let label = builder.frame_label(UNKNOWN, "", None);
            return builder.frame(stack, label);
        };
        let string = |at: u64| self.strings.get(at as usize).map_or("", String::as_str);
        let library = places::file_name(self.libraries.get(mapping).map_or("", |&path| string(path)));
        if functions.is_empty() {
            let label = builder.frame_label(&format!("{address:#x}"), library, None);
            return builder.frame(stack, label);
        }
        for &function in functions.iter().rev() {
            let label = *self.labels.entry((*mapping, function)).or_insert_with(|| {
                let [name, file, line] = self.functions.get(&function).copied().unwrap_or_default();
                let name = Some(string(name)).filter(|name| !name.is_empty()).unwrap_or(UNKNOWN);
                builder.frame_label(name, library, Some((string(file), line as i64)))
            });
            stack = builder.frame(stack, label);
        }
        stack
    }
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let mut file = Messages::open(input, source, builder)?;
    let (mut tables, mut profile, mut locations) =
        (Tables::read(&mut file), file.part(0, file.len()), Vec::new());
    let ((counted, divisor), thread) =
        (tables.counted(builder), places::only_thread(builder, source, "samples"));
    while let Some(field) = file.next(&mut profile) {
        let (SAMPLE, Field::Part(part)) = field else { continue };
        file.reach(part.rest.start);
        let Some(sample) = file.read(&part) else { continue };
        let Some(value) = repeated(sample, 2).nth(counted).filter(|&value| value as i64 >= 0) else {
            builder.warnings.count("Samples with a missing or negative value were skipped", || {
                format!("byte {}", part.rest.start)
            });
            continue;
        };
        locations.splice(.., repeated(sample, 1));
        let mut stack = if locations.is_empty() { unknown_stack(builder) } else { Frames::default() };
        for &location in locations.iter().rev() {
            if !builder.refusal().is_set() {
                stack = tables.extend(stack, location, builder);
            }
        }
        builder.untimed_samples(thread, stack, (value + divisor / 2) / divisor);
        builder.leave_out("labels of samples", fields(sample).filter(|field| field.0 == 3).count() as u64);
    }
    file.finish(builder);
    Ok(0)
}
