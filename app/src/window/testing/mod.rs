//! Hidden flags, by which the window tests see into the real app and shake it.

mod monkey;
mod sabotage;
mod status_file;
mod whims;

use std::path::PathBuf;

use bevy::prelude::*;

#[derive(clap::Args)]
pub struct TestAids {
    /// Keep the window's state in this file, as JSON
    #[arg(long, hide = true)]
    status_file: Option<PathBuf>,
    /// Act at random from this seed, and then quit
    #[arg(long, hide = true, requires = "monkey_folder")]
    monkey: Option<u64>,
    /// The files that the monkey opens. It exports to this folder too
    #[arg(long, hide = true)]
    monkey_folder: Option<PathBuf>,
    /// Let F8, F9 and F10 destroy the graphics device
    #[arg(long, hide = true)]
    sabotage: bool,
}

impl TestAids {
    pub(super) fn has_monkey(&self) -> bool {
        self.monkey.is_some()
    }

    pub(super) fn add_to(self, app: &mut App) {
        if let Some(path) = self.status_file {
            app.add_plugins(status_file::StatusFile(path));
        }
        if let Some((seed, folder)) = self.monkey.zip(self.monkey_folder) {
            app.insert_resource(monkey::Monkey::new(seed, folder)).add_plugins(monkey::plugin);
        }
        if self.sabotage {
            app.add_plugins(sabotage::plugin);
        }
    }
}
