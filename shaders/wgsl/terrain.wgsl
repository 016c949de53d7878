// Draws the terrain, an instance for a few cells between two of its lines. Mirrors draw/terrain.rs.

const NO_SLOT = 0xffffffffu;
const RIM = 1u;
const SUN = vec3(-0.42, 0.78, 0.46);

struct Scale {
    ramp: array<vec4<f32>, 7>,
    // The height of 0 and of each unit, and the least of anything above 0.
    zero: f32,
    rise: f32,
    least: f32,
    usual: f32,
    // How far below and above the usual the ramp ends, and the least shade of what is there where nothing is usual.
    reach: vec2<f32>,
    least_shade: f32,
}

@group(0) @binding(1) var atlas: texture_2d<u32>;
@group(0) @binding(2) var<uniform> scale: Scale;

struct Swath {
    // The part of the tile that is drawn, and where that lies.
    @location(0) x: vec2<f32>,
    @location(1) cells: vec2<f32>,
    @location(2) z: vec2<f32>,
    @location(3) slots: vec2<u32>,
    @location(4) edges: vec2<f32>,
    @location(5) style: u32,
}

struct Ground {
    @builtin(position) position: vec4<f32>,
    // From -1 to 1 along the ramp, then light and haze.
    @location(0) look: vec3<f32>,
}

fn value_at(slot: u32, edge: f32) -> f32 {
    let nth = u32(clamp(edge, 0.0, f32(TILE_CELLS)));
    let pair = textureLoad(atlas, atlas_origin(slot) + vec2(nth / 2u, 0u), 0);
    return bitcast<f32>(select(pair.x, pair.y, nth % 2u == 1u));
}

fn height_of(value: f32) -> f32 {
    return scale.zero + select(value * scale.rise, max(value * scale.rise, scale.least), value > 0.0);
}

@vertex
fn vertex(swath: Swath, @builtin(vertex_index) vertex: u32) -> Ground {
    let is_front = vertex % 2u == 1u;
    let edge = swath.edges.x + f32(vertex / 2u) * swath.edges.y;
    let cell = clamp(edge, swath.cells.x, swath.cells.y);
    let is_skirt = swath.slots == vec2(NO_SLOT);
    let slots = select(swath.slots, swath.slots.yx, is_skirt);
    // A rim is level with its first line.
    let is_rim = (swath.style & RIM) != 0u;
    let is_second = is_front & !is_rim;
    let own = select(slots.x, slots.y, is_second);
    let pair = vec2(value_at(own, floor(cell)), value_at(own, floor(cell) + 1.0));
    let value = mix(pair.x, pair.y, fract(cell));
    let beside = value_at(select(slots.y, slots.x, is_second), floor(cell));
    let other = height_of(beside);

    // Past the terrain's ends, a skirt falls to the floor.
    let ends = vec2(edge <= swath.cells.x - swath.edges.y, edge >= swath.cells.y + swath.edges.y) & ((vec2(swath.style) & vec2(BEGINS, ENDS)) != vec2(0u));
    let is_foot = any(ends) | select(is_skirt.x, is_skirt.y, is_front);
    let width = (swath.x.y - swath.x.x) / (swath.cells.y - swath.cells.x);
    let x = select(swath.x.x + (cell - swath.cells.x) * width, swath.x.y, cell == swath.cells.y);
    let position = view.clip_from_scene * vec4(x, select(height_of(value), view.floor, is_foot), pick(swath.z, is_front), 1.0);

    let rises = vec2(height_of(pair.y) - height_of(pair.x), (other - height_of(pair.x)) * select(select(1.0, -1.0, is_front), 0.0, is_rim));
    let normal = normalize(vec3(-rises.x / width, 1.0, -rises.y / max(swath.z.y - swath.z.x, 1e-3)));
    // Level ground has the colour of the scale.
    let light = select(0.66 + 0.34 * dot(normal, SUN) / SUN.y, 0.62, any(is_skirt));
    // A narrow trench hides its own floor, so its walls take on that colour.
    let told = mix(value, beside, select(0.0, 0.95, (beside < value) & (scale.usual - beside > 2.0 * abs(value - scale.usual))));
    let shade = (told - scale.usual) / pick(scale.reach, told > scale.usual);
    let shown = select(shade, max(shade, scale.least_shade), (value > 0.0) & (scale.usual == 0.0));
    // What is unusual glows, or a thin ridge would be lost in its own shade.
    let lit = mix(max(light, 0.5), 1.0, select(0.75 * saturate(abs(shown)), 0.0, any(is_skirt)));
    return Ground(position, vec3(shown, select(lit, 0.3, is_foot), haze_at(position.w)));
}

@fragment
fn fragment(ground: Ground) -> @location(0) vec4<f32> {
    let is_above = ground.look.x > 0.0;
    let steps = saturate(3.0 * abs(ground.look.x) - vec3(0.0, 1.0, 2.0));
    var colour = mix(scale.ramp[3].rgb, select(scale.ramp[2].rgb, scale.ramp[4].rgb, is_above), steps.x);
    colour = mix(colour, select(scale.ramp[1].rgb, scale.ramp[5].rgb, is_above), steps.y);
    colour = mix(colour, select(scale.ramp[0].rgb, scale.ramp[6].rgb, is_above), steps.z);
    return veiled(mix(colour * ground.look.y, view.haze, ground.look.z), ground.position);
}
