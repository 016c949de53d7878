//! A program of its own, since the allocator and its budget are the whole process's.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

use tracescape_core::swap;

#[global_allocator]
static ALLOCATOR: swap::Allocator = swap::Allocator;

fn heap_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
    1024 * line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
}

#[derive(Clone, Copy, PartialEq)]
#[repr(align(256))]
struct Aligned(u64);

/// Lists of all sizes that come, grow, shrink and go. Each counts up from its number.
fn churn(seed: u64) -> Vec<Vec<u64>> {
    let (mut rng, mut lists) = (fastrand::Rng::with_seed(seed), vec![Vec::new(); 2_000]);
    for _ in 0..8_000 {
        let (number, bits) = (rng.usize(..lists.len()), if rng.u8(..100) == 0 { 21 } else { rng.u32(1..15) });
        let (list, len) = (&mut lists[number], rng.usize(..1 << bits));
        assert!(list.iter().copied().eq((number as u64..).take(list.len())));
        if rng.u8(..4) == 0 {
            *list = vec![0; len];
            assert!(list.iter().all(|&item| item == 0));
            list.clear();
        }
        list.truncate(len);
        list.extend((number + list.len()..number + len).map(|item| item as u64));
        list.shrink_to_fit();
        let aligned = std::hint::black_box(vec![Aligned(1); 3]);
        assert!(aligned.as_ptr().addr().is_multiple_of(256));
    }
    lists
}

#[test]
fn what_is_past_the_budget_lies_in_the_file_and_keeps_its_contents() {
    let folder = tempfile::tempdir().unwrap();
    swap::start(1 << 20, Some(folder.path().to_owned()));
    let (names, large) = (Vec::from_iter((0..3_000_000).map(|n| format!("name {n}"))), vec![7_u8; 150 << 20]);
    let lists = [1, 2, 3].map(|seed| std::thread::spawn(move || churn(seed))).map(|own| own.join().unwrap());
    assert!(heap_bytes() < 150 << 20, "{}", heap_bytes());
    for (number, list) in lists.iter().flat_map(|own| (0..).zip(own)) {
        assert!(list.iter().copied().eq((number..).take(list.len())));
    }
    assert!(
        (0..).zip(&names).all(|(n, name)| *name == format!("name {n}"))
            && large.iter().all(|&byte| byte == 7)
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0, "the file has no name");
}
