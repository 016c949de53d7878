// Draws tessellated text and lines. Colours are premultiplied, and blend in gamma space.

// Without it, a software adapter is spared sampling the white of the font's image.
override TEXTURED: bool;

@group(0) @binding(0) var<uniform> size_in_points: vec4<f32>;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(2) var image_sampler: sampler;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) colour: vec4<f32>,
}

@vertex
fn vertex(@location(0) point: vec2<f32>, @location(1) uv: vec2<f32>, @location(2) colour: vec4<f32>) -> Varyings {
    let clip = (point / size_in_points.xy * 2.0 - 1.0) * vec2(1.0, -1.0);
    return Varyings(vec4(clip, 0.0, 1.0), uv, colour);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    if !TEXTURED {
        return in.colour;
    }
    return in.colour * textureSampleLevel(image, image_sampler, in.uv, 0.0);
}
