//! What a filter or a colouring makes of each slice: its class, where the hits are, and which comes next.

mod classes;
mod hits;
mod next_hit;

pub use classes::{BACKEND, DURATION_SHADES, Highlight, SHORTEST_SHADE, Shading, Standing, recast};
pub(crate) use classes::{RECAST, shelves};
pub(crate) use hits::HITS;
pub use hits::Hits;
pub(crate) use next_hit::NEXT_HIT;
pub use next_hit::{Step, next_hit};
