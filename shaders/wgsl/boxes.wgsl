// Draws the boxes and marks that the gather pass appended.

const MARK_PIXELS = 3.0;

@vertex
fn vertex(instance: Prism, @builtin(vertex_index) vertex: u32) -> Face {
    var prism = instance;
    if (prism.style & (HIT_MARK | OUTLIER_MARK)) != 0u {
        let size = MARK_PIXELS * pixel_at(prism);
        let spare = max(size - (prism.x.y - prism.x.x), 0.0);
        prism.x += vec2(-0.5, 0.5) * spare;
        // A cap on the lane: along its far edge when flat, standing proud of its top when solid.
        let cap = vec2(prism.z.x, min(prism.z.x + size, prism.z.y));
        prism.z = mix(cap, prism.z + vec2(-0.4, 0.4) * size, view.solidity);
        prism.y = prism.y.y + vec2(-0.6, 0.3) * size * view.solidity;
        let colour = select(view.outlier, view.hit, (prism.style & HIT_MARK) != 0u);
        prism.style = pack4x8unorm(vec4(colour.rgb, 0.0)) | select(BEGINS | ENDS, 0u, FLAT);
    }
    return box_face(prism, vertex);
}
