// Builds nodes of one level of the pool's pyramid. Twin: the core's tiles/pyramid.rs.

struct Job {
    // Where the level below starts among the nodes; unused for the lowest.
    children: u32,
    first: u32,
    len: u32,
    first_node: u32,
    end_node: u32,
}

@group(0) @binding(0) var<storage> jobs: array<Job>;
@group(0) @binding(1) var<storage> slices: array<Slice>;
@group(0) @binding(2) var<storage> styles: array<Style>;
@group(0) @binding(3) var<storage, read_write> nodes: array<Node>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let job = jobs[group.x];
    let index = job.first_node + thread;
    if index >= job.end_node {
        return;
    }
    var node = Node();
    let first_child = index * FAN_OUT;
    if job.first == 0u {
        for (var child = first_child; child < first_child + FAN_OUT; child++) {
            let slice = slices[child];
            node = merge(node, leaf(slice, styles[slice.w & KEY]));
        }
    } else {
        for (var child = first_child; child < first_child + FAN_OUT; child++) {
            node = merge(node, nodes[job.children + child]);
        }
    }
    nodes[job.first + index] = node;
}
