//! Files of other profilers, with about the density of real ones.

use std::io::{self, Write};

use fastrand::Rng;

pub struct Format {
    pub name: &'static str,
    pub suffix: &'static str,
    pub is_text: bool,
    /// Gives the slices and samples that so many records have.
    pub write: fn(u64, &mut dyn Write) -> io::Result<u64>,
    pub records: u64,
}

const fn text(
    name: &'static str,
    suffix: &'static str,
    write: fn(u64, &mut dyn Write) -> io::Result<u64>,
    records: u64,
) -> Format {
    Format { name, suffix, is_text: true, write, records }
}

pub const XPLANE: Format = Format { is_text: false, ..text("XPlane", ".xplane.pb", xplane, 2_000_000) };
pub const PARAVER: Format = text("Paraver", ".prv", paraver, 350_000);
pub const ALL: [Format; 10] = [
    XPLANE,
    PARAVER,
    text("rocprofv3's CSV", "_kernel_trace.csv", rocprof, 1_000_000),
    text("`perf script`", ".txt", perf, 180_000),
    text("folded stacks", ".txt", folded, 400_000),
    Format { is_text: false, ..text("pprof", ".pb", pprof, 2_000_000) },
    text("`.cpuprofile`", ".cpuprofile", cpuprofile, 4_000_000),
    text("Firefox", ".json", firefox, 4_000_000),
    text("speedscope", ".json", speedscope, 2_000_000),
    text("OTLP's JSON", ".json", otlp, 500_000),
];

/// Its `.pcf` file.
pub const PARAVER_NAMES: &str = "STATES\n1 Running\n16 Send Receive\n\n\nEVENT_TYPE\n9 50000001 MPI Point-to-point\nVALUES\n41 MPI_Sendrecv\n0 Outside MPI\n";

const NAMES: u64 = 400;
const THREADS: u64 = 8;
/// Of a tree in which node `n` calls `2n` and `2n + 1`.
const NODES: u64 = 1 << 16;

fn name(number: u64) -> String {
    format!("solver::module_{}::function_{}", number % 20, number % NAMES)
}

/// Each a node. Most samples differ from the one before in their last few frames.
fn leaves(count: u64) -> impl Iterator<Item = u64> {
    let (mut rng, mut node) = (Rng::with_seed(1), NODES / 2);
    (0..count).map(move |_| {
        let reach = if rng.u8(..50) == 0 { NODES / 2 } else { 4 };
        node ^= rng.u64(..reach);
        node
    })
}

/// The innermost first.
fn frames(leaf: u64) -> impl DoubleEndedIterator<Item = u64> {
    (0..=leaf.ilog2()).map(move |up| leaf >> up)
}

fn list<T: std::fmt::Display>(out: &mut dyn Write, items: impl Iterator<Item = T>) -> io::Result<()> {
    items.enumerate().try_for_each(|(nth, item)| write!(out, "{}{item}", if nth == 0 { "" } else { "," }))
}

