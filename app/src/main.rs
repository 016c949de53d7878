//! The `tracescape` program: a window, and commands that need none.
//!
//! `scene` and `overlay` are plain functions on plain data, shared by both. Only `window` and
//! `panels` know of Bevy.

mod actions;
mod calls;
mod cli;
mod fonts;
mod graph;
mod outputs;
mod overlay;
mod panels;
mod scene;
mod settings;
mod sheet;
mod snapshot;
mod sources;
mod text_file;
mod theme;
mod views;
mod window;
mod workspace;

use tracescape_trace::workbench::text;

fn main() -> std::process::ExitCode {
    cli::run()
}
