use std::path::PathBuf;

use clap::value_parser;
use tracescape_trace::Generator;

use super::{TRACE_EXTENSIONS, path_ending_in, terminal};

#[derive(clap::Args)]
pub struct Generate {
    /// Exactly this many slices
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=100_000_000_000))]
    events: u64,
    /// The file to write, .tscape or .json
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(TRACE_EXTENSIONS))]
    output: PathBuf,
    /// How many threads and streams
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u32).range(1..=1_000_000))]
    tracks: u32,
    /// The same seed gives the same trace
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Generate {
    pub fn run(self) -> anyhow::Result<()> {
        let mut generator = Generator::new(self.events);
        (generator.tracks, generator.seed) = (self.tracks, self.seed);
        Ok(terminal::with_progress(|progress| generator.save(&self.output, progress))?)
    }
}
