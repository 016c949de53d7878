// Numbers of about 45 bits, as an f32 and what it leaves over. After Knuth and Dekker.

alias Pair = vec2<f32>;

fn exact_sum(a: f32, b: f32) -> Pair {
    let sum = rounded(a + b);
    let from_b = rounded(sum - a);
    return Pair(sum, rounded(rounded(a - rounded(sum - from_b)) + rounded(b - from_b)));
}

// Halves of 12 bits, whose products are exact.
fn halves(x: f32) -> Pair {
    let high = from_bits(bitcast<u32>(x) & 0xfffff000u);
    return Pair(high, rounded(x - high));
}

fn pair_product(a: Pair, b: Pair) -> Pair {
    let product = rounded(a.x * b.x);
    let left = halves(a.x);
    let right = halves(b.x);
    let error = rounded(rounded(rounded(left.x * right.x - product) + left.x * right.y) + left.y * right.x);
    return Pair(product, rounded(error + (left.y * right.y + a.x * b.y + a.y * b.x)));
}
