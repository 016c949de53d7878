// Powers, logarithms and hyperbolic functions, by Taylor's series on a short range. WGSL's own
// lose all digits near 0 or 1, and are undefined at the ends of their domains.

const LN_2 = Pair(0.693147182, -1.90465421e-9);
const LOG2_E = Pair(1.44269502, 1.92596303e-8);
const LOG10_2 = Pair(0.30103001, -1.43209888e-8);
// Below 2^-12, an odd function with a slope of 1 rounds to its argument.
const TINY_BITS = 0x39800000u;

// 2^(x + extra).
fn two_to_the(x: Pair, extra: i32) -> f32 {
    if abs(x.x) > 300.0 {
        return from_bits(select(0u, INFINITY_BITS, x.x > 0.0));
    }
    let whole = rounded(round(x.x));
    let rest = pair_product(exact_sum(rounded(x.x - whole), x.y), LN_2);
    let u = rest.x;
    let series = 1.0 / 2 + u * (1.0 / 6 + u * (1.0 / 24 + u * (1.0 / 120 + u * (1.0 / 720 + u * (1.0 / 5040 + u / 40320)))));
    let start = exact_sum(from_bits(ONE_BITS), u);
    return scaled(start.x + rounded(start.y + rest.y * start.x + u * u * series), i32(whole) + extra);
}

// Keeps a factor from overflowing where the result has already.
fn limited(x: f32) -> Pair {
    return Pair(from_bits(sign_of(x) | min(magnitude(x), 0x53800000u)), 0.0);
}

fn exp2_f32(x: f32) -> f32 {
    return choose(two_to_the(limited(x), 0), x, is_nan(x));
}

// e^x * 2^extra.
fn scaled_exp(x: f32, extra: i32) -> f32 {
    return choose(two_to_the(pair_product(limited(x), LOG2_E), extra), x, is_nan(x));
}

fn exp_f32(x: f32) -> f32 {
    return scaled_exp(x, 0);
}

// Of an ordinary magnitude. It is m * 2^k with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)).
fn binary_logarithm(x: f32) -> Pair {
    let parts = parts_of(x);
    let is_high = parts.digits > 0xb504f3u;
    let m = rounded(f32(parts.digits) * select(0x1p-23f, 0x1p-24f, is_high));
    let above = rounded(m - 1.0);
    let below = exact_sum(m, from_bits(ONE_BITS));
    let s = rounded(above / below.x);
    let back = pair_product(Pair(s, 0.0), below);
    let correction = rounded(rounded(above - back.x) - back.y) / below.x;
    let z = s * s;
    let series = 1.0 / 3 + z * (1.0 / 5 + z * (1.0 / 7 + z * (1.0 / 9 + z * (1.0 / 11 + z / 13))));
    let fraction = pair_product(exact_sum(s, rounded(s * z * series + correction * (1.0 + z))), 2.0 * LOG2_E);
    let total = exact_sum(f32_from_i32(parts.power + 23 + i32(is_high)), fraction.x);
    return Pair(total.x, rounded(total.y + fraction.y));
}

fn logarithm(x: f32, of_two: Pair) -> f32 {
    if magnitude(x) == 0u {
        return from_bits(SIGN | INFINITY_BITS);
    }
    if bitcast<u32>(x) >= INFINITY_BITS {
        return choose(x, from_bits(NAN_BITS), sign_of(x) != 0u);
    }
    let result = pair_product(binary_logarithm(x), of_two);
    return rounded(result.x + result.y);
}

fn ln_f32(x: f32) -> f32 {
    return logarithm(x, LN_2);
}

fn log2_f32(x: f32) -> f32 {
    return logarithm(x, Pair(1.0, 0.0));
}

fn log10_f32(x: f32) -> f32 {
    return logarithm(x, LOG10_2);
}

fn powf_f32(base: f32, exponent: f32) -> f32 {
    if (magnitude(exponent) == 0u) | (bitcast<u32>(base) == ONE_BITS) {
        return from_bits(ONE_BITS);
    }
    let is_whole = magnitude(trunc_f32(exponent)) == magnitude(exponent);
    if !are_ordered(base, exponent) | (is_ordinary(base) & (sign_of(base) != 0u) & !is_whole) {
        return from_bits(NAN_BITS);
    }
    let is_odd = is_whole & (magnitude(exponent) < 0x4b800000u) & ((i32(exponent) & 1) != 0);
    let sign_bit = select(0u, sign_of(base), is_odd);
    if !is_ordinary(base) {
        return from_bits(sign_bit | select(0u, INFINITY_BITS, (magnitude(base) == 0u) == (sign_of(exponent) != 0u)));
    }
    return flipped(two_to_the(pair_product(binary_logarithm(base), limited(exponent)), 0), sign_bit);
}

fn cosh_f32(x: f32) -> f32 {
    let rising = scaled_exp(abs_f32(x), -1);
    return add_f32(rising, div_f32(0.25, rising));
}

fn sinh_f32(x: f32) -> f32 {
    if magnitude(x) < ONE_BITS {
        let z = x * x;
        let series = 1.0 / 6 + z * (1.0 / 120 + z * (1.0 / 5040 + z * (1.0 / 362880 + z / 39916800)));
        return choose(rounded(x + rounded(x * z * series)), x, magnitude(x) < TINY_BITS);
    }
    let rising = scaled_exp(abs_f32(x), -1);
    return flipped(sub_f32(rising, div_f32(0.25, rising)), sign_of(x));
}

fn tanh_f32(x: f32) -> f32 {
    if magnitude(x) < ONE_BITS {
        // Lambert's continued fraction.
        let z = x * x;
        let rest = z / (3.0 + z / (5.0 + z / (7.0 + z / (9.0 + z / 11.0))));
        return choose(rounded(x - rounded(x * rest / (1.0 + rest))), x, magnitude(x) < TINY_BITS);
    }
    let rising = exp_f32(rounded(2.0 * abs(limited(x).x)));
    return choose(flipped(rounded(1.0 - div_f32(2.0, rounded(rising + 1.0))), sign_of(x)), x, is_nan(x));
}

fn asinh_f32(x: f32) -> f32 {
    if (magnitude(x) < TINY_BITS) | (magnitude(x) >= INFINITY_BITS) {
        return x;
    }
    // ln(1 + w), where the small part of the sum counts too. For a large x, it is ln 2x.
    let size = abs_f32(x);
    let is_large = size > 4096.0;
    let w = rounded(size + size * size / (1.0 + sqrt(1.0 + size * size)));
    let sum = exact_sum(from_bits(ONE_BITS), w);
    let result = pair_product(binary_logarithm(choose(sum.x, size, is_large)), LN_2);
    return flipped(result.x + rounded(result.y + choose(sum.y / sum.x, LN_2.x, is_large)), sign_of(x));
}
