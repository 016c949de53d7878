// Rust's `f64`, to the bit, as `float_bits.wgsl` and `float_arithmetic.wgsl` have `f32`. Only sums and products are the
// GPU's own: Vulkan promises no more than an f32's precision of its quotients and roots.

const SIGN64 = 0x8000000000000000lu;
const INFINITY64 = 0x7ff0000000000000lu;
const NAN64 = 0x7ff8000000000000lu;
const ONE64 = 0x3ff0000000000000lu;
const HALF64 = 0x3fe0000000000000lu;
const ALL64 = 0xfffffffffffffffflu;

fn joined(x: usize) -> u64 {
    return u64(x.x) | (u64(x.y) << 32u);
}

fn parted(x: u64) -> usize {
    return usize(u32(x), u32(x >> 32u));
}

fn from_bits64(bits: u64) -> f64 {
    return bitcast<f64>(bits ^ joined(usize(hidden_zero())));
}

fn rounded64(x: f64) -> f64 {
    return from_bits64(bitcast<u64>(x));
}

fn sign64(x: f64) -> u64 {
    return bitcast<u64>(x) & SIGN64;
}

fn magnitude64(x: f64) -> u64 {
    return bitcast<u64>(x) & 0x7ffffffffffffffflu;
}

fn field64(x: f64) -> u32 {
    return u32(magnitude64(x) >> 52u);
}

fn is_nan64(x: f64) -> bool {
    return magnitude64(x) > INFINITY64;
}

fn is_ordinary64(x: f64) -> bool {
    return (magnitude64(x) != 0lu) & (magnitude64(x) < INFINITY64);
}

fn choose64(first: f64, second: f64, takes_second: bool) -> f64 {
    return bitcast<f64>(select(bitcast<u64>(first), bitcast<u64>(second), takes_second));
}

fn neg_f64(x: f64) -> f64 {
    return from_bits64(bitcast<u64>(x) ^ SIGN64);
}

fn abs_f64(x: f64) -> f64 {
    return from_bits64(magnitude64(x));
}

// In the order of the numbers, with both zeros alike.
fn rank64(x: f64) -> u64 {
    return select(SIGN64 + magnitude64(x), SIGN64 - magnitude64(x), sign64(x) != 0lu);
}

fn are_ordered64(a: f64, b: f64) -> bool {
    return !(is_nan64(a) | is_nan64(b));
}

fn eq_f64(a: f64, b: f64) -> bool {
    return are_ordered64(a, b) & (rank64(a) == rank64(b));
}

fn lt_f64(a: f64, b: f64) -> bool {
    return are_ordered64(a, b) & (rank64(a) < rank64(b));
}

fn le_f64(a: f64, b: f64) -> bool {
    return are_ordered64(a, b) & (rank64(a) <= rank64(b));
}

fn min_f64(a: f64, b: f64) -> f64 {
    return choose64(a, b, is_nan64(a) | lt_f64(b, a));
}

fn max_f64(a: f64, b: f64) -> f64 {
    return choose64(a, b, is_nan64(a) | lt_f64(a, b));
}

fn clamp_f64(x: f64, low: f64, high: f64) -> f64 {
    fail_if(!le_f64(low, high), BAD_CLAMP);
    return choose64(choose64(x, low, lt_f64(x, low)), high, lt_f64(high, x));
}

fn fraction_mask64(x: f64) -> u64 {
    return 0xffffffffffffflu >> min(field64(x) - 1023u, 52u);
}

fn to_whole64(x: f64, bias: u64, least_one: u64) -> f64 {
    let size = magnitude64(x);
    let mask = fraction_mask64(x);
    let small = select(0lu, ONE64, size >= least_one);
    return from_bits64(sign64(x) | select((size + (bias & mask)) & ~mask, small, size < ONE64));
}

fn trunc_f64(x: f64) -> f64 {
    return to_whole64(x, 0lu, ONE64);
}

