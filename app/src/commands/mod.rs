//! The commands that need a graphics adapter, but no window.

mod bench;
mod bench_dataflow;
mod bench_workbench;
mod cells;
mod render;
mod report;
mod scene;

use tracescape_cli::options::Limits;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Headless(tracescape_cli::Command),
    /// Draw the window's scene to a PNG, without a display
    Render(render::Render),
    /// Read the aggregation back from the GPU
    Cells(cells::Cells),
    /// Fly a fixed path through a trace, and time it
    Bench(bench::Bench),
}

impl Command {
    pub fn run(self, limits: &Limits) -> anyhow::Result<()> {
        let opener = || limits.opener(&limits.corrections());
        match self {
            Self::Headless(tracescape_cli::Command::Report(command)) => report::run(&command, &opener()),
            Self::Headless(command) => command.run(limits),
            Self::Render(command) => command.run(&opener()),
            Self::Cells(command) => command.run(&opener()),
            Self::Bench(command) => command.run(&opener()),
        }
    }
}
