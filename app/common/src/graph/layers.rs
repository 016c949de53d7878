//! Lays out one region's children from top to bottom, after Sugiyama.
//!
//! The order within each layer does not depend on the boxes' sizes, so opening one moves the others
//! apart and swaps none.

use emath::{Pos2, Rect, Vec2, pos2, vec2};
use rustc_hash::FxHashMap;

const LAYER_GAP: f32 = 22.0;
const BOX_GAP: f32 = 8.0;
const TRACK_WIDTH: f32 = 3.0;
const SWEEPS: usize = 8;

/// From a child, or the region's top, to a later child, or its bottom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Leg {
    pub from: Option<usize>,
    pub to: Option<usize>,
    /// Legs of one source and one class run together.
    pub class: u8,
}

pub struct Layers {
    pub size: Vec2,
    pub boxes: Vec<Rect>,
    /// Each leg's way between its ends.
    pub ways: FxHashMap<Leg, Vec<Pos2>>,
}

/// A box, or a leg's passage through a layer.
#[derive(Default)]
struct Stop {
    layer: usize,
    size: Vec2,
    neighbours: [Vec<usize>; 2],
    x: f32,
}

pub fn lay_out(sizes: &[Vec2], legs: &[Leg]) -> Layers {
    let mut stops: Vec<Stop> = sizes.iter().map(|&size| Stop { size, ..Stop::default() }).collect();
    let mut inner: Vec<(usize, usize)> = legs.iter().filter_map(|leg| leg.from.zip(leg.to)).collect();
    inner.sort_unstable();
    inner.iter().for_each(|&(from, to)| stops[to].layer = stops[to].layer.max(stops[from].layer + 1));
    let depth = stops.iter().map(|stop| stop.layer + 1).max().unwrap_or(0);

    let (mut trunks, mut passages) = (FxHashMap::default(), Vec::new());
    for leg in legs {
        let through =
            leg.from.map_or(0, |from| stops[from].layer + 1)..leg.to.map_or(depth, |to| stops[to].layer);
        let trunk = (leg.from, leg.to.filter(|_| leg.from.is_none()), leg.class);
        let pass = |layer: usize| {
            *trunks.entry((trunk, layer)).or_insert_with(|| {
                stops.push(Stop { layer, size: vec2(TRACK_WIDTH, 0.0), ..Stop::default() });
                stops.len() - 1
            })
        };
        let passed: Vec<usize> = through.map(pass).collect();
        let whole: Vec<usize> = leg.from.into_iter().chain(passed.iter().copied()).chain(leg.to).collect();
        for &[above, below] in whole.array_windows() {
            if !stops[below].neighbours[0].contains(&above) {
                stops[below].neighbours[0].push(above);
                stops[above].neighbours[1].push(below);
            }
        }
        passages.push(passed);
    }
    let mut layers = vec![Vec::new(); depth];
    (0..stops.len()).for_each(|stop| layers[stops[stop].layer].push(stop));
    order(&mut stops, &mut layers);
    spread(&mut stops, &layers);

    let left = stops.iter().map(|stop| stop.x - stop.size.x / 2.0).fold(f32::MAX, f32::min);
    let right = stops.iter().map(|stop| stop.x + stop.size.x / 2.0).fold(left, f32::max);
    let mut top = 0.0;
    let span = |layer: &Vec<usize>| {
        let span = [top, top + layer.iter().map(|&stop| stops[stop].size.y).fold(0.0, f32::max)];
        top = span[1] + LAYER_GAP;
        span
    };
    let spans: Vec<[f32; 2]> = layers.iter().map(span).collect();
    let at = |stop: usize| spans[stops[stop].layer].map(|y| pos2(stops[stop].x - left, y));
    let way = |(leg, passed): (&Leg, Vec<usize>)| {
        // A box shorter than its layer is left straight down, clear of its neighbours.
        let below = leg.from.map(|from| at(from)[1]);
        (*leg, below.into_iter().chain(passed.into_iter().flat_map(at)).collect())
    };
    Layers {
        size: vec2(right - left, spans.last().map_or(0.0, |span| span[1])),
        boxes: sizes
            .iter()
            .enumerate()
            .map(|(stop, &size)| Rect::from_min_size(at(stop)[0] - vec2(size.x / 2.0, 0.0), size))
            .collect(),
        ways: legs.iter().zip(passages).map(way).collect(),
    }
}

/// The mean place of a stop's neighbours on the side that the sweep comes from.
fn pull(stops: &[Stop], stop: usize, sweep: usize) -> f32 {
    match &stops[stop].neighbours[sweep % 2][..] {
        [] => stops[stop].x,
        neighbours => neighbours.iter().map(|&other| stops[other].x).sum::<f32>() / neighbours.len() as f32,
    }
}

/// Each sweep with each layer, downwards and upwards in turn.
fn sweeps(layers: usize) -> impl Iterator<Item = (usize, usize)> {
    let layer = move |sweep: usize, nth: usize| if sweep.is_multiple_of(2) { nth } else { layers - 1 - nth };
    (0..=SWEEPS).flat_map(move |sweep| (0..layers).map(move |nth| (sweep, layer(sweep, nth))))
}

fn order(stops: &mut [Stop], layers: &mut [Vec<usize>]) {
    for (sweep, layer) in sweeps(layers.len()) {
        let layer = &mut layers[layer];
        layer.sort_by(|&a, &b| pull(stops, a, sweep).total_cmp(&pull(stops, b, sweep)));
        for (nth, &stop) in layer.iter().enumerate() {
            stops[stop].x = nth as f32 - (layer.len() - 1) as f32 / 2.0;
        }
    }
}

/// Puts each stop as near its neighbours as those beside it allow, by pooling the ones that collide.
fn spread(stops: &mut [Stop], layers: &[Vec<usize>]) {
    for (sweep, layer) in sweeps(layers.len()).map(|(sweep, layer)| (sweep, &layers[layer])) {
        // Each pool: the weighted sum of its members' wishes for the layer's left edge, their weight, their number.
        let (mut pools, mut offsets, mut edge) = (Vec::<(f32, f32, usize)>::new(), Vec::new(), 0.0);
        let wired = layer.iter().filter(|&&stop| !stops[stop].neighbours.iter().all(Vec::is_empty));
        let middle =
            wired.clone().map(|&stop| pull(stops, stop, sweep)).sum::<f32>() / wired.count().max(1) as f32;
        for &stop in layer {
            // A box with no wire only keeps beside the others.
            let (weight, wanted) = match stops[stop].neighbours.iter().all(Vec::is_empty) {
                true => (1e-3, middle),
                false => (if stops[stop].size.y > 0.0 { 1.0 } else { 2.0 }, pull(stops, stop, sweep)),
            };
            let width = stops[stop].size.x;
            offsets.push(edge + width / 2.0);
            let mut pool = (weight * (wanted - edge - width / 2.0), weight, 1);
            while let Some(last) = pools.pop_if(|last| last.0 / last.1 > pool.0 / pool.1) {
                pool = (last.0 + pool.0, last.1 + pool.1, last.2 + pool.2);
            }
            pools.push(pool);
            edge += width + BOX_GAP;
        }
        let edges = pools.into_iter().flat_map(|(sum, weight, len)| std::iter::repeat_n(sum / weight, len));
        for ((&stop, offset), edge) in layer.iter().zip(offsets).zip(edges) {
            stops[stop].x = edge + offset;
        }
    }
}
