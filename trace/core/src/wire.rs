//! Values as they cross the line to another machine.
//!
//! This is borsh and not serde, whose attributes shape the JSON and leave out what the window needs.
//! Both ends are built from the same source, so nothing here is a stable format.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::Mutex;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::Error;
use crate::compression::{compress, decompress};
use crate::memory::locked;

pub trait Wire: BorshSerialize + BorshDeserialize {}

impl<T: BorshSerialize + BorshDeserialize> Wire for T {}

pub fn pack(value: &(impl BorshSerialize + ?Sized)) -> Result<Vec<u8>, Error> {
    Ok(compress(&borsh::to_vec(value).map_err(|cause| Error::write("a message", cause))?))
}

pub fn unpack<T: BorshDeserialize>(bytes: &[u8]) -> Result<T, Error> {
    let plain = decompress(bytes, usize::MAX).ok_or(io::ErrorKind::InvalidData.into());
    plain.and_then(|plain| borsh::from_slice(&plain)).map_err(|cause| Error::read("a message", cause))
}

/// For one of the program's own phrases, of which there are few. Each is leaked once.
pub fn lasting(phrase: String) -> &'static str {
    static PHRASES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut phrases = locked(&PHRASES);
    phrases.get(&*phrase).copied().unwrap_or_else(|| {
        let phrase = &*phrase.leak();
        phrases.insert(phrase);
        phrase
    })
}

pub fn word(reader: &mut impl Read) -> io::Result<&'static str> {
    String::deserialize_reader(reader).map(lasting)
}

pub fn words(reader: &mut impl Read) -> io::Result<Vec<&'static str>> {
    Ok(Vec::deserialize_reader(reader)?.into_iter().map(lasting).collect())
}
