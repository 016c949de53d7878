use std::path::PathBuf;
use tracescape_trace::paging::Opener;

use super::{Input, TRACE_EXTENSIONS, TimeRange, bad_usage, path_ending_in, terminal};
use crate::text::has_extension;

#[derive(clap::Args)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The file to write: .tscape, .json or .parquet
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(TRACE_EXTENSIONS))]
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
        let trace = terminal::read(&self.input.origin(), opener)?;
        let time = self.range.within(trace.duration());
        let save = match self.format {
            Some(Format::Skepu) => tracescape_trace::save_skepu,
            None => tracescape_trace::save,
        };
        Ok(terminal::with_progress(|progress| save(&trace, &self.output, time, progress))?)
    }
}
