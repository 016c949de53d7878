use tracescape_core::paging::Fetcher;
use tracescape_core::tiles::cells;

use super::*;
use crate::budget::Allowance;
use crate::feed::Feed;
use crate::filler::{Filler, Filling};
use crate::gather::{self, GatherPass};
use crate::layout::{
    BEGINS, Cell, ENDS, FOUND_SPANS, HIT_MARK, KEY, ONLY_MARKS, OUTLIER_MARK, Prism, SLOT_SPANS, Slot, Span,
    Texel,
};
use crate::shade::{self, Atlas, ShadePass};
use crate::tiles::TileCache;
use crate::{Content, TILE_CELLS, Tile, box_length, store};

type Shaded = (Vec<Texel>, Vec<Span>, Slot);

const TILES: [Tile; 6] = [
    Tile { level: 0, index: 3 },
    Tile { level: 3, index: 1 },
    Tile { level: 5, index: 2 },
    Tile { level: 9, index: 0 },
    Tile { level: 12, index: 0 },
    Tile { level: 17, index: 0 },
];

/// The tiles of one lane, each in the slot of its position: from the GPU, and from the twins.
fn shade(store: &Store, lane: &Lane, atlas: &Atlas) -> [Vec<Shaded>; 2] {
    let styles = store::styles(&paint(store.source.trace()));
    let (mut filler, mut jobs, mut twins) = (Filler::new(&GPU, TILES.len(), 4 << 20), Vec::new(), Vec::new());
    for (slot, tile) in (0..).zip(TILES) {
        let (merges, bin) = (lane.is_merged(), (1 << tile.level) as f32);
        let shape = lane.shape(tile);
        let (mut cells, mut found) = ([Cell::default(); TILE_CELLS], [Span::default(); FOUND_SPANS]);
        let mut feed = Feed::new(&store.source, lane, tile.level, tile.time());
        for is_first in [true, false, false, false] {
            let runs = feed.step(&Fetcher::new(true), &mut { Allowance::UNLIMITED }).unwrap();
            filler.add(store, shape, (slot, is_first), &runs, &mut { Allowance::UNLIMITED });
            cells::twin(shape, &runs, &styles, &mut cells, &mut found);
        }
        assert!(feed.is_done());
        let (capacity, straggling) =
            (lane.tracks.len() as f32 * bin, if merges { bin / 4.0 } else { f32::MAX });
        jobs.push(shade::Job { slot, bench: slot, capacity, least_presence: 0.0, straggling });
        twins.push(shade::twin(jobs[slot as usize], &cells, &found, &styles));
    }
    GPU.submit(|encoder| {
        filler.run(&GPU, encoder, store);
        ShadePass::new(&GPU).run(&GPU, encoder, store, &filler.cells, &jobs, atlas);
    });
    let texels: Vec<Texel> = bytemuck::pod_collect_to_vec(&GPU.read_texture(&atlas.texels).unwrap());
    let spans: Vec<Span> = GPU.read(&atlas.spans, TILES.len() * SLOT_SPANS).unwrap();
    let slots: Vec<Slot> = GPU.read(&atlas.slots, TILES.len()).unwrap();
    let on_gpu = (slots.iter().zip(texels.chunks(TILE_CELLS)).zip(spans.chunks(SLOT_SPANS)))
        .map(|((&slot, texels), spans)| (texels.to_vec(), spans[..slot.spans as usize].to_vec(), slot));
    [on_gpu.collect(), twins]
}

