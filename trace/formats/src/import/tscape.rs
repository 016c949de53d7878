//! Tracescape's own format, which the core reads.

use tracescape_core::native;

use super::format::Format;

pub(super) const FORMAT: Format =
    Format::new("tscape", native::recognises, |file| native::import(file.input, file.source, file.builder));
