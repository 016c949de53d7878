// Draws every slice of a run as a box, straight from its page. The instance is the slice's
// index there, and the base vertex tells the run.

struct RawRun {
    base: Time,
    block_end: Time,
    y: vec2<f32>,
    z: vec2<f32>,
}

@group(0) @binding(1) var<storage> runs: array<RawRun>;
@group(0) @binding(2) var<storage> slices: array<Slice>;
@group(0) @binding(3) var<storage> styles: array<Style>;

@vertex
fn vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) index: u32) -> Face {
    let run = runs[vertex / 12u];
    let slice = slices[index];
    let start = distance_to(view.origin, plus(run.base, start_offset(slice)));
    let end = distance_to(view.origin, end_time(slice, run.base, run.block_end));
    let x = view.origin_x + vec2(start, end) * view.x_per_nano;
    let is_open = ((slice.w & UNFINISHED) != 0u) & (x.y <= view.stage.y);
    let style = styles[slice.w & KEY].colour | BEGINS | ENDS | select(0u, OPEN_ENDED, is_open);
    var prism = Prism(clamp(x, view.stage.xx, view.stage.yy), run.y, run.z, vec2(0.0), 0u, style);
    prism.x.y = max(prism.x.y, prism.x.x + pixel_at(prism));
    // The corners of a hidden one all meet.
    return box_face(prism, select(0u, vertex % 12u, is_shown(styles[slice.w & KEY].key)));
}
