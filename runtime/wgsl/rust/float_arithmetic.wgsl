// IEEE 754 arithmetic, to the bit. A GPU rounds only a sum or a product of normal numbers as Rust
// does. Its other results serve as estimates here, which integers then correct.

// `x * 2^149`, for a small x: subnormal numbers become whole ones.
fn lifted(x: f32) -> f32 {
    let size = magnitude(x);
    return from_bits(sign_of(x) | select(size + (149u << 23u), bitcast<u32>(f32(size)), size < MIN_NORMAL_BITS));
}

fn lowered(x: f32) -> f32 {
    let size = magnitude(x);
    return from_bits(sign_of(x) | select(size - (149u << 23u), u32(abs(x)), size < (150u << 23u)));
}

fn add_f32(a: f32, b: f32) -> f32 {
    // Beside 2^-100, a subnormal number makes no difference.
    if !KEEPS_SUBNORMALS && max(magnitude(a), magnitude(b)) < (27u << 23u) {
        return lowered(rounded(lifted(a) + lifted(b)));
    }
    return rounded(a + b);
}

fn sub_f32(a: f32, b: f32) -> f32 {
    return add_f32(a, neg_f32(b));
}

fn mul_f32(a: f32, b: f32) -> f32 {
    let product = rounded(a * b);
    if KEEPS_SUBNORMALS || magnitude(product) - MIN_NORMAL_BITS <= INFINITY_BITS - MIN_NORMAL_BITS {
        return product;
    }
    let sign_bit = sign_of(a) ^ sign_of(b);
    let greater = max(magnitude(a), magnitude(b));
    if greater >= INFINITY_BITS {
        return from_bits(select(sign_bit | greater, NAN_BITS, min(magnitude(a), magnitude(b)) == 0u));
    }
    let left = parts_of(a);
    let right = parts_of(b);
    return nearest_to_long(sign_bit, whole_product(left.digits, right.digits), left.power + right.power);
}

fn div_f32(a: f32, b: f32) -> f32 {
    let sign_bit = sign_of(a) ^ sign_of(b);
    if !(is_ordinary(a) & is_ordinary(b)) {
        let limit = sign_bit | select(0u, INFINITY_BITS, magnitude(a) > magnitude(b));
        return from_bits(select(limit, NAN_BITS, !are_ordered(a, b) | (magnitude(a) == magnitude(b))));
    }
    let above = parts_of(a);
    let below = parts_of(b);
    // Both estimates err on the low side, so the remainder is positive, and fits in 32 bits.
    let inverse = 1.0 / f32(i32(below.digits));
    var quotient = u32(i32(f32(i32(above.digits)) * inverse * 0x1p26f)) - 64u;
    quotient += u32(i32(f32(i32((above.digits << 26u) - quotient * below.digits)) * inverse - 0.01));
    let remainder = (above.digits << 26u) - quotient * below.digits;
    let is_exact = (remainder == 0u) | (remainder == below.digits);
    return nearest(sign_bit, (quotient + u32(remainder >= below.digits)) | u32(!is_exact), above.power - below.power - 26);
}

fn recip_f32(x: f32) -> f32 {
    return div_f32(1.0, x);
}

fn sqrt_f32(x: f32) -> f32 {
    if !is_ordinary(x) | (sign_of(x) != 0u) {
        return choose(x, from_bits(NAN_BITS), bitcast<u32>(x) > SIGN);
    }
    let parts = parts_of(x);
    let digits = parts.digits << u32(parts.power & 1);
    var root = u32(i32(sqrt(f32(digits)) * 0x1p13f));
    let error = bitcast<i32>((digits << 26u) - root * root);
    root += bitcast<u32>(i32(floor(f32(error) / f32(2u * root) - 0.01)));
    let remainder = (digits << 26u) - root * root;
    let is_exact = (remainder == 0u) | (remainder == 2u * root + 1u);
    return nearest(0u, ((root + u32(remainder > 2u * root)) << 1u) | u32(!is_exact), (parts.power >> 1u) - 14);
}

// `a * b % modulus`, for a modulus of 24 bits, `a` below it, and `b` below twice it.
fn modular_product(a: u32, b: u32, modulus: u32) -> u32 {
    let estimate = u32(f32(a) * f32(b) / f32(modulus));
    return (a * b - (estimate - 64u) * modulus) % modulus;
}

fn rem_f32(a: f32, b: f32) -> f32 {
    if (magnitude(a) >= INFINITY_BITS) | is_nan(b) | (magnitude(b) == 0u) {
        return from_bits(NAN_BITS);
    }
    if magnitude(a) < magnitude(b) {
        return a;
    }
    let above = parts_of(a);
    let below = parts_of(b);
    // 2^gap, modulo the divisor's digits, by squaring.
    let gap = u32(above.power - below.power);
    var factor = 1u << (gap >> 4u);
    factor = modular_product(factor, factor << ((gap >> 3u) & 1u), below.digits);
    factor = modular_product(factor, factor << ((gap >> 2u) & 1u), below.digits);
    factor = modular_product(factor, factor << ((gap >> 1u) & 1u), below.digits);
    factor = modular_product(factor, factor << (gap & 1u), below.digits);
    return nearest(sign_of(a), modular_product(factor, above.digits, below.digits), below.power);
}

// WGSL's `fma` may round twice.
fn mul_add_f32(a: f32, b: f32, c: f32) -> f32 {
    if !(is_ordinary(a) & is_ordinary(b)) {
        return add_f32(mul_f32(a, b), c);
    }
    if magnitude(c) >= INFINITY_BITS {
        return c;
    }
    let left = parts_of(a);
    let right = parts_of(b);
    let third = parts_of(c);
    // Both terms get about 62 bits, and the smaller moves right to meet the other.
    let product_power = left.power + right.power - 14;
    let addend_power = select(third.power - 38, product_power, third.digits == 0u);
    let power = max(product_power, addend_power);
    let product = shr_sticky(whole_product(left.digits << 7u, right.digits << 7u), u32(power - product_power));
    let addend = shr_sticky(usize(0u, third.digits << 6u), u32(power - addend_power));
    let product_sign = sign_of(a) ^ sign_of(b);
    let difference = wrapping_sub_usize(max_usize(product, addend), min_usize(product, addend));
    let total = select(difference, wrapping_add_usize(product, addend), product_sign == sign_of(c));
    let sign_bit = select(product_sign, sign_of(c), lt_usize(product, addend));
    return nearest_to_long(select(sign_bit, 0u, is_zero(total)), total, power);
}

fn powi_f32(base: f32, exponent: i32) -> f32 {
    var result = from_bits(ONE_BITS);
    var square = base;
    for (var left = unsigned_abs(exponent); left != 0u; left >>= 1u) {
        if (left & 1u) != 0u {
            result = mul_f32(result, square);
        }
        square = mul_f32(square, square);
    }
    if exponent < 0 {
        return recip_f32(result);
    }
    return result;
}

fn hypot_f32(a: f32, b: f32) -> f32 {
    if (magnitude(a) == INFINITY_BITS) | (magnitude(b) == INFINITY_BITS) {
        return from_bits(INFINITY_BITS);
    }
    if !are_ordered(a, b) {
        return from_bits(NAN_BITS);
    }
    let power = max(parts_of(a).power, parts_of(b).power);
    let sides = vec2(scaled(a, -power), scaled(b, -power));
    return scaled(sqrt_f32(dot(sides, sides)), power);
}