#[test]
fn a_tile_has_each_long_slice_as_a_box_and_the_rest_as_load_presence_and_marks() {
    let trace = random_trace(6, 36_000);
    let store = store_of(&trace);
    for track in 0..2 {
        let row = &trace.tracks()[track].rows()[0];
        let engines = shade(&store, &lane(track..track + 1, 0), &Atlas::new(&GPU, 8));
        for (tile, (texels, spans, slot)) in
            engines.into_iter().flat_map(|shaded| TILES.into_iter().zip(shaded))
        {
            let (time, width) = (tile.time(), 1 << tile.level);
            let in_tile = row.iter().filter(|slice| touches(slice, &time));
            let (long, short): (Vec<_>, Vec<_>) =
                in_tile.partition(|slice| slice.duration() as u64 >= box_length(tile.level));
            let (marks, boxes): (Vec<Span>, Vec<Span>) =
                spans.iter().partition(|span| span.style & (HIT_MARK | OUTLIER_MARK) != 0);
            let as_box = |slice: &Slice| {
                let [low, high] = [slice.start, slice.end]
                    .map(|at| (at.clamp(time.start, time.end) - time.start) as f32 / width as f32);
                let flags = (BEGINS * u32::from(slice.start >= time.start))
                    | (ENDS * u32::from(slice.end <= time.end));
                Span {
                    low,
                    high,
                    style: crate::layout::pack_colour(paint(&trace)[slice.label.index()].colour) | flags,
                }
            };
            assert_eq!(boxes, long.iter().map(as_box).collect::<Vec<_>>());

            let bin_time =
                |bin: usize| time.start + bin as Nanos * width..time.start + (bin as Nanos + 1) * width;
            let near = |bin: usize| {
                let Range { start, end } = bin_time(bin);
                &short[short.partition_point(|slice| slice.end < start)
                    ..short.partition_point(|slice| slice.start < end)]
            };
            let occupied: Vec<usize> = (0..TILE_CELLS)
                .filter(|&bin| near(bin).iter().any(|slice| touches(slice, &bin_time(bin))))
                .collect();
            assert_eq!(slot.end_cell as usize, occupied.last().map_or(0, |last| last + 1));
            for (bin, texel) in texels.iter().enumerate() {
                let (busy, _) = brute_force(&trace, near(bin).iter().copied(), &bin_time(bin));
                let boxed: Nanos = brute_force(&trace, long.iter().copied(), &bin_time(bin)).0.values().sum();
                let load = busy.values().sum::<Nanos>() as f64 / (width - boxed).max(1) as f64;
                assert!((f64::from(texel[1]) / 65535.0 - load).abs() < 1e-4);
                assert!(
                    majority(&busy).is_none_or(|label| texel[0] & KEY == label.index() as u32 | 0x09_0700)
                );
                let is_alone = occupied.iter().filter(|other| other.abs_diff(bin) <= 16).eq([&bin]);
                assert!(
                    (texel[0] >> 24 >= 15) == occupied.contains(&bin) && (!is_alone || texel[0] >> 24 == 255)
                );

                let here: Vec<usize> = row.touching(bin_time(bin)).collect();
                let is_hit = here.iter().any(|&index| trace.name(row.get(index).label) == "other3");
                let expected = if is_hit {
                    Some(HIT_MARK)
                } else {
                    here.iter().any(|&index| row.is_outlier(index)).then_some(OUTLIER_MARK)
                };
                assert_eq!(
                    marks
                        .iter()
                        .find(|mark| (mark.low..mark.high).contains(&(bin as f32)))
                        .map(|mark| mark.style),
                    expected
                );
            }
        }
    }
}

#[test]
fn gathering_appends_exactly_the_spans_in_view() {
    let trace = random_trace(7, 3_000);
    let atlas = Atlas::new(&GPU, 8);
    let [shaded, _] = shade(&store_of(&trace), &lane(0..1, 0), &atlas);
    let mut rng = fastrand::Rng::with_seed(8);
    let tile = |index: u32| {
        let cells = [rng.u8(..128).into(), f32::from(rng.u8(128..)) + 1.0];
        let style = *rng.choice(&[0, BEGINS | ENDS, ONLY_MARKS]).unwrap();
        Prism {
            x: cells.map(|cell| 2.0 * cell),
            y: [index as f32; 2],
            z: [0.0, 1.0],
            cells,
            slot: index % 6,
            style,
        }
    };
    let tiles: Vec<Prism> = (0..50).map(tile).collect();
    let gathered =
        GPU.submit(|encoder| GatherPass::new(&GPU).run(&GPU, encoder, &atlas, &tiles, 50 * SLOT_SPANS, 6));
    let count = GPU.read::<u32>(&gathered.draw, 5).unwrap()[1];
    let (slabs, boxes): (Vec<Prism>, Vec<Prism>) =
        (GPU.read(&gathered.slabs, 50).unwrap(), GPU.read(&gathered.boxes, count as usize).unwrap());

    let is_like = |a: &Prism, b: &Prism| {
        (a.x[0] - b.x[0]).abs() + (a.x[1] - b.x[1]).abs() < 0.01 && Prism { x: b.x, ..*a } == *b
    };
    for (&tile, slab) in tiles.iter().zip(&slabs) {
        let (_, spans, slot) = &shaded[tile.slot as usize];
        let (twin_slab, twin_boxes) = gather::twin(tile, *slot, spans);
        let own: Vec<Prism> = boxes.iter().filter(|prism| prism.y == tile.y).copied().collect();
        assert!(is_like(slab, &twin_slab) && own.len() == twin_boxes.len());
        assert!(own.iter().zip(&twin_boxes).all(|(a, b)| is_like(a, b)));
        let wanted = spans.iter().filter(|span| tile.style != ONLY_MARKS || span.style & KEY == 0);
        let in_view = wanted
            .map(|span| [(2.0 * span.low).max(tile.x[0]), (2.0 * span.high).min(tile.x[1])])
            .filter(|x| x[0] < x[1]);
        assert_eq!(own.len(), in_view.clone().count());
        assert!(
            own.iter()
                .zip(in_view)
                .all(|(prism, x)| (prism.x[0] - x[0]).abs() + (prism.x[1] - x[1]).abs() < 0.01)
        );
    }
    assert!(count > 500);
}

