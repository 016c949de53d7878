//! Names the formats that users bring and we do not read. Only a file that has failed is asked.

use memchr::memmem;

/// What the file is, and what to do about it if anything can be done.
type Known = (&'static str, &'static str);

const UNPACK: &str = "Unpack it first";
const AS_CSV: &str = "Save the sheet as CSV";
const AS_PARQUET: &str = "Write the table as Parquet or CSV";
const NO_ADVICE: &str = "";
const AS_TABLE: &str = "Export it as OTLP, or as a table with name, start_ns and end_ns";

const BY_START: &[(&[&[u8]], Known)] = &[
    (
        &[b"NVIDIA Tegra Profiler Report"],
        ("a report of Nsight Systems (.nsys-rep)", "Open what `nsys export --type sqlite` makes of it"),
    ),
    (&[b"NVR\0"], ("a report of Nsight Compute", NO_ADVICE)),
    (
        &[b"PERFILE2", b"2ELIFREP"],
        ("a recording of Linux perf (perf.data)", "Open what `perf script` prints of it"),
    ),
    (&[b"tlZ\x04", b"tZst", b"tr\xfdP"], ("a capture of Tracy", NO_ADVICE)),
    (
        &[b"\x10\x00\x04\x46\x78\x54\x16\x00"],
        ("a Fuchsia trace", "Open the JSON that `trace2json` makes of it"),
    ),
    (&[b"\x17\x08\x44tracing"], ("a recording of ftrace (trace.dat)", "KernelShark shows it")),
    (&[b"# tracer:", b"TRACE:"], FTRACE),
    (
        &[b"DEFAULT_OPTIONS", b"LEVEL CPU SIZE", b"LEVEL NODE SIZE"],
        ("a part of a Paraver trace by itself", "Open the .prv file of the same name"),
    ),
    (
        &[b"\xc1\x1f\xfc\xc1", b"\x57\x1d\xd1\x75", b"/* CTF"],
        ("a part of a CTF trace, as LTTng writes", NO_ADVICE),
    ),
    (&[b"FLR\0"], ("a recording of Java Flight Recorder", NO_ADVICE)),
    (&[b"Nettrace"], ("a .NET trace", "Open what `dotnet-trace convert --format Chromium` makes of it")),
    (&[b"HPCTOOLKIT", b"HPCRUN-", b"HPCPROF-"], ("a file of HPCToolkit", NO_ADVICE)),
    (&[b"__rec="], ("a file of Caliper", NO_ADVICE)),
    (&[b"# callgrind format"], ("a profile of Callgrind", NO_ADVICE)),
    (
        &[b"\0\0\0\0\0\0\0\0\x03\0\0\0", b"heap profile:"],
        ("a profile of gperftools", "Open what `pprof -proto PROGRAM FILE` makes of it"),
    ),
    (&[b"gmon"], ("a profile for gprof", NO_ADVICE)),
    (&[b"\x89HDF\r\n"], ("an HDF5 file", "If Nsight Systems wrote it, export with `--type sqlite`")),
    (&[b"ARROW1", b"FEA1"], ("an Arrow (Feather) file", AS_PARQUET)),
    (&[b"\xd0\xcf\x11\xe0"], ("an Excel workbook (.xls) or another Office document", AS_CSV)),
    (&[b"7z\xbc\xaf\x27\x1c"], ("a 7z archive", UNPACK)),
    (&[b"Rar!\x1a\x07"], ("a RAR archive", UNPACK)),
    (&[b"PK\x05\x06"], ("a zip archive without files", NO_ADVICE)),
    (&[b"\xfd7zXZ\0"], ("compressed with xz", "Unpack it first, or pipe it from `xz -dc`")),
    (&[b"BZh"], ("compressed with bzip2", "Unpack it first, or pipe it from `bzip2 -dc`")),
    (&[b"\x04\x22\x4d\x18"], ("compressed with LZ4", "Unpack it first, or pipe it from `lz4 -dc`")),
    (&[b"\x1f\x8b", b"\x28\xb5\x2f\xfd"], ("compressed twice", UNPACK)),
    (&[b"version https://git-lfs"], ("a pointer of Git LFS", "`git lfs pull` fetches the file itself")),
    (&[b"\x7fELF"], ("a program (ELF)", NO_ADVICE)),
    (&[b"%PDF"], ("a PDF document", NO_ADVICE)),
    (&[b"\x89PNG", b"\xff\xd8\xff"], ("a picture", NO_ADVICE)),
];

const FTRACE: Known = ("ftrace text", "Perfetto shows it");
const ROCPROF: Known =
    ("rocprof's JSON, counters or older CSV", "Record with `rocprofv3 --sys-trace --output-format csv`");

const ROCPROF_COLUMNS: [[&str; 2]; 2] = [["Kernel_Name", "Counter_Name"], ["KernelName", "BeginNs"]];

