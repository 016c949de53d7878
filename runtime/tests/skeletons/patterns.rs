use tracescape_runtime::*;

use crate::{BACKENDS, UNCHANGED, compose, composed, random};

/// Around each size at which a back end changes its way of working.
const LENS: [usize; 12] = [0, 1, 2, 7, 128, 129, 255, 257, 4_095, 4_096, 4_097, 530_001];
const MATRICES: [[usize; 2]; 9] =
    [[0, 0], [0, 3], [3, 0], [1, 1], [1, 300], [300, 1], [37, 129], [3, 9_001], [9_001, 3]];

fn cases<T: Copy>(sizes: &[T]) -> impl Iterator<Item = (Backend, T, fastrand::Rng)> {
    BACKENDS.into_iter().flat_map(move |backend| {
        (0..).zip(sizes).map(move |(seed, &size)| (backend, size, fastrand::Rng::with_seed(seed)))
    })
}

#[function]
fn mix(x: f32, y: i32, own: i32, scale: f32, index: u32, table: &[i32], total: u32) -> i32 {
    (x * scale) as i32 - y + 3 * own + table[index as usize * 7 % table.len()] + (total % 100) as i32
}

#[function]
fn pair(a: u32, b: u32, salt: u32) -> u32 {
    (a.wrapping_mul(31) ^ b ^ salt) | UNCHANGED
}

#[test]
fn map_takes_every_kind_of_argument() {
    for (backend, len, mut rng) in cases(&LENS) {
        let x = Vector::from_fn([len], |_| rng.i16(..).into());
        let [y, mut out] = [(); 2].map(|()| Vector::from_fn([len], |_| rng.i32(-999..999)));
        let (table, keys) = (Matrix::from_fn([3, 5], |_| rng.i32(0..50)), random(&mut rng, [9]));
        let total = Reduce::new(compose, UNCHANGED).backend(backend).run(&keys).unwrap();
        let (xs, ys, owns, entries) = (x.as_slice(), y.as_slice(), out.as_slice(), table.as_slice());
        let expected: Vec<i32> = (0..len)
            .map(|i| mix(xs[i], ys[i], owns[i], 0.25, i as u32, entries, composed(keys.as_slice().to_vec())))
            .collect();
        Map::new(mix).backend(backend).run(&mut out, (&x, &y, InPlace, 0.25, Index, &table, &total)).unwrap();
        assert!(out.as_slice() == expected, "{backend}, {len}");
    }
}

#[test]
fn map_knows_each_coordinate_of_a_tensor() {
    #[function]
    fn digits(a: u32, b: u32, c: u32, d: u32, along: u32) -> u32 {
        (((along * 10 + a) * 10 + b) * 10 + c) * 10 + d
    }
    for (backend, shape, _) in cases(&[[2, 3, 4, 5], [7, 1, 9, 1], [1, 2, 0, 4]]) {
        let (mut out, along) = (Tensor4::zeros(shape), Vector::from_fn([shape[2]], |index| 9 - index as u32));
        Map::new(digits)
            .backend(backend)
            .run(&mut out, (Axis(0), Axis(1), Axis(2), Axis(3), Along(2, &along)))
            .unwrap();
        let [a, b, c, d] = shape.map(|extent| 0..extent as u32);
        let rows = a
            .flat_map(|a| b.clone().map(move |b| (a, b)))
            .flat_map(|(a, b)| c.clone().map(move |c| (a, b, c)));
        let expected: Vec<u32> =
            rows.flat_map(|(a, b, c)| d.clone().map(move |d| digits(a, b, c, d, 9 - c))).collect();
        assert_eq!(out.as_slice(), expected, "{backend}");
    }
}

