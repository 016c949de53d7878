// Whether the device adds and multiplies subnormal numbers, or takes them for zero.
// Words: the least f32, the least normal one, a half, and 2^24.

@group(0) @binding(0) var<uniform> words: array<vec4<f32>, 32>;
@group(0) @binding(1) var<storage, read_write> keeps: array<u32>;

@compute @workgroup_size(1)
fn main() {
    let given = words[0];
    let found = vec3(given.y - given.x, given.y * given.z, given.x * given.w);
    keeps[0] = u32(all(bitcast<vec3<u32>>(found) == vec3(0x7fffffu, 0x400000u, 0x1000000u)));
}
