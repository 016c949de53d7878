// What a stencil's function sees. `window.rs` is its twin.

const PAD = 0u;
const DUPLICATE = 1u;

// Of a map's element: its plane among all of the output's, its row and its column.
var<private> place: vec3<u32>;

struct Window {
    source: u32,
    // Planes, rows and columns.
    size: vec3<u32>,
    origin: vec3<u32>,
    // Where the padding's words begin.
    pad: u32,
}

struct Seen {
    index: u32,
    is_padding: bool,
}

fn three_words(first: u32) -> vec3<u32> {
    return vec3(word(first), word(first + 1u), word(first + 2u));
}

// `first` is the first of its words: the input's size, the two strides, the rim and the padding.
fn window_for(source: u32, first: u32) -> Window {
    return Window(source, three_words(first), place * vec3(1u, word(first + 3u), word(first + 4u)), first + 8u);
}

fn is_within_rim(first: u32) -> bool {
    let size = three_words(first);
    let rim = three_words(first + 5u);
    let own = vec3(place.x % size.x, place.yz);
    return all((own >= rim) & (own + rim < size));
}

// A position on one axis. The offset is mostly a constant, so most of this folds away.
fn along(origin: u32, offset: i32, size: u32) -> Seen {
    let at = origin + bitcast<u32>(offset);
    let is_outside = (offset != 0) & (at >= size);
    let is_before = offset < 0;
    var wrapped = select(at - size, at + size, is_before);
    if EDGE == PAD {
        wrapped = 0u;
    } else if EDGE == DUPLICATE {
        wrapped = select(size - 1u, 0u, is_before);
    } else if !IS_NEAR {
        let past = select(at, ~at, is_before) % size;
        wrapped = select(past, size - 1u - past, is_before);
    }
    return Seen(select(at, wrapped, is_outside), EDGE == PAD && is_outside);
}

fn window_at(window: Window, down: i32, right: i32) -> Seen {
    let row = along(window.origin.y, down, window.size.y);
    let column = along(window.origin.z, right, window.size.z);
    return Seen((window.origin.x * window.size.y + row.index) * window.size.z + column.index, row.is_padding | column.is_padding);
}

fn window_at3(window: Window, deeper: i32, down: i32, right: i32) -> Seen {
    let own = window.origin.x % window.size.x;
    let plane = along(own, deeper, window.size.x);
    var moved = window;
    moved.origin.x += plane.index - own;
    let seen = window_at(moved, down, right);
    return Seen(seen.index, seen.is_padding | plane.is_padding);
}

// One of the `len` words of an element.
fn window_word(window: Window, seen: Seen, len: u32, nth: u32) -> u32 {
    let own = load(window.source, seen.index * len + nth);
    if EDGE == PAD {
        return select(own, word(window.pad + nth), seen.is_padding);
    }
    return own;
}
