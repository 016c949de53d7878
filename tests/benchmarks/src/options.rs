//! The options of the command line.

use std::path::PathBuf;

use clap::value_parser;

#[derive(clap::Args)]
pub struct Options {
    /// The program to measure [default: the tracescape beside this one]
    #[arg(long, value_name = "FILE")]
    pub program: Option<PathBuf>,
    /// Where the inputs lie while they are in use [default: the target folder]
    #[arg(long)]
    pub folder: Option<PathBuf>,
    /// A program that loads the file it is given, and prints JSON with load_ms, peak_rss_bytes and
    /// slices [default: $TRACESCAPE_PEER]
    #[arg(long, value_name = "COMMAND")]
    pub peer: Option<PathBuf>,
    /// A Python that has DuckDB, which tables, filters and Parquet are measured against
    #[arg(long, value_name = "PYTHON")]
    pub duckdb: Option<PathBuf>,
    /// A Python that has xprof and NAG-PyPOP, which XPlane and Paraver are measured against
    #[arg(long, value_name = "PYTHON")]
    pub readers: Option<PathBuf>,
    /// Import this PyTorch trace's events over and over, not generated ones. Plain or gzip
    #[arg(long, value_name = "FILE")]
    pub pytorch: Option<PathBuf>,
    /// Leave out the lengths above N events
    #[arg(long, value_name = "N", default_value_t = 1_000_000_000, value_parser = value_parser!(u64).range(10_000..))]
    pub largest: u64,
    /// Make the other parts' inputs N times smaller
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..=1000))]
    pub scale_down: u64,
    /// The folder that holds performance.md
    #[arg(long, value_name = "FOLDER", default_value = "docs")]
    pub docs: PathBuf,
    /// Only print the figures, and leave the docs alone
    #[arg(long)]
    pub print: bool,
}
