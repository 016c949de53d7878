// Each workgroup scans one block, starting from the total of all blocks before it, which
// `load_element(1, block)` gives. Word 4 is 1 for an inclusive scan.

var<workgroup> totals: array<Element, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let block = group_index(group, groups);
    let first = block * BLOCK + thread * ITEMS;
    begin_thread();
    totals[thread] = fold(0u, first, ITEMS);
    // Hillis and Steele's scan of the threads' totals.
    for (var distance = 1u; distance < THREADS; distance *= 2u) {
        workgroupBarrier();
        var total = totals[thread];
        if thread >= distance && first < word(1u) {
            total = combine(totals[thread - distance], total);
        }
        workgroupBarrier();
        totals[thread] = total;
    }
    workgroupBarrier();

    let is_inclusive = word(4u) == 1u;
    var running = identity();
    if block > 0u && first < word(1u) {
        running = load_element(1u, block);
    }
    if thread > 0u && first < word(1u) {
        running = combine(running, totals[thread - 1u]);
    }
    for (var index = first; index < min(first + ITEMS, word(1u)); index++) {
        let next = combine(running, value(index));
        if is_inclusive {
            running = next;
        }
        store(index, running);
        running = next;
    }
    end_thread();
}
