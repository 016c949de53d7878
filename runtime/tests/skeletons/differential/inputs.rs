//! Every pair of edge values, and then seeded ones.

use std::f32::consts::{FRAC_PI_2, PI};

/// `x`, `y`, `z`, `i`, `j`, `m` and `n`.
pub type Inputs = (f32, f32, f32, i32, i32, u32, u32);

pub const TABLE: [i32; 5] = [7, -1, i32::MIN, 0, 3];

const SEEDED: usize = 3_000;

#[rustfmt::skip]
const MAGNITUDES: [f32; 26] = [
    0.0, 1e-45, 1e-39, f32::MIN_POSITIVE, 1e-20, 1e-5, 0.1, 0.499_999_97, 0.5, 0.999_999_94, 1.0, 1.5, FRAC_PI_2, 2.5,
    3.0, PI, 7.0, 88.8, 8_388_609.0, 1e9, 2_147_483_648.0, 4_294_967_296.0, 1.844_674_4e19, f32::MAX,
    f32::INFINITY, f32::NAN,
];

#[rustfmt::skip]
const INTEGERS: [i32; 26] = [
    0, 1, -1, 2, -2, 3, 4, 5, -7, 31, 32, 33, 63, 64, 768, -769, 46_341, 65_535, 65_536, -65_536, -32_768,
    16_777_217, i32::MAX - 1, i32::MAX, i32::MIN, i32::MIN + 1,
];

pub fn all() -> Vec<Inputs> {
    let mut rng = fastrand::Rng::with_seed(1);
    let floats: Vec<f32> = MAGNITUDES.iter().flat_map(|&size| [size, -size]).collect();
    let mut all = Vec::new();
    for (first, &x) in floats.iter().enumerate() {
        for (second, &y) in floats.iter().enumerate() {
            let [i, j] = [first, second].map(|index| INTEGERS[index % INTEGERS.len()]);
            all.push((x, y, floats[rng.usize(..floats.len())], i, j, i as u32, j as u32));
        }
    }
    for _ in 0..SEEDED {
        let [x, y, z] = [(); 3].map(|()| match rng.u8(..6) {
            0 | 1 => f32::from_bits(rng.u32(..)),
            2 => f32::from_bits(rng.u32(..) & 0x81ff_ffff),
            3 => f32::from(rng.i8(..)) / 2.0,
            _ => (rng.f32() - 0.5) * (1 << rng.u32(..8)) as f32,
        });
        // A fused sum shows where it cancels.
        let z = if rng.bool() { z } else { -x * y };
        let [i, j] = [(); 2].map(|()| rng.i32(..) >> rng.u32(..32));
        let [m, n] = [(); 2].map(|()| rng.u32(..) >> rng.u32(..32));
        all.push((x, y, z, i, j, m, n));
    }
    all
}