fn floor_f64(x: f64) -> f64 {
    return choose64(trunc_f64(x), to_whole64(x, ALL64, 1lu), sign64(x) != 0lu);
}

fn ceil_f64(x: f64) -> f64 {
    return choose64(trunc_f64(x), to_whole64(x, ALL64, 1lu), sign64(x) == 0lu);
}

fn round_f64(x: f64) -> f64 {
    return to_whole64(x, (fraction_mask64(x) >> 1u) + 1lu, HALF64);
}

fn round_ties_even_f64(x: f64) -> f64 {
    let mask = fraction_mask64(x);
    return to_whole64(x, (mask >> 1u) + one_if((magnitude64(x) & (mask + 1lu)) != 0lu), HALF64 + 1lu);
}

fn one_if(holds: bool) -> u64 {
    return u64(u32(holds));
}

fn leading_zeros64(x: u64) -> u32 {
    let counts = countLeadingZeros(parted(x));
    return select(counts.y, 32u + counts.x, counts.y == 32u);
}

// A finite magnitude is `digits * 2^power`. Unless it is 0, `digits` has 53 bits.
struct Parts64 {
    digits: u64,
    power: i32,
}

fn parts_of64(x: f64) -> Parts64 {
    let field = max(field64(x), 1u);
    let digits = magnitude64(x) - (u64(field - 1u) << 52u);
    let spare = leading_zeros64(digits) - 11u;
    return Parts64(digits << spare, i32(field) - 1075 - i32(spare));
}

// The f64 nearest to `digits * 2^power`. Digits that are not exact must be 55 or more, and end in 1.
fn nearest64(sign_bit: u64, digits: u64, power: i32) -> f64 {
    let spare = leading_zeros64(digits | 1lu);
    let field = power + 1086 - i32(spare);
    let top = digits << spare;
    let dropped = u32(clamp(12 - field, 11, 64));
    let kept = (top >> 1u) >> (dropped - 1u);
    let rounds_up = ((top << (64u - dropped)) | (kept & 1lu)) > SIGN64;
    let bits = (u64(u32(clamp(field, 1, 2047) - 1)) << 52u) + kept + one_if(rounds_up);
    return from_bits64(sign_bit | select(select(bits, INFINITY64, bits > INFINITY64), 0lu, (digits == 0lu) | (field < -52)));
}

fn add_f64(a: f64, b: f64) -> f64 {
    return rounded64(a + b);
}

fn sub_f64(a: f64, b: f64) -> f64 {
    return rounded64(a - b);
}

fn mul_f64(a: f64, b: f64) -> f64 {
    return rounded64(a * b);
}

// Within 2 units in the last place.
fn inverse64(x: f64) -> f64 {
    let rough = rounded64(1.0lf / x);
    let better = rounded64(rough + rough * rounded64(1.0lf - x * rough));
    return better + better * rounded64(1.0lf - x * better);
}

fn estimate64(x: u64) -> f64 {
    let halves = parted(x);
    return f64(halves.y) * 4294967296.0lf + f64(halves.x);
}

// The magnitude without its fraction, up to the greatest u64. That of a NaN is 0.
fn whole64(x: f64) -> u64 {
    let field = field64(x);
    let whole = select(((bitcast<u64>(x) << 11u) | SIGN64) >> ((1086u - field) & 63u), ALL64, field > 1086u);
    return select(whole, 0lu, (field < 1023u) | is_nan64(x));
}

