// Scatters sparse runs into a tree over a tile's cells, one invocation a tree. Twin: the core's tiles/merge.rs.

struct Job {
    start: Time,
    end: Time,
    level: u32,
    first_run: u32,
    end_run: u32,
}

@group(0) @binding(0) var<storage> jobs: array<Job>;
@group(0) @binding(1) var<storage> runs: array<Run>;
@group(0) @binding(2) var<storage> slices: array<Slice>;
@group(0) @binding(3) var<storage> styles: array<Style>;
@group(0) @binding(4) var<storage, read_write> trees: array<Cell>;

fn add(node: u32, slice: Cell, inside: Time, is_counted: bool) {
    var work = slice;
    work.node.busy = length_of(inside) * f32(slice.rows);
    work.node.lead = work.node.busy;
    work.rows *= u32(is_counted);
    trees[node] = join(trees[node], work);
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&jobs) {
        return;
    }
    let job = jobs[id.x];
    let tree = id.x * 2u * TILE_CELLS;
    let bin_length = shifted(1u, job.level);
    var next = job.first_run;
    var run = runs[next];
    var counted = TILE_CELLS;
    // One loop over all runs, so that neighbouring invocations do not wait for each other's.
    while next < job.end_run {
        let slice = slices[run.first];
        let start = plus(run.base, start_offset(slice));
        let end = end_time(slice, run.base, run.block_end);
        let begin = minus(later(start, job.start), job.start);
        let to = minus(earlier(end, job.end), job.start);
        let first = bin_of(begin, job.level);
        let last = select(first, bin_of(minus(to, Time(1u, 0u)), job.level), before(begin, to));
        let key = key_of(slice, styles[slice.w & KEY]);
        let work = Cell(Node(0.0, length_of(minus(end, start)), key, 0.0), select(0u, 1u - run.only_marks, is_shown(key)), 0.0);

        let first_end = select(shifted(first + 1u, job.level), to, first == last);
        add(tree + TILE_CELLS + first, work, minus(first_end, begin), counted != first);
        counted = select(counted, last, is_shown(key));
        if last > first {
            add(tree + TILE_CELLS + last, work, minus(to, shifted(last, job.level)), true);
        }
        var low = TILE_CELLS + first + 1u;
        var high = TILE_CELLS + last;
        while low < high {
            if low % 2u == 1u {
                add(tree + low, work, bin_length, true);
            }
            if high % 2u == 1u {
                add(tree + high - 1u, work, bin_length, true);
            }
            low = (low + 1u) / 2u;
            high /= 2u;
        }

        run.first++;
        if run.first == run.end {
            next++;
            run = runs[min(next, job.end_run - 1u)];
            counted = TILE_CELLS;
        }
    }
}
