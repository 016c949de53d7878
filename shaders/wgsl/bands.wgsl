// Merges the sites of a band into a tile of the terrain, one invocation for two edges of its cells. Twin: bands.rs.

const PEAK_BIAS = 1.5;

struct Job {
    first: f32,
    step: f32,
    width: f32,
    low: f32,
    high: f32,
    unit: f32,
    cells: u32,
    slot: u32,
    sites: vec2<u32>,
    peers: vec2<u32>,
}

@group(0) @binding(0) var<storage> jobs: array<Job>;
@group(0) @binding(1) var<storage> sums: array<i32>;
@group(0) @binding(2) var atlas: texture_storage_2d<rg32uint, write>;

fn extreme(job: Job, edge: u32) -> f32 {
    let start = max(min(job.first + f32(edge) * job.step - job.width / 2.0, job.high - job.width), job.low);
    let window = vec2(start, start + job.width);
    let cells = min(vec2<u32>(window), vec2(job.cells - 1u));
    let into = window - vec2<f32>(cells);
    var range = vec2(3e38, -3e38);
    var total = 0.0;
    for (var site = job.peers.x; site < job.peers.y; site++) {
        let at = site * (job.cells + 1u) + cells;
        let before = vec2(sums[at.x], sums[at.y]);
        let parts = vec2<f32>(vec2(sums[at.x + 1u], sums[at.y + 1u]) - before) * into;
        let count = f32(before.y - before.x) + parts.y - parts.x;
        let is_own = (site >= job.sites.x) & (site < job.sites.y);
        range = select(range, vec2(min(range.x, count), max(range.y, count)), is_own);
        total += count;
    }
    let usual = total / f32(job.peers.y - job.peers.x);
    return select(range.y, range.x, usual - range.x > PEAK_BIAS * (range.y - usual)) * job.unit / (window.y - window.x);
}

@compute @workgroup_size(48)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x <= TILE_CELLS / 2u {
        let job = jobs[id.y];
        let values = vec2(extreme(job, 2u * id.x), extreme(job, 2u * id.x + 1u));
        textureStore(atlas, atlas_origin(job.slot) + vec2(id.x, 0u), vec4(bitcast<vec2<u32>>(values), 0u, 0u));
    }
}
