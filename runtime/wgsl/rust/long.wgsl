// Rust's `i64`, in the words of a `usize`. What is the same for both is that one's.

alias long = vec2<u32>;

const MIN_LONG = long(0u, 0x80000000u);

fn is_negative(x: long) -> bool {
    return x.y >= 0x80000000u;
}

fn lt_long(a: long, b: long) -> bool {
    return lt_usize(a ^ MIN_LONG, b ^ MIN_LONG);
}

fn le_long(a: long, b: long) -> bool {
    return !lt_long(b, a);
}

fn min_long(a: long, b: long) -> long {
    return select(a, b, lt_long(b, a));
}

fn max_long(a: long, b: long) -> long {
    return select(a, b, lt_long(a, b));
}

fn clamp_long(x: long, low: long, high: long) -> long {
    fail_if(lt_long(high, low), BAD_CLAMP);
    return min_long(max_long(x, low), high);
}

fn shr_long(x: long, count: u32) -> long {
    return select(shr_usize(x, count), ~shr_usize(~x, count), is_negative(x));
}

fn wrapping_neg_long(x: long) -> long {
    return wrapping_sub_usize(long(), x);
}

fn signed_long(size: usize, negates: bool) -> long {
    return select(size, wrapping_neg_long(size), negates);
}

fn wrapping_abs_long(x: long) -> long {
    return signed_long(x, is_negative(x));
}

// The greatest magnitude of that sign.
fn limit_of_long(negates: bool) -> usize {
    return select(~MIN_LONG, MIN_LONG, negates);
}

fn add_long(a: long, b: long) -> long {
    let sum = wrapping_add_usize(a, b);
    fail_if(is_negative((a ^ sum) & (b ^ sum)), OVERFLOW);
    return sum;
}

fn sub_long(a: long, b: long) -> long {
    let difference = wrapping_sub_usize(a, b);
    fail_if(is_negative((a ^ b) & (a ^ difference)), OVERFLOW);
    return difference;
}

fn mul_long(a: long, b: long) -> long {
    let size = mul_usize(wrapping_abs_long(a), wrapping_abs_long(b));
    fail_if(lt_usize(limit_of_long(is_negative(a ^ b)), size), OVERFLOW);
    return wrapping_mul_usize(a, b);
}

fn neg_long(x: long) -> long {
    return sub_long(long(), x);
}

fn abs_long(x: long) -> long {
    fail_if(eq_usize(x, MIN_LONG), OVERFLOW);
    return wrapping_abs_long(x);
}

fn div_long(a: long, b: long) -> long {
    fail_if(eq_usize(a, MIN_LONG) & is_zero(~b), OVERFLOW);
    return signed_long(div_usize(wrapping_abs_long(a), wrapping_abs_long(b)), is_negative(a ^ b));
}

fn rem_long(a: long, b: long) -> long {
    fail_if(eq_usize(a, MIN_LONG) & is_zero(~b), OVERFLOW);
    return signed_long(rem_usize(wrapping_abs_long(a), wrapping_abs_long(b)), is_negative(a));
}

fn saturated_long(size: usize, negates: bool) -> long {
    return signed_long(min_usize(size, limit_of_long(negates)), negates);
}

fn f32_from_long(x: long) -> f32 {
    return nearest_to_long(x.y & SIGN, wrapping_abs_long(x), 0);
}

fn long_from_f32(x: f32) -> long {
    return saturated_long(usize_from_f32(abs_f32(x)), sign_of(x) != 0u);
}
