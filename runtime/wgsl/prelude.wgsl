// Goes before every kernel. The call's own part defines `load`, `value`, `Element`, the constants
// `RUNS_LONG` and `KEEPS_SUBNORMALS` and, for a reduction or a scan, `combine`.

// Six words for the pass, three for every kernel, then the arguments' sizes and uniform values.
@group(0) @binding(0) var<uniform> words: array<vec4<u32>, 32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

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

fn slice_at(slice: Slice, index: usize) -> u32 {
    fail_if(index.y != 0u || index.x >= slice.len, OUT_OF_BOUNDS);
    return load(slice.source, index.x);
}

const PAD = 0u;
const DUPLICATE = 1u;

struct Window {
    source: u32,
    plane: u32,
    // Row and column.
    size: vec2<u32>,
    origin: vec2<u32>,
    edge: u32,
    pad: u32,
}

// `first` is the first of its words: the output's rows and columns, the input's, the strides, the edge and the pad.
fn window_for(index: u32, source: u32, first: u32) -> Window {
    let out = vec2(word(first), word(first + 1u));
    let size = vec2(word(first + 2u), word(first + 3u));
    let origin = vec2(index / out.y % out.x, index % out.y) * vec2(word(first + 4u), word(first + 5u));
    return Window(source, index / (out.x * out.y) * size.x * size.y, size, origin, word(first + 6u), word(first + 7u));
}

fn window_at(window: Window, down: i32, right: i32) -> u32 {
    var at = window.origin + bitcast<vec2<u32>>(vec2(down, right));
    let is_outside = at >= window.size;
    if any(is_outside) {
        if window.edge == PAD {
            return window.pad;
        }
        let is_before = is_outside & (vec2(down, right) < vec2(0));
        let last = window.size - 1u;
        let past = select(at, ~at, is_before) % window.size;
        let nearest = select(min(at, last), vec2(0u), is_before);
        at = select(select(past, last - past, is_before), nearest, window.edge == DUPLICATE);
    }
    return load(window.source, window.plane + at.x * window.size.y + at.y);
}
