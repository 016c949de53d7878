//! A test's own folder, and the programs that run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Image, stderr, succeed};

pub struct Folder {
    root: TempDir,
    _turn: Option<MutexGuard<'static, ()>>,
}

/// A program that `cargo test` has built beside this test.
fn built(name: &str) -> Command {
    Command::new(std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name))
}

impl Folder {
    pub fn empty() -> Self {
        Self { root: tempfile::tempdir().unwrap(), _turn: None }
    }

    /// Waits for its turn: two windows at once on a software adapter are too slow for a double click.
    pub fn for_window() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: Some(TURN.lock().unwrap_or_else(PoisonError::into_inner)), ..Self::empty() }
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// Makes the folders on the way too.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join(name).parent().unwrap()).unwrap();
        fs::write(self.join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.join(name)).unwrap()
    }

    pub fn image(&self, name: &str) -> Image {
        Image::open(&self.join(name))
    }

    /// One of our programs, with no display.
    pub fn beside(&self, name: &str) -> Command {
        let mut command = built(name);
        command.current_dir(self.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.env("XDG_RUNTIME_DIR", self.path()).env("XDG_CONFIG_HOME", self.join("config"));
        command.env("TRACESCAPE_CACHE", self.join("cache"));
        command
    }

    /// One of the runtime's examples.
    pub fn example(&self, name: &str) -> Command {
        let mut command = built(name);
        command.current_dir(self.path()).env_remove("TRACESCAPE_TRACE").env_remove("TRACESCAPE_BACKEND");
        command
    }

    pub fn program(&self, arguments: &str) -> Command {
        let mut command = self.beside("tracescape");
        command.args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.program(arguments).output().unwrap()
    }

    /// Returns what it printed.
    pub fn succeed(&self, arguments: &str) -> String {
        succeed(&mut self.program(arguments))
    }

    /// It must exit with 1. Returns its complaint.
    pub fn fail(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status.code(), Some(1), "{arguments}: {}", stderr(&output));
        stderr(&output)
    }

    pub fn ask(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{arguments} --json"))).unwrap()
    }
}
