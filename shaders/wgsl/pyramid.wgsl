// Builds one level of a page's pyramid. Twin: pyramid.rs.

struct Level {
    // Where the level below starts among the nodes; unused for the lowest.
    children: u32,
    first: u32,
    len: u32,
}

@group(0) @binding(0) var<storage> level: Level;
@group(0) @binding(1) var<storage> slices: array<Slice>;
@group(0) @binding(2) var<storage> styles: array<Style>;
@group(0) @binding(3) var<storage, read_write> nodes: array<Node>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= level.len {
        return;
    }
    var node = Node();
    let first_child = id.x * FAN_OUT;
    if level.first == 0u {
        for (var child = first_child; child < first_child + FAN_OUT; child++) {
            let slice = slices[child];
            node = merge(node, leaf(slice, styles[slice.w & KEY]));
        }
    } else {
        let children = level.children;
        for (var child = first_child; child < first_child + FAN_OUT; child++) {
            node = merge(node, nodes[children + child]);
        }
    }
    nodes[level.first + id.x] = node;
}