#[test]
fn reduce_map_reduce_and_scan_keep_the_order() {
    for (backend, len, mut rng) in cases(&LENS) {
        let (input, mut out) = (random(&mut rng, [len]), Vector::zeros([len]));
        let values = input.as_slice();
        assert_eq!(
            Reduce::new(compose, UNCHANGED).backend(backend).run(&input).unwrap().get(),
            composed(values.to_vec()),
            "{backend}, {len}"
        );

        let mapped = MapReduce::new(pair, compose, UNCHANGED).backend(backend);
        assert_eq!(
            mapped.run((Index, &input, 5)).unwrap().get(),
            composed((0..).zip(values).map(|(index, &value)| pair(index, value, 5)))
        );
        assert_eq!(
            mapped.run_over([len], (Index, 2, 3)).unwrap().get(),
            composed((0..len as u32).map(|index| pair(index, 2, 3)))
        );

        let totals: Vec<u32> = [UNCHANGED]
            .iter()
            .chain(values)
            .scan(UNCHANGED, |total, &value| {
                *total = compose(*total, value);
                Some(*total)
            })
            .collect();
        Scan::new(compose, UNCHANGED).backend(backend).inclusive(&mut out, &input).unwrap();
        assert!(out.as_slice() == &totals[1..], "inclusive, {backend}, {len}");
        Scan::new(compose, UNCHANGED).backend(backend).exclusive(&mut out, &input).unwrap();
        assert!(out.as_slice() == &totals[..len], "exclusive, {backend}, {len}");
    }
}

#[test]
fn floats_and_signed_integers_reduce_and_scan_too() {
    #[function]
    fn add(a: f32, b: f32) -> f32 {
        a + b
    }
    #[function]
    fn least(a: i32, b: i32) -> i32 {
        a.min(b)
    }
    for (backend, len, mut rng) in cases(&[0, 5, 10_000]) {
        let (floats, integers) = (
            Vector::from_fn([len], |_| f32::from(rng.i8(..)) / 4.0),
            Vector::from_fn([len], |_| rng.i32(..)),
        );
        assert_eq!(
            Reduce::new(add, 0.0).backend(backend).run(&floats).unwrap().get(),
            floats.as_slice().iter().sum::<f32>()
        );
        let mut out = Vector::zeros([len]);
        Scan::new(least, i32::MAX).backend(backend).inclusive(&mut out, &integers).unwrap();
        assert_eq!(out.as_slice().last(), integers.as_slice().iter().min());
    }
}

