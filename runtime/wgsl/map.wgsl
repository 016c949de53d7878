// Stores value(i) at i. Words: the length, and the rows and columns of a plane.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group, groups) * 256u + thread;
    place = vec3(index / (word(1u) * word(2u)), index / word(2u) % word(1u), index % word(2u));
    if index < word(0u) && is_computed() {
        begin_thread();
        store(index, value(index));
        end_thread();
    }
}
