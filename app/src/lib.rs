//! The `tracescape` program: the Bevy plugins that join the scene and the panels into a window, and
//! the commands that draw. It is a library only so that the window tests can add plugins of their own.

mod commands;
pub mod window;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use bevy::app::App;
use clap::{CommandFactory, Parser};
use tracescape_cli::options::parse_recording;
use tracescape_cli::options::parse_view_file;
use tracescape_cli::options::{Input, Limits, TimeRange, bad_usage};
use tracescape_cli::reference::Reference;
use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_ui::actions::{Action, ViewsAction};
use tracescape_ui::workspace::Workspace;

/// A viewer for huge traces of parallel programs. Without a command, opens the window.
#[derive(Parser)]
#[command(name = "tracescape", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<commands::Command>,
    /// Trace files, or a folder of them, to open as one trace; or a saved workspace. They may be HOST:PATH or
    /// http(s):// addresses
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Open a built-in run
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "files")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "cnn")]
    demo: Option<Demo>,
    /// Open this run beside it, and compare the two. Repeat it for a run of several files
    #[arg(long, value_name = "FILE")]
    compare: Vec<PathBuf>,
    /// The view to open on, as "Copy this view" gives it
    #[arg(long, value_name = "VIEW", value_parser = |word: &str| Workspace::shown(word).map(Box::new))]
    show: Option<Box<Workspace>>,
    #[command(flatten)]
    range: TimeRange,
    /// Record a trace of the window itself, and write it to this file on F4 or on quitting
    #[arg(long, value_name = "OUT", value_parser = parse_recording)]
    record: Option<PathBuf>,
    /// The folder that the source browser may read the program's files from
    #[arg(long, value_name = "FOLDER")]
    sources: Option<PathBuf>,
    /// A file of views to show, which is read again whenever it is saved
    #[arg(long = "view", value_name = "FILE.ron", value_parser = parse_view_file)]
    views: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    reference: Reference,
}

/// `extend` may add to the window before it opens.
pub fn run(arguments: impl IntoIterator<Item = OsString>, extend: impl FnOnce(&mut App)) -> ExitCode {
    // Mesa looks for a Wayland display, and libwayland prints an error if it has nowhere to look.
    #[cfg(target_os = "linux")]
    if ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"]
        .iter()
        .all(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()))
    {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("WAYLAND_DISPLAY", window::NO_WAYLAND) };
    }
    let cli = Cli::parse_from(arguments);
    if cli.command.is_some()
        && (cli.demo.is_some()
            || cli.show.is_some()
            || cli.range.is_given()
            || cli.record.is_some()
            || cli.sources.is_some()
            || !cli.views.is_empty()
            || !cli.files.is_empty()
            || !cli.compare.is_empty())
    {
        bad_usage("a command's files and options come after its name");
    }
    if !cli.compare.is_empty() && cli.demo.is_none() && cli.files.is_empty() {
        bad_usage("--compare needs a first run too: tracescape A --compare B");
    }
    if cli.show.is_some() && cli.demo.is_none() && cli.files.is_empty() {
        bad_usage("--show needs its trace too: tracescape FILE --show VIEW");
    }

    cli.range.check();
    tracescape_cli::run(|| match cli.command {
        _ if cli.reference.is_wanted() => cli.reference.print(Cli::command()),
        Some(command) => command.run(&cli.limits),
        None => window::run(cli.start(), extend),
    })
}

impl Cli {
    fn start(self) -> window::Start {
        let corrections = self.limits.corrections();
        let opener = self.limits.opener(&corrections);
        let inputs = [&self.files[..], &self.compare].concat();
        if let Some(Err(error)) =
            self.record.as_ref().map(|path| tracescape_common::outputs::spare_named(&inputs, path))
        {
            bad_usage(&error.to_string());
        }
        let input = Input { files: self.files, demo: self.demo };
        // The last to be used is shown.
        let mut actions: Vec<Action> =
            self.views.into_iter().rev().map(ViewsAction::Use).map(Action::Views).collect();
        actions
            .extend((input.demo.is_some() || !input.files.is_empty()).then(|| Action::Open(input.origin())));
        actions
            .extend((!self.compare.is_empty()).then_some(Action::CompareWith(Origin::Files(self.compare))));
        window::Start {
            opener,
            corrections,
            actions,
            shown: self.show.map(|view| *view),
            range: Some(self.range).filter(TimeRange::is_given),
            record: self.record,
            sources: self.sources,
        }
    }
}
