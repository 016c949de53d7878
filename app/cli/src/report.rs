use std::path::PathBuf;
use std::sync::Arc;

use tracescape_common::origin::Origin;
use tracescape_common::outputs;
use tracescape_common::page::{Draw, Page};
use tracescape_formats::Opener;

use crate::options::{Input, bad_usage, path_ending_in};
use crate::terminal;

#[derive(clap::Args)]
pub struct Report {
    #[command(flatten)]
    pub input: Input,
    /// The page to write
    #[arg(short, long, value_name = "OUT.html", value_parser = path_ending_in(&["html", "htm"]))]
    output: PathBuf,
    /// A later run, whose difference it shows too. Repeat it for a run of several files
    #[arg(long, value_name = "FILE")]
    compare: Vec<PathBuf>,
    /// Quote the source code around each finding. A folder says where else to look for it
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, require_equals = true)]
    sources: Option<Option<PathBuf>>,
}

impl Report {
    pub fn run(&self, opener: &Opener, draw: Option<Draw>) -> anyhow::Result<()> {
        let sources = self.sources.as_ref().map(Option::as_deref);
        if let Some(folder) = sources.flatten().filter(|folder| !folder.is_dir()) {
            bad_usage(&format!("--sources: {} is no folder", folder.display()));
        }
        outputs::spare_named(&[&self.input.files[..], &self.compare].concat(), &self.output)?;
        let (first, second) = (self.input.origin(), Origin::Files(self.compare.clone()));
        let read = |origin| terminal::read(origin, opener).map(|trace| (origin, Arc::new(trace)));
        let page = Page {
            run: read(&first)?,
            second: (!self.compare.is_empty()).then(|| read(&second)).transpose()?,
            draw,
            sources,
        };
        terminal::with_progress(|progress| page.save(&self.output, progress))
    }
}
