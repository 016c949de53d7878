//! `golden/perfetto/write.py` writes the files, with Perfetto's own package.

use std::io::Write;

use prost::encoding::{bytes, uint64};
use tracescape_trace::Trace;

use crate::chrome::gzip;
use crate::{dump, golden, has_warning, paths, read, rows, try_read};

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(golden("perfetto").join(name)).unwrap()
}

fn field(number: u32, parts: &[&[u8]]) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(number, &parts.concat(), &mut encoded);
    encoded
}

fn number(field: u32, value: u64) -> Vec<u8> {
    let mut encoded = Vec::new();
    uint64::encode(field, &value, &mut encoded);
    encoded
}

/// The packet of an instant, with further fields of the event and of the packet.
fn instant(time: u64, event: &[u8], packet: &[u8]) -> Vec<u8> {
    field(1, &[&number(8, time), &field(11, &[&number(9, 3), event]), packet])
}

fn instants(trace: &Trace) -> Vec<(&str, i64)> {
    let row = trace.tracks()[0].row(tracescape_trace::Layer::Instants);
    row.iter().map(|slice| (trace.name(slice.label), trace.start_ns() + slice.start)).collect()
}

fn deflated(packets: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(packets).unwrap();
    field(1, &[&field(50, &[&encoder.finish().unwrap()])])
}

#[test]
fn every_style_of_writing_gives_the_trace_of_the_same_program_in_json() {
    let expected = dump(&read(sample("expected.json")));
    assert_eq!((expected.matches("flow").count(), expected.matches("Depth").count()), (33, 72));
    let styles = ["plain", "described-last", "incremental", "compressed", "legacy"];
    let zstd = field(1, &[&field(133, &[&zstd::encode_all(&sample("incremental.pftrace")[..], 1).unwrap()])]);
    let files = styles.map(|style| sample(&format!("{style}.pftrace")));
    for (index, bytes) in files.into_iter().chain([zstd, gzip(&sample("plain.pftrace"))]).enumerate() {
        let trace = read(bytes);
        assert_eq!((trace.format(), trace.warnings()), ("perfetto", &[][..]), "{index}");
        assert_eq!(dump(&trace), expected, "{index}");
    }
}

#[test]
fn tracks_arguments_counters_and_states_are_read() {
    let trace = read(sample("features.pftrace"));
    let expected = r#"from 0 for 9500
track ./server / thread 6
  Depth(0) 0..9000 "run" "a,b" [("far", "inf"), ("file", "main.cc"), ("function", "Run"), ("grid.xs", "[-1,\"\\\"\"]"), ("line", "12"), ("ok", "true"), ("old.a", "1"), ("status", "0"), ("this", "0xff"), ("word", "hi")]
  Depth(1) 1000..3000 "parse" "" []
  Instants 3..3 "probe" "" []
track ./server / thread 9
  Depth(0) 4000..5000 "draw" "" []
track ./server / async
  Depth(0) 100..200 "load" "" []
track ./server / requests
  Depth(0) 10..30 "get" "" []
  Depth(1) 20..40 "put" "" []
track GPU 0 / kernels
  Depth(0) 60..9500 unfinished "gemm" "" []
track GPU 0 / kernels: warps
  Instants 70..70 "stall" "" []
track GPU 0 / copies
  Depth(0) 50..60 "up" "" []
track global / main
  Instants 9500..9500 "done" "" []
track global / mode
  Depth(0) 5..15 "idle" "" []
  Depth(0) 15..25 "busy" "" []
counter ./server / thread 6: ratio [(3, 0.5)]
counter ./server / sent [(1, 16.0), (2, 40.0)]
flow "" from "run" at 9000 to "done" at 9500
flow "hand over" from "parse" at 1500 to "draw" at 4000
flow "gemm" from "gemm" at 60 to "stall" at 70
flow "up" from "up" at 50 to "gemm" at 60
"#;
    assert_eq!(dump(&trace), expected);
    assert_eq!(Vec::from_iter(trace.left_out()), [("packets of field 40", 1), ("sample events", 1)]);
    assert!(trace.warnings().is_empty(), "{:?}", trace.warnings());
}

