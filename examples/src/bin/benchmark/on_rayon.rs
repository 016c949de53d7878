//! The skeletons against hand-written rayon loops.

use rayon::prelude::*;
use tracescape_examples::add;
use tracescape_runtime::{Backend, Edge, Map, MapOverlap, Reduce, Scan};

use super::{LEN, SHAPE, axpy, blur, compare, inputs, race, timed};

const ROUNDS: usize = 61;

fn scan_by_hand(out: &mut [f32], input: &[f32]) {
    let chunk = input.len().div_ceil(4 * rayon::current_num_threads());
    let totals: Vec<f32> = input.par_chunks(chunk).map(|own| own.iter().sum()).collect();
    out.par_chunks_mut(chunk).zip(input.par_chunks(chunk)).enumerate().for_each(|(nth, (out, input))| {
        let mut running: f32 = totals[..nth].iter().sum();
        for (out, value) in out.iter_mut().zip(input) {
            running += value;
            *out = running;
        }
    });
}

/// The inner loop vectorises.
fn blur_by_hand(out: &mut [f32], input: &[f32]) {
    let [rows, columns] = std::hint::black_box(SHAPE);
    out.par_chunks_mut(columns).enumerate().for_each(|(row, out)| {
        let [above, own, below] = [row.saturating_sub(1), row, (row + 1).min(rows - 1)]
            .map(|row| &input[row * columns..][..columns]);
        let inner = out[1..].iter_mut().zip(own.windows(3)).zip(above[1..].iter().zip(&below[1..]));
        inner
            .for_each(|((out, own), (above, below))| *out = 0.2 * (own[1] + above + below + own[0] + own[2]));
        for (at, left, right) in [(0, 0, 1), (columns - 1, columns - 2, columns - 1)] {
            out[at] = 0.2 * (own[at] + above[at] + below[at] + own[left] + own[right]);
        }
    });
}

pub fn measure(tracing: &str, limit: f64) {
    let ([x, y, mut out], mut plain_out) = (inputs(), vec![0.0_f32; LEN]);
    let (plain_x, plain_y) = (&x.as_slice().to_vec(), y.as_slice());
    let against = |what: &str, ours: &mut dyn FnMut(), by_hand: &mut dyn FnMut()| {
        let times = race(ROUNDS, [&mut || timed(&mut *ours), &mut || timed(&mut *by_hand)]);
        compare(&format!("{what} on rayon, tracing {tracing}, over by hand"), limit, times);
    };
    against(
        "Map",
        &mut || Map::new(axpy).backend(Backend::Rayon).run(&mut out, (2.0, &x, &y)).expect("it runs"),
        &mut || {
            plain_out.par_iter_mut().zip(plain_x).zip(plain_y).for_each(|((out, x), y)| *out = 2.0 * x + y)
        },
    );
    against(
        "Reduce",
        &mut || {
            _ = std::hint::black_box(
                Reduce::new(add, 0.0).backend(Backend::Rayon).run(&x).expect("it runs").get(),
            )
        },
        &mut || _ = std::hint::black_box(plain_x.par_iter().sum::<f32>()),
    );
    against(
        "Scan",
        &mut || Scan::new(add, 0.0).backend(Backend::Rayon).inclusive(&mut out, &x).expect("it runs"),
        &mut || scan_by_hand(&mut plain_out, plain_x),
    );
    let (x, mut out) = (x.reshape(SHAPE), out.reshape(SHAPE));
    against(
        "Stencil",
        &mut || {
            MapOverlap::new(blur, Edge::Duplicate)
                .backend(Backend::Rayon)
                .run(&mut out, &x, ())
                .expect("it runs")
        },
        &mut || blur_by_hand(&mut plain_out, plain_x),
    );
    assert!(out.as_slice() == plain_out, "the two stencils differ");
}
