// What one would write without the runtime: the benchmark's yardstick.

@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage> y: array<f32>;

@compute @workgroup_size(256)
fn axpy(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&out) {
        out[id.x] = 2.0 * x[id.x] + y[id.x];
    }
}

var<workgroup> totals: array<f32, 128>;

@compute @workgroup_size(128)
fn sum(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var total = 0.0;
    let end = min((group.x + 1u) * 4096u, arrayLength(&x));
    for (var index = group.x * 4096u + thread; index < end; index += 128u) {
        total += x[index];
    }
    totals[thread] = total;
    for (var half = 64u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            totals[thread] += totals[thread + half];
        }
    }
    if thread == 0u {
        out[group.x] = totals[0];
    }
}

// Inclusive. `y` has the inclusive scan of the blocks' totals.
@compute @workgroup_size(128)
fn scan(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = group.x * 4096u + thread * 32u;
    let end = min(first + 32u, arrayLength(&x));
    var total = 0.0;
    for (var index = first; index < end; index++) {
        total += x[index];
    }
    totals[thread] = total;
    for (var distance = 1u; distance < 128u; distance *= 2u) {
        workgroupBarrier();
        let before = select(0.0, totals[(thread - distance) % 128u], thread >= distance);
        workgroupBarrier();
        totals[thread] += before;
    }
    var running = totals[thread] - total + select(0.0, y[max(group.x, 1u) - 1u], group.x > 0u);
    for (var index = first; index < end; index++) {
        running += x[index];
        out[index] = running;
    }
}

// `y` has the rows and columns.
@compute @workgroup_size(64, 4)
fn blur(@builtin(global_invocation_id) id: vec3<u32>) {
    let size = vec2(u32(y[1]), u32(y[0]));
    if all(id.xy < size) {
        let low = max(id.xy, vec2(1u)) - 1u;
        let high = min(id.xy + 1u, size - 1u);
        let row = id.y * size.x;
        out[row + id.x] = 0.2 * (x[row + id.x] + x[low.y * size.x + id.x] + x[high.y * size.x + id.x] + x[row + low.x] + x[row + high.x]);
    }
}
