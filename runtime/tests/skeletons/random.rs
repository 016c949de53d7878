use std::collections::BTreeSet;

use tracescape_runtime::*;

use crate::BACKENDS;

#[function]
fn some(mut random: Random) -> (u32, u64, f32, f64) {
    let first = random.u32();
    for _ in 0..first % 3 {
        random.u32();
    }
    (first, random.u64(), random.f32(), random.f64())
}

#[test]
fn every_back_end_draws_the_same_numbers_and_they_are_even_and_fresh() {
    let drawn = |backend: Backend, seed: u64| {
        let mut stream = Stream::new(seed);
        [(); 2].map(|()| {
            let mut out = Matrix::zeros([100, 100]);
            Map::new(some).backend(backend).run(&mut out, (stream.draws(),)).unwrap();
            assert_eq!(format!("{out:?}").contains("on_device: true"), backend == Backend::Wgpu);
            out.as_slice().to_vec()
        })
    };
    let [seq, rayon, wgpu] = BACKENDS.map(|backend| drawn(backend, 1).concat());
    assert!(seq == rayon && seq == wgpu);
    let all = [seq, drawn(Backend::Rayon, 2).concat()].concat();
    assert_eq!(BTreeSet::from_iter(all.iter().map(|own| own.1)).len(), 40_000);
    let mut counts = [0; 16];
    all.iter().for_each(|own| counts[4 * (4.0 * own.2) as usize + (4.0 * own.3) as usize] += 1);
    assert!(counts.iter().all(|count| (2_300..2_700).contains(count)), "{counts:?}");
}
