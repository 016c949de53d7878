// Rust's `i32` and `u32`, where WGSL's differ.

const MIN_I32 = i32(-2147483648);

fn add_u32(a: u32, b: u32) -> u32 {
    fail_if(a + b < a, OVERFLOW);
    return a + b;
}

fn sub_u32(a: u32, b: u32) -> u32 {
    fail_if(a < b, OVERFLOW);
    return a - b;
}

fn mul_u32(a: u32, b: u32) -> u32 {
    fail_if(whole_product(a, b).y != 0u, OVERFLOW);
    return a * b;
}

fn div_u32(a: u32, b: u32) -> u32 {
    fail_if(b == 0u, DIVISION_BY_ZERO);
    return a / b;
}

fn rem_u32(a: u32, b: u32) -> u32 {
    fail_if(b == 0u, DIVISION_BY_ZERO);
    return a % b;
}

fn clamp_u32(x: u32, low: u32, high: u32) -> u32 {
    fail_if(low > high, BAD_CLAMP);
    return min(max(x, low), high);
}

fn is_multiple_of_u32(a: u32, b: u32) -> bool {
    return select(a % b, a, b == 0u) == 0u;
}

fn negated_if(x: u32, negates: bool) -> u32 {
    return select(x, 0u - x, negates);
}

fn unsigned_abs(x: i32) -> u32 {
    return negated_if(bitcast<u32>(x), x < 0);
}

fn add_i32(a: i32, b: i32) -> i32 {
    let sum = a + b;
    fail_if(((a ^ sum) & (b ^ sum)) < 0, OVERFLOW);
    return sum;
}

fn sub_i32(a: i32, b: i32) -> i32 {
    let difference = a - b;
    fail_if(((a ^ b) & (a ^ difference)) < 0, OVERFLOW);
    return difference;
}

fn mul_i32(a: i32, b: i32) -> i32 {
    let size = whole_product(unsigned_abs(a), unsigned_abs(b));
    fail_if(size.y != 0u || size.x > 0x7fffffffu + u32((a ^ b) < 0), OVERFLOW);
    return a * b;
}

fn neg_i32(x: i32) -> i32 {
    return sub_i32(0, x);
}

fn wrapping_neg_i32(x: i32) -> i32 {
    return 0 - x;
}

fn abs_i32(x: i32) -> i32 {
    fail_if(x == MIN_I32, OVERFLOW);
    return wrapping_abs_i32(x);
}

fn wrapping_abs_i32(x: i32) -> i32 {
    return bitcast<i32>(unsigned_abs(x));
}

fn div_i32(a: i32, b: i32) -> i32 {
    fail_if(a == MIN_I32 && b == -1, OVERFLOW);
    return bitcast<i32>(negated_if(div_u32(unsigned_abs(a), unsigned_abs(b)), (a ^ b) < 0));
}

// Vulkan leaves the remainder of a negative number undefined, and NVIDIA's is that of a `u32`.
fn rem_i32(a: i32, b: i32) -> i32 {
    fail_if(a == MIN_I32 && b == -1, OVERFLOW);
    return bitcast<i32>(negated_if(rem_u32(unsigned_abs(a), unsigned_abs(b)), a < 0));
}

fn clamp_i32(x: i32, low: i32, high: i32) -> i32 {
    fail_if(low > high, BAD_CLAMP);
    return min(max(x, low), high);
}

// The places by which to shift a number of so many bits.
fn places(count: usize, bits: u32) -> u32 {
    fail_if(count.y != 0u || count.x >= bits, OVERFLOW);
    return wrapping_places(count, bits);
}

fn wrapping_places(count: usize, bits: u32) -> u32 {
    return count.x & (bits - 1u);
}
