//! What panics in Rust has no value on any back end.

use tracescape_runtime::*;

use crate::{BACKENDS, panic_message};

#[function]
fn divide(a: u32, b: u32) -> u32 {
    a / b
}

#[function]
fn add(a: u32, b: u32) -> u32 {
    a + b
}

#[test]
fn a_fault_reaches_what_is_made_from_it_and_nothing_else() {
    let (quotient, sum) = (Map::new(divide).backend(Backend::Wgpu), Map::new(add).backend(Backend::Wgpu));
    let divisors = Vector::from_fn([9_000], |index| u32::from(index != 8_765));
    let [mut bad, mut good, mut totals] = [(); 3].map(|()| Vector::zeros([9_000]));
    let ((), line) = (quotient.label("share").run(&mut bad, (6, &divisors)).unwrap(), line!());
    sum.run(&mut good, (6, &divisors)).unwrap();
    // This one divides by zero too, but is not the cause.
    quotient.run(&mut bad, (InPlace, 0)).unwrap();
    Scan::new(add, 0).backend(Backend::Wgpu).inclusive(&mut totals, &bad).unwrap();
    let total = Reduce::new(add, 0).backend(Backend::Wgpu).run(&totals).unwrap();

    let cause = format!("Map `share` at {}:{line}: an integer was divided by zero", file!());
    for message in [
        panic_message(|| bad.as_slice()),
        panic_message(|| bad.as_slice()),
        panic_message(|| total.get()),
        panic_message(|| sum.backend(Backend::Rayon).run(&mut Vector::zeros([1]), (&total, 1))),
    ] {
        assert!(message.as_ref().is_some_and(|message| message.starts_with(&cause)), "{message:?}");
    }
    assert_eq!(good.as_slice()[0], 7);
    sum.run(&mut bad, (1, 2)).unwrap();
    assert_eq!(bad.as_slice(), [3; 9_000]);
}

#[test]
fn a_fault_in_any_pass_of_a_reduction_is_one_of_its_result() {
    for backend in BACKENDS {
        for len in [5, 1_000, 9_000] {
            let sum = MapReduce::new(divide, add, 0).backend(backend);
            assert!(panic_message(|| sum.run_over([len], (1, Index)).unwrap().get()).is_some(), "{backend}");
        }
    }
}

#[test]
fn a_search_that_leaves_its_slice_ends() {
    #[function]
    fn find(wanted: u32, table: &[u32]) -> u32 {
        let mut index = 0_u32;
        while table[index] != wanted {
            index = index.wrapping_add(1);
        }
        index
    }
    for backend in BACKENDS {
        let (search, mut out) = (Map::new(find).backend(backend), Vector::zeros([1]));
        let mut found = |wanted: u32, table: Vec<u32>| {
            search.run(&mut out, (wanted, &Vector::from(table))).unwrap();
            out.as_slice()[0]
        };
        assert_eq!(found(6, vec![4, 5, 6]), 2);
        for table in [vec![4, 5, 6], vec![]] {
            assert!(
                panic_message(|| found(7, table)).is_some_and(|message| message.contains("out of bounds"))
            );
        }
    }
}
