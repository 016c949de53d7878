//! One event's members, still as text.

use tracescape_core::Nanos;
use tracescape_core::model::CLOCK_RANGE;

use crate::import::json::{Raw, Scanner, Stop, scaled};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Call,
    External,
    Transfer,
    Allocation,
    Deallocation,
    Region,
    Copy,
    ElementAccess,
    ScalarValue,
    Compile,
    Snapshot,
    VirtualContainer,
    Communication,
    RankCall,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Type,
    Label,
    File,
    Line,
    Pattern,
    Backend,
    Direction,
    Operation,
    Time,
    Start,
    End,
    Object,
    Objects,
    Source,
    Elements,
    Elementwise,
    Proxies,
    Scalars,
    Outputs,
    Parameters,
    Value,
    Region,
    RegionDepth,
    RegionEnd,
    Index,
    Seq,
    Signature,
    Mpi,
    Other,
}

impl Field {
    fn of(key: &[u8]) -> Self {
        match key {
            b"type" => Self::Type,
            b"label" => Self::Label,
            b"file" => Self::File,
            b"line" => Self::Line,
            b"pattern" => Self::Pattern,
            b"backend" => Self::Backend,
            b"direction" => Self::Direction,
            b"operation" => Self::Operation,
            b"time" => Self::Time,
            b"start" => Self::Start,
            b"end" => Self::End,
            b"object_id" => Self::Object,
            b"object_ids" => Self::Objects,
            b"source" => Self::Source,
            b"elements" => Self::Elements,
            b"elwise_inputs" => Self::Elementwise,
            b"proxy_inputs" => Self::Proxies,
            b"scalar_inputs" => Self::Scalars,
            b"outputs" => Self::Outputs,
            b"parameters" => Self::Parameters,
            b"value" => Self::Value,
            b"region" => Self::Region,
            b"region_depth" => Self::RegionDepth,
            b"region_end" => Self::RegionEnd,
            b"index" => Self::Index,
            b"seq" => Self::Seq,
            b"signature" => Self::Signature,
            b"mpi" => Self::Mpi,
            _ => Self::Other,
        }
    }
}

pub(super) struct Member<'a> {
    pub field: Field,
    pub key: Raw<'a>,
    pub value: Raw<'a>,
}

pub(super) struct Fields<'a> {
    pub all: Vec<Member<'a>>,
    known: [Raw<'a>; Field::Other as usize + 1],
}

impl<'a> Fields<'a> {
    pub fn scan(scanner: &mut Scanner<'a>) -> Result<Self, Stop> {
        let mut fields = Self { all: Vec::with_capacity(20), known: Default::default() };
        while let Some(key) = scanner.joint(fields.all.is_empty())? {
            let (field, value) = (Field::of(key.bare()), scanner.value()?);
            fields.known[field as usize] = value;
            fields.all.push(Member { field, key, value });
        }
        Ok(fields)
    }

    pub fn get(&self, field: Field) -> Raw<'a> {
        self.known[field as usize]
    }

    pub fn kind(&self) -> Option<Kind> {
        Some(match self.get(Field::Type).bare() {
            b"skeleton_call" => Kind::Call,
            b"external" => Kind::External,
            b"transfer" => Kind::Transfer,
            b"allocation" => Kind::Allocation,
            b"deallocation" => Kind::Deallocation,
            b"region" => Kind::Region,
            b"copy" => Kind::Copy,
            b"element_access" => Kind::ElementAccess,
            b"scalar_value" => Kind::ScalarValue,
            b"kernel_compile" => Kind::Compile,
            b"snapshot" => Kind::Snapshot,
            b"virtual_container" => Kind::VirtualContainer,
            b"communication" | b"rank_communication" => Kind::Communication,
            b"rank_call" => Kind::RankCall,
            _ => return None,
        })
    }

    /// Its start and end, which are the same if it has only a `time`.
    pub fn times(&self) -> Option<(Nanos, Nanos)> {
        let [start, end] =
            if self.get(Field::Start).is_absent() { [Field::Time; 2] } else { [Field::Start, Field::End] };
        Some((nanos(self.get(start))?, nanos(self.get(end))?)).filter(|(start, end)| start <= end)
    }
}

pub(super) fn integer(value: Raw) -> Option<i64> {
    scaled(value.bare(), 0)
}

pub(super) fn nanos(micros: Raw) -> Option<Nanos> {
    scaled(micros.bare(), 3).filter(|time| CLOCK_RANGE.contains(time))
}
