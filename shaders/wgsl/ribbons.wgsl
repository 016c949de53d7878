// Draws each flow as a strip that faces the eye, and ends in an arrowhead. Mirrors draw/frame.rs.

const SEGMENTS = 16u;
const PI = 3.14159265;
// Ribbons stand this far before what they touch.
const BIAS = 3.0;

struct Ribbon {
    @location(0) start: vec3<f32>,
    @location(1) end: vec3<f32>,
    @location(2) part: vec2<f32>,
    // Arch, width, head and glow.
    @location(3) shape: vec4<f32>,
    @location(4) colour: vec4<f32>,
}

struct Strip {
    @builtin(position) position: vec4<f32>,
    // In points: from the middle line, and from there to the edge. Then the strength.
    @location(0) across: vec3<f32>,
    @location(1) @interpolate(flat) colour: vec4<f32>,
    @location(2) @interpolate(flat) glow: f32,
}

// Flat, it swings from lane to lane, or bows if it stays in one. In 3D it is thrown.
fn along(ribbon: Ribbon, share: f32) -> vec3<f32> {
    let bulge = 4.0 * share * (1.0 - share) * ribbon.shape.x;
    let swing = mix(share, (1.0 - cos(PI * share)) / 2.0, (1.0 - view.solidity) * ribbon.shape.x);
    let bow = select(0.0, 24.0 * (1.0 - view.solidity), abs(ribbon.start.z - ribbon.end.z) < 1.0);
    let toss = min(8.0 + 0.25 * distance(ribbon.start, ribbon.end), 240.0) * view.solidity;
    return mix(ribbon.start, ribbon.end, vec3(swing, share, share)) + vec3(0.0, toss, -bow) * bulge;
}

@vertex
fn vertex(ribbon: Ribbon, @builtin(vertex_index) vertex: u32) -> Strip {
    let nth = vertex / 2u;
    let whole = ribbon.part.y - ribbon.part.x;
    let tip = along(ribbon, ribbon.part.y);
    let speed = distance(tip, along(ribbon, ribbon.part.y - 0.02)) / 0.02;
    let head = ribbon.shape.z * max((view.clip_from_scene * vec4(tip, 1.0)).w, 0.05);
    let neck = ribbon.part.y - min(head / max(speed, 1e-3), 0.45 * whole);
    let progress = min(f32(nth) / f32(SEGMENTS), 1.0);
    let share = select(mix(ribbon.part.x, neck, progress), ribbon.part.y, nth > SEGMENTS + 1u);

    var point = along(ribbon, share);
    let to_eye = normalize(view.eye - point);
    let side = cross(along(ribbon, share + 0.01) - along(ribbon, share - 0.01), to_eye);
    let barb = select(0.0, ribbon.shape.y / 2.0 + 0.3 * ribbon.shape.z, nth == SEGMENTS + 1u);
    let half = select(barb, ribbon.shape.y / 2.0, (nth <= SEGMENTS) | (ribbon.shape.z == 0.0));
    let offset = (half + 1.0 + ribbon.shape.w) * select(-1.0, 1.0, vertex % 2u == 1u);
    let distance = max((view.clip_from_scene * vec4(point, 1.0)).w, 0.05);
    point += side / max(length(side), 1e-9) * offset * distance + to_eye * BIAS * view.solidity;

    // It grows stronger towards its head, so that its direction shows where that does not.
    let strength = select(1.0, mix(0.4, 1.0, progress), ribbon.shape.z > 0.0) * (1.0 - haze_at(distance));
    return Strip(view.clip_from_scene * vec4(point, 1.0), vec3(offset, half, strength), ribbon.colour, ribbon.shape.w);
}

@fragment
fn fragment(strip: Strip) -> @location(0) vec4<f32> {
    let outside = abs(strip.across.x) - strip.across.y;
    let cover = saturate(0.5 - outside / view.pixel);
    let halo = saturate(1.0 - outside / (1.0 + strip.glow));
    // A dark rim sets it off from the slices. One that glows has light there.
    let rim = select(vec4(view.ground.rgb, 1.0) * 0.6 * halo * strip.colour.a, strip.colour * 0.55 * halo * halo, strip.glow > 0.0);
    return mix(rim, strip.colour, cover) * strip.across.z;
}
