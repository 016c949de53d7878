//! Each operator, cast and method of the subset.

const LONG: usize = 0x1234_5678_9abc_def0;

agree! {
    |x, y, z, i, j, m, n, table|

    float_arithmetic_is_exact: f32 within 0 [
        x + y, x - y, x * y, x / y, x % y, -x, x.abs(), x.recip(), x.sqrt(), x.mul_add(y, z), x.powi(i), x.powi(2),
        x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.clamp(y, z),
        // Rust leaves open which of two zeros these give.
        x.min(y) + 0.0, f32::max(x, y) + 0.0,
        i as f32, m as f32, ((m as usize) << 32 | n as usize) as f32, i as usize as f32,
    ]

    floats_are_not_simplified: f32 within 0 [
        1e9 % 7.0, x * y + z, (x + y) - y, x - x, x * 0.0, x + 0.0, -0.0 - x, x / x, x / 3.0, x * 1e30 * 1e-30,
        x + 1e10 - 1e10, x * y + x * z, x.sqrt() * x.sqrt(), x * 1e-42, 1.0 / 0.0, f32::NAN.min(x), i as f32 as i32 as f32,
    ]

    floats_compare_and_cast: u32 within 0 [
        (x == y) as u32, (x != y) as u32, (x < y) as u32, (x <= y) as u32, (x > y) as u32, (x >= y) as u32,
        (x != x) as u32, !(x < y) as u32, (x > 0.0) as u32, (x == f32::INFINITY) as u32,
        x as u32, x as i32 as u32, x as usize as u32, (x as usize >> 32) as u32,
    ]

    powers_and_logarithms_are_close: f32 within 4 [
        x.exp(), x.exp2(), x.ln(), x.log2(), x.log10(), x.powf(y), x.hypot(y), x.sinh(), x.cosh(), x.tanh(),
        x.clamp(-1e38, 1e38).asinh(),
    ]

    circular_functions_are_close: f32 within 4 [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y)]

    whole_powers_and_logarithms_are_exact: f32 within 0 [
        ((m % 16) as f32).powf((n % 7) as f32), ((i % 150) as f32).exp2().log2(), 10_f32.powi(i % 11).max(1.0).log10(),
    ]

    signed_integers: u32 within 0 [
        (i + j) as u32, (i - j) as u32, (i * j) as u32, (i / j) as u32, (i % j) as u32, (i % 768) as u32, -i as u32,
        i.abs() as u32, !i as u32, (i & j | i ^ 5) as u32, (i << j) as u32, (i >> n) as u32, (i >> j as usize) as u32,
        i.min(j) as u32, i.max(j) as u32, 3_i32.clamp(i, j) as u32, i.count_ones(), (i < j) as u32, (i >= j) as u32,
        i.wrapping_add(j) as u32, i.wrapping_sub(j) as u32, i.wrapping_mul(j) as u32, (i.wrapping_add(1) > i) as u32,
        table[i as usize] as u32,
    ]

    unsigned_integers_and_bools: u32 within 0 [
        m + n, m - n, m * n, m / n, m % n, !m, m << n, m >> j, m.min(n), m.max(n), 3_u32.clamp(m, n), m.count_ones(),
        m.wrapping_add(n), m.wrapping_sub(n), m.wrapping_mul(n), m.is_multiple_of(n) as u32, (m <= n) as u32,
        (n != 0 && m / n > 1) as u32, (n == 0 || m % n > 1) as u32, 3_000_000_000 as u32,
        ((i < 0) < (j < 0)) as u32, ((i < 0) >= (j < 0)) as u32, ((i < 0) ^ (j < 0)) as u32, ((i < 0) == (j < 0)) as u32,
        (i < 0).min(j < 0) as u32, (i < 0).max(j < 0) as u32, (x < y).clamp(i < 0, j < 0) as u32, (i < 0) as i32 as u32,
    ]

    usize_has_64_bits: u32 within 0 [
        ((i as usize + n as usize) >> 16) as u32, ((m as usize - j as usize) >> 16) as u32,
        ((i as usize * n as usize) >> 20) as u32, ((i as usize * j as usize) >> 20) as u32,
        (m as usize * n as usize % 1_000_003) as u32, (LONG.wrapping_mul(m as usize) / j as usize) as u32,
        (LONG.wrapping_mul(i as usize) % (m as usize * n as usize)) as u32, ((usize::MAX / m as usize) >> 24) as u32,
        (LONG << n >> 32) as u32, (LONG >> j) as u32, (!(m as usize) & LONG ^ 1 << 40).count_ones(),
        ((i as usize) < n as usize) as u32, (i as usize == m as usize) as u32, ((i as usize).min(LONG) >> 8) as u32,
        (LONG.clamp(i as usize, j as usize) >> 8) as u32, (m as usize * 6_000_000_000).is_multiple_of(n as usize) as u32,
        ((LONG.wrapping_sub(i as usize).wrapping_add(usize::MAX)) >> 30) as u32, (3_000_000_000 as usize >> 31) as u32,
        table[(m as usize % 2) << 32 | n as usize % 8] as u32, table.len() as u32,
        {
            let mut total = 0;
            for step in u32::MAX as usize - 1..=u32::MAX as usize + m as usize % 4 {
                total += step >> 31;
            }
            total as u32
        },
    ]
}
