use tracescape_core::tiles::pyramid;

use super::*;
use crate::budget::Allowance;
use crate::layout::{HIT, KEY, Node, OUTLIER};
use crate::pool::{MIN_POOL_LEN, Pool};
use crate::{BinReader, store};

#[test]
fn every_pyramid_node_sums_up_the_slices_below_it() {
    let trace = random_trace(1, 3_000);
    let (row, mut pool, mut parts) = (&trace.tracks()[0].rows()[0], Pool::new(&GPU, 0), Vec::new());
    tracescape_core::paging::RowView::new(row, 0)
        .parts(&(0..Nanos::MAX), |part| parts.push(part.read_through()));
    assert_eq!(pool.place(&parts[0], 1, &mut { Allowance::UNLIMITED }), 0);
    GPU.submit(|encoder| pool.run(&GPU, encoder, &store_of(&trace)));
    let all: Vec<Node> = GPU.read(&pool.nodes, pyramid::node_count(MIN_POOL_LEN)).unwrap();
    let levels = [(0, 8), (MIN_POOL_LEN / 8, 64), (MIN_POOL_LEN / 8 + MIN_POOL_LEN / 64, 512)];
    let on_gpu: Vec<Node> =
        levels.iter().flat_map(|&(first, width)| &all[first..][..row.len() / width]).copied().collect();
    let twin = pyramid::twin(parts[0].packed(), &store::styles(&paint(&trace)));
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
fn cells_equal_brute_force_at_every_level_across_blocks_digests_and_merged_tracks() {
    for (seed, len) in [(2, 200), (3, 3_000), (4, 40_000)] {
        let trace = random_trace(seed, len);
        let store = store_of(&trace);
        let mut readers = [
            BinReader::on_gpu(&GPU, &store),
            BinReader::on_cpu(&store.source),
            BinReader::on_gpu(&GPU, &store),
        ];
        readers[2].uses_digests = true;
        let views = [
            (0, 20_000),
            (0, DAY - 9),
            (3, 0),
            (7, 90_000),
            (12, 0),
            (14, 0),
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
                let rows = lane.tracks.iter().map(|track| trace.track(track).row(lane.layer));
                let mut by_bin = vec![Vec::new(); bins.clone().count()];
                for slice in rows.flat_map(|row| row.iter()) {
                    let [first, last] = [slice.start, slice.end].map(|time| time as u64 >> level);
                    (first.max(bins.start)..bins.end.min(last + 1))
                        .for_each(|bin| by_bin[(bin - bins.start) as usize].push(slice));
                }
                for (offset, bin) in bins.clone().enumerate() {
                    let time = (bin << level) as Nanos..((bin + 1) << level) as Nanos;
                    let (busy, longest) = brute_force(&trace, by_bin[offset].iter().copied(), &time);
                    answers[..2]
                        .iter()
                        .for_each(|answer| assert_close(answer[offset].longest as f64, longest as f64));
                    // To the bit, or a remote picture would differ from a local one.
                    let [on_gpu, twin] =
                        [0, 1].map(|nth| (answers[nth][offset].busy, answers[nth][offset].name));
                    assert_eq!(on_gpu, twin, "level {level} bin {bin} of {lane:?}");
                    for found in answers.each_ref().map(|answer| answer[offset]) {
                        let capacity = lane.tracks.len() as f64 * (1_u64 << level) as f64;
                        assert_close(found.busy.into(), busy.values().sum::<Nanos>() as f64 / capacity);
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
fn a_lane_may_merge_more_tracks_than_one_step_takes() {
    let trace = trace_of(
        &(0..5_000)
            .map(|tid| (tid, tid as Nanos % 7, tid as Nanos % 250 + 7, "a".to_owned()))
            .collect::<Vec<_>>(),
    );
    let bins = BinReader::on_gpu(&GPU, &store_of(&trace)).read(&lane(0..5_000, 0), 0, 0..256).unwrap();
    for (time, bin) in bins.iter().enumerate() {
        assert_close(
            bin.busy.into(),
            (0..5_000).filter(|tid| (tid % 7..tid % 250 + 7).contains(&time)).count() as f64 / 5_000.0,
        );
    }
}

#[test]
fn a_trace_of_several_pools_comes_through_whole_and_again() {
    let mut generator = tracescape_trace::Generator::new(4 * MIN_POOL_LEN as u64);
    generator.tracks = 3;
    let trace = Arc::new(generator.trace(&Progress::default()).unwrap());
    let (store, level) = (store_of(&trace), trace.duration().ilog2() - 8);
    let mut reader = BinReader::on_gpu(&GPU, &store);
    for depth in [1, 2, 3, 1, 2] {
        let bins = reader.read(&lane(0..3, depth), level, 0..512).unwrap();
        let slices = trace.tracks().iter().flat_map(|track| track.row(Layer::Depth(depth)).iter());
        assert_close(
            bins.iter().map(|bin| f64::from(bin.busy)).sum::<f64>() * 3.0 * f64::from(level).exp2(),
            slices.map(|slice| slice.duration()).sum::<Nanos>() as f64,
        );
    }
}

#[test]
fn a_stack_folded_to_one_row_is_busy_whenever_any_row_is() {
    let trace = random_trace(5, 3_000);
    let mut is_busy = vec![false; 1 << 17];
    for slice in trace.tracks()[2].rows().iter().flat_map(|row| row.iter()) {
        is_busy.iter_mut().take(slice.end as usize).skip(slice.start as usize).for_each(|busy| *busy = true);
    }
    let bins = BinReader::on_gpu(&GPU, &store_of(&trace))
        .read(&Lane { folded: true, ..lane(2..3, 0) }, 8, 0..512)
        .unwrap();
    for (bin, nanos) in bins.iter().zip(is_busy.chunks(256)) {
        assert_close(bin.busy.into(), nanos.iter().filter(|&&busy| busy).count() as f64 / 256.0);
    }
}
