//! Fused calls give what the calls give one by one.

use tracescape_runtime::*;

use crate::{BACKENDS, UNCHANGED, compose, random};

#[function]
fn third(x: u32) -> f32 {
    x as f32 / 3.0
}

#[function]
fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[test]
fn chains_trees_and_pairs_fuse_into_maps_and_reductions() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (x, rows, columns) = (random(&mut rng, [30, 200]), random(&mut rng, [30]), random(&mut rng, [200]));
    for backend in BACKENDS {
        let [mut pairs, mut first, mut second] = [(); 3].map(|()| Matrix::zeros(x.shape()));
        let [mut left, mut right, mut apart, mut fused] = [(); 4].map(|()| Matrix::zeros(x.shape()));
        MapPairs::new(compose).run(&mut pairs, &rows, &columns, ()).unwrap();
        Map::new(compose).run(&mut first, (&pairs, &x)).unwrap();
        Map::new(third).run(&mut left, (&first,)).unwrap();
        Map::new(third).run(&mut right, (Index,)).unwrap();
        Map::new(add).run(&mut apart, (&left, &right)).unwrap();

        let of_first = Fused(compose, (Fused(compose, (Along(0, &rows), Along(1, &columns))), &x));
        let tree = (Fused(third, (of_first,)), Fused(third, (Index,)));
        Map::new(add).backend(backend).run(&mut fused, tree).unwrap();
        assert_eq!(fused.as_slice(), apart.as_slice());
        let (sum, summing) = (Reduce::new(add, 0.0), MapReduce::new(add, add, 0.0).backend(backend));
        assert_eq!(summing.run(tree).unwrap().get(), sum.run(&apart).unwrap().get());
        let [mut own, mut expected] = [(); 2].map(|()| Vector::zeros([200]));
        summing.columns(&mut own, 30, tree).and_then(|()| sum.columns(&mut expected, &apart)).unwrap();
        assert_eq!(own.as_slice(), expected.as_slice());

        Map::new(together())
            .backend(backend)
            .run_into((&mut second, &mut fused), (of_first, tree.1))
            .unwrap();
        assert_eq!((second.as_slice(), fused.as_slice()), (first.as_slice(), right.as_slice()));
        let both =
            MapReduce::new(together(), (compose, add), (UNCHANGED, 0.0)).backend(backend).run((&x, tree.0));
        let each = (Reduce::new(compose, UNCHANGED).run(&x).unwrap().get(), sum.run(&left).unwrap().get());
        assert_eq!(both.unwrap().get(), each);
    }
}

#[test]
fn a_mismatch_within_a_fused_function_names_that() {
    let (short, mut out) = (Vector::zeros([2]), Vector::zeros([3]));
    let error = Map::new(add).run(&mut out, (1.0, Fused(third, (Fused(compose, (1, &short)),)))).unwrap_err();
    assert!(error.to_string().contains("parameter 2 of `compose` has the shape [2]"), "{error}");
}
