// Mirrors layout.rs.

const TILE_CELLS = 256u;
const FOUND_SPANS = 257u;
const SLOT_SPANS = 384u;
const ATLAS_COLUMNS = 8u;

const BEGINS = 1u << 24u;
const ENDS = 1u << 25u;
const OPEN_ENDED = 1u << 26u;
const OUTLIER_MARK = 1u << 27u;
const HIT_MARK = 1u << 28u;
const BARS = 1u << 29u;
const PLOT = 1u << 30u;
const ONLY_MARKS = 1u << 31u;

struct Span {
    low: f32,
    high: f32,
    style: u32,
}

struct Slot {
    spans: u32,
    first_cell: u32,
    end_cell: u32,
}

fn atlas_origin(slot: u32) -> vec2<u32> {
    return vec2(slot % ATLAS_COLUMNS * TILE_CELLS, slot / ATLAS_COLUMNS);
}