fn varint(mut number: u64, out: &mut Vec<u8>) {
    while number > 0x7f {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn number(field: u64, value: u64) -> Vec<u8> {
    let mut out = Vec::new();
    [field << 3, value].into_iter().for_each(|own| varint(own, &mut out));
    out
}

fn message(field: u64, parts: &[&[u8]]) -> Vec<u8> {
    let (mut out, content) = (Vec::new(), parts.concat());
    [field << 3 | 2, content.len() as u64].into_iter().for_each(|own| varint(own, &mut out));
    [out, content].concat()
}

/// A launch and its kernel.
fn xplane(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    const STATS: [&str; 6] =
        ["correlation_id", "hlo_op", "hlo_module", "program_id", "kernel_details", "jit_train_step"];
    let entry = |field: u64, id: u64, name: &str| {
        message(field, &[&number(1, id), &message(2, &[&number(1, id), &message(2, &[name.as_bytes()])])])
    };
    for (side, (plane, line)) in (0..).zip([("/host:CPU", "python"), ("/device:GPU:0", "Stream #7(Compute)")])
    {
        let mut events = [number(1, 7), message(2, &[line.as_bytes()])].concat();
        for nth in 0..records {
            let stat = |id: u64, value: Vec<u8>| message(4, &[&number(1, id), &value]);
            let details =
                if side == 1 { stat(5, message(5, &[b"regs:32 grid:128,1,1"])) } else { Vec::new() };
            let stats = [
                stat(1, number(3, nth + 1)),
                stat(2, number(7, 6)),
                stat(3, number(7, 6)),
                stat(4, number(3, 15)),
                details,
            ];
            let times =
                [number(2, (10 * nth + 4 * side) * 1_000_000), number(3, 3_000_000 + nth % 1000 * 1000)];
            events
                .extend(message(4, &[&number(1, 1 + side * nth % NAMES), &times.concat(), &stats.concat()]));
        }
        let names =
            Vec::from_iter((1..=NAMES).flat_map(|id| {
                entry(4, id, &if side == 0 { "cuLaunchKernel".to_owned() } else { name(id) })
            }));
        let stats = Vec::from_iter((1..).zip(STATS).flat_map(|(id, own)| entry(5, id, own)));
        out.write_all(&message(
            1,
            &[&message(2, &[plane.as_bytes()]), &message(3, &[&events]), &names, &stats],
        ))?;
    }
    Ok(2 * records)
}

/// A stretch of work, an MPI call with eight readings at each end, and a message.
fn paraver(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    let (rounds, mut rng) = (records.div_ceil(THREADS), Rng::with_seed(1));
    let tasks = vec!["1:1"; THREADS as usize].join(",");
    writeln!(
        out,
        "#Paraver (01/01/2026 at 10:00):{}_ns:1({THREADS}):1:{THREADS}({tasks}),0",
        100_000 * rounds
    )?;
    for (start, task) in (0..rounds).flat_map(|round| (1..=THREADS).map(move |task| (100_000 * round, task)))
    {
        let (own, call, end, next) = (
            format!("{task}:1:{task}:1"),
            start + rng.u64(70_000..90_000),
            start + 100_000,
            task % THREADS + 1,
        );
        let mut readings =
            || String::from_iter((0..8).map(|nth| format!(":4200005{nth}:{}", rng.u32(..) >> (8 + 2 * nth))));
        writeln!(out, "1:{own}:{start}:{call}:1\n1:{own}:{call}:{end}:16")?;
        writeln!(
            out,
            "2:{own}:{call}:50000001:41{}:70000001:3:80000001:85:70000002:4:80000002:61",
            readings()
        )?;
        writeln!(
            out,
            "3:{own}:{call}:{call}:{next}:1:{next}:1:{call}:{end}:41360:0\n2:{own}:{end}:50000001:0{}",
            readings()
        )?;
    }
    Ok(3 * rounds * THREADS)
}

fn rocprof(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    let titles = "Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
        Private_Segment_Size,Group_Segment_Size,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z";
    writeln!(out, "{titles}")?;
    for nth in 1..=records {
        let (kernel, start) = (
            format!("void {}<float>(float*, float const*, float const*, int)", name(nth)),
            8_819_330_200_000_000 + 9_000 * nth,
        );
        let (queue, id, end) = (nth % 2, nth % NAMES, start + 5_000 + nth % 1000);
        writeln!(
            out,
            r#""KERNEL_DISPATCH",1,{queue},69,{nth},{id},"{kernel}",{nth},{start},{end},0,0,64,1,1,1024,1024,1"#
        )?;
    }
    Ok(records)
}

fn perf(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    for (nth, leaf) in (0..).zip(leaves(records)) {
        writeln!(
            out,
            "solver {} {}.{:03}000:    1000000 cpu-clock: ",
            nth * THREADS / records,
            nth / 1000,
            nth % 1000
        )?;
        frames(leaf).try_for_each(|frame| {
            writeln!(out, "\t{:16x} {}+0x{:x} (/usr/lib/libsolver.so)", 64 * frame, name(frame), frame % 64)
        })?;
        writeln!(out)?;
    }
    Ok(records)
}

fn folded(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    for leaf in leaves(records) {
        writeln!(out, "{} 1", Vec::from_iter(frames(leaf).rev().map(name)).join(";"))?;
    }
    Ok(records)
}

fn pprof(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    out.write_all(&message(1, &[&number(1, 1), &number(2, 2)]))?;
    for leaf in leaves(records) {
        let mut locations = Vec::new();
        frames(leaf).for_each(|frame| varint(frame, &mut locations));
        out.write_all(&message(2, &[&message(1, &[&locations]), &number(2, 1)]))?;
    }
    (1..NODES).try_for_each(|id| {
        out.write_all(&message(4, &[&number(1, id), &message(4, &[&number(1, 1 + id % NAMES)])]))
    })?;
    (0..NAMES).try_for_each(|id| out.write_all(&message(5, &[&number(1, 1 + id), &number(2, 3 + id)])))?;
    let mut strings = ["", "samples", "count"].map(str::to_owned).into_iter().chain((0..NAMES).map(name));
    strings.try_for_each(|own| out.write_all(&message(6, &[own.as_bytes()]))).map(|()| records)
}

fn cpuprofile(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    let frame = |id: u64| {
        format!(
            r#"{{"functionName":"{}","scriptId":"80","url":"file:///app.js","lineNumber":{}}}"#,
            name(id),
            id % NAMES
        )
    };
    write!(out, r#"{{"nodes":["#)?;
    list(
        out,
        (1..NODES).map(|id| format!(r#"{{"id":{id},"callFrame":{},"parent":{}}}"#, frame(id), id / 2)),
    )?;
    write!(out, r#"],"startTime":1000,"samples":["#)?;
    list(out, leaves(records))?;
    write!(out, r#"],"timeDeltas":["#)?;
    list(out, (0..records).map(|nth| 1000 + nth % 97))?;
    write!(out, "]}}").map(|()| records)
}

fn firefox(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    write!(
        out,
        r#"{{"meta":{{"interval":1,"startTime":1000}},"threads":[{{"name":"solver","samples":{{"stack":["#
    )?;
    list(out, leaves(records).map(|leaf| leaf - 1))?;
    write!(out, r#"],"time":["#)?;
    list(out, (0..records).map(|nth| format!("{nth}.{:06}", nth * 7919 % 100_000)))?;
    write!(out, r#"]}},"stackTable":{{"prefix":[null,"#)?;
    list(out, (2..NODES).map(|id| id / 2 - 1))?;
    write!(out, r#"],"frame":["#)?;
    list(out, (1..NODES).map(|id| id % NAMES))?;
    for column in [r#""frameTable":{"func""#, r#""funcTable":{"name""#] {
        write!(out, "]}},{column}:[")?;
        list(out, 0..NAMES)?;
    }
    write!(out, r#"]}},"stringArray":["#)?;
    list(out, (0..NAMES).map(|id| format!("{:?}", name(id))))?;
    write!(out, "]}}]}}").map(|()| records)
}

fn speedscope(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    write!(out, r#"{{"profiles":[{{"type":"sampled","unit":"seconds","startValue":0,"samples":["#)?;
    list(
        out,
        leaves(records).map(|leaf| {
            format!("{:?}", Vec::from_iter(frames(leaf).rev().map(|frame| frame % NAMES))).replace(' ', "")
        }),
    )?;
    write!(out, r#"],"weights":["#)?;
    list(out, (0..records).map(|_| 0.01))?;
    write!(out, r#"]}}],"shared":{{"frames":["#)?;
    list(out, (0..NAMES).map(|id| format!(r#"{{"name":"{}"}}"#, name(id))))?;
    write!(out, "]}}}}").map(|()| records)
}

/// A batch for each service and hundred requests, whose spans call those of the next service.
fn otlp(records: u64, out: &mut dyn Write) -> io::Result<u64> {
    const BATCH: u64 = 100;
    let attribute =
        |key: &str, value: &str| format!(r#"{{"key":"{key}","value":{{"stringValue":"{value}"}}}}"#);
    let attributes =
        [attribute("http.request.method", "GET"), attribute("url.path", "/api/v1/items")].join(",");
    let batches = records.div_ceil(BATCH);
    for (service, first) in (0..batches).map(|batch| (batch % 4, batch / 4 * BATCH + 1)) {
        let resource = attribute("service.name", &format!("service {service}"));
        write!(
            out,
            r#"{{"resourceSpans":[{{"resource":{{"attributes":[{resource}]}},"scopeSpans":[{{"spans":["#
        )?;
        let span = |request: u64| {
            let start = 1_700_000_000_000_000_000 + 1_000_000 * request + 1000 * service;
            let ids = format!(
                r#""traceId":"{request:032x}","spanId":"{:016x}","parentSpanId":"{service:016x}""#,
                service + 1
            );
            let times = format!(
                r#""startTimeUnixNano":"{start}","endTimeUnixNano":"{}""#,
                start + 3_000_000 - 2000 * service
            );
            format!(r#"{{{ids},"name":"{}","kind":2,{times},"attributes":[{attributes}]}}"#, name(request))
        };
        list(out, (first..first + BATCH).map(span))?;
        writeln!(out, "]}}]}}]}}")?;
    }
    Ok(batches * BATCH)
}
