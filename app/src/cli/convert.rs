use std::path::PathBuf;
use tracescape_trace::paging::Opener;

use super::{Input, TRACE_EXTENSIONS, TimeRange, path_ending_in, terminal};

#[derive(clap::Args)]
pub struct Convert {
    #[command(flatten)]
    input: Input,
    /// The file to write, .tscape or .json
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(TRACE_EXTENSIONS))]
    output: PathBuf,
    #[command(flatten)]
    range: TimeRange,
}

impl Convert {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.range.check();
        let trace = terminal::read(&self.input.origin(), opener)?;
        let time = self.range.within(trace.duration());
        Ok(terminal::with_progress(|progress| tracescape_trace::save(&trace, &self.output, time, progress))?)
    }
}
