use std::path::PathBuf;

use tracescape_analysis::dataflow::{Dataflow, Outline};
use tracescape_common::graph::{self, Colouring, Diagram, Shown};
use tracescape_common::theme::Look;
use tracescape_formats::Opener;

use crate::options::{Input, path_ending_in};
use crate::terminal;

#[derive(clap::Args)]
pub struct Graph {
    #[command(flatten)]
    input: Input,
    /// The file to write, .svg or .dot
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(graph::EXTENSIONS))]
    output: PathBuf,
    /// Open every region, however large the picture gets
    #[arg(long)]
    open_all: bool,
    #[arg(long, value_enum, default_value = "name")]
    colour: Colouring,
    #[command(flatten)]
    shown: Shown,
}

impl Graph {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        tracescape_common::outputs::spare_named(&self.input.files, &self.output)?;
        let trace = &terminal::read(&self.input.origin(), opener)?;
        let dataflow = terminal::with_progress(|progress| Dataflow::of(trace, progress))?;
        dataflow.warnings().iter().for_each(|warning| terminal::warn(warning));
        let outline = &terminal::with_progress(|progress| Outline::of(trace, &dataflow, progress))?;
        anyhow::ensure!(
            !outline.parts.is_empty(),
            "{}: it has no skeleton calls to make a graph of",
            self.input.origin().name()
        );
        let open =
            if self.open_all { graph::regions(outline).collect() } else { Shown::at_first(outline).open };
        let diagram = Diagram::new(outline, &Shown { open, ..self.shown });
        if diagram.omitted > 0 {
            terminal::warn(&format!(
                "Parts with the least time are left out of crowded regions: {}",
                diagram.omitted
            ));
        }
        terminal::check_traces()?;
        Ok(graph::save(&self.output, outline, &diagram, self.colour, Look::default())?)
    }
}
