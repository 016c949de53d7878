// Goes before every kernel. The call's own part defines its buffers, `load`, `value`, `store`, `is_computed`, `Element`,
// the constants `RUNS_LONG`, `KEEPS_SUBNORMALS`, `EDGE` and `IS_NEAR` and, for a reduction or a scan, `combine`,
// `identity` and `load_element`.

// Six words for the pass, three for every kernel, then the arguments' sizes and uniform values.
@group(0) @binding(0) var<uniform> words: array<vec4<u32>, 128>;

fn word(index: u32) -> u32 {
    return words[index / 4u][index % 4u];
}

// Read once, by `begin_thread`: llvmpipe would read a uniform anew at each use.
var<private> zero: u32;

// No compiler can know that this is 0.
fn hidden_zero() -> u32 {
    return zero;
}

// A dispatch has at most 65,535 workgroups a side, so a large one is a rectangle.
fn group_index(group: vec3<u32>, groups: vec3<u32>) -> u32 {
    return group.y * groups.x + group.x;
}

// WGSL cannot pass a storage buffer to a function, so a slice is the number of its binding.
struct Slice {
    source: u32,
    len: u32,
}

fn checked_index(index: usize, len: u32) -> u32 {
    let is_outside = (index.y != 0u) | (index.x >= len);
    fail_if(is_outside, OUT_OF_BOUNDS);
    return select(index.x, 0u, is_outside);
}
