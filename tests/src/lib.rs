//! Runs the built `tracescape` program as a user would.

pub mod window;
mod xdnd;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// The program that `cargo test` built beside this test, with no display.
pub fn program(folder: &Path) -> Command {
    let test = std::env::current_exe().unwrap();
    let mut command = Command::new(test.ancestors().nth(2).unwrap().join("tracescape"));
    command.current_dir(folder).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command.env("XDG_RUNTIME_DIR", folder).env("XDG_CONFIG_HOME", folder.join("config"));
    command.env("TRACESCAPE_CACHE", folder.join("cache"));
    command
}

/// One of the runtime's examples, which `cargo test` has built too.
pub fn example(folder: &Path, name: &str) -> Command {
    let mut command = Command::new(Path::new(program(folder).get_program()).with_file_name(name));
    command.current_dir(folder).env_remove("TRACESCAPE_TRACE").env_remove("TRACESCAPE_BACKEND");
    command
}

pub fn run(folder: &Path, arguments: &str) -> Output {
    program(folder).args(arguments.split(' ')).output().unwrap()
}

/// Returns what it printed.
pub fn succeed(folder: &Path, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn ask(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&succeed(folder, &format!("{arguments} --json"))).unwrap()
}

#[derive(PartialEq)]
pub struct Image {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    pub fn open(path: &Path) -> Self {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        Self { width, pixels: bytes.as_chunks().0.to_vec() }
    }

    /// The places of the pixels that have a hue: data, not text or ground.
    pub fn coloured(&self) -> impl Iterator<Item = (usize, usize)> {
        let has_hue = |pixel: &[u8; 3]| pixel.iter().max().unwrap() - pixel.iter().min().unwrap() > 50;
        self.pixels
            .iter()
            .enumerate()
            .filter(move |(_, pixel)| has_hue(pixel))
            .map(|(index, _)| (index % self.width, index / self.width))
    }

    /// The share of the pixels that differ.
    pub fn difference(&self, other: &Self) -> f64 {
        self.pixels.iter().zip(&other.pixels).filter(|(a, b)| a != b).count() as f64
            / self.pixels.len() as f64
    }
}
