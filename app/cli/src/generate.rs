use std::path::PathBuf;

use clap::value_parser;
use tracescape_formats::{Generator, Halo};

use crate::options::{bad_usage, path_ending_in};
use crate::terminal;

/// Of a halo exchange, which is simulated in memory.
const MAX_MESSAGES: u64 = 200_000_000;

#[derive(clap::Args)]
pub struct Generate {
    /// Exactly this many slices; with --halo, whole iterations of at least this many
    #[arg(required_unless_present = "messages")]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=100_000_000_000))]
    events: Option<u64>,
    /// An MPI halo exchange of this many ranks, with one planted delay
    #[arg(long, value_name = "RANKS", value_parser = value_parser!(u32).range(2..=1_000_000))]
    #[arg(conflicts_with = "tracks")]
    halo: Option<u32>,
    /// With --halo, in place of --events: whole iterations of at least this many messages
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_MESSAGES))]
    #[arg(requires = "halo", conflicts_with = "events")]
    messages: Option<u64>,
    /// The file to write: .tscape, .json or .parquet
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(&tracescape_formats::output_extensions()))]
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
        let events = self.events.unwrap_or_default();
        if let Some(ranks) = self.halo {
            let rounds =
                self.messages.map_or(events.div_ceil(Halo::SLICES), |it| it.div_ceil(Halo::MESSAGES));
            if rounds * Halo::MESSAGES > MAX_MESSAGES {
                bad_usage("--halo makes at most 350,000,000 events");
            }
            let halo = Halo::new(ranks, rounds.div_ceil(ranks.into()) as u32, self.seed);
            return Ok(terminal::with_progress(|progress| halo.save(&self.output, progress))?);
        }
        let mut generator = Generator::new(events);
        (generator.tracks, generator.seed) = (self.tracks, self.seed);
        Ok(terminal::with_progress(|progress| generator.save(&self.output, progress))?)
    }
}
