use std::path::PathBuf;

use clap::value_parser;
use tracescape_formats::{Generator, Halo, Like};

use crate::options::{bad_usage, path_ending_in};
use crate::terminal;

/// Of a halo exchange, which is simulated in memory.
const MAX_MESSAGES: u64 = 200_000_000;

/// More would pass the limit on the bytes of names.
const MAX_UNIQUE_NAMES: u64 = 5_000_000;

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
    /// As dense in flows, arguments, counters and names as a real trace of this kind: training or mpi
    #[arg(long, value_name = "KIND", conflicts_with = "halo")]
    like: Option<Like>,
    /// With --like: give each slice a name of its own
    #[arg(long, requires = "like")]
    unique_names: bool,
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
        if self.unique_names && events > MAX_UNIQUE_NAMES {
            bad_usage("--unique-names makes at most 5,000,000 events");
        }
        let mut generator = Generator::new(events);
        (generator.tracks, generator.seed) = (self.tracks, self.seed);
        (generator.like, generator.unique_names) = (self.like, self.unique_names);
        Ok(terminal::with_progress(|progress| generator.save(&self.output, progress))?)
    }
}
