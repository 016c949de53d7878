//! Stencils in three dimensions, with every edge rule, against a loop over coordinates.

use tracescape_runtime::*;

use crate::{BACKENDS, UNCHANGED, compose, composed, random};

const FAR: [[i32; 3]; 4] = [[-9, 0, 1], [0, 40, -3], [2, -1, -200], [i32::MAX, i32::MIN, 5]];

#[function]
fn cube(near: Window<u32>) -> u32 {
    let mut total = UNCHANGED;
    for deeper in -1..=1 {
        for down in -1..2 {
            total = compose(compose(total, near.at3(deeper, down, -2)), near.at3(deeper, down, 1));
        }
    }
    total
}

/// No constant bounds its offsets.
#[function]
fn scattered(near: Window<u32>) -> u32 {
    let mut total = UNCHANGED;
    for nth in 0..4 {
        total = compose(total, near.at3(FAR[nth][0], FAR[nth][1], FAR[nth][2]));
    }
    total
}

#[function]
fn cross(near: Window<u32>) -> u32 {
    compose(near.at(-1, 0), near.beside(2))
}

/// `looks` tells the axes that the function looks along.
fn check<F: Function<Parameters = (internal::WindowOf<u32>,), Output = u32>>(
    function: F,
    offsets: &[[i32; 3]],
    looks: [bool; 3],
) {
    let mut rng = fastrand::Rng::with_seed(1);
    for shape in [[1, 1, 1, 1], [2, 2, 3, 1], [1, 5, 4, 7], [2, 11, 12, 70]] {
        let (input, before, size) =
            (random(&mut rng, shape), random(&mut rng, shape), [shape[1], shape[2], shape[3]]);
        for edge in [Edge::Pad(3 * UNCHANGED), Edge::Duplicate, Edge::Cyclic, Edge::Skip(1), Edge::Skip(3)] {
            let at = |index: usize| {
                let own = [index / size[2] / size[1] % size[0], index / size[2] % size[1], index % size[2]];
                let is_rim = |width: usize| {
                    (0..3).any(|axis| looks[axis] && own[axis].min(size[axis] - 1 - own[axis]) < width)
                };
                let seen = |offset: &[i32; 3]| {
                    let mut position = index / size.iter().product::<usize>();
                    for axis in 0..3 {
                        let (wanted, extent) =
                            (own[axis] as i64 + i64::from(offset[axis]), size[axis] as i64);
                        position = position * size[axis]
                            + match edge {
                                Edge::Pad(pad) if !(0..extent).contains(&wanted) => return pad,
                                Edge::Cyclic => wanted.rem_euclid(extent),
                                _ => wanted.clamp(0, extent - 1),
                            } as usize;
                    }
                    input.as_slice()[position]
                };
                match edge {
                    Edge::Skip(width) if is_rim(width) => before.as_slice()[index],
                    _ => composed(offsets.iter().map(seen)),
                }
            };
            let expected = Vec::from_iter((0..input.len()).map(at));
            for backend in BACKENDS {
                let mut out = before.clone();
                MapOverlap::new(function, edge).backend(backend).run(&mut out, &input, ()).unwrap();
                assert!(out.as_slice() == expected, "{backend}, {shape:?}, {edge:?}");
            }
        }
    }
}

#[test]
fn near_and_far_windows_see_what_a_loop_sees() {
    let rows = (-1..=1).flat_map(|deeper| (-1..2).map(move |down| (deeper, down)));
    check(
        cube,
        &Vec::from_iter(rows.flat_map(|(deeper, down)| [[deeper, down, -2], [deeper, down, 1]])),
        [true; 3],
    );
    check(scattered, &FAR, [true; 3]);
    check(cross, &[[0, -1, 0], [0, 0, 2]], [false, true, true]);
}
