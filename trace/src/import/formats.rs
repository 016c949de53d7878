//! The list of formats. Each is told by the start of a file, and the first that knows it reads it.

use super::{Input, Source, TimeUnit};
#[cfg(feature = "importers")]
use super::{chrome, nsight, otf2, paje, perfetto, projections, skepu, table, tau};
use crate::builder::Builder;
use crate::model::Nanos;
use crate::{Error, Progress, Trace, native};

/// What the files of one trace must know of one another.
#[derive(Default)]
pub(super) struct ImportState {
    /// For those whose format has none, if the user gave it.
    time_unit: Option<TimeUnit>,
    #[cfg(feature = "importers")]
    skepu: skepu::Runs,
    #[cfg(feature = "importers")]
    tau: tau::Profiles,
    #[cfg(feature = "importers")]
    projections: projections::Runs,
    #[cfg(feature = "importers")]
    tables: table::Tables,
}

impl ImportState {
    pub fn new(time_unit: Option<TimeUnit>) -> Self {
        #[cfg_attr(not(feature = "importers"), allow(clippy::needless_update))]
        Self { time_unit, ..Self::default() }
    }

    /// Reports what has waited for other files, and builds the trace.
    pub fn finish(self, builder: Builder, name: &str, progress: &Progress) -> Result<Trace, Error> {
        #[cfg(feature = "importers")]
        let builder = self.projections.finish(builder).map_err(|cause| Error::unusable(name, cause))?;
        #[cfg(feature = "importers")]
        let builder = self.tables.finish(builder).map_err(|cause| Error::unusable(name, cause))?;
        #[cfg(feature = "importers")]
        let builder = self
            .tau
            .finish(self.skepu.finish(builder), self.time_unit)
            .map_err(|cause| Error::unusable(name, cause))?;
        builder.finish(name, progress)
    }
}

pub(super) struct Format {
    pub name: &'static str,
    /// Whether each of its files must have one.
    pub has_events: bool,
    recognises: fn(head: &[u8]) -> bool,
    /// Returns the clock reading that the file's times count from, or why the file is refused.
    pub import: fn(&mut Input, &Source, &mut Builder, &mut ImportState) -> Result<Nanos, String>,
}

const FORMATS: &[Format] = &[
    Format {
        name: "tscape",
        has_events: true,
        recognises: native::recognises,
        import: |input, source, builder, _| native::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: skepu::NAME,
        has_events: true,
        recognises: skepu::recognises,
        import: |input, source, builder, state| skepu::import(input, source, builder, &mut state.skepu),
    },
    #[cfg(feature = "importers")]
    Format {
        name: tau::NAME,
        has_events: false,
        recognises: tau::recognises,
        import: |input, source, builder, state| tau::import(input, source, builder, &mut state.tau),
    },
    #[cfg(feature = "importers")]
    Format {
        name: otf2::NAME,
        has_events: true,
        recognises: otf2::recognises,
        import: |input, source, builder, _| otf2::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: paje::NAME,
        has_events: true,
        recognises: paje::recognises,
        import: |input, source, builder, state| paje::import(input, source, builder, state.time_unit),
    },
    #[cfg(feature = "importers")]
    Format {
        name: projections::NAME,
        has_events: false,
        recognises: projections::recognises,
        import: |input, source, builder, state| {
            projections::import(input, source, builder, &mut state.projections)
        },
    },
    #[cfg(feature = "importers")]
    Format {
        name: nsight::NAME,
        has_events: true,
        recognises: nsight::recognises,
        import: |input, source, builder, _| nsight::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: table::parquet::NAME,
        has_events: false,
        recognises: table::parquet::recognises,
        import: |input, source, builder, state| {
            table::parquet::import(input, source, builder, &mut state.tables, state.time_unit)
        },
    },
    #[cfg(feature = "importers")]
    Format {
        name: perfetto::NAME,
        has_events: true,
        recognises: perfetto::recognises,
        import: |input, source, builder, _| perfetto::import(input, source, builder),
    },
    #[cfg(feature = "importers")]
    Format {
        name: table::csv::NAME,
        has_events: false,
        recognises: table::csv::recognises,
        import: |input, source, builder, state| {
            table::csv::import(input, source, builder, &mut state.tables, state.time_unit)
        },
    },
    // It takes any JSON, so it comes last.
    #[cfg(feature = "importers")]
    Format {
        name: chrome::NAME,
        has_events: true,
        recognises: chrome::recognises,
        import: |input, source, builder, state| chrome::import(input, source, builder, state.time_unit),
    },
];

#[cfg(feature = "importers")]
pub(super) fn is_known(head: &[u8]) -> bool {
    FORMATS.iter().any(|format| (format.recognises)(head))
}

pub(super) fn format_of(input: &Input) -> Result<&'static Format, String> {
    #[cfg(feature = "importers")]
    if super::archive::recognises(input.bytes()) {
        return Err("it is an archive among other files. Open it by itself".to_owned());
    }
    FORMATS.iter().find(|format| (format.recognises)(input.bytes())).ok_or_else(|| why_unknown(input))
}

fn why_unknown(input: &Input) -> String {
    let head = input.bytes();
    let text = head.trim_ascii_start();
    let at = input.offset() + (head.len() - text.len()) as u64;
    let start = &text[..text.len().min(16)];
    let is_like_csv =
        text.iter().take_while(|byte| !byte.is_ascii_control()).any(|byte| b",;".contains(byte));
    let hint = if is_like_csv {
        ". A CSV file needs a header with columns such as name, start_ms and duration_ms"
    } else {
        ""
    };
    match text {
        [] => format!("it is empty up to byte {at}"),
        _ => format!("not a trace of any known format: byte {at} begins \"{}\"{hint}", start.escape_ascii()),
    }
}
