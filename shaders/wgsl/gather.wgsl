// Makes a frame's instances from the visible tiles, one invocation a tile. Twin: gather.rs.

struct Prism {
    x: vec2<f32>,
    y: vec2<f32>,
    z: vec2<f32>,
    cells: vec2<f32>,
    slot: u32,
    style: u32,
}

struct IndirectDraw {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(0) @binding(0) var<storage, read_write> tiles: array<Prism>;
@group(0) @binding(1) var<storage> slots: array<Slot>;
@group(0) @binding(2) var<storage> spans: array<Span>;
@group(0) @binding(3) var<storage, read_write> boxes: array<Prism>;
@group(0) @binding(4) var<storage, read_write> draw: IndirectDraw;

// The tile's own ends are copied, not computed, so that neighbouring tiles meet exactly.
fn cropped(tile: Prism, cells: vec2<f32>) -> Prism {
    var part = tile;
    part.cells = clamp(cells, tile.cells.xx, tile.cells.yy);
    let along = (part.cells - tile.cells.x) / (tile.cells.y - tile.cells.x);
    part.x = select(tile.x.x + along * (tile.x.y - tile.x.x), tile.x.yy, part.cells == tile.cells.yy);
    return part;
}

fn is_in_view(tile: Prism, span: Span) -> bool {
    let wanted = ((tile.style & ONLY_MARKS) == 0u) | ((span.style & (HIT_MARK | OUTLIER_MARK)) != 0u);
    return wanted & (span.high > tile.cells.x) & (span.low < tile.cells.y);
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&tiles) {
        return;
    }
    let tile = tiles[id.x];
    if (tile.style & PLOT) != 0u {
        return;
    }
    let slot = slots[tile.slot];
    let has_slab = (slot.end_cell > 0u) & ((tile.style & ONLY_MARKS) == 0u);
    // A cell to spare on either side lets the slab's filter fade out.
    tiles[id.x] = cropped(tile, select(vec2(0.0), vec2(f32(slot.first_cell) - 1.0, f32(slot.end_cell) + 1.0), has_slab));

    let first = tile.slot * SLOT_SPANS;
    var count = 0u;
    for (var next = first; next < first + slot.spans; next++) {
        count += u32(is_in_view(tile, spans[next]));
    }
    // One reservation keeps a tile's marks after its boxes, whatever order tiles run in.
    var out = atomicAdd(&draw.instance_count, count);
    let capacity = arrayLength(&boxes);
    if out + count > capacity {
        atomicMin(&draw.instance_count, capacity);
    }
    for (var next = first; next < first + slot.spans; next++) {
        let span = spans[next];
        if is_in_view(tile, span) & (out < capacity) {
            var part = cropped(tile, vec2(span.low, span.high));
            let cut = select(0u, BEGINS, span.low < tile.cells.x) | select(0u, ENDS | OPEN_ENDED, span.high > tile.cells.y);
            let at_edge = select(0u, BEGINS, span.low <= tile.cells.x) | select(0u, ENDS, span.high >= tile.cells.y);
            part.style = (span.style & ~cut) | (tile.style & at_edge);
            boxes[out] = part;
            out++;
        }
    }
}
