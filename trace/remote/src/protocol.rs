//! What the two programs say to each other: a line of greeting, and then frames of a length and a value.

use std::io::{self, Read};

use borsh::{BorshDeserialize, BorshSerialize};

/// It begins the greeting, and so ends whatever the far side's login scripts print.
pub const GREETING: &str = "tracescape serves ";
/// The number of the call that opens the trace.
pub const OPENING: u64 = 0;

/// Both ends need the same.
pub fn edition() -> String {
    let hashes = [tracescape_core::WIRE_HASH, tracescape_analysis::WIRE_HASH].map(|hash| &hash[..6]);
    format!("{} ({})", env!("CARGO_PKG_VERSION"), hashes.concat())
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Opening {
    pub paths: Vec<Vec<u8>>,
    /// Packed.
    pub corrections: Option<Vec<u8>>,
    pub time_unit: Option<String>,
    pub memory: Option<u64>,
    pub uses_cache: bool,
    /// After a dropped link, the fingerprint of the outline that the near side has.
    pub known: Option<u64>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Welcome {
    pub fingerprint: u64,
    /// Packed. It is empty after a dropped link.
    pub outline: Vec<u8>,
    pub faults: Vec<String>,
}

/// The far side answers each with its number and a [`Reply`](tracescape_core::line::Reply).
#[derive(BorshSerialize, BorshDeserialize)]
pub enum Order {
    Open(Opening),
    Call { number: u64, procedure: String, question: Vec<u8> },
    Cancel(u64),
}

pub fn frame(value: &impl BorshSerialize) -> io::Result<Vec<u8>> {
    let body = borsh::to_vec(value)?;
    Ok([&(body.len() as u64).to_le_bytes(), &body[..]].concat())
}

pub fn read<T: BorshDeserialize>(input: &mut impl Read) -> io::Result<T> {
    let (len, mut body) = (u64::deserialize_reader(input)?, Vec::new());
    input.take(len).read_to_end(&mut body)?;
    borsh::from_slice(&body)
}
