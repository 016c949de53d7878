// One thread for each segment, when segments are too short to keep a workgroup busy.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let segment = group_index(group, groups) * 256u + thread;
    if segment < word(0u) {
        begin_thread();
        store(segment, fold(segment, 0u, word(1u)));
        end_thread();
    }
}
