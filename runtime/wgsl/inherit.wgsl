// Runs before each call: its result starts with the fault of any input.
// Words: the result's slot, the number of inputs' slots, and those.

@group(0) @binding(0) var<uniform> words: array<vec4<u32>, 32>;
@group(0) @binding(1) var<storage, read_write> faults: array<u32>;

// Ranks a cause above the faults that follow from it.
const INHERITED = 0x80000000u;

@compute @workgroup_size(1)
fn main() {
    var fault = 0u;
    for (var index = 2u; index < 2u + words[0].y; index++) {
        fault = max(fault, faults[words[index / 4u][index % 4u]]);
    }
    faults[words[0].x] = select(0u, fault | INHERITED, fault != 0u);
}
