// Each workgroup reduces one block of one segment by a tree. Further passes reduce the blocks' results.

var<workgroup> totals: array<Element, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let blocks = (word(1u) - 1u) / BLOCK + 1u;
    let index = group_index(group, groups);
    if index >= word(0u) * blocks {
        return;
    }
    begin_thread();
    let first = index % blocks * BLOCK;
    let rest = word(1u) - first;
    totals[thread] = fold(index / blocks, first + thread * ITEMS, ITEMS);
    for (var distance = 1u; distance < THREADS; distance *= 2u) {
        workgroupBarrier();
        let left = thread * 2u * distance;
        if left < THREADS && (left + distance) * ITEMS < rest {
            totals[left] = combine(totals[left], totals[left + distance]);
        }
    }
    if thread == 0u {
        store(index, totals[0]);
    }
    end_thread();
}
