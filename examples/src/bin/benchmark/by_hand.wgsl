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
