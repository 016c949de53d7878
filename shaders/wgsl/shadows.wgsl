// Darkens the floor around what stands on it. Boxes and slabs both come here, the slabs with a base vertex of 12.

const REACH = 16.0;
const DARKEST = 0.5;

@group(0) @binding(1) var atlas: texture_2d<u32>;

struct Shadow {
    @builtin(position) position: vec4<f32>,
    // From -1 to 1 across the footing and beyond that outside it, and along the tile in cells.
    @location(0) place: vec2<f32>,
    @location(1) @interpolate(flat) reach: f32,
    // A box has none.
    @location(2) @interpolate(flat) origin: vec3<u32>,
}

@vertex
fn vertex(prism: Prism, @builtin(vertex_index) vertex: u32) -> Shadow {
    let height = prism.y.y - prism.y.x;
    let is_bare = (prism.style & (PLOT | HIT_MARK | OUTLIER_MARK)) == 0u;
    let stands = (vertex % 12u < 4u) & (abs(prism.y.x - view.floor) < 0.1 * height) & is_bare;
    let corner = select(vec2(0.0), corner_of(vertex), stands);
    let half = max((prism.z.y - prism.z.x) / 2.0, 0.01);
    let reach = min(REACH, 1.2 * height);
    let across = (2.0 * corner.y - 1.0) * (half + reach);
    let position = vec4(pick(prism.x, corner.x == 1.0), view.floor, prism.z.x + half + across, 1.0);
    let place = vec2(across / half, pick(prism.cells, corner.x == 1.0));
    return Shadow(view.clip_from_scene * position, place, reach / half, vec3(atlas_origin(prism.slot), vertex / 12u));
}

@fragment
fn fragment(shadow: Shadow) -> @location(0) vec4<f32> {
    let near = saturate(1.0 - (abs(shadow.place.x) - 1.0) / shadow.reach);
    let texel = textureLoad(atlas, shadow.origin.xy + vec2(u32(clamp(shadow.place.y, 0.0, f32(TILE_CELLS - 1u))), 0u), 0);
    // The floor shows through a slab, and must stay as it is there for the load to read true.
    let density = select(1.0, unpack2x16unorm(texel.y).x * f32(abs(shadow.place.x) > 1.0), shadow.origin.z == 1u);
    return vec4(0.0, 0.0, 0.0, DARKEST * view.shadow * near * near * density);
}
