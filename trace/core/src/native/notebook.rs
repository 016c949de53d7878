//! Values by key in the frames of a file, for the cache. Any one is read without the others.

use std::hash::Hash;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Writer;
use super::frame::{Kind, TAIL, TAIL_LEN};
use super::paged_file::PagedFile;
use crate::compression::{decode, encode};

const VALUE: Kind = *b"VALU";
const KEYS: Kind = *b"KEYS";

#[derive(Debug)]
pub(crate) struct Notebook<K> {
    file: PagedFile,
    offsets: FxHashMap<K, u64>,
}

impl<K: Copy + Eq + Hash + Serialize + DeserializeOwned> Notebook<K> {
    pub fn write(out: &mut dyn Write, values: impl Iterator<Item = (K, Vec<u8>)>) -> io::Result<()> {
        let mut writer = Writer::new(out)?;
        let offsets = values.map(|(key, value)| Ok((key, writer.frame(VALUE, &value)?.start)));
        let offsets = encode(&offsets.collect::<io::Result<Vec<_>>>()?);
        let keys = writer.frame(KEYS, &offsets)?;
        writer.frame(TAIL, &keys.start.to_le_bytes()).map(drop)
    }

    pub fn open(path: &Path) -> Option<Self> {
        let file = PagedFile::open(path, &Arc::default())?;
        let keys = file
            .frame(file.len.checked_sub(TAIL_LEN as u64)?, None, |_, tail| tail.first_chunk().copied())
            .ok()?;
        let offsets =
            file.frame(u64::from_le_bytes(keys), None, |_, keys| decode::<Vec<(K, u64)>>(keys)).ok()?;
        Some(Self { file, offsets: offsets.into_iter().collect() })
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.offsets.keys().copied()
    }

    pub fn has(&self, key: &K) -> bool {
        self.offsets.contains_key(key)
    }

    pub fn get(&self, key: &K) -> Option<Vec<u8>> {
        self.file.frame(*self.offsets.get(key)?, None, |_, value| Some(value.to_vec())).ok()
    }
}
