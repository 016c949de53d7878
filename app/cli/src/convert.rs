use std::path::PathBuf;

use tracescape_common::outputs;
use tracescape_core::paging;
use tracescape_core::text::has_extension;
use tracescape_formats::{Opener, lost_in_skepu, save, save_skepu, skepu_files};

use crate::options::{Input, TimeRange, bad_usage, path_ending_in};
use crate::terminal;

#[derive(clap::Args)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The file to write: .tscape, .json or .parquet
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(&tracescape_formats::output_extensions()))]
    output: PathBuf,
    /// Write a format that the extension does not tell
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    range: TimeRange,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// SkePU's JSON, for a trace of skeleton calls
    Skepu,
}

impl Convert {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.range.check();
        if self.format.is_some() && !has_extension(&self.output, &["json"]) {
            bad_usage("--format skepu writes a .json file");
        }
        let inputs = &self.input.files;
        outputs::spare_all(inputs, &self.output)?;
        let trace = terminal::read(&self.input.origin(), opener)?;
        anyhow::ensure!(
            opener.memory.is_none() || !paging::has_skipped_damage(&trace),
            "{}: not written, because its input is damaged. --in-core writes the parts that are whole",
            self.output.display()
        );
        let further = self.format.map_or(Vec::new(), |_| skepu_files(&trace, &self.output).split_off(1));
        let is_altered = !further.is_empty() || opener.time_unit.is_some() || trace.tracks().is_empty();
        outputs::spare_folder(inputs, &self.output, is_altered)?;
        let time = self.range.within(trace.duration());
        let Some(Format::Skepu) = self.format else {
            return Ok(terminal::with_progress(|progress| save(&trace, &self.output, time, progress))?);
        };
        further.iter().try_for_each(|file| outputs::spare_all(inputs, file))?;
        terminal::with_progress(|progress| save_skepu(&trace, &self.output, time, progress))?;
        let lost = lost_in_skepu(&trace);
        if !lost.is_empty() {
            terminal::warn(&format!(
                "SkePU's format cannot hold these, so they are left out: {}",
                lost.join("; ")
            ));
        }
        Ok(())
    }
}
