// How a box looks, whether it comes from a tile or straight from a page.

const FADE_PIXELS = 56.0;
// Boxes are never bars. With that flag, the top has the true colour and not the front.
const COLUMN = BARS;

struct Face {
    @builtin(position) position: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat) colour: vec3<f32>,
    @location(2) @interpolate(flat) style: u32,
}

fn box_face(prism: Prism, vertex: u32) -> Face {
    let face = vertex / 4u;
    var corner = corner_of(vertex);
    var style = prism.style;
    if !FLAT && face == SIDE {
        // Where a tile's edge cuts a slice, the next tile goes on with it.
        if (style & select(BEGINS, ENDS, view.eye.x > prism.x.x)) == 0u {
            corner = vec2(0.0);
        }
        style = (style | BEGINS | ENDS) & ~OPEN_ENDED;
    }
    let light = select(lighting(face), vec2(1.0 - 0.22 * f32(face), 0.0), (prism.style & COLUMN) != 0u);
    let middle = view.clip_from_scene * vec4(clamp(0.0, prism.x.x, prism.x.y), prism.y.y, prism.z.y, 1.0);
    let colour = mix(unpack4x8unorm(style).rgb * light.x + light.y, view.haze, haze_at(middle.w));
    return Face(corner_position(prism, face, corner), corner, colour, style);
}

// The least width that still covers a pixel's centre at the prism's distance.
fn pixel_at(prism: Prism) -> f32 {
    return view.pixel * max((view.clip_from_scene * vec4(prism.x.x, prism.y.x, prism.z.x, 1.0)).w, 0.05);
}

@fragment
fn fragment(face: Face) -> @location(0) vec4<f32> {
    let pixels = 1.0 / max(fwidth(face.corner), vec2(1e-9));
    let to_end = select(1e9, (1.0 - face.corner.x) * pixels.x, (face.style & ENDS) != 0u);
    var strength = 1.0;
    if (face.style & OPEN_ENDED) != 0u {
        strength = mix(0.15, 1.0, saturate(to_end / min(FADE_PIXELS, pixels.x)));
    }
    if FLAT {
        // The gap opens as the box grows, so that narrow boxes do not look less busy than they are.
        strength *= select(1.0, 1.0 - smoothstep(0.0, 12.0, pixels.x), to_end < 1.0);
        return vec4(mix(view.ground.rgb, face.colour, strength), 1.0);
    }
    let to_start = select(1e9, face.corner.x * pixels.x, (face.style & BEGINS) != 0u);
    let to_edge = vec2(min(to_start, to_end), min(face.corner.y, 1.0 - face.corner.y) * pixels.y);
    let edge = saturate(1.15 - to_edge) * smoothstep(vec2(1.5), vec2(9.0), pixels);
    return veiled(mix(view.ground.rgb, face.colour * (1.0 - 0.5 * max(edge.x, edge.y)), strength), face.position);
}
