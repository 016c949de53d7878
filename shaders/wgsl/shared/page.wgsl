// Mirrors the core's tiles/layout.rs.

const FAN_OUT = 8u;

const KEY = 0xffffffu;
const HIT = 0x80000000u;
const OUTLIER = 0x40000000u;
const UNFINISHED = 0x20000000u;
const SHOWN = 0x10000000u;
const MARKS = HIT | OUTLIER;

// Low words of start and end, their two 16-bit high words, and the label with its flags.
alias Slice = vec4<u32>;

struct Style {
    key: u32,
    colour: u32,
}

struct Node {
    busy: f32,
    longest: f32,
    key: u32,
    lead: f32,
}

fn start_offset(slice: Slice) -> Time {
    return Time(slice.x, slice.z & 0xffffu);
}

fn end_offset(slice: Slice) -> Time {
    return Time(slice.y, slice.z >> 16u);
}

// A slice too long for 48 bits is the last of its block, and ends where that does.
fn end_time(slice: Slice, base: Time, block_end: Time) -> Time {
    let offset = end_offset(slice);
    return select(plus(base, offset), block_end, all(offset == Time(0xffffffffu, 0xffffu)));
}

fn is_shown(key: u32) -> bool {
    return (key & SHOWN) != 0u;
}

fn key_of(slice: Slice, style: Style) -> u32 {
    return select(0u, style.key | (slice.w & OUTLIER), is_shown(style.key));
}

fn leaf(slice: Slice, style: Style) -> Node {
    let duration = select(0.0, length_of(minus(end_offset(slice), start_offset(slice))), is_shown(style.key));
    return Node(duration, duration, key_of(slice, style), duration);
}

// Boyer and Moore's vote, weighted: a key with over half of the time survives any merge order.
fn merge(a: Node, b: Node) -> Node {
    let same = ((a.key ^ b.key) & KEY) == 0u;
    let winner = select(a.key, b.key, (b.lead >= a.lead) & is_shown(b.key)) & KEY;
    let lead = select(abs(a.lead - b.lead), a.lead + b.lead, same);
    return Node(a.busy + b.busy, max(a.longest, b.longest), winner | ((a.key | b.key) & (MARKS | SHOWN)), lead);
}
