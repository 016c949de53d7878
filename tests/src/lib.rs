//! Runs the built `tracescape` program as a user would.

pub mod cluster;
mod folder;
pub mod window;
mod xdnd;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};

pub use folder::Folder;

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../trace/tests/golden").join(name)
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Returns what it printed.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", stderr(&output));
    String::from_utf8(output.stdout).unwrap()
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
        self.difference_beyond(other, 0)
    }

    /// The same, by more than `tolerance` in some channel.
    pub fn difference_beyond(&self, other: &Self, tolerance: u8) -> f64 {
        let is_alike =
            |(a, b): &(&[u8; 3], &[u8; 3])| a.iter().zip(*b).all(|(a, b)| a.abs_diff(*b) <= tolerance);
        1.0 - self.pixels.iter().zip(&other.pixels).filter(is_alike).count() as f64
            / self.pixels.len().max(other.pixels.len()) as f64
    }
}
