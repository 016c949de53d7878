use std::path::PathBuf;

use tracescape_trace::analysis::dataflow::{Dataflow, Outline};
use tracescape_trace::paging::Opener;

use super::{Input, path_ending_in, terminal};
use crate::graph::{self, Colouring, Diagram, Shown};
use crate::theme::Look;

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
    /// Show transfers between host and GPU
    #[arg(long)]
    transfers: bool,
    /// Show where containers are made
    #[arg(long)]
    allocations: bool,
    /// Leave out the dependences through scalars
    #[arg(long)]
    without_scalars: bool,
    /// Show where a call overwrites what another used
    #[arg(long)]
    anti_dependences: bool,
}

impl Graph {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        crate::outputs::spare_named(&self.input.files, &self.output)?;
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
        let diagram = Diagram::new(
            outline,
            &Shown {
                open,
                transfers: self.transfers,
                allocations: self.allocations,
                without_scalars: self.without_scalars,
                anti_dependences: self.anti_dependences,
            },
        );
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
