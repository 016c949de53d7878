//! Tracescape's own format, which the core writes.

use tracescape_core::native;

use super::OutputFormat;

pub(super) const FORMAT: OutputFormat = OutputFormat { extension: "tscape", sink: native::sink };
