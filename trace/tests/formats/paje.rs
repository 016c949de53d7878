use std::io::Write;

use tracescape_formats::{Opener, TimeUnit};
use tracescape_trace::{Progress, Trace};

use crate::{dump, paths, read, rows, saved, try_read};

const SAMPLER: &str = include_str!("../golden/sampler.paje");
const PJ_DUMP: &str = include_str!("../golden/sampler.paje.csv");

/// Each flow with the positions of its slices, and its label's arguments.
pub fn flows(trace: &Trace) -> Vec<String> {
    let text = |flow: tracescape_trace::Flow| {
        let [from, to] = [flow.from, flow.to].map(|end| {
            let name = trace.name(trace.slice(end.slice).label);
            format!("{name} #{} at {}", end.slice.index, end.time / 1000)
        });
        format!("{from} > {to}{}", arguments(trace, flow))
    };
    trace.flows().map(text).collect()
}

fn arguments(trace: &Trace, flow: tracescape_trace::Flow) -> String {
    // The slice's own arguments follow those of the label.
    let mut slice = trace.slice(flow.from.slice);
    slice.label = flow.label;
    let shared = trace.arguments(&slice).into_iter().filter(|(key, _)| key == "bytes" || key == "tag");
    shared.map(|(key, value)| format!(" {key}={value}")).collect()
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// With a few words replaced by awkward ones, and a few lines swapped.
pub fn mangled(text: &str, rng: &mut fastrand::Rng) -> String {
    const WORDS: [&str; 12] =
        ["", "\"", "0", "1", "2", "3", "-1", "nan", "1e9", "4611686018427387", "9223372036854775807", "\n"];
    let mut lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    for _ in 0..rng.usize(1..6) {
        let [a, b] = [(); 2].map(|()| rng.usize(..lines.len()).max(rng.usize(..lines.len())));
        let word = rng.usize(..lines[a].len());
        if rng.bool() { lines.swap(a, b) } else { lines[a][word] = WORDS[rng.usize(..WORDS.len())] }
    }
    lines.iter().map(|line| line.join(" ") + "\n").collect()
}

#[test]
fn states_events_and_variables_are_those_of_pj_dump() {
    let trace = read(SAMPLER);
    let nanos = |seconds: &str| (seconds.parse::<f64>().unwrap() * 1e9).round() as i64;
    let (mut expected, mut samples) = (Vec::new(), Vec::new());
    for line in PJ_DUMP.replace("PMPI", "MPI").replace("rank-", "rank ").lines() {
        match line.split(", ").collect::<Vec<_>>()[..] {
            ["State", container, _, start, end, _, depth, name] => {
                let depth = depth.parse::<f64>().unwrap() as usize;
                expected.push((container.to_owned(), Some(depth), nanos(start), nanos(end), name.to_owned()));
            }
            ["Event", container, _, time, name] => {
                expected.push((container.to_owned(), None, nanos(time), nanos(time), name.to_owned()));
            }
            ["Variable", _, _, time, _, _, value] => samples.push((nanos(time), value.parse().unwrap())),
            _ => {}
        }
    }
    let mut found = Vec::new();
    for (track, container) in trace.tracks().iter().zip(["rank 0", "left", "rank 1", "right"]) {
        let rows = track.rows().iter().enumerate().map(|(depth, row)| (Some(depth), row));
        for (depth, row) in rows.chain([(None, track.row(tracescape_trace::Layer::Instants))]) {
            let slices = row.iter().filter(|slice| trace.name(slice.label) != "job");
            found.extend(slices.map(|slice| {
                (container.to_owned(), depth, slice.start, slice.end, trace.name(slice.label).to_owned())
            }));
        }
    }
    found.sort();
    expected.sort();
    assert_eq!((found.len(), found), (14, expected));
    assert_eq!(trace.counters()[0].samples().collect::<Vec<_>>(), samples);
}

#[test]
fn containers_become_ranks_and_their_links_messages() {
    let trace = read(SAMPLER);
    assert_eq!(
        paths(&trace),
        [
            "node one / rank 0 / MPI_STATE",
            "node one / rank 0 / left Helper State",
            "node one / rank 1 / MPI_STATE",
            "node one / rank 1 / right Helper State"
        ]
    );
    assert_eq!(
        flows(&trace),
        [
            "MPI_Isend #0 at 1 > MPI_Waitall #0 at 4 bytes=1024 tag=7",
            "MPI_Isend #1 at 1 > MPI_Waitall #0 at 4 bytes=16 tag=8",
            "merging #0 at 4 > job #0 at 5"
        ]
    );
    let collective = trace.tracks()[0].rows()[0].get(3);
    let mut arguments = trace.arguments(&collective);
    arguments.sort();
    assert_eq!(trace.category(collective.label), "collective");
    assert_eq!(format!("{arguments:?}"), r#"[("Size", "1")]"#);
    assert!(trace.left_out().eq([("links of the network's topology", 1)]) && trace.warnings().is_empty());
}

#[test]
fn messages_keep_their_bytes_when_converted() {
    let trace = read(SAMPLER);
    assert_eq!(flows(&read(saved(&trace, "copy.tscape"))), flows(&trace));
    let copy = read(saved(&trace, "copy.json"));
    let sizes: Vec<String> = copy.flows().map(|flow| arguments(&copy, flow)).collect();
    assert_eq!(sizes, [" bytes=1024 tag=7", " bytes=16 tag=8", ""]);
}

#[test]
fn the_time_unit_is_the_producers_or_the_users_and_the_cache_tells_them_apart() {
    let unknown = SAMPLER.replace("MPI_STATE", "Calls").replace("rank-", "task-");
    assert!(try_read(&unknown).unwrap_err().to_string().contains("--time-unit"));
    let starpu = read(unknown.replace("Helper\n", "\"Worker\"\n").replace("HOST\n", "\"Memory Node\"\n"));
    assert_eq!((starpu.duration(), starpu.warnings().len()), (12, 0));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sample");
    std::fs::write(&path, unknown).unwrap();
    let milliseconds = Some(TimeUnit::Milliseconds);
    for (time_unit, duration, is_cached) in
        [(Some(TimeUnit::Seconds), 12_000, false), (milliseconds, 12, false), (milliseconds, 12, true)]
    {
        let opener = Opener { time_unit, ..crate::paging::opener(folder.path()) };
        let opened = opener.open(std::slice::from_ref(&path), None, &Progress::default()).unwrap();
        assert_eq!((opened.trace.duration(), opened.to_cache.is_none()), (duration, is_cached));
        opened.to_cache.inspect(|entry| entry.write(&opened.trace, &Progress::default()).unwrap());
    }
}

#[test]
fn encodings_and_names_for_aliases_change_nothing() {
    let clean = dump(&read(SAMPLER));
    assert_eq!(dump(&read(format!("\u{feff}{}", SAMPLER.replace('\n', "\r\n")))), clean);
    assert_eq!(dump(&read(SAMPLER.replace(" S r1 ", " MPI_STATE \"rank-1\"\t"))), clean);
    assert_eq!(dump(&read(gzip(SAMPLER))), clean);
    assert_eq!(dump(&read(SAMPLER.replace('\n', "\r"))), clean);
    assert_eq!(dump(&read(SAMPLER.replace(" 0.0", " 0,0"))), clean);
}

#[test]
fn a_last_line_without_a_break_is_read_unless_it_may_be_cut() {
    let text = format!(
        "{SAMPLER}6 0.000012 r10 R h rank-10\n9 0.000013 S r0 w 0\n9 0.000013 S r1 w 0\n10 0.000014 S "
    );
    let warnings = |last: &str| read(format!("{text}{last}")).warnings().join("\n");
    assert_eq!(dump(&read(format!("{text}r0"))), dump(&read(format!("{text}r0\n"))));
    assert!(!warnings("r0").contains("cut off") && warnings("r1").contains("cut off"));
}

#[test]
fn the_messages_of_sendrecv_are_matched_though_simgrid_names_the_peer_by_its_rank() {
    let header = &SAMPLER[..SAMPLER.find("\n6 ").unwrap()];
    // Rank r is process r + 1, and sends to the rank after it and then to the one before.
    for peer_offset in [0, 1] {
        let (mut text, mut expected) = (format!("{header}\n6 0 h H 0 node\n"), Vec::new());
        (0..3).for_each(|rank| text += &format!("6 0 r{rank} R h rank-{rank}\n"));
        for (round, step) in [(0, 1), (1, 2)] {
            for rank in 0..3 {
                let (own, to, from) = (rank + 1, (rank + step) % 3, (rank + 3 - step) % 3);
                let [to_key, from_key] = [to, from].map(|peer| peer + peer_offset);
                text += &format!(
                    "9 {round}.1 S r{rank} PMPI_Sendrecv 8\n16 {round}.1 M 0 PTP r{rank} {own}_{to_key}_5_1 8\n\
                     17 {round}.2 M 0 PTP r{rank} {from_key}_{own}_5_1\n10 {round}.2 S r{rank}\n"
                );
                expected.push((round, rank, to, round));
            }
        }
        let trace = read(text);
        let ends = trace.flows().map(|flow| (flow.from.slice, flow.to.slice));
        let mut found = Vec::from_iter(
            ends.map(|(from, to)| (from.index, from.track.index(), to.track.index(), to.index)),
        );
        found.sort();
        assert_eq!((found, trace.warnings()), (expected, &[][..]));
    }
}

#[test]
fn faults_are_counted_and_the_rest_is_shown() {
    let more = "16 0.000020 M 0 PTP r1 early 8\n17 0.000019 M 0 PTP r0 early\n16 0.000020 M 0 PTP r1 lost 8\n\
        10 0.000020 S r1\n9 0.000020 S nobody w 0\n9 0.000021 S r1 w 0\n10 0.0000";
    let trace = read(format!("{SAMPLER}{more}"));
    let warnings = trace.warnings().join("\n");
    let line = |nth: usize| format!("line {}", SAMPLER.lines().count() + nth);
    for expected in [
        format!("received before they were sent: 1, at {}", line(2)),
        "never received are not drawn: 1".to_owned(),
        format!("no state open were skipped: 1, at {}", line(4)),
        format!("unknown container were skipped: 1, at {}", line(5)),
        "not popped when the file ends: 1".to_owned(),
        format!("cut off within its last line, at {}", line(7)),
    ] {
        assert!(warnings.contains(&expected), "no {expected:?} in {warnings}");
    }
    assert_eq!(rows(&trace, 2), ["MPI_Waitall 2..4, MPI_Allreduce 8..9, MPI_Waitall 21..21?"]);
    assert_eq!(trace.flows().len(), 4);
}

#[test]
fn what_is_read_of_a_mangled_file_can_be_saved_and_read_again() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let text = mangled(SAMPLER, &mut rng);
        if let Ok(trace) = try_read(&text[..text.len() - rng.usize(..200)]) {
            assert_eq!(read(saved(&trace, "copy.tscape")).slice_count(), trace.slice_count(), "{text}");
            for end in trace.flows().flat_map(|flow| [flow.from, flow.to]) {
                let slice = trace.slice(end.slice);
                assert!((slice.start..=slice.end).contains(&end.time), "{text}");
            }
        }
    }
}