fn div_f64(a: f64, b: f64) -> f64 {
    let sign_bit = sign64(a) ^ sign64(b);
    if !(is_ordinary64(a) & is_ordinary64(b)) {
        let limit = sign_bit | select(0lu, INFINITY64, magnitude64(a) > magnitude64(b));
        return from_bits64(select(limit, NAN64, !are_ordered64(a, b) | (magnitude64(a) == magnitude64(b))));
    }
    let above = parts_of64(a);
    let below = parts_of64(b);
    // Both estimates err on the low side, so the remainder is positive, and fits in 64 bits.
    let inverse = inverse64(estimate64(below.digits));
    var quotient = whole64(estimate64(above.digits) * inverse * 36028797018963968.0lf) - 128lu;
    quotient += whole64(estimate64((above.digits << 55u) - quotient * below.digits) * inverse - 0.01lf);
    let remainder = (above.digits << 55u) - quotient * below.digits;
    let is_exact = (remainder == 0lu) | (remainder == below.digits);
    return nearest64(sign_bit, (quotient + one_if(remainder >= below.digits)) | one_if(!is_exact), above.power - below.power - 55);
}

fn recip_f64(x: f64) -> f64 {
    return div_f64(from_bits64(ONE64), x);
}

fn sqrt_f64(x: f64) -> f64 {
    if !is_ordinary64(x) | (sign64(x) != 0lu) {
        return choose64(x, from_bits64(NAN64), bitcast<u64>(x) > SIGN64);
    }
    let parts = parts_of64(x);
    let digits = parts.digits << u32(parts.power & 1);
    let square = estimate64(digits);
    let rough = rounded64(sqrt(square));
    let half_inverse = 0.5lf * inverse64(rough);
    let better = rounded64(rough + rounded64(square - rough * rough) * half_inverse);
    var root = whole64((better + rounded64(square - better * better) * half_inverse) * 268435456.0lf) - 64lu;
    root += whole64(estimate64((digits << 56u) - root * root) * half_inverse / 268435456.0lf - 0.01lf);
    let remainder = (digits << 56u) - root * root;
    let is_exact = (remainder == 0lu) | (remainder == 2lu * root + 1lu);
    return nearest64(0lu, ((root + one_if(remainder > 2lu * root)) << 1u) | one_if(!is_exact), (parts.power >> 1u) - 29);
}

fn powi_f64(base: f64, exponent: i32) -> f64 {
    var result = from_bits64(ONE64);
    var square = base;
    for (var left = unsigned_abs(exponent); left != 0u; left >>= 1u) {
        result = choose64(result, mul_f64(result, square), (left & 1u) != 0u);
        square = mul_f64(square, square);
    }
    if exponent < 0 {
        return recip_f64(result);
    }
    return result;
}

fn f64_from_f32(x: f32) -> f64 {
    let sign_bit = u64(sign_of(x)) << 32u;
    let parts = parts_of(x);
    let limit = from_bits64(sign_bit | select(INFINITY64, NAN64, is_nan(x)));
    return choose64(nearest64(sign_bit, u64(parts.digits), parts.power), limit, magnitude(x) >= INFINITY_BITS);
}

fn f32_from_f64(x: f64) -> f32 {
    let parts = parts_of64(x);
    return choose(nearest_to_long(parted(sign64(x)).y, parted(parts.digits), parts.power), from_bits(NAN_BITS), is_nan64(x));
}

fn f64_from_u32(x: u32) -> f64 {
    return rounded64(f64(x));
}

fn f64_from_i32(x: i32) -> f64 {
    return rounded64(f64(x));
}

fn f64_from_usize(x: usize) -> f64 {
    return nearest64(0lu, joined(x), 0);
}

fn f64_from_long(x: long) -> f64 {
    return nearest64(joined(x) & SIGN64, joined(wrapping_abs_long(x)), 0);
}

fn usize_from_f64(x: f64) -> usize {
    return select(parted(whole64(x)), usize(), sign64(x) != 0lu);
}

fn u32_from_f64(x: f64) -> u32 {
    let whole = usize_from_f64(x);
    return select(whole.x, ~0u, whole.y != 0u);
}

fn long_from_f64(x: f64) -> long {
    return saturated_long(parted(whole64(x)), sign64(x) != 0lu);
}

fn i32_from_f64(x: f64) -> i32 {
    return bitcast<i32>(clamp_long(long_from_f64(x), usize_from_i32(MIN_I32), usize(0x7fffffffu, 0u)).x);
}
