// What the reductions and the scan share. Values are combined in order, so `combine` need not commute.
// Words: segments, their length, the step between segments, and that between values.
// The pass defines `ITEMS`, the values for each thread. `cpu.rs` groups them in the same way.

const THREADS = 128u;
const BLOCK = THREADS * ITEMS;

fn fold(segment: u32, first: u32, count: u32) -> Element {
    var total = identity();
    let end = first + min(count, word(1u) - min(first, word(1u)));
    let base = segment * word(2u);
    let step = word(3u);
    for (var next = first; next < end; next++) {
        // Lone values are totals, which began with the identity already.
        if ITEMS == 1u {
            return value(base + next * step);
        }
        total = combine(total, value(base + next * step));
    }
    return total;
}
