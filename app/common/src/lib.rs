//! What the commands and the window have in common. It is a part of the `tracescape` program, and
//! offers no interface to any other.

pub mod demo;
pub mod graph;
pub mod job;
pub mod memo;
pub mod origin;
pub mod outputs;
pub mod page;
pub mod settings;
pub mod sources;
pub mod theme;
pub mod watcher;

use std::io::Write;

#[global_allocator]
static ALLOCATOR: tracescape_core::swap::Allocator = tracescape_core::swap::Allocator;

/// One line on stderr. If that is full or closed, there is nowhere left to say so.
pub fn tell(title: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{title}: {}", tracescape_core::text::printable(message));
}