#[test]
fn a_cut_file_keeps_its_whole_packets_and_says_where_it_ends() {
    let (whole, mut count_before) = (sample("incremental.pftrace"), 0);
    let mut edges = vec![0];
    while let Some([_, rest @ ..]) = whole.get(edges[edges.len() - 1]..) {
        let mut rest = rest;
        let len = prost::decode_length_delimiter(&mut rest).unwrap();
        edges.push(whole.len() - rest.len() + len);
    }
    for len in (600..whole.len()).step_by(7) {
        let (trace, edge) = (read(&whole[..len]), edges[edges.partition_point(|&edge| edge <= len) - 1]);
        assert_eq!(has_warning(&trace, &format!("cut off within the packet at byte {edge}")), edge < len);
        assert!(trace.slice_count() >= count_before && dump(&trace) == dump(&read(&whole[..edge])));
        count_before = trace.slice_count();
    }
}

#[test]
fn reading_goes_on_at_the_marker_after_damage() {
    let mut bytes = sample("plain.pftrace");
    bytes[1_000..1_200].fill(0);
    let trace = read(&bytes);
    assert!(has_warning(&trace, "up to the next synchronisation marker: 1,"), "{:?}", trace.warnings());
    let whole = read(sample("plain.pftrace"));
    assert_eq!(rows(&trace, 2).concat().rsplit(", ").next(), rows(&whole, 2).concat().rsplit(", ").next());

    let with_zeros = read([sample("legacy.pftrace"), vec![0; 4096]].concat());
    assert!(dump(&with_zeros) == dump(&whole) && has_warning(&with_zeros, "no whole packet at byte"));
}

#[test]
fn events_whose_state_is_lost_are_counted_and_not_misnamed() {
    let intern =
        |name: &[u8]| [number(13, 1), field(12, &[&field(2, &[&number(1, 1), &field(2, &[name])])])].concat();
    let (named, needs_state) = (number(10, 1), number(13, 2));
    let packets = [
        instant(1, &named, &needs_state),
        instant(2, &named, &intern(b"first")),
        instant(3, &named, &[needs_state.clone(), number(42, 1)].concat()),
        instant(4, &named, &needs_state),
        instant(5, &named, &intern(b"se\xffond")),
        instant(6, &number(10, 9), &needs_state),
    ];
    let trace = read(packets.concat());
    assert_eq!(instants(&trace), [("first", 2), ("se\u{fffd}ond", 5), ("#9", 6)]);
    for part in ["are lost: 3,", "buffer is full: 1,", "by their ids: 1,"] {
        assert!(has_warning(&trace, part), "{:?}", trace.warnings());
    }
}

#[test]
fn clocks_are_related_through_others() {
    let snapshot = |readings: [(u64, u64); 2]| {
        let readings = readings.map(|(clock, time)| field(1, &[&number(1, clock), &number(2, time)]));
        field(1, &[&field(6, &[&readings.concat()])])
    };
    let on = |clock: u64, time: u64| instant(time, &[], &number(58, clock));
    let related = [
        snapshot([(1, 1_000), (3, 100)]),
        snapshot([(3, 200), (6, 50)]),
        on(1, 1_101),
        on(3, 202),
        on(6, 53),
    ];
    let trace = read(related.concat());
    assert_eq!((instants(&trace), trace.warnings()), (vec![("", 51), ("", 52), ("", 53)], &[][..]));
    let trace = read([on(1, 5), on(3, 6), on(64, 7)].concat());
    assert!(
        instants(&trace).len() == 2 && has_warning(&trace, "No snapshot") && has_warning(&trace, "timestamp")
    );
}

#[test]
fn text_that_begins_with_a_line_feed_is_not_taken_for_protobuf() {
    for pad in 0..300 {
        let json = format!("\n{{\"name\":\"行{}\",\"ph\":\"X\",\"ts\":0,\"dur\":1}}\n", " ".repeat(pad));
        let ends_like_a_packet = format!(
            "\n{{\"traceEvents\":[{{\"name\":\"å{}\",\"ph\":\"i\",\"ts\":500}},\n{{}}]}}",
            " ".repeat(pad)
        );
        assert_eq!([read(json.repeat(3)).format(), read(ends_like_a_packet).format()], ["chrome"; 2]);
    }
}

