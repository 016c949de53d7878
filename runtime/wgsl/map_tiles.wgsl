// As `map.wgsl`, with a thread for each column, row and plane.

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    place = id.zyx;
    if (id.y < word(1u)) & (id.x < word(2u)) & is_computed() {
        let index = (id.z * word(1u) + id.y) * word(2u) + id.x;
        begin_thread();
        store(index, value(index));
        end_thread();
    }
}
