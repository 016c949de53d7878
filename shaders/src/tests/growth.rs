use std::io::Write;

use tracescape_core::builder::PlaceKind;
use tracescape_core::native::Writer;
use tracescape_core::sink::{Point, Span};
use tracescape_core::{Follower, Growth};

use super::*;
use crate::BinReader;

/// A file whose stacks deepen, as a recorder writes it: the bytes of each flush.
fn recording(rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes).unwrap();
    for (id, kind) in [PlaceKind::Host, PlaceKind::Device, PlaceKind::Queue].into_iter().enumerate() {
        writer.place(id, kind, id.checked_sub(1), "place").unwrap();
    }
    let (mut now, mut stack) = (0, vec![(0, 0)]);
    let span = |depth: usize, (time, label): (Nanos, usize), end: Option<Nanos>| Span {
        start: Point { place: 2, layer: Layer::Depth(depth as u32), time },
        end,
        label,
        args: &[],
    };
    for flush in 0..30 {
        writer.label(flush, &format!("other{flush}"), "", &[], None).unwrap();
        for _ in 0..rng.usize(..9_000) * usize::from(flush > 0) {
            now += rng.i64(1..50) * if rng.u8(..) == 0 { 200 } else { 1 };
            if stack.len() == 1 || (stack.len() < 2 + flush / 10 && rng.bool()) {
                stack.push((now, rng.usize(..=flush)));
            } else if let Some(open) = stack.pop() {
                writer.slice(&span(stack.len(), open, Some(now))).unwrap();
            }
        }
        writer.flush(stack.iter().enumerate().map(|(depth, &open)| span(depth, open, None))).unwrap();
    }
    writer.finish().unwrap();
    drop(writer);
    bytes
}

#[test]
fn a_store_that_grew_with_its_file_equals_one_made_from_the_whole() {
    let mut rng = fastrand::Rng::with_seed(5);
    let (bytes, progress) = (recording(&mut rng), &Progress::default());
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&bytes[..400]).unwrap();
    let mut follower = Follower::new(file.path()).unwrap();
    follower.read_on(progress).unwrap();
    let (mut grown, mut appends) = (store_of(&Arc::new(follower.trace(progress).unwrap())), 0);

    // Pieces end anywhere, also within a frame.
    for piece in bytes[400..].chunks(bytes.len() / 23) {
        file.write_all(piece).unwrap();
        assert_ne!(follower.read_on(progress).unwrap(), Growth::Replaced);
        let trace = Arc::new(follower.trace(progress).unwrap());
        let source = Source::new(trace.clone());
        if source.continues(grown.source.trace()) {
            grown.grow(&GPU, source, &paint(&trace));
            appends += 1;
        } else {
            grown = store_of(&trace);
        }
        let whole = Source::new(Arc::new(tracescape_trace::open(&[file.path()], progress).unwrap()));
        let (mut found, mut expected) = (BinReader::on_gpu(&GPU, &grown), BinReader::on_cpu(&whole));
        found.uses_digests = true;
        for lane in (0..4).map(|depth| lane(0..1, depth)) {
            for (found, expected) in
                found.read(&lane, 15, 0..256).unwrap().iter().zip(expected.read(&lane, 15, 0..256).unwrap())
            {
                assert_close(found.busy.into(), expected.busy.into());
            }
            // Marks depend on later slices, so they too must be as a fresh reading has them.
            let [grown, fresh] = [&trace, whole.trace()].map(|trace| trace.tracks()[0].row(lane.layer));
            assert!((0..fresh.len()).all(|index| grown.is_outlier(index) == fresh.is_outlier(index)));
        }
    }
    assert!(appends > 20, "{appends} appends");

    file.as_file().set_len(20).unwrap();
    assert_eq!(follower.read_on(progress).unwrap(), Growth::Replaced);
}