/// The first whose keys are all there.
const BY_JSON_KEYS: &[(&[&str], Known)] = &[
    (&["rocprofiler-sdk-tool"], ROCPROF),
    (&["traceID", "spans"], ("a trace of Jaeger", AS_TABLE)),
    (&["traceId", "localEndpoint"], ("a trace of Zipkin", AS_TABLE)),
];

/// Why the file that begins with `head` is refused, if its format is known.
pub(super) fn refusal(head: &[u8]) -> Option<String> {
    let (what, advice) = identify(head)?;
    let stop = if advice.is_empty() { "" } else { ". " };
    Some(format!("it is {what}, which Tracescape does not read{stop}{advice}"))
}

/// They are zip archives, whose first member tells them.
pub(super) fn is_office_document(head: &[u8]) -> bool {
    const FIRST_NAME_AT: usize = 30;
    let names: [&[u8]; 5] =
        [b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/", b"mimetypeapplication/vnd.oasis"];
    let first = head.get(FIRST_NAME_AT..).filter(|_| head.starts_with(b"PK\x03\x04"));
    first.is_some_and(|first| names.iter().any(|name| first.starts_with(name)))
}

fn identify(head: &[u8]) -> Option<Known> {
    let text = head.trim_ascii_start();
    let has = |part: &str| memmem::find(head, part.as_bytes()).is_some();
    if let Some((_, known)) =
        BY_START.iter().find(|(starts, _)| starts.iter().any(|start| text.starts_with(start)))
    {
        return Some(*known);
    }
    match head {
        _ if is_office_document(head) => {
            Some(("a spreadsheet (.xlsx, .ods) or another Office document", AS_CSV))
        }
        _ if head.starts_with(b"SQLite format 3\0") => database(has),
        [_, _, _, _, _, _, _, _, b'D', b'U', b'C', b'K', ..] => Some(("a database of DuckDB", AS_PARQUET)),
        _ if head.iter().take(256).any(|&byte| byte < b'\t') => binary(head),
        _ if matches!(text, [b'{' | b'[', ..]) => {
            let has_key = |key: &&str| has(&format!("\"{key}\""));
            let known = BY_JSON_KEYS.iter().find(|(keys, _)| keys.iter().all(has_key));
            known.map(|(_, known)| *known).filter(|_| !has_key(&"traceEvents") && !has_key(&"ph"))
        }
        _ => lines(&String::from_utf8_lossy(text)),
    }
}

fn database(has: impl Fn(&str) -> bool) -> Option<Known> {
    let advice = "Record with Nsight Systems, and open its SQLite export";
    (has("StringTable") && has("CUPTI_ACTIVITY_KIND_")).then_some(("a profile of nvprof", advice))
}

/// They have no signature, so they go by what their writers put first.
fn binary(head: &[u8]) -> Option<Known> {
    let within = |len: usize, part: &[u8]| memmem::find(&head[..head.len().min(len)], part).is_some();
    match head {
        _ if within(64, b"brain.Event") => Some(("a log of TensorBoard", NO_ADVICE)),
        [b'g', b'o', b' ', ..] if within(16, b" trace") => {
            Some(("an execution trace of Go", "`go tool trace` shows it"))
        }
        // Its header names the time zone and the file, in UTF-16.
        [0, ..] if within(4096, b"t\0z\0r\0e\0s\0") || within(4096, b".\0e\0t\0l\0") => {
            Some(("an event trace of Windows (ETL)", "Windows Performance Analyzer shows it"))
        }
        _ => None,
    }
}

fn lines(text: &str) -> Option<Known> {
    let start = text[..text.floor_char_boundary(1024)].to_ascii_lowercase();
    let lines =
        Vec::from_iter(text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty()).take(8));
    let first = lines.first()?;
    let is_number =
        |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok();
    let is_time =
        |word: &str| word.strip_suffix(':').is_some_and(|time| time.contains('.') && is_number(time));
    let has_time = |line: &&str| line.split_whitespace().any(is_time);
    let is_task = |word: &str| word.rsplit_once('-').is_some_and(|(_, pid)| is_number(pid));

    if start.starts_with('<') {
        Some(if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.contains(tag)) {
            ("an HTML page", "If it was downloaded, the link gave a page in place of the file")
        } else if start.contains("<svg") {
            ("an SVG picture", NO_ADVICE)
        } else {
            start.starts_with("<?xml").then_some(("an XML document", NO_ADVICE))?
        })
    } else if ROCPROF_COLUMNS.iter().any(|columns| columns.iter().all(|column| first.contains(column))) {
        Some(ROCPROF)
    } else {
        let event = lines.iter().take(2).find(|line| has_time(line))?;
        (event.split_whitespace().next().is_some_and(is_task) && event.contains(" [")).then_some(FTRACE)
    }
}
