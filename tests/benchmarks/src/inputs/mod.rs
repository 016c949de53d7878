//! The files that are measured. Each is deleted when its handle is dropped.

pub mod formats;
pub mod halo;
pub mod pytorch;
pub mod repeat;
pub mod shapes;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::{Builder, TempDir, TempPath};

pub struct Scratch(TempDir);

impl Scratch {
    pub fn inside(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)
            .and_then(|()| Builder::new().prefix("scale-").tempdir_in(folder))
            .map(Self)
            .with_context(|| format!("making a folder in {}", folder.display()))
    }

    pub fn folder(&self) -> Result<TempDir> {
        Ok(TempDir::new_in(&self.0)?)
    }

    pub fn file(&self, suffix: &str) -> Result<TempPath> {
        Ok(Builder::new().prefix("trace-").suffix(suffix).tempfile_in(&self.0)?.into_temp_path())
    }

    pub fn write(&self, suffix: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<TempPath> {
        let path = self.file(suffix)?;
        let mut out = BufWriter::with_capacity(1 << 20, File::create(&path)?);
        fill(&mut out)?;
        // Or the kernel would write it out during the measurement.
        out.into_inner()?.sync_all()?;
        Ok(path)
    }

    pub fn gzip(&self, file: &Path) -> Result<TempPath> {
        self.write(".json.gz", |out| {
            let mut encoder = GzEncoder::new(out, Compression::default());
            io::copy(&mut File::open(file)?, &mut encoder)?;
            Ok(encoder.try_finish()?)
        })
    }
}

pub fn size_of_file(file: &Path) -> Result<f64> {
    Ok(fs::metadata(file)?.len() as f64)
}