#[test]
fn rings_of_parents_and_deep_arguments_end() {
    let child = |uuid: u64, parent: u64| field(1, &[&field(60, &[&number(1, uuid), &number(5, parent)])]);
    let deep = (0..5_000).fold(number(4, 1), |inner, _| field(12, &[&inner]));
    let trace = read(
        [child(1, 2), child(2, 1), instant(1, &[number(11, 1), field(4, &[&deep])].concat(), &[])].concat(),
    );
    assert!(instants(&trace).len() == 1 && has_warning(&trace, "nest over 64 deep"));
}

#[test]
fn a_huge_packet_is_skipped_by_its_length() {
    let huge = field(1, &[&field(56, &[&vec![0; 17 << 20]])]);
    let trace = read([instant(1, &[], &[]), huge, instant(2, &[], &[])].concat());
    assert!(instants(&trace).len() == 2 && has_warning(&trace, "over 16 MiB"));
}

#[test]
fn bombs_of_compression_and_of_interning_are_refused() {
    let packed = zstd::encode_all(&field(1, &[&field(56, &[&vec![0; 8 << 20]])])[..], 1).unwrap();
    let value = field(12, &[&field(29, &[&number(1, 1), &field(2, &[&[b'a'; 1 << 16]])])]);
    let uses = instant(1, &field(4, &[&number(17, 1)]).repeat(300), &[]);
    for bomb in
        [field(1, &[&field(133, &[&packed])]).repeat(99), [instant(0, &[], &value), uses.repeat(99)].concat()]
    {
        assert!(try_read(bomb).unwrap_err().to_string().contains("the limit of 1000 times as many"));
    }
    let nested = read([instant(1, &[], &[]), deflated(&deflated(&instant(2, &[], &[])))].concat());
    assert!(instants(&nested).len() == 1 && has_warning(&nested, "within compressed packets"));
}

#[test]
fn a_process_keeps_its_name_when_it_is_described_without_one() {
    let process =
        |name: &str| field(1, &[&field(60, &[&number(1, 1), &field(3, &[&field(6, &[name.as_bytes()])])])]);
    let names = ["/bin/chrome", "Renderer", "", "/bin/chrome"].map(process).concat();
    assert_eq!(read([names, instant(1, &number(11, 1), &[])].concat()).devices()[0].name(), "Renderer");
}

#[test]
fn a_damaged_length_costs_only_the_packets_up_to_the_marker() {
    let marker = field(1, &[&field(36, &[&0x82477a76b28d42ba81dc33326d57a079_u128.to_be_bytes()])]);
    for damage in [&b"\x0a\xff\xff\x7f"[..], b"\x0a\xff\xff\xff\x7f", b"\x0a\x02\xff\xff\xff"] {
        let trace = read([&instant(1, &[], &[])[..], damage, &marker, &instant(2, &[], &[])].concat());
        assert!(instants(&trace).len() == 2 && has_warning(&trace, "marker"), "{:?}", trace.warnings());
    }
}

/// A track's descriptor, with further fields.
fn track(uuid: u64, fields: &[&[u8]]) -> Vec<u8> {
    field(1, &[&field(60, &[&number(1, uuid), &fields.concat()])])
}

fn event(micros: u64, fields: &[&[u8]]) -> Vec<u8> {
    field(1, &[&number(8, 1_000 * micros), &field(11, fields)])
}

#[test]
fn the_process_tree_names_what_no_descriptor_does() {
    let listed = |tid, name: &[u8]| field(2, &[&number(1, tid), &field(2, &[name]), &number(3, 10)]);
    let process = field(1, &[&number(1, 10), &field(3, &[b"solver"]), &field(3, &[b"-v"])]);
    let tree = field(1, &[&field(2, &[&process, &listed(11, b"worker"), &listed(12, b"cut sho")])]);
    let thread = |tid, name: &[u8]| {
        let descriptor = field(4, &[&number(1, 10), &number(2, tid), &field(5, &[name])]);
        [track(tid, &[&descriptor]), instant(1, &number(11, tid), &[])].concat()
    };
    let threads = [thread(11, b""), thread(12, b"cut short"), thread(13, b"")].concat();
    for file in [[&tree[..], &threads], [&threads, &tree]] {
        assert_eq!(
            paths(&read(file.concat())),
            ["solver / worker", "solver / cut short", "solver / thread 13"]
        );
    }
}