#[test]
fn sums_of_floats_are_the_same_to_the_bit_on_every_back_end() {
    #[function]
    fn add(a: f32, b: f32) -> f32 {
        a + b
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    for [rows, columns] in [[1, 100], [129, 3], [2, 4_097], [9_001, 3], [1, 530_001]] {
        let mut rng = fastrand::Rng::with_seed(2);
        let input = Matrix::from_fn([rows, columns], |_| rng.f32() - 0.4);
        let results = BACKENDS.map(|backend| {
            let (sum, mut totals) = (Reduce::new(add, 0.0).backend(backend), Matrix::zeros([rows, columns]));
            let [mut of_rows, mut of_columns] = [rows, columns].map(|len| Vector::zeros([len]));
            pool.install(|| {
                sum.rows(&mut of_rows, &input).unwrap();
                sum.columns(&mut of_columns, &input).unwrap();
                Scan::new(add, 0.0).backend(backend).inclusive(&mut totals, &input).unwrap();
                let whole = sum.run(&input).unwrap();
                [whole.as_slice(), of_rows.as_slice(), of_columns.as_slice(), totals.as_slice()]
                    .map(<[f32]>::to_vec)
            })
        });
        assert!(results[0] == results[1] && results[0] == results[2], "{rows}×{columns}");
        let exact: f64 = input.as_slice().iter().map(|&value| f64::from(value)).sum();
        assert!((f64::from(results[0][0][0]) / exact - 1.0).abs() < 1e-6, "{rows}×{columns}");
    }
}

#[test]
fn back_ends_agree_even_on_a_function_that_is_not_associative_and_has_no_identity() {
    #[function]
    fn scramble(a: u32, b: u32) -> u32 {
        a.wrapping_mul(31).wrapping_add(b.wrapping_mul(17)) ^ a >> 7
    }
    for len in LENS {
        let input = random(&mut fastrand::Rng::with_seed(5), [len]);
        let results = BACKENDS.map(|backend| {
            let mut totals = Vector::zeros([len]);
            Scan::new(scramble, 9).backend(backend).exclusive(&mut totals, &input).unwrap();
            (Reduce::new(scramble, 9).backend(backend).run(&input).unwrap().get(), totals.as_slice().to_vec())
        });
        assert!(results[0] == results[1] && results[0] == results[2], "{len}");
    }
}

#[test]
fn a_window_looks_as_far_as_an_i32_goes() {
    #[function]
    fn far(near: Window<u32>, right: i32) -> u32 {
        near.beside(right)
    }
    let (input, mut out) = (Vector::from_fn([7], |index| index as u32), Vector::zeros([7]));
    for (backend, right, _) in cases(&[i32::MAX, i32::MAX - 3, i32::MIN]) {
        let places = || (0..7).map(|index| index + i64::from(right));
        MapOverlap::new(far, Edge::Cyclic).backend(backend).run(&mut out, &input, (right,)).unwrap();
        assert!(places().map(|place| place.rem_euclid(7) as u32).eq(out.as_slice().to_vec()), "{backend}");
        MapOverlap::new(far, Edge::Duplicate).backend(backend).run(&mut out, &input, (right,)).unwrap();
        assert!(places().map(|place| place.clamp(0, 6) as u32).eq(out.as_slice().to_vec()), "{backend}");
    }
}

#[test]
fn rows_columns_and_pairs_equal_nested_loops() {
    for (backend, [rows, columns], mut rng) in cases(&MATRICES) {
        let (down, across) = (random(&mut rng, [rows]), random(&mut rng, [columns]));
        let at = |row: usize, column: usize| pair(down.as_slice()[row], across.as_slice()[column], 7);
        let by_row: Vec<u32> =
            (0..rows).map(|row| composed((0..columns).map(|column| at(row, column)))).collect();
        let by_column: Vec<u32> =
            (0..columns).map(|column| composed((0..rows).map(|row| at(row, column)))).collect();

        let mut matrix = Matrix::zeros([rows, columns]);
        MapPairs::new(pair).backend(backend).run(&mut matrix, &down, &across, (7,)).unwrap();
        assert!(
            (0..rows * columns).all(|index| matrix.as_slice()[index] == at(index / columns, index % columns))
        );

        let (mut of_rows, mut of_columns) =
            ([(); 3].map(|()| Vector::zeros([rows])), [(); 2].map(|()| Vector::zeros([columns])));
        let (plain, pairs) = (
            Reduce::new(compose, UNCHANGED).backend(backend),
            MapPairsReduce::new(pair, compose, UNCHANGED).backend(backend),
        );
        plain.rows(&mut of_rows[0], &matrix).unwrap();
        pairs.rows(&mut of_rows[1], &down, &across, (7,)).unwrap();
        MapReduce::new(pair, compose, UNCHANGED)
            .backend(backend)
            .rows(&mut of_rows[2], columns, (Along(0, &down), Along(1, &across), 7))
            .unwrap();
        plain.columns(&mut of_columns[0], &matrix).unwrap();
        pairs.columns(&mut of_columns[1], &down, &across, (7,)).unwrap();
        assert!(of_rows.iter().all(|found| found.as_slice() == by_row), "rows, {backend}, {rows}×{columns}");
        assert!(
            of_columns.iter().all(|found| found.as_slice() == by_column),
            "columns, {backend}, {rows}×{columns}"
        );
    }
}

#[function]
fn stencil(near: Window<u32>, top: i32, bottom: i32, left: i32, right: i32) -> u32 {
    let mut total = UNCHANGED;
    for down in top..=bottom {
        for across in left..=right {
            total = compose(total, near.at(down, across));
        }
    }
    total
}

#[test]
fn overlaps_see_each_kind_of_edge_even_when_wider_than_the_container() {
    #[function]
    fn line(near: Window<u32>) -> u32 {
        compose(near.beside(-3), near.beside(3))
    }
    for (backend, [planes, rows, columns], mut rng) in cases(&[[1, 1, 1], [1, 0, 4], [2, 2, 2], [3, 17, 40]])
    {
        for edge in [Edge::Pad(UNCHANGED + 9), Edge::Duplicate, Edge::Cyclic] {
            let inside = |at: i64, extent: usize| match edge {
                Edge::Duplicate => Some(at.clamp(0, extent as i64 - 1) as usize),
                Edge::Cyclic => Some(at.rem_euclid(extent as i64) as usize),
                _ => usize::try_from(at).ok().filter(|&at| at < extent),
            };
            let (input, mut out) =
                (random(&mut rng, [planes, rows, columns]), Tensor3::zeros([planes, rows, columns]));
            MapOverlap::new(stencil, edge).backend(backend).run(&mut out, &input, (-1, 3, -5, 1)).unwrap();
            for (index, &found) in out.as_slice().iter().enumerate() {
                let (plane, row, column) =
                    (index / (rows * columns), (index / columns % rows) as i64, (index % columns) as i64);
                let places = (-1..=3).flat_map(|down| {
                    (-5..=1).map(move |across| inside(row + down, rows).zip(inside(column + across, columns)))
                });
                let values = places.map(|place| {
                    place.map_or(UNCHANGED + 9, |(row, column)| {
                        input.as_slice()[(plane * rows + row) * columns + column]
                    })
                });
                assert_eq!(found, composed(values), "{backend}, {edge:?}, at {index}");
            }

            let (input, mut out) = (random(&mut rng, [columns]), Vector::zeros([columns]));
            MapOverlap::new(line, edge).backend(backend).run(&mut out, &input, ()).unwrap();
            let at = |at: i64| inside(at, columns).map_or(UNCHANGED + 9, |at| input.as_slice()[at]);
            assert_eq!(
                out.as_slice(),
                (0..columns as i64).map(|column| compose(at(column - 3), at(column + 3))).collect::<Vec<_>>()
            );
        }
    }
}

#[test]
fn pools_step_by_their_stride_and_leave_out_what_does_not_fit() {
    for (backend, (stride, [rows, columns]), mut rng) in
        cases(&[([2, 3], [4, 3]), ([1, 1], [8, 9]), ([4, 5], [2, 2])])
    {
        let (input, mut out) = (random(&mut rng, [2, 2, 9, 11]), Tensor4::zeros([2, 2, rows, columns]));
        MapPool::new(stencil, [2, 3])
            .stride(stride)
            .backend(backend)
            .run(&mut out, &input, (0, 1, 0, 2))
            .unwrap();
        for (index, &found) in out.as_slice().iter().enumerate() {
            let corner = index / (rows * columns) * 99
                + index / columns % rows * stride[0] * 11
                + index % columns * stride[1];
            assert_eq!(
                found,
                composed([0, 1, 2, 11, 12, 13].map(|offset| input.as_slice()[corner + offset])),
                "{backend}, {stride:?}"
            );
        }
    }
}

#[test]
fn the_gpu_is_right_past_65535_workgroups_and_two_levels_of_blocks() {
    const LEN: usize = 65_536 * 256 + 4_097;
    let (mut values, mut totals) = (Vector::zeros([LEN]), Vector::zeros([LEN]));
    Map::new(pair).backend(Backend::Wgpu).run(&mut values, (Index, 1, 2)).unwrap();
    Scan::new(compose, UNCHANGED).backend(Backend::Wgpu).inclusive(&mut totals, &values).unwrap();
    let mut total = UNCHANGED;
    assert!(
        (0..).zip(totals.as_slice()).all(|(index, &found)| (
            total = compose(total, pair(index, 1, 2)),
            found == total
        )
            .1)
    );
    assert_eq!(Reduce::new(compose, UNCHANGED).backend(Backend::Wgpu).run(&values).unwrap().get(), total);

    // A workgroup for each row.
    let mut of_rows = Vector::zeros([66_001]);
    MapReduce::new(pair, compose, UNCHANGED)
        .backend(Backend::Wgpu)
        .rows(&mut of_rows, 130, (Axis(0), Axis(1), 0))
        .unwrap();
    assert!(
        (0..)
            .zip(of_rows.as_slice())
            .all(|(row, &found)| found == composed((0..130).map(|column| pair(row, column, 0))))
    );
}

#[test]
fn a_container_stays_right_through_any_mix_of_back_ends_and_host_writes() {
    let mut rng = fastrand::Rng::with_seed(9);
    let (mut vectors, mut model) = ([(); 3].map(|()| Vector::<u32>::zeros([70])), [[0_u32; 70]; 3]);
    for step in 0..600 {
        let (to, from, map) =
            (rng.usize(..3), rng.usize(..3), Map::new(pair).backend(BACKENDS[rng.usize(..3)]));
        match (vectors.get_disjoint_mut([to, from]), rng.u8(..5)) {
            (Ok([out, input]), 0..3) => {
                map.run(out, (InPlace, &*input, step)).unwrap();
                model[to] = std::array::from_fn(|index| pair(model[to][index], model[from][index], step));
            }
            (Ok([out, input]), _) => {
                map.run(out, (&*input, Index, step)).unwrap();
                model[to] = std::array::from_fn(|index| pair(model[from][index], index as u32, step));
            }
            (_, 0) => (vectors[to], model[to]) = (Vector::zeros([70]), [0; 70]),
            (_, 1) => (vectors[to].as_mut_slice()[3], model[to][3]) = (step, step),
            _ => assert_eq!(vectors[to].as_slice(), model[to], "step {step}"),
        }
    }
}
