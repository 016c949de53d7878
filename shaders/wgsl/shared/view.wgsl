// Mirrors layout.rs.

struct View {
    clip_from_scene: mat4x4<f32>,
    eye: vec3<f32>,
    solidity: f32,
    ground: vec4<f32>,
    outlier: vec4<f32>,
    hit: vec4<f32>,
    origin: vec2<u32>,
    origin_x: f32,
    x_per_nano: f32,
    stage: vec2<f32>,
    pixel: f32,
    floor: f32,
    haze: vec3<f32>,
    shadow: f32,
    // The pixels around the selection, and the depth of the plane before it as a function of theirs.
    veil: vec4<f32>,
    veil_depth: vec3<f32>,
}

// In the flat view only top faces exist, and nothing is lit.
override FLAT: bool;
// What stands before the selection fades.
override VEILS: bool;
// Pixels have several samples.
override SAMPLED: bool;

const THICKEST_HAZE = 0.75;
const VEIL_EDGE = 14.0;

@group(0) @binding(0) var<uniform> view: View;

struct Prism {
    @location(0) x: vec2<f32>,
    @location(1) y: vec2<f32>,
    @location(2) z: vec2<f32>,
    @location(3) cells: vec2<f32>,
    @location(4) slot: u32,
    @location(5) style: u32,
}

const TOP = 0u;
const FRONT = 1u;
const SIDE = 2u;

fn corner_of(vertex: u32) -> vec2<f32> {
    return vec2(f32(vertex & 1u), f32((vertex >> 1u) & 1u));
}

fn pick(range: vec2<f32>, high: bool) -> f32 {
    return select(range.x, range.y, high);
}

// Of a prism's six faces, three can look towards the eye. Upwards on the screen is `corner.y`.
fn corner_position(prism: Prism, face: u32, corner: vec2<f32>) -> vec4<f32> {
    let far = corner == vec2(1.0);
    var position = vec3(pick(prism.x, far.x), pick(prism.y, view.eye.y > prism.y.x), pick(prism.z, !far.y));
    if !FLAT && face == FRONT {
        position = vec3(position.x, pick(prism.y, far.y), pick(prism.z, view.eye.z > prism.z.x));
    } else if !FLAT && face == SIDE {
        position = vec3(pick(prism.x, view.eye.x > prism.x.x), pick(prism.y, far.y), pick(prism.z, far.x));
    }
    return view.clip_from_scene * vec4(position, 1.0);
}

// A face's colour is its slice's times `x`, plus `y`. Fronts keep the colour of the legend.
fn lighting(face: u32) -> vec2<f32> {
    let light = select(select(vec2(0.66, 0.0), vec2(1.0, 0.0), face == FRONT), vec2(0.84, 0.19), face == TOP);
    return mix(vec2(1.0, 0.0), light, view.solidity);
}

// `distance` is 1 at the focus. A framed scene is nearly clear to its far end.
fn haze_at(distance: f32) -> f32 {
    return select(THICKEST_HAZE * smoothstep(1.1, 3.2, distance), 0.0, FLAT);
}

// How much is left of what is drawn at that pixel and depth.
fn unveiled(position: vec4<f32>) -> f32 {
    let outside = max(view.veil.xy - position.xy, position.xy - view.veil.zw);
    let near = saturate(1.0 - length(max(outside, vec2(0.0))) * view.pixel / VEIL_EDGE);
    return 1.0 - 0.75 * near * f32(position.z > dot(view.veil_depth, vec3(position.xy, 1.0)));
}

// An opaque face fades by leaving out samples, or else pixels.
fn veiled(colour: vec3<f32>, position: vec4<f32>) -> vec4<f32> {
    if !VEILS {
        return vec4(colour, 1.0);
    }
    let pixel = vec2<u32>(position.xy) % 2u;
    if !SAMPLED && 4.0 * unveiled(position) < f32(2u * (pixel.x ^ pixel.y) + pixel.y) + 0.5 {
        discard;
    }
    return vec4(colour, select(1.0, unveiled(position), SAMPLED));
}