#[test]
fn a_parent_orders_its_children() {
    for (ordering, expected) in [(1, "a b c"), (2, "c a b"), (3, "b c a")] {
        let mut file =
            [track(1, &[&field(2, &[b"root"])]), track(2, &[&number(5, 1), &number(11, ordering)])].concat();
        for (uuid, name, rank, time) in [(3, b"c", 2, 10), (4, b"b", 1, 30), (5, b"a", 3, 20)] {
            file.extend(track(uuid, &[&number(5, 2), &field(2, &[name]), &number(12, rank)]));
            file.extend(
                [instant(90 - time, &number(11, uuid), &[]), instant(time, &number(11, uuid), &[])].concat(),
            );
        }
        assert_eq!(Vec::from_iter(read(file).tracks().iter().map(|track| track.name())).join(" "), expected);
    }
}

#[test]
fn legacy_events_pair_as_in_json() {
    let marks = [
        (b'B', "a", 1),
        (b'B', "b", 1),
        (b'E', "a", 1),
        (b'E', "b", 1),
        (b'b', "run", 1),
        (b'b', "hash", 1),
        (b'T', "step", 1),
        (b'e', "", 1),
        (b'e', "run", 2),
    ];
    let (mut packets, mut json) = (Vec::new(), String::new());
    for (time, (phase, name, pid)) in (1..).zip(marks) {
        let legacy = [number(2, phase.into()), number(6, 7), number(18, pid), number(19, 1)].concat();
        packets.extend(event(time, &[&field(23, &[name.as_bytes()]), &field(6, &[&legacy])]));
        let phase = char::from(phase);
        json += &format!(r#"{{"ph":"{phase}","name":"{name}","id":7,"pid":{pid},"tid":1,"ts":{time}}}"#);
    }
    let trace = read(packets);
    assert_eq!([rows(&trace, 0), rows(&trace, 1)], [["a 0..2", "b 1..3"], ["run 4..8", "hash 5..7"]]);
    assert_eq!(dump(&trace), dump(&read(json)));
}

#[test]
fn an_end_of_another_name_and_a_state_on_a_track_of_slices_make_nothing() {
    let typed =
        |time, kind, name: &[u8]| event(time, &[&number(9, kind), &number(11, 1), &field(23, &[name])]);
    let trace = read(
        [track(1, &[]), typed(0, 1, b"a"), typed(1, 2, b"b"), typed(2, 5, b"c"), typed(3, 2, b"a")].concat(),
    );
    assert_eq!((rows(&trace, 0), trace.warnings().len()), (vec!["a 0..3".to_owned()], 2));
}

#[test]
fn atrace_marks_are_drawn_and_other_kernel_events_counted() {
    let texts = ["B|5|a|b\n", "S|5|load|1", "C|5|heap|7", "E\n", "F|5|load|1", "hello"];
    let print = |(time, text): (u64, &str)| {
        field(2, &[&number(1, 1_000 * time), &number(2, 6), &field(3, &[&field(2, &[text.as_bytes()])])])
    };
    let trace = read(field(1, &[&field(1, &[&Vec::from_iter((0..).zip(texts).flat_map(print))])]));
    assert_eq!(paths(&trace), ["process 5 / thread 6", "process 5 / async"]);
    assert_eq!([rows(&trace, 0), rows(&trace, 1)], [["a|b 0..3"], ["load 1..4"]]);
    assert_eq!(Vec::from_iter(trace.counters()[0].samples()), [(2_000, 7.0)]);
    assert_eq!(Vec::from_iter(trace.left_out()), [("ftrace events", 1)]);
}

#[test]
fn obfuscated_names_are_translated() {
    let entry = field(1, &[&field(1, &[b"a"]), &field(2, &[b"draw"])]);
    let table = field(1, &[&field(82, &[&field(4, &[&entry])])]);
    assert_eq!(instants(&read([table, instant(1, &field(23, &[b"a"]), &[])].concat())), [("draw", 1)]);
}