#[test]
fn of_many_merged_queues_the_one_that_works_on_alone_is_marked_and_keeps_its_true_load() {
    // The last but one is alone only for a moment, and the straggler works in short slices.
    let mut slices: Vec<_> =
        (0..300).map(|tid| (tid, 0, if tid == 7 { 42 << 9 } else { 40 << 9 }, "a".to_owned())).collect();
    slices.remove(150);
    slices.extend(
        (0..200).map(|index| (150, (100 << 9) + index * 128, (100 << 9) + index * 128 + 100, "a".to_owned())),
    );
    slices.push((8, 100 << 9, 110 << 9, "a".to_owned()));
    for shaded in shade(&store_of(&trace_of(&slices)), &lane(0..300, 0), &Atlas::new(&GPU, 8)) {
        let (texels, spans, _) = &shaded[3];
        assert_eq!(spans, &[Span { low: 110.0, high: 150.0, style: OUTLIER_MARK }]);
        assert_eq!(
            [texels[20][1], texels[120][1]],
            [299.0, 100.0 / 128.0].map(|queues: f32| (65_535.0 * queues / 300.0).round() as u32)
        );
    }
}

fn prepare(cache: &mut TileCache, store: &Store, wanted: &[(&Content, Tile)], budget: f32) -> usize {
    let filling = Filling { gpu: &GPU, store, fetcher: &Fetcher::new(false), plot_colour: 0 };
    let pending = cache.prepare(filling, wanted, Allowance::of(budget));
    GPU.submit(|encoder| cache.finish(filling, encoder));
    pending
}

#[test]
fn a_tile_of_thousands_of_tracks_is_filled_over_many_frames_and_comes_out_the_same() {
    let slices =
        (0..6_000).map(|tid| (tid, tid as Nanos % 90, 100 + tid as Nanos % 150, format!("{}", tid % 5)));
    let store = store_of(&trace_of(&slices.collect::<Vec<_>>()));
    let (content, tile) = (Content::Slices(lane(0..6_000, 0)), Tile { level: 0, index: 0 });
    let fill = |budget: f32| {
        let (mut cache, mut slot) = (TileCache::new(&GPU, 64, 0), None);
        let frames =
            (0..100).position(|_| prepare(&mut cache, &store, &[(&content, tile)], budget) == 0).unwrap();
        cache.cover(&content, tile, &mut |piece| slot = Some(piece.filled.slot as usize));
        let texels: Vec<Texel> =
            bytemuck::pod_collect_to_vec(&GPU.read_texture(&cache.atlas.texels).unwrap());
        (frames, texels[slot.unwrap() * TILE_CELLS..][..TILE_CELLS].to_vec())
    };
    let (hurried, unhurried) = (fill(50.0), fill(f32::INFINITY));
    assert!(hurried.0 > 5 && unhurried.0 == 0 && hurried.1 == unhurried.1);
}

#[test]
fn a_coarser_tile_stands_in_until_the_budget_reaches_the_finer() {
    let store = store_of(&random_trace(9, 3_000));
    let content = Content::Slices(lane(0..1, 0));
    let wanted: Vec<_> = (0..32).map(|index| (&content, Tile { level: 5, index })).collect();
    let mut cache = TileCache::new(&GPU, 16_384, 0);
    let mut pending = vec![wanted.len()];
    while pending.last() != Some(&0) {
        pending.push(prepare(&mut cache, &store, &wanted, 200.0));
        let mut stand_ins = 0;
        assert!(wanted.iter().all(|&(_, tile)| {
            cache.cover(&content, tile, &mut |piece| stand_ins += usize::from(piece.tile != tile))
        }));
        assert_eq!(Some(&stand_ins), pending.last());
        assert!(pending.len() < 20);
    }
    assert!(pending.len() > 3, "the budget held nothing back: {pending:?}");
    assert_eq!(prepare(&mut cache, &store, &wanted, 0.0), 0, "filled tiles stay cached");
}

#[test]
fn a_full_cache_gives_up_old_tiles_and_never_shares_a_slot() {
    let store = store_of(&trace_of(&[(0, 0, DAY, "long".to_owned())]));
    let content = Content::Slices(lane(0..1, 0));
    let mut cache = TileCache::new(&GPU, 16_384, 0);
    for frame in 0..6 {
        let wanted: Vec<_> =
            (0..6_000).map(|index| (&content, Tile { level: 0, index: frame * 4_000 + index })).collect();
        prepare(&mut cache, &store, &wanted, f32::INFINITY);
        let mut slots = std::collections::HashSet::new();
        assert!(wanted.iter().all(|&(_, tile)| {
            cache.cover(&content, tile, &mut |piece| assert!(slots.insert(piece.filled.slot)))
        }));
    }
}
