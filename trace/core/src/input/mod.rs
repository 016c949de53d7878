//! What the reader of a format is given: a file's bytes, and its place among the files of a trace.

mod meter;
mod piece;
mod previews;
mod source;
mod window;

pub use meter::{Expansion, Meter, refuse_bomb};
pub use piece::{Piece, newlines};
pub use previews::{Pace, Previews};
pub use source::Source;
pub use window::Input;
