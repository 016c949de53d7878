//! Where a trace comes from.

use std::path::PathBuf;

use tracescape_core::{Error, Progress, Trace};
use tracescape_formats::{Opened, Opener};
use tracescape_remote::Address;

use crate::demo::Demo;

/// Gets what a slow import has so far.
pub type Preview<'a, T> = Option<&'a (dyn Fn(T) + Sync)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Files(Vec<PathBuf>),
    Demo(Demo),
}

impl Origin {
    pub fn name(&self) -> String {
        let name = match self {
            Self::Files(files) => files.first().map(|first| Address::of(first).name()).unwrap_or_default(),
            Self::Demo(demo) => demo.name().into(),
        };
        match self.files().len() {
            0 | 1 => name,
            count => format!("{name} and {} more", count - 1),
        }
    }

    /// With its host, if it lies on another.
    pub fn title(&self) -> String {
        let host = self.files().first().and_then(|first| Address::of(first).host());
        host.map_or_else(|| self.name(), |host| format!("{host}:{}", self.name()))
    }

    /// The same wherever the program's working folder is.
    pub fn absolute(&self) -> Self {
        let absolute = |file: &PathBuf| {
            std::path::absolute(Some(file).filter(|file| Address::of(file).is_local())?).ok()
        };
        match self {
            Self::Files(files) => {
                Self::Files(files.iter().map(|file| absolute(file).unwrap_or(file.clone())).collect())
            }
            Self::Demo(demo) => Self::Demo(*demo),
        }
    }

    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Files(files) => files,
            Self::Demo(_) => &[],
        }
    }

    pub fn read(
        &self,
        opener: &Opener,
        preview: Preview<Trace>,
        progress: &Progress,
    ) -> Result<Opened, Error> {
        match self {
            Self::Files(files) => tracescape_remote::open(opener, files, preview, progress),
            Self::Demo(demo) => demo
                .read(preview, progress)
                .map(|trace| Opened { trace: opener.corrected(trace), to_cache: None }),
        }
    }
}
