//! Rows that wait for a later one to tell how they are read. A pipe cannot be read twice.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

use super::cell::{Cell, Place};

/// Further ones go to a temporary file.
const BYTES_IN_MEMORY: usize = 16 << 20;

pub(super) struct Held {
    file: BufWriter<SpooledTempFile>,
    count: u64,
}

fn lost(cause: impl std::fmt::Display) -> String {
    format!("its rows cannot be kept in a temporary file: {cause}")
}

impl Held {
    pub fn new() -> Self {
        Self { file: BufWriter::new(SpooledTempFile::new(BYTES_IN_MEMORY)), count: 0 }
    }

    pub fn push(&mut self, row: &[Cell], place: Place) -> Result<(), String> {
        let bytes = postcard::to_stdvec(&(row, place)).map_err(lost)?;
        self.count += 1;
        self.file
            .write_all(&bytes.len().to_le_bytes())
            .and_then(|()| self.file.write_all(&bytes))
            .map_err(lost)
    }

    /// In the order in which they came.
    pub fn replay(
        self,
        mut read: impl FnMut(&mut [Cell], Place) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut file = BufReader::new(self.file.into_inner().map_err(|cause| lost(cause.error()))?);
        file.rewind().map_err(lost)?;
        let mut next = |bytes: &mut Vec<u8>| -> io::Result<()> {
            let mut len = [0; size_of::<usize>()];
            file.read_exact(&mut len)?;
            bytes.resize(usize::from_le_bytes(len), 0);
            file.read_exact(bytes)
        };
        let mut bytes = Vec::new();
        for _ in 0..self.count {
            next(&mut bytes).map_err(lost)?;
            let (mut row, place): (Vec<Cell>, _) = postcard::from_bytes(&bytes).map_err(lost)?;
            read(&mut row, place)?;
        }
        Ok(())
    }
}
