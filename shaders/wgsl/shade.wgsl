// Turns a tile's cells into its texels, boxes and marks, one invocation a tile. Twin: shade.rs.

const NEEDLE_WINDOW = 17u;
const STRAGGLER_CELLS = 8u;

struct Job {
    slot: u32,
    bench: u32,
    capacity: f32,
    least_presence: f32,
    straggling: f32,
}

@group(0) @binding(0) var<storage> jobs: array<Job>;
@group(0) @binding(1) var<storage> cells: array<Cell>;
@group(0) @binding(2) var<storage> found: array<Span>;
@group(0) @binding(3) var<storage> styles: array<Style>;
@group(0) @binding(4) var<storage, read_write> slots: array<Slot>;
@group(0) @binding(5) var<storage, read_write> spans: array<Span>;
@group(0) @binding(6) var atlas: texture_storage_2d<rg32uint, write>;

fn is_lone(cell: Cell, job: Job) -> bool {
    return (cell.rows == 1u) & (cell.node.busy >= job.straggling);
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&jobs) {
        return;
    }
    let job = jobs[id.x];
    let first_cell = job.bench * TILE_CELLS;
    let first_span = job.slot * SLOT_SPANS;
    var slot = Slot(0u, TILE_CELLS, 0u);

    for (var next = job.bench * FOUND_SPANS; next < (job.bench + 1u) * FOUND_SPANS; next++) {
        if found[next].high > 0.0 {
            spans[first_span + slot.spans] = found[next];
            slot.spans++;
        }
    }

    var neighbours = 0u;
    for (var bin = 0u; bin < NEEDLE_WINDOW; bin++) {
        neighbours += min(cells[first_cell + bin].rows, 1u);
    }
    var last_mark = 0u;
    var lone = vec2(0u);
    for (var bin = 0u; bin < TILE_CELLS; bin++) {
        // The window slides with the cell, and stops at the tile's edges.
        let reach = NEEDLE_WINDOW / 2u;
        if (bin > reach) & (bin + reach < TILE_CELLS) {
            neighbours += min(cells[first_cell + bin + reach].rows, 1u);
            neighbours -= min(cells[first_cell + bin - reach - 1u].rows, 1u);
        }
        let cell = cells[first_cell + bin];
        var texel = vec4(0u);
        if cell.rows > 0u {
            let presence = max(1.0 / f32(neighbours), job.least_presence);
            let load = cell.node.busy / max(job.capacity - cell.boxed, 1.0);
            texel.x = styles[cell.node.key & KEY].colour | pack4x8unorm(vec4(0.0, 0.0, 0.0, presence));
            texel.y = pack2x16unorm(vec2(load, 0.0));
            slot.first_cell = min(slot.first_cell, bin);
            slot.end_cell = bin + 1u;
        }
        textureStore(atlas, atlas_origin(job.slot) + vec2(bin, 0u), texel);

        if (bin >= lone.y) & is_lone(cell, job) {
            lone = vec2(bin, bin + 1u);
            while lone.y < TILE_CELLS && is_lone(cells[first_cell + lone.y], job) {
                lone.y++;
            }
        }
        let straggles = (bin < lone.y) & (lone.y - lone.x >= STRAGGLER_CELLS);
        let mark = select(select(0u, OUTLIER_MARK, straggles | ((cell.node.key & OUTLIER) != 0u)), HIT_MARK, (cell.node.key & HIT) != 0u);
        if mark != 0u {
            if (mark != last_mark) & (slot.spans < SLOT_SPANS) {
                spans[first_span + slot.spans] = Span(f32(bin), 0.0, mark);
                slot.spans++;
            }
            spans[first_span + slot.spans - 1u].high = f32(bin + 1u);
        }
        last_mark = mark;
    }
    slots[job.slot] = slot;
}
