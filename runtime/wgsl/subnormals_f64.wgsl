// As `subnormals.wgsl`, for f64. Words: the least f64, the least normal one, a half, and 2^53.

@group(0) @binding(0) var<uniform> words: array<vec4<u32>, 32>;
@group(0) @binding(1) var<storage, read_write> keeps: array<u32>;

fn given(halves: vec2<u32>) -> f64 {
    return bitcast<f64>(u64(halves.x) | (u64(halves.y) << 32u));
}

@compute @workgroup_size(1)
fn main() {
    let least = given(words[0].xy);
    let normal = given(words[0].zw);
    keeps[0] = u32(
        bitcast<u64>(normal - least) == 0xffffffffffffflu
        && bitcast<u64>(normal * given(words[1].xy)) == 0x8000000000000lu
        && bitcast<u64>(least * given(words[1].zw)) == 0x20000000000000lu
    );
}
