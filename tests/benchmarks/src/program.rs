//! The commands of the built `tracescape`, and their JSON.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;
use tempfile::{TempDir, TempPath};

use crate::inputs::Scratch;
use crate::meter::{self, Cost};

pub const VIEW_NAMES: [&str; 2] = ["2D", "3D"];

#[derive(Deserialize)]
pub struct Bench {
    pub adapter: String,
    pub slices: u64,
    pub open_ms: f64,
    pub first_picture_ms: f64,
    pub peak_rss_bytes: f64,
    pub frame_ms: BothViews,
    /// Only for a trace with skeleton calls.
    pub explain_ms: Option<f64>,
    pub graph_frame_ms: Option<f64>,
    /// Only in logical time.
    pub structure_ms: Option<f64>,
    pub staging_ms: Option<f64>,
    pub workbench: Option<Workbench>,
    views: Views,
}

#[derive(Deserialize)]
pub struct Workbench {
    pub name_filter: Repaint,
    pub duration_filter: Repaint,
    pub table_ms: f64,
    pub bare_pass_ms: f64,
    pub frame_beside_table_ms: f64,
    pub ranges: Ranges,
}

#[derive(Deserialize)]
pub struct Ranges {
    pub table_ms: f64,
    pub flame_ms: f64,
    pub utilisation_ms: f64,
}

#[derive(Deserialize)]
pub struct Repaint {
    pub ms: f64,
    pub longest_frame_ms: f64,
}

#[derive(Deserialize)]
pub struct BothViews {
    pub p99: f64,
}

#[derive(Deserialize)]
struct Views {
    #[serde(rename = "2d")]
    flat: View,
    #[serde(rename = "3d")]
    solid: View,
}

#[derive(Deserialize)]
pub struct View {
    pub p50: f64,
    pub p99: f64,
    pub overview: f64,
    pub complete: f64,
}

impl Bench {
    /// In the order of [`VIEW_NAMES`].
    pub fn views(&self) -> [&View; 2] {
        [&self.views.flat, &self.views.solid]
    }
}

#[derive(Deserialize)]
struct Info {
    slices: u64,
}

pub struct Program {
    path: PathBuf,
    /// Stands in for the user's cache and settings, which are neither read nor changed.
    home: TempDir,
}

impl Program {
    pub fn new(path: &Path, scratch: &Scratch) -> Result<Self> {
        ensure!(path.is_file(), "there is no program {}", path.display());
        Ok(Self { path: std::path::absolute(path)?, home: scratch.folder()? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn cache(&self) -> PathBuf {
        self.home.path().join("cache")
    }

    pub fn command(&self) -> Command {
        self.isolated(&self.path)
    }

    /// The same with the aids of the window tests. It is built beside the program.
    pub fn probe(&self) -> Command {
        self.isolated(&self.path.with_file_name(tracescape_tests::window::PROBE))
    }

    fn isolated(&self, path: &Path) -> Command {
        let mut command = Command::new(path);
        command.env("TRACESCAPE_CACHE", self.cache()).env("XDG_CONFIG_HOME", self.home.path().join("config"));
        command
    }

    pub fn generate(&self, scratch: &Scratch, events: u64, options: &[&str]) -> Result<TempPath> {
        self.generate_with(scratch, &[&["--events", &events.to_string()], options].concat())
    }

    pub fn generate_with(&self, scratch: &Scratch, options: &[&str]) -> Result<TempPath> {
        Ok(self.generate_at_a_cost(scratch, options)?.0)
    }

    /// Like PyTorch's.
    pub fn training(&self, scratch: &Scratch, events: u64, options: &[&str]) -> Result<(TempPath, Cost)> {
        self.generate_at_a_cost(
            scratch,
            &[&["--like", "training", "--events", &events.to_string()], options].concat(),
        )
    }

    fn generate_at_a_cost(&self, scratch: &Scratch, options: &[&str]) -> Result<(TempPath, Cost)> {
        let file = scratch.file(".tscape")?;
        let cost = meter::cost(self.command().args(["generate", "-o"]).arg(&file).args(options))?;
        Ok((file, cost))
    }

    /// With default settings, but for the `words`.
    pub fn run(&self, words: &[&str], file: &Path) -> Result<(serde_json::Value, Cost)> {
        meter::measure(self.command().args(words).arg(file).arg("--json"))
    }

    pub fn convert(&self, from: &Path, to: &Path) -> Result<Cost> {
        meter::cost(self.command().args(["convert", "--no-cache", "-o"]).arg(to).arg(from))
    }

    pub fn bench(&self, file: &Path, options: &[&str]) -> Result<Bench> {
        Ok(meter::measure(self.command().arg("bench").arg(file).args(options).arg("--json"))?.0)
    }

    /// Returns the number of slices.
    pub fn info(&self, file: &Path, options: &[&str]) -> Result<(u64, Cost)> {
        let (info, cost): (Info, Cost) =
            meter::measure(self.command().arg("info").arg(file).args(options).arg("--json"))?;
        Ok((info.slices, cost))
    }

    /// With its import, and no cache.
    pub fn analyse(&self, kind: &str, file: &Path) -> Result<(serde_json::Value, Cost)> {
        meter::measure(self.command().args(["analyze", kind, "--no-cache", "--json"]).arg(file))
    }

    /// Fails unless it finds `slices`: a fast import that loses events is no result.
    pub fn import(&self, file: &Path, options: &[&str], slices: u64) -> Result<Cost> {
        let (found, cost) = self.info(file, options)?;
        ensure!(found == slices, "info {} found {found} slices, not {slices}", options.join(" "));
        Ok(cost)
    }
}
