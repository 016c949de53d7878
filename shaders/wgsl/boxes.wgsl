// Draws the boxes and marks that the gather pass appended.

const MARK_PIXELS = 3.5;

@vertex
fn vertex(instance: Prism, @builtin(vertex_index) vertex: u32) -> Face {
    var prism = instance;
    if (prism.style & (HIT_MARK | OUTLIER_MARK)) != 0u {
        let size = MARK_PIXELS * pixel_at(prism);
        let spare = max(size - (prism.x.y - prism.x.x), 0.0);
        prism.x += vec2(-0.5, 0.5) * spare;
        // A cap along one edge of the lane's top: the far one when flat, the near one when solid.
        let girth = select(0.45, 1.0, spare > 0.0) * size;
        let near = pick(prism.z, view.eye.z > prism.z.x) + vec2(-0.6, 0.6) * girth;
        prism.z = mix(vec2(prism.z.x, min(prism.z.x + select(1.0, 2.0, prism.z.y - prism.z.x > 4.5 * view.pixel) * view.pixel, prism.z.y)), near, view.solidity);
        prism.y = prism.y.y + vec2(-0.6, 0.3) * girth * view.solidity;
        let colour = select(view.outlier, view.hit, (prism.style & HIT_MARK) != 0u);
        prism.style = pack4x8unorm(vec4(colour.rgb, 0.0)) | select(BEGINS | ENDS, 0u, FLAT);
    }
    return box_face(prism, vertex);
}
