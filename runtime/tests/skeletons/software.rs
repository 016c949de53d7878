//! Mesa's software adapter ends a thread's loops after 65,535 turns in all, and loses track
//! of branches that nest over 80 deep.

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

macro_rules! with_many_exits {
    ($($exit:literal)*) => {
        #[function]
        fn by_returns(index: u32, table: &[u32]) -> u32 {
            $(if index == $exit { return table[$exit % 5] ^ $exit; })*
            1
        }

        #[function]
        fn by_continues(index: u32, table: &[u32]) -> u32 {
            let mut state = 0_u32;
            for turn in 0..table[0] {
                $(
                    if index == $exit + turn { continue; }
                    state = state.wrapping_mul(3) ^ table[$exit % 5];
                    if index == $exit + 50 + turn { continue; }
                    state = state.wrapping_mul(5) ^ table[$exit % 3];
                )*
            }
            state
        }

        /// Only with its callee's are they too many.
        #[function]
        fn by_calls(index: u32, table: &[u32]) -> u32 {
            $(if index == $exit + 50 { return table[$exit % 3]; })*
            by_returns(index, table)
        }
    };
}

with_many_exits!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39
    40 41 42 43 44 45 46 47 48 49
);

#[test]
fn branches_may_nest_deep() {
    let (table, mut out) = (Vector::from(vec![3, 4, 5, 6, 7]), Vector::zeros([128]));
    let expected = |plain: fn(u32, &[u32]) -> u32| {
        (0..128).map(|index| plain(index, table.as_slice())).collect::<Vec<_>>()
    };
    Map::new(by_returns).backend(Backend::Wgpu).run(&mut out, (Index, &table)).unwrap();
    assert_eq!(out.as_slice(), expected(*by_returns));
    Map::new(by_continues).backend(Backend::Wgpu).run(&mut out, (Index, &table)).unwrap();
    assert_eq!(out.as_slice(), expected(*by_continues));
    Map::new(by_calls).backend(Backend::Wgpu).run(&mut out, (Index, &table)).unwrap();
    assert_eq!(out.as_slice(), expected(*by_calls));
}
