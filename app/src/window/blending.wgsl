// bevy_egui's bindings, with colours that stay in gamma space.

struct Transform {
    scale: vec2f,
    translation: vec2f,
}

@group(0) @binding(0) var<uniform> to_clip: Transform;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var filtering: sampler;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) tint: vec4f,
}

@vertex
fn vs_main(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) tint: vec4f) -> Corner {
    return Corner(vec4f(point * to_clip.scale + to_clip.translation, 0.0, 1.0), uv, tint);
}

@fragment
fn fs_main(corner: Corner) -> @location(0) vec4f {
    // Its textures are sRGB, so sampling has decoded them.
    let texel = textureSample(image, filtering, corner.uv);
    let curved = 1.055 * pow(texel.rgb, vec3f(1.0 / 2.4)) - 0.055;
    return corner.tint * vec4f(select(curved, 12.92 * texel.rgb, texel.rgb < vec3f(0.0031308)), texel.a);
}
