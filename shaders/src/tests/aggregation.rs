use super::*;
use crate::layout::{HIT, KEY, Node, OUTLIER};
use crate::{BinReader, pyramid, store};

#[test]
fn every_pyramid_node_sums_up_the_slices_below_it() {
    let trace = random_trace(1);
    let row = &trace.tracks()[0].rows()[0];
    let store = store_of(&trace, row.len());
    let on_gpu: Vec<Node> = GPU.read(&store.resident[0].nodes, pyramid::node_count(row.len())).unwrap();
    let twin = pyramid::twin(&store.pages.pack(0), &store::styles(&trace, paint(&trace)));
    let spans: Vec<_> = [8, 64, 512]
        .into_iter()
        .flat_map(|width| (0..row.len() / width).map(move |node| node * width..(node + 1) * width))
        .collect();
    for nodes in [on_gpu, twin] {
        assert_eq!(nodes.len(), spans.len());
        for (node, below) in nodes.iter().zip(spans.clone()) {
            let (busy, longest) =
                brute_force(&trace, below.clone().map(|index| row.get(index)), &(0..Nanos::MAX));
            assert_close(node.busy.into(), busy.values().sum::<Nanos>() as f64);
            assert_close(node.longest.into(), longest as f64);
            assert!(majority(&busy).is_none_or(|label| label.index() as u32 == node.key & KEY));
            assert_eq!(node.key & HIT != 0, busy.keys().any(|&label| trace.name(label) == "other3"));
            assert_eq!(node.key & OUTLIER != 0, below.clone().any(|index| row.is_outlier(index)));
        }
    }
}

#[test]
fn cells_equal_brute_force_at_every_level_across_pages_and_merged_tracks() {
    for (seed, page_len) in [(2, 1 << 20), (3, 700), (4, 9)] {
        let trace = random_trace(seed);
        let store = store_of(&trace, page_len);
        let mut readers = [BinReader::on_gpu(&GPU, &store), BinReader::on_cpu(&store.pages)];
        let views = [
            (0, 20_000),
            (0, DAY - 9),
            (3, 0),
            (7, 90_000),
            (12, 0),
            (18, 0),
            (31, 0),
            (32, DAY),
            (44, 0),
            (47, 0),
            (55, 0),
            (62, 0),
        ];
        for (level, from) in views {
            let bins = from as u64 >> level..((from as u64 >> level) + 300).min(1 << (62 - level));
            for lane in [lane(0..1, 0), lane(1..2, 0), lane(2..3, 1), lane(3..4, 0), lane(0..4, 0)] {
                let answers =
                    readers.each_mut().map(|reader| reader.read(&lane, level, bins.clone()).unwrap());
                let slices: Vec<Slice> = trace.tracks()[lane.tracks.clone()]
                    .iter()
                    .flat_map(|track| track.row(lane.layer).iter())
                    .collect();
                for (offset, bin) in bins.clone().enumerate() {
                    let time = (bin << level) as Nanos..((bin + 1) << level) as Nanos;
                    let (busy, longest) = brute_force(&trace, slices.iter().copied(), &time);
                    for found in answers.each_ref().map(|answer| answer[offset]) {
                        let capacity = lane.tracks.len() as f64 * (1_u64 << level) as f64;
                        assert_close(found.busy.into(), busy.values().sum::<Nanos>() as f64 / capacity);
                        assert_close(found.longest as f64, longest as f64);
                        assert_eq!(
                            found.name.is_some(),
                            !busy.is_empty(),
                            "level {level} bin {bin} of {lane:?}"
                        );
                        assert!(majority(&busy).is_none_or(|label| found.name == Some(label)));
                    }
                }
            }
        }
    }
}

#[test]
fn a_lane_may_merge_more_tracks_than_one_job_takes() {
    let trace = trace_of(&(0..200).map(|tid| (tid, 0, tid as Nanos, "a".to_owned())).collect::<Vec<_>>());
    let bins = BinReader::on_gpu(&GPU, &store_of(&trace, 1 << 20)).read(&lane(0..200, 0), 8, 0..1).unwrap();
    assert_close(bins[0].busy.into(), 99.5 / 256.0);
}

#[test]
fn a_stack_folded_to_one_row_is_busy_whenever_any_row_is() {
    let trace = random_trace(5);
    let mut is_busy = vec![false; 1 << 17];
    for slice in trace.tracks()[2].rows().iter().flat_map(|row| row.iter()) {
        is_busy.iter_mut().take(slice.end as usize).skip(slice.start as usize).for_each(|busy| *busy = true);
    }
    let bins = BinReader::on_gpu(&GPU, &store_of(&trace, 900))
        .read(&Lane { folded: true, ..lane(2..3, 0) }, 8, 0..512)
        .unwrap();
    for (bin, nanos) in bins.iter().zip(is_busy.chunks(256)) {
        assert_close(bin.busy.into(), nanos.iter().filter(|&&busy| busy).count() as f64 / 256.0);
    }
}
