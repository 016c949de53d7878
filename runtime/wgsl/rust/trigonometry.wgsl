// Circular functions, by Taylor's series on a short range. WGSL promises its own only 11 bits,
// and only between -π and π.

const HALF_PI = Pair(1.57079637, -4.37113883e-8);

// An angle is `rest + quarters * π/2`.
struct Angle {
    rest: Pair,
    quarters: u32,
}

// Payne and Hanek's reduction of a finite magnitude: of 2/π, only 96 bits bear on the result.
fn reduced(x: f32) -> Angle {
    if magnitude(x) < HALF_BITS {
        return Angle(Pair(abs_f32(x), 0.0), 0u);
    }
    var two_over_pi = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
    let parts = parts_of(x);
    let first = u32(clamp(parts.power + 30, 0, 134));
    let at = first / 32u;
    let upper = vec3(two_over_pi[at], two_over_pi[at + 1u], two_over_pi[at + 2u]);
    let lower = vec3(upper.yz, two_over_pi[at + 3u]);
    let bits = (upper << vec3(first % 32u)) | ((lower >> vec3(1u)) >> vec3(31u - first % 32u));
    // Quarter turns, with 62 bits after the point.
    let turns = wrapping_add_usize(whole_product(parts.digits, bits.y), usize(whole_product(parts.digits, bits.z).y, parts.digits * bits.x));

    let fraction = shl_usize(turns, 2u);
    let is_negative = fraction.y >= SIGN;
    let size = select(fraction, ~fraction, is_negative);
    let high = exact_sum(rounded(f32(size.y >> 8u) * 0x1p-24f), rounded(f32(shr_usize(size, 16u).x & 0xffffffu) * 0x1p-48f));
    let rest = pair_product(exact_sum(high.x, rounded(high.y + f32(size.x & 0xffffu) * 0x1p-64f)), HALF_PI);
    return Angle(select(rest, -rest, is_negative), (turns.y >> 30u) + u32(is_negative));
}

fn sine(angle: Angle) -> f32 {
    let r = angle.rest.x;
    let z = r * r;
    let odd = -1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z * (1.0 / 362880 - z / 39916800)));
    let even = -1.0 / 2 + z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320 - z / 3628800)));
    let of_rest = r + rounded(r * z * odd + angle.rest.y * (1.0 - z / 2));
    let of_complement = 1.0 + rounded(z * even - angle.rest.y * r);
    return flipped(select(of_rest, of_complement, (angle.quarters & 1u) != 0u), (angle.quarters & 2u) << 30u);
}

fn cosine(angle: Angle) -> f32 {
    return sine(Angle(angle.rest, angle.quarters + 1u));
}

// Gives an odd function of x its sign, and its values at the extremes.
fn as_odd(of_magnitude: f32, x: f32) -> f32 {
    let result = choose(flipped(of_magnitude, sign_of(x)), x, magnitude(x) < TINY_BITS);
    return choose(result, from_bits(NAN_BITS), magnitude(x) >= INFINITY_BITS);
}

fn sin_f32(x: f32) -> f32 {
    return as_odd(sine(reduced(x)), x);
}

fn cos_f32(x: f32) -> f32 {
    return choose(cosine(reduced(x)), from_bits(NAN_BITS), magnitude(x) >= INFINITY_BITS);
}

fn tan_f32(x: f32) -> f32 {
    let angle = reduced(x);
    return as_odd(div_f32(sine(angle), cosine(angle)), x);
}

fn atan2_f32(y: f32, x: f32) -> f32 {
    if !are_ordered(y, x) {
        return from_bits(NAN_BITS);
    }
    let lesser = min(magnitude(y), magnitude(x));
    let greater = max(magnitude(y), magnitude(x));
    let slope = choose(div_f32(from_bits(lesser), from_bits(greater)), f32(lesser != 0u), lesser == greater);

    // The angle is so many eighths of a turn, and a small one more or less.
    let is_steep = slope > 0.5;
    let t = choose(slope, div_f32(rounded(slope - 1.0), rounded(slope + 1.0)), is_steep);
    let z = t * t;
    let tail = 1.0 / 13 + z * (-1.0 / 15 + z * (1.0 / 17 + z * (-1.0 / 19 + z * (1.0 / 21 - z / 23))));
    let series = -1.0 / 3 + z * (1.0 / 5 + z * (-1.0 / 7 + z * (1.0 / 9 + z * (-1.0 / 11 + z * tail))));
    var small = choose(rounded(t + rounded(t * z * series)), t, magnitude(t) < TINY_BITS);
    var eighths = i32(is_steep);
    if magnitude(y) > magnitude(x) {
        eighths = 2 - eighths;
        small = neg_f32(small);
    }
    if sign_of(x) != 0u {
        eighths = 4 - eighths;
        small = neg_f32(small);
    }
    let large = pair_product(Pair(f32(eighths) / 2, 0.0), HALF_PI);
    return flipped(choose(large.x + rounded(small + large.y), small, eighths == 0), sign_of(y));
}

fn atan_f32(x: f32) -> f32 {
    return atan2_f32(x, from_bits(ONE_BITS));
}

fn other_leg(x: f32) -> f32 {
    return sqrt_f32(rounded(rounded(1.0 - x) * rounded(1.0 + x)));
}

fn asin_f32(x: f32) -> f32 {
    return choose(atan2_f32(x, other_leg(x)), x, magnitude(x) < TINY_BITS);
}

fn acos_f32(x: f32) -> f32 {
    return atan2_f32(other_leg(x), x);
}
