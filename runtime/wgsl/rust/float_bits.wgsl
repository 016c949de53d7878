// What Rust's `f32` does without arithmetic: comparison, rounding and casts. It is done on the
// bits, because a shader compiler may assume that there is no NaN, infinity or subnormal number.

const SIGN = 0x80000000u;
const INFINITY_BITS = 0x7f800000u;
const NAN_BITS = 0x7fc00000u;
const ONE_BITS = 0x3f800000u;
const HALF_BITS = 0x3f000000u;
const MIN_NORMAL_BITS = 0x800000u;

// The compiler cannot see through this, so it cannot fuse, reorder or simplify across it.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ hidden_zero());
}

fn rounded(x: f32) -> f32 {
    return from_bits(bitcast<u32>(x));
}

fn sign_of(x: f32) -> u32 {
    return bitcast<u32>(x) & SIGN;
}

fn magnitude(x: f32) -> u32 {
    return bitcast<u32>(x) & ~SIGN;
}

fn flipped(x: f32, flip: u32) -> f32 {
    return from_bits(bitcast<u32>(x) ^ flip);
}

fn is_nan(x: f32) -> bool {
    return magnitude(x) > INFINITY_BITS;
}

// Neither zero, infinite nor NaN.
fn is_ordinary(x: f32) -> bool {
    return magnitude(x) - 1u < INFINITY_BITS - 1u;
}

fn neg_f32(x: f32) -> f32 {
    return flipped(x, SIGN);
}

fn abs_f32(x: f32) -> f32 {
    return from_bits(magnitude(x));
}

fn rank(x: f32) -> i32 {
    return bitcast<i32>(negated_if(magnitude(x), sign_of(x) != 0u));
}

fn are_ordered(a: f32, b: f32) -> bool {
    return max(magnitude(a), magnitude(b)) <= INFINITY_BITS;
}

fn eq_f32(a: f32, b: f32) -> bool {
    return are_ordered(a, b) & (rank(a) == rank(b));
}

fn lt_f32(a: f32, b: f32) -> bool {
    return are_ordered(a, b) & (rank(a) < rank(b));
}

fn le_f32(a: f32, b: f32) -> bool {
    return are_ordered(a, b) & (rank(a) <= rank(b));
}

fn min_f32(a: f32, b: f32) -> f32 {
    return choose(a, b, is_nan(a) | lt_f32(b, a));
}

fn max_f32(a: f32, b: f32) -> f32 {
    return choose(a, b, is_nan(a) | lt_f32(a, b));
}

fn clamp_f32(x: f32, low: f32, high: f32) -> f32 {
    fail_if(!le_f32(low, high), BAD_CLAMP);
    return choose(choose(x, low, lt_f32(x, low)), high, lt_f32(high, x));
}

fn choose(first: f32, second: f32, takes_second: bool) -> f32 {
    return bitcast<f32>(select(bitcast<u32>(first), bitcast<u32>(second), takes_second));
}

// The bits that lie after the point, for a magnitude of 1 or more.
fn fraction_mask(x: f32) -> u32 {
    return 0x7fffffu >> min((magnitude(x) >> 23u) - 127u, 23u);
}

// Adds `bias` to the magnitude and cuts the fraction off. Below 1, it gives 1 from `least_one` on.
fn to_whole(x: f32, bias: u32, least_one: u32) -> f32 {
    let size = magnitude(x);
    let mask = fraction_mask(x);
    let small = select(0u, ONE_BITS, size >= least_one);
    return from_bits(sign_of(x) | select((size + (bias & mask)) & ~mask, small, size < ONE_BITS));
}

fn trunc_f32(x: f32) -> f32 {
    return to_whole(x, 0u, ONE_BITS);
}

fn floor_f32(x: f32) -> f32 {
    return choose(trunc_f32(x), to_whole(x, ~0u, 1u), sign_of(x) != 0u);
}

fn ceil_f32(x: f32) -> f32 {
    return choose(trunc_f32(x), to_whole(x, ~0u, 1u), sign_of(x) == 0u);
}

fn round_f32(x: f32) -> f32 {
    return to_whole(x, (fraction_mask(x) >> 1u) + 1u, HALF_BITS);
}

fn round_ties_even_f32(x: f32) -> f32 {
    let mask = fraction_mask(x);
    return to_whole(x, (mask >> 1u) + u32((magnitude(x) & (mask + 1u)) != 0u), HALF_BITS + 1u);
}

// A finite magnitude is `digits * 2^power`. Unless it is 0, `digits` has 24 bits.
struct Parts {
    digits: u32,
    power: i32,
}

fn parts_of(x: f32) -> Parts {
    let field = max(magnitude(x) >> 23u, 1u);
    let digits = magnitude(x) - ((field - 1u) << 23u);
    let spare = countLeadingZeros(digits) - 8u;
    return Parts(digits << spare, i32(field) - 150 - i32(spare));
}

// The f32 nearest to `digits * 2^power`. Digits that are not exact must be 26 or more, and end in 1.
fn nearest(sign_bit: u32, digits: u32, power: i32) -> f32 {
    let spare = countLeadingZeros(digits | 1u);
    let field = power + 158 - i32(spare);
    let top = digits << spare;
    let dropped = u32(clamp(9 - field, 8, 32));
    let kept = (top >> 1u) >> (dropped - 1u);
    let rounds_up = ((top << (32u - dropped)) | (kept & 1u)) > SIGN;
    let bits = min((u32(clamp(field, 1, 255) - 1) << 23u) + kept + u32(rounds_up), INFINITY_BITS);
    return from_bits(sign_bit | select(bits, 0u, (digits == 0u) | (field < -23)));
}

// Ends in 1 if any 1 was shifted out.
fn shr_sticky(x: usize, count: u32) -> usize {
    let within = min(count, 63u);
    let kept = shr_usize(x, within);
    return kept | usize(u32(!eq_usize(shl_usize(kept, within), x)), 0u);
}

fn nearest_to_long(sign_bit: u32, digits: usize, power: i32) -> f32 {
    let excess = 32u - countLeadingZeros(digits.y);
    return nearest(sign_bit, shr_sticky(digits, excess).x, power + i32(excess));
}

// `x * 2^power`, for a finite x.
fn scaled(x: f32, power: i32) -> f32 {
    let parts = parts_of(x);
    return nearest(sign_of(x), parts.digits, parts.power + power);
}

fn f32_from_u32(x: u32) -> f32 {
    return rounded(f32(x));
}

fn f32_from_i32(x: i32) -> f32 {
    return rounded(f32(x));
}

fn f32_from_usize(x: usize) -> f32 {
    return nearest_to_long(0u, x, 0);
}

// WGSL's own casts stop at the greatest integer that is an f32, and leave NaN open.
fn u32_from_f32(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    return select(select(u32(x), ~0u, bits >= 0x4f800000u), 0u, bits > INFINITY_BITS);
}

fn i32_from_f32(x: f32) -> i32 {
    let limit = select(0x7fffffff, MIN_I32, sign_of(x) != 0u);
    return select(select(i32(x), limit, magnitude(x) >= 0x4f000000u), 0, is_nan(x));
}

fn usize_from_f32(x: f32) -> usize {
    let bits = bitcast<u32>(x);
    let top = usize(0u, (bits << 8u) | SIGN);
    let whole = select(shr_usize(top, 190u - (bits >> 23u)), usize(~0u), bits >= 0x5f800000u);
    return select(whole, usize(), (bits < ONE_BITS) | (bits > INFINITY_BITS));
}
