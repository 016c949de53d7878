//! `f64`, `i64` and `u64`. Their operands are made of the narrow ones, so that all their bits vary.

use tracescape_runtime::function;

/// With every digit in use, and from the least subnormal number to the greatest and past it.
#[function]
fn stretched(x: f32, digits: u32, range: i32) -> f64 {
    let scale = [1.0, 1.0, 1.0, 1e-300, 1e270, 1e-279, 3e-8][range as u32 % 7];
    x as f64 * (1.0 + digits.wrapping_mul(2_654_435_761) as f64 / 9e15) * scale
}

#[function]
fn long(high: i32, low: u32) -> i64 {
    if low % 3 == 1 { high as i64 } else { (high as i64) << 32 | low as i64 }
}

agree! {
    |x, y, z, i, j, m, n, table|

    f64_arithmetic_is_exact: f64 within 0 [
        stretched(x, m, i) + stretched(y, n, j), stretched(x, m, i) - stretched(y, n, i), stretched(x, m, i) * stretched(y, n, j),
        stretched(x, m, i) / stretched(y, n, j), stretched(x, m, i).sqrt(), stretched(x, m, i).recip(), (-stretched(x, m, i)).abs(),
        x as f64 / y as f64, (x as f64 * x as f64).sqrt(), x as f64 * y as f64 / y as f64, m as f64 / 3.0, (x as f64).powi(i),
        stretched(x, m, 0) * stretched(y, n, 0) + z as f64, (x as f64 + 1e17) - 1e17, x as f64 * 0.0, 0.1 + 0.2, 5e-324 * m as f64,
    ]

    f64_rounds_and_converts: f64 within 0 [
        stretched(x, m, 0).floor(), stretched(x, m, i).ceil(), (x as f64).round(), (x as f64).round_ties_even(),
        (long(i, m) as f64 / 2.0).round_ties_even(), stretched(x, m, 0).trunc(), (x as f64).clamp(y as f64, z as f64),
        (x as f64).min(y as f64) + 0.0, f64::max(x as f64, y as f64) + 0.0, stretched(x, m, i) as f32 as f64,
        long(i, m) as f64, long(i, m) as u64 as f64, long(i, m) as f32 as f64, i as f64, f64::MAX - m as f64,
    ]

    f64_compares_and_becomes_whole: u64 within 0 [
        (stretched(x, m, i) < stretched(x, n, i)) as u64, (x as f64 == y as f64) as u64, (x as f64 >= y as f64) as u64,
        (x as f64 != y as f64) as u64, stretched(x, m, 0) as u64, stretched(x, m, 0) as i64 as u64, stretched(x, m, i) as u32 as u64,
        stretched(x, m, 0) as i32 as u64, x as i64 as u64, x as u64,
    ]

    i64_is_exact: u64 within 0 [
        (long(i, m) + long(j, n)) as u64, (long(i, m) - long(j, n)) as u64, (long(i, m) * long(j, n)) as u64,
        (long(i, m) / long(j, n)) as u64, (long(i, m) % long(j, n)) as u64, -long(i, m) as u64, long(i, m).abs() as u64,
        (long(i, m) >> n) as u64, (long(i, m) << j) as u64, (!long(i, m) & long(j, n) ^ -5_000_000_000) as u64,
        long(i, m).min(long(j, n)) as u64, i64::max(long(i, m), long(j, n)) as u64, 3_i64.clamp(long(i, m), long(j, n)) as u64,
        (long(i, m) < long(j, n)) as u64, (long(i, m) >= long(j, n)) as u64, long(i, m).count_ones() as u64,
        long(i, m).wrapping_mul(long(j, n)) as u64, long(i, m) as i32 as u64, table[long(i, m) as usize] as u64, (i64::MIN / j as i64) as u64,
    ]

    u64_is_exact: u64 within 0 [
        m as u64 * n as u64 + i as u64, long(i, m) as u64 - n as u64, long(i, m) as u64 / long(j, n) as u64,
        u64::MAX % (m as u64 * n as u64), long(i, m) as u64 >> n, 18_000_000_000_000_000_000_u64.wrapping_mul(m as u64),
    ]
}
