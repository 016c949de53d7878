//! Labelled images of digits: drawn here, or read from MNIST's files.

use std::io::Read;
use std::path::Path;

use anyhow::Context;
use tracescape_runtime::{Tensor3, Vector};

use super::{BATCH, Batch, CLASSES, IMAGE};

const AREA: usize = IMAGE * IMAGE;

/// A seven-segment display: each segment's centre and half size, and the digits that light it.
const SEGMENTS: [([f32; 2], [f32; 2], &[u8]); 7] = [
    ([0.0, -2.0], [1.0, 0.0], &[0, 2, 3, 5, 6, 7, 8, 9]),
    ([0.0, 0.0], [1.0, 0.0], &[2, 3, 4, 5, 6, 8, 9]),
    ([0.0, 2.0], [1.0, 0.0], &[0, 2, 3, 5, 6, 8, 9]),
    ([-1.0, -1.0], [0.0, 1.0], &[0, 4, 5, 6, 8, 9]),
    ([1.0, -1.0], [0.0, 1.0], &[0, 1, 2, 3, 4, 7, 8, 9]),
    ([-1.0, 1.0], [0.0, 1.0], &[0, 2, 6, 8]),
    ([1.0, 1.0], [0.0, 1.0], &[0, 1, 3, 4, 5, 6, 7, 8, 9]),
];

pub struct Digits {
    pixels: Vec<u8>,
    labels: Vec<u8>,
}

impl Digits {
    /// Each is shifted, scaled, slanted and speckled at random.
    pub fn synthetic(count: usize, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let labels: Vec<u8> = (0..count).map(|_| rng.u8(..CLASSES as u8)).collect();
        let mut pixels = Vec::with_capacity(count * AREA);
        for label in &labels {
            let [left, top, scale, slant] = [(13.5, 2.0), (13.5, 1.5), (4.2, 0.5), (0.0, 0.15)]
                .map(|(mean, spread)| mean + spread * (2.0 * rng.f32() - 1.0));
            pixels.extend((0..AREA).map(|index| {
                let y = ((index / IMAGE) as f32 - top) / scale;
                let x = ((index % IMAGE) as f32 - left) / scale + slant * y;
                let lit = SEGMENTS.iter().filter(|segment| segment.2.contains(label));
                let distances = lit.map(|(centre, half, _)| {
                    ((x - centre[0]).abs() - half[0]).max((y - centre[1]).abs() - half[1])
                });
                let ink = (1.6 - distances.fold(f32::MAX, f32::min) * scale).clamp(0.0, 1.0);
                (200.0 * ink + 55.0 * rng.f32()) as u8
            }));
        }
        Self { pixels, labels }
    }

    /// `set` is `train` or `t10k`.
    pub fn mnist(folder: &Path, set: &str) -> anyhow::Result<Self> {
        let labels = read_idx(folder, &format!("{set}-labels-idx1-ubyte"), &[])?;
        let pixels = read_idx(folder, &format!("{set}-images-idx3-ubyte"), &[IMAGE, IMAGE])?;
        let is_sound = pixels.len() == labels.len() * AREA
            && labels.len() >= BATCH
            && labels.iter().all(|&label| usize::from(label) < CLASSES);
        anyhow::ensure!(
            is_sound,
            "{}: the {set} set needs {BATCH} images or more, each with a label from 0 to 9",
            folder.display()
        );
        Ok(Self { pixels, labels })
    }

    /// A last one that is not full is left out.
    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        self.pixels.chunks_exact(BATCH * AREA).zip(self.labels.chunks_exact(BATCH)).map(|(pixels, labels)| {
            Batch {
                pixels: Tensor3::from_fn([BATCH, IMAGE, IMAGE], |index| f32::from(pixels[index]) / 255.0)
                    .named("images"),
                labels: Vector::from_fn([BATCH], |index| labels[index].into()).named("labels"),
            }
        })
    }
}

/// The bytes of an IDX file whose items have the shape `item`.
fn read_idx(folder: &Path, name: &str, item: &[usize]) -> anyhow::Result<Vec<u8>> {
    let names = [name.to_owned(), format!("{name}.gz"), name.replace("-idx", ".idx")];
    let path = names
        .iter()
        .map(|name| folder.join(name))
        .find(|path| path.is_file())
        .with_context(|| format!("{}: has no {name}", folder.display()))?;
    let mut bytes = std::fs::read(&path).with_context(|| path.display().to_string())?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        flate2::read::MultiGzDecoder::new(&packed[..])
            .read_to_end(&mut bytes)
            .with_context(|| path.display().to_string())?;
    }
    let header: Vec<usize> = bytes
        .as_chunks()
        .0
        .iter()
        .take(2 + item.len())
        .map(|&word| u32::from_be_bytes(word) as usize)
        .collect();
    let body = bytes.split_off(4 * header.len());
    let is_sound = matches!(&header[..], [magic, count, shape @ ..] if *magic == 0x801 + item.len() && shape == item && body.len() == count * item.iter().product::<usize>());
    anyhow::ensure!(is_sound, "{}: not a whole IDX file of bytes in the shape {item:?}", path.display());
    Ok(body)
}
