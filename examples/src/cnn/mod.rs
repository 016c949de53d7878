//! Convolution, ReLU, max pooling, a dense layer and softmax, trained by back-propagation.

mod digits;
mod functions;
mod network;

pub use digits::Digits;
pub use network::{Batch, Network};

const BATCH: usize = 32;
const CLASSES: usize = 10;
const FILTERS: usize = 8;
/// The sides of an image, a filter, a convolved map and a pooled one.
const IMAGE: usize = 28;
const KERNEL: usize = 5;
const CONVOLVED: usize = IMAGE - KERNEL + 1;
const POOLED: usize = CONVOLVED / 2;
const FEATURES: usize = FILTERS * POOLED * POOLED;
