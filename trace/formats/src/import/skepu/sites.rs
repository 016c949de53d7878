//! What events of one kind and place share, and so their label.

use serde_json::{Map, Value};

use super::fields::{Field, Fields, Kind, integer};
use crate::export::REGION_SUFFIX;
use crate::import::keys::Keys;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Instant,
    Slice,
    /// A CUDA call is not waited for, so it does not nest with what the program does meanwhile.
    OnDevice,
}

pub(super) struct Site {
    pub name: String,
    pub category: &'static str,
    pub shape: Shape,
    pub shared: Map<String, Value>,
}

#[derive(Default)]
pub(super) struct Sites {
    pub all: Vec<Site>,
    keys: Keys,
}

impl Sites {
    pub fn number(&mut self, kind: Kind, fields: &Fields) -> u32 {
        use Field::{Backend, Direction, File, Index, Label, Line, Operation, Pattern, Start};
        let form = [kind as u8, fields.get(Index).is_absent().into(), fields.get(Start).is_absent().into()];
        let [file, line, pattern, backend, direction, operation, label] =
            [File, Line, Pattern, Backend, Direction, Operation, Label].map(|field| fields.get(field).0);
        // Each container may have a name of its own.
        let label: &[u8] = match kind {
            Kind::Allocation | Kind::Deallocation | Kind::Copy | Kind::ElementAccess => &[],
            _ => label,
        };
        let number =
            self.keys.number(&[&form[..], file, line, pattern, backend, direction, operation, label]);
        if number == self.all.len() {
            self.all.push(Site::of(kind, fields));
        }
        number as u32
    }
}

impl Site {
    fn of(kind: Kind, fields: &Fields) -> Self {
        let text = |field| fields.get(field).text();
        let label = text(Field::Label);
        let region = label.strip_suffix(REGION_SUFFIX).unwrap_or(&label);
        let or = |name: &str, fallback: &str| if name.is_empty() { fallback } else { name }.to_owned();
        let doing = |verb: &str| format!("{verb} {label}").trim_end().to_owned();
        let (name, category) = match kind {
            Kind::RankCall if text(Field::Pattern) == "external" => ("external".to_owned(), "external"),
            Kind::Call | Kind::RankCall => (or(&label, &or(&text(Field::Pattern), "call")), "skeleton"),
            Kind::External => (or(&label, "external"), "external"),
            Kind::Snapshot => (doing("snapshot"), "external"),
            Kind::Transfer => match fields.get(Field::Direction).bare() {
                b"host-to-device" => (doing("upload"), "transfer"),
                b"device-to-host" => (doing("download"), "transfer"),
                _ => (doing("transfer"), "transfer"),
            },
            Kind::Allocation => ("allocate".to_owned(), "allocation"),
            Kind::Deallocation => ("free".to_owned(), "allocation"),
            Kind::Region if fields.get(Field::Index).is_absent() => (or(region, "region"), "region"),
            Kind::Region => (or(region, "iteration"), "iteration"),
            Kind::Copy => ("copy".to_owned(), "copy"),
            Kind::ElementAccess => ("element access".to_owned(), "copy"),
            Kind::ScalarValue => ("scalar result".to_owned(), "scalar"),
            Kind::Compile => (doing("compile"), "compile"),
            Kind::VirtualContainer => (doing("group"), "virtual container"),
            Kind::Communication => (or(&text(Field::Operation), "communication"), "communication"),
        };
        let shape = match kind {
            Kind::Allocation | Kind::Deallocation | Kind::ScalarValue | Kind::VirtualContainer => {
                Shape::Instant
            }
            Kind::Copy | Kind::ElementAccess if fields.get(Field::Start).is_absent() => Shape::Instant,
            Kind::Call if text(Field::Backend) == "CUDA" => Shape::OnDevice,
            _ => Shape::Slice,
        };
        let texts = [
            ("pattern", Field::Pattern),
            ("backend", Field::Backend),
            ("direction", Field::Direction),
            ("file", Field::File),
        ];
        let mut shared: Map<String, Value> = (texts.into_iter())
            .filter(|&(_, field)| !text(field).is_empty())
            .map(|(key, field)| (key.to_owned(), text(field).into()))
            .collect();
        // A line without a file is in SkePU's headers.
        if let Some(line) = integer(fields.get(Field::Line)).filter(|_| shared.contains_key("file")) {
            shared.insert("line".to_owned(), line.into());
        }
        Self { name, category, shape, shared }
    }
}
