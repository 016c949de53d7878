//! The list of formats. Each is told by the start of a file, and the first that knows it reads it.

use tracescape_core::input::Input;

use super::format::Format;

pub(super) const FORMATS: &[Format] = &[
    super::tscape::FORMAT,
    super::skepu::FORMAT,
    super::tau::FORMAT,
    super::otf2::FORMAT,
    super::paje::FORMAT,
    super::projections::FORMAT,
    super::paraver::FORMAT,
    super::amd::RPD,
    super::amd::ROCPD,
    super::nsight::FORMAT,
    super::table::parquet::FORMAT,
    super::xplane::FORMAT,
    super::otlp::PROTOBUF,
    super::samples::pprof::FORMAT,
    super::perfetto::FORMAT,
    super::otlp::JSON,
    super::samples::firefox::FORMAT,
    super::samples::speedscope::FORMAT,
    super::samples::v8::FORMAT,
    super::amd::CSV,
    super::samples::perf::FORMAT,
    super::samples::folded::FORMAT,
    super::table::csv::FORMAT,
    // It takes any JSON, so it comes last.
    super::chrome::FORMAT,
];

pub(super) fn is_known(head: &[u8]) -> bool {
    FORMATS.iter().any(|format| (format.recognises)(head))
}

pub(super) fn format_of(input: &Input) -> Result<&'static Format, String> {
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
