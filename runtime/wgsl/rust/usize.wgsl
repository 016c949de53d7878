// Rust's `usize` and `u64`: 64 bits, the low word first.

alias usize = vec2<u32>;

fn usize_from_i32(x: i32) -> usize {
    return bitcast<vec2<u32>>(vec2(x, x >> 31u));
}

fn is_zero(x: usize) -> bool {
    return (x.x | x.y) == 0u;
}

fn eq_usize(a: usize, b: usize) -> bool {
    return all(a == b);
}

fn lt_usize(a: usize, b: usize) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn le_usize(a: usize, b: usize) -> bool {
    return !lt_usize(b, a);
}

fn min_usize(a: usize, b: usize) -> usize {
    return select(a, b, lt_usize(b, a));
}

fn max_usize(a: usize, b: usize) -> usize {
    return select(a, b, lt_usize(a, b));
}

fn clamp_usize(x: usize, low: usize, high: usize) -> usize {
    fail_if(lt_usize(high, low), BAD_CLAMP);
    return min_usize(max_usize(x, low), high);
}

fn count_ones_usize(x: usize) -> u32 {
    return countOneBits(x.x) + countOneBits(x.y);
}

fn shl_usize(x: usize, count: u32) -> usize {
    let within = count & 31u;
    let moved = usize(x.x << within, (x.y << within) | ((x.x >> 1u) >> (31u - within)));
    return select(moved, usize(0u, moved.x), count >= 32u);
}

fn shr_usize(x: usize, count: u32) -> usize {
    let within = count & 31u;
    let moved = usize((x.x >> within) | ((x.y << 1u) << (31u - within)), x.y >> within);
    return select(moved, usize(moved.y, 0u), count >= 32u);
}

fn wrapping_add_usize(a: usize, b: usize) -> usize {
    return a + b + usize(0u, u32(a.x + b.x < a.x));
}

fn wrapping_sub_usize(a: usize, b: usize) -> usize {
    return a - b - usize(0u, u32(a.x < b.x));
}

fn whole_product(a: u32, b: u32) -> usize {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let first = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return usize(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

fn wrapping_mul_usize(a: usize, b: usize) -> usize {
    return whole_product(a.x, b.x) + usize(0u, a.x * b.y + a.y * b.x);
}

fn add_usize(a: usize, b: usize) -> usize {
    let sum = wrapping_add_usize(a, b);
    fail_if(lt_usize(sum, a), OVERFLOW);
    return sum;
}

fn sub_usize(a: usize, b: usize) -> usize {
    fail_if(lt_usize(a, b), OVERFLOW);
    return wrapping_sub_usize(a, b);
}

fn mul_usize(a: usize, b: usize) -> usize {
    fail_if(a.y != 0u && b.y != 0u, OVERFLOW);
    return add_usize(whole_product(a.x, b.x), usize(0u, mul_u32(a.x, b.y) | mul_u32(a.y, b.x)));
}

struct Division {
    quotient: usize,
    remainder: usize,
}

// A divisor of 0 leaves all as the remainder.
fn divide(a: usize, b: usize) -> Division {
    if is_zero(b) {
        return Division(usize(), a);
    }
    if (a.y | b.y) == 0u {
        return Division(usize(a.x / b.x, 0u), usize(a.x % b.x, 0u));
    }
    // Each turn takes away a little less than floats say it can, which settles 18 bits.
    var result = Division(usize(), a);
    while le_usize(b, result.remainder) {
        let estimate = usize_from_f32(f32_from_usize(result.remainder) / f32_from_usize(b) * 0.999998);
        let times = max_usize(estimate, usize(1u, 0u));
        result.quotient = wrapping_add_usize(result.quotient, times);
        result.remainder = wrapping_sub_usize(result.remainder, wrapping_mul_usize(times, b));
    }
    return result;
}

fn div_usize(a: usize, b: usize) -> usize {
    fail_if(is_zero(b), DIVISION_BY_ZERO);
    return divide(a, b).quotient;
}

fn rem_usize(a: usize, b: usize) -> usize {
    fail_if(is_zero(b), DIVISION_BY_ZERO);
    return divide(a, b).remainder;
}

fn is_multiple_of_usize(a: usize, b: usize) -> bool {
    return is_zero(divide(a, b).remainder);
}
