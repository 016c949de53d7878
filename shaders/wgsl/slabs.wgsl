// Draws a tile as one slab, shaded from its texels.
//
// A pixel's ink is its cells' load: the height of a bar where the lane is tall, opacity elsewhere.
// Cells are a pixel wide or more, so two taps filter exactly, and zooming makes no moiré.

// A wide cell shows its mere presence only this far, lest a needle fill the whole of it.
const NEEDLE_PIXELS = 2.5;
// Beside a tile's flags. A slab of no height meets its neighbours without gaps or edges.
const MAP = 1u;
const OCCLUSION = 2.5;
const PLOT_FILL = 0.2;
const PLOT_BAND = 0.5;

@group(0) @binding(1) var atlas: texture_2d<u32>;

struct Face {
    @builtin(position) position: vec4<f32>,
    // Along the tile in cells, and up the face from 0 to 1.
    @location(0) place: vec2<f32>,
    @location(1) @interpolate(flat) origin_and_style: vec3<u32>,
    @location(2) @interpolate(flat) light: vec4<f32>,
}

@vertex
fn vertex(tile: Prism, @builtin(vertex_index) vertex: u32) -> Face {
    let face = vertex / 4u;
    let corner = corner_of(vertex);
    var prism = tile;
    let is_map = tile.y.x == tile.y.y;
    if !FLAT && !is_map {
        // Just inside the lane's boxes, which hide it where they share a cell.
        prism.y.y -= 0.02 * (tile.y.y - tile.y.x);
        prism.z += vec2(0.02, -0.02) * (tile.z.y - tile.z.x);
    }
    let place = vec2(pick(tile.cells, corner.x == 1.0), corner.y);
    let haze = haze_at((view.clip_from_scene * vec4(clamp(0.0, tile.x.x, tile.x.y), tile.y.y, tile.z.y, 1.0)).w);
    let lit = lighting(select(face, FRONT, is_map)) * (1.0 - haze);
    let light = vec4(lit.y + view.haze * haze, lit.x);
    return Face(corner_position(prism, face, corner), place, vec3(atlas_origin(tile.slot), tile.style | u32(is_map)), light);
}

fn ink(face: Face, cell: f32, per_pixel: vec2<f32>) -> vec4<f32> {
    let column = u32(clamp(cell, 0.0, f32(TILE_CELLS - 1u)));
    let texel = textureLoad(atlas, face.origin_and_style.xy + vec2(column, 0u), 0);
    let colour = unpack4x8unorm(texel.x);
    let range = unpack2x16unorm(texel.y);
    let style = face.origin_and_style.z;
    let height = face.place.y;

    let load = max(range.x, select(0.0, colour.a, face.place.x - cell < NEEDLE_PIXELS * per_pixel.x));
    let bar = saturate((load - height) / per_pixel.y + 0.5) * f32(load > 0.0);
    let under = saturate((range.x - height) / per_pixel.y + 0.5) * f32(range.x > 0.0);
    // A plot is filled up to its greatest value: faintly below its least, and with a line at its mean.
    let band = mix(PLOT_FILL, PLOT_BAND, saturate((height - range.y) / per_pixel.y + 1.8));
    let mean = mix(range.y, range.x, colour.a);
    let plot = under * max(band, saturate(1.3 - abs((height - mean) / per_pixel.y + 0.6)));
    let cover = select(select(load, bar, (style & BARS) != 0u), plot, (style & PLOT) != 0u);
    return vec4(colour.rgb * face.light.a + face.light.rgb, 1.0) * cover;
}

@fragment
fn fragment(face: Face) -> @location(0) vec4<f32> {
    let per_pixel = clamp(fwidth(face.place), vec2(1e-7), vec2(1.0));
    let left = floor(face.place.x - 0.5 * per_pixel.x);
    let right_share = saturate((face.place.x - left - 1.0) / per_pixel.x + 0.5);
    var colour = mix(ink(face, left, per_pixel), ink(face, left + 1.0, per_pixel), right_share);
    if !FLAT && (face.origin_and_style.z & (PLOT | MAP)) == 0u {
        let to_edge = min(face.place.y, 1.0 - face.place.y) / per_pixel.y;
        let edge = saturate(1.15 - to_edge) * smoothstep(1.5, 9.0, 1.0 / per_pixel.y);
        // Towers seen through each other would mix to mud, so a slab hides more than its load.
        // It makes up the difference with the ground's colour, and over the ground looks the same.
        let hides = saturate(colour.a * OCCLUSION);
        colour = vec4(colour.rgb * (1.0 - 0.5 * edge) + view.ground.rgb * (hides - colour.a), hides);
    }
    if VEILS {
        colour *= unveiled(face.position);
    }
    return colour;
}
