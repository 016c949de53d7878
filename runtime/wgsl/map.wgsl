// output[i] = value(i). Words: the length.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group, groups) * 256u + thread;
    if index < word(0u) {
        begin_thread();
        output[index] = bitcast<u32>(value(index));
        end_thread();
    }
}
