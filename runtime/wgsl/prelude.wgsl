// Goes before every kernel. The call's own part defines `load`, `value`, `Element` and, for a
// reduction or a scan, `combine`.

// Sizes, uniform arguments and the like, in the order that the kernel's builder chose.
@group(0) @binding(0) var<uniform> words: array<vec4<u32>, 32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

fn word(index: u32) -> u32 {
    return words[index / 4u][index % 4u];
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

const PAD = 0u;
const DUPLICATE = 1u;

struct Window {
    source: u32,
    plane: u32,
    // Row and column.
    size: vec2<i32>,
    origin: vec2<i32>,
    edge: u32,
    pad: u32,
}

// `first` is the first of its words: the output's rows and columns, the input's, the strides, the edge and the pad.
fn window_for(index: u32, source: u32, first: u32) -> Window {
    let out = vec2(word(first), word(first + 1u));
    let size = vec2(word(first + 2u), word(first + 3u));
    let origin = vec2(index / out.y % out.x, index % out.y) * vec2(word(first + 4u), word(first + 5u));
    return Window(source, index / (out.x * out.y) * size.x * size.y, vec2<i32>(size), vec2<i32>(origin), word(first + 6u), word(first + 7u));
}

fn window_at(window: Window, down: i32, right: i32) -> u32 {
    var at = window.origin + vec2(down, right);
    if any(vec2<u32>(at) >= vec2<u32>(window.size)) {
        if window.edge == PAD {
            return window.pad;
        }
        let wrapped = select(at % window.size, window.size - 1 - (-1 - at) % window.size, at < vec2(0));
        at = select(wrapped, clamp(at, vec2(0), window.size - 1), window.edge == DUPLICATE);
    }
    return load(window.source, window.plane + u32(at.x) * u32(window.size.y) + u32(at.y));
}

// A function, because WGSL refuses an infinite constant.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

fn round_away(x: f32) -> f32 {
    return trunc(x) + select(0.0, sign(x), abs(x - trunc(x)) >= 0.5);
}

fn whole_power(base: f32, exponent: i32) -> f32 {
    var result = 1.0;
    var square = base;
    for (var left = u32(abs(exponent)); left != 0u; left >>= 1u) {
        result *= select(1.0, square, (left & 1u) != 0u);
        square *= square;
    }
    return select(result, 1.0 / result, exponent < 0);
}

// WGSL's `pow` is undefined for a negative base, even with a whole exponent.
fn power(base: f32, exponent: f32) -> f32 {
    if base <= 0.0 && exponent == trunc(exponent) {
        return whole_power(base, i32(exponent));
    }
    return pow(base, exponent);
}
