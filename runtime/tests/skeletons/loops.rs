//! Mesa's software adapter ends a thread's loops after 65,535 turns in all.

use tracescape_runtime::*;

use crate::BACKENDS;

#[function]
fn add(a: u32, b: u32) -> u32 {
    a + b
}

/// No compiler can sum it in closed form.
#[function]
fn stir(start: u32, turns: u32) -> u32 {
    let mut state = start;
    for turn in 0..turns {
        state = (state ^ turn).wrapping_mul(31) >> 1;
    }
    state
}

#[test]
fn a_reduction_counts_every_turn_of_its_function() {
    #[function]
    fn count(one: u32) -> u32 {
        let mut total = 0;
        for _ in 0..3_000 {
            total += one;
        }
        total
    }
    let (ones, mut of_rows) = (Vector::from(vec![1; 4_096]), Vector::zeros([3]));
    for backend in BACKENDS {
        let sum = MapReduce::new(count, add, 0).backend(backend);
        assert_eq!(sum.run((&ones,)).unwrap().get(), 12_288_000, "{backend}");
        sum.rows(&mut of_rows, 100, (1,)).unwrap();
        assert_eq!(of_rows.as_slice(), [300_000; 3], "{backend}");
    }
}

#[test]
fn a_map_in_place_is_right_on_either_side_of_the_limit() {
    for backend in BACKENDS {
        let (mut out, mut expected) = (Vector::from(vec![1, 2, 3]), [1, 2, 3]);
        for turns in [10, 200_000, 65_000].into_iter().chain(65_525..65_540) {
            Map::new(stir).backend(backend).run(&mut out, (InPlace, turns)).unwrap();
            expected = expected.map(|start| stir(start, turns));
        }
        assert_eq!(out.as_slice(), expected, "{backend}");
    }
}

#[test]
fn loops_count_through_calls_nests_and_branches() {
    #[function]
    fn inner(start: u32) -> u32 {
        let mut state = start;
        for turn in -150..=150 {
            state = (state ^ turn as u32).wrapping_mul(31) >> 1;
        }
        state
    }
    const OUTER: usize = 120;
    // Threads that share a processor's vector take both branches, and share the limit too.
    #[function]
    fn outer(index: u32) -> u32 {
        let mut state = index;
        if index & 1 == 0 {
            for _ in 0..OUTER {
                state = inner(state) + 1;
            }
        } else {
            for _ in 0..OUTER {
                state = inner(state) + 2;
            }
        }
        state
    }
    let mut out = Vector::zeros([9]);
    Map::new(outer).backend(Backend::Wgpu).run(&mut out, (Index,)).unwrap();
    assert_eq!(out.as_slice(), (0..9).map(*outer).collect::<Vec<_>>());
}

#[test]
fn a_combining_function_may_loop_too() {
    #[function]
    fn add_by_ones(a: u32, b: u32) -> u32 {
        let mut total = a;
        let mut left = b;
        while left > 0 {
            total += 1;
            left -= 1;
        }
        total
    }
    let (input, mut out) = (Vector::from(vec![2_500; 140]), Vector::zeros([140]));
    for backend in BACKENDS {
        assert_eq!(Reduce::new(add_by_ones, 0).backend(backend).run(&input).unwrap().get(), 350_000);
        Scan::new(add_by_ones, 0).backend(backend).inclusive(&mut out, &input).unwrap();
        assert!((1..).zip(out.as_slice()).all(|(count, &total)| total == 2_500 * count), "{backend}");
    }
}
