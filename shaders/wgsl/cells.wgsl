// Adds runs of slices, and merged trees, to the cells of a tile, one invocation a cell. Twin: the core's tiles/cells.rs.

struct Job {
    start: Time,
    box_length: Time,
    level: u32,
    cells: u32,
    bench: u32,
    is_first: u32,
    runs: vec2<u32>,
    trees: vec2<u32>,
}

@group(0) @binding(0) var<storage> jobs: array<Job>;
@group(0) @binding(1) var<storage> runs: array<Run>;
@group(0) @binding(2) var<storage> slices: array<Slice>;
@group(0) @binding(3) var<storage> nodes: array<Node>;
@group(0) @binding(4) var<storage> styles: array<Style>;
@group(0) @binding(5) var<storage> trees: array<Cell>;
@group(0) @binding(6) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(7) var<storage, read_write> found: array<Span>;

// The first slice of `low..high` that starts at `time` or later.
fn first_from(time: Time, base: Time, range: vec2<u32>) -> u32 {
    let offset = minus(later(time, base), base);
    var low = range.x;
    var high = range.y;
    while low < high {
        let middle = (low + high) / 2u;
        let is_before = before(Time(slices[middle].x, slices[middle].z & 0xffffu), offset);
        low = select(low, middle + 1u, is_before);
        high = select(middle, high, is_before);
    }
    return low;
}

// Whole slices: the odd ones at either end, then the odd nodes above those, and so on up.
fn summarise(range: vec2<u32>) -> Node {
    var sum = Node();
    var low = range.x;
    var high = range.y;
    while (low < high) & (((low | high) % FAN_OUT) != 0u) {
        let from_low = (low % FAN_OUT != 0u) | (high - low < FAN_OUT);
        let slice = slices[select(high - 1u, low, from_low)];
        sum = merge(sum, leaf(slice, styles[slice.w & KEY]));
        low += u32(from_low);
        high -= u32(!from_low);
    }
    var level_first = 0u;
    var level_len = arrayLength(&slices) / FAN_OUT;
    while low < high {
        low /= FAN_OUT;
        high /= FAN_OUT;
        while (low < high) & (((low | high) % FAN_OUT) != 0u) {
            let from_low = (low % FAN_OUT != 0u) | (high - low < FAN_OUT);
            sum = merge(sum, nodes[level_first + select(high - 1u, low, from_low)]);
            low += u32(from_low);
            high -= u32(!from_low);
        }
        level_first += level_len;
        level_len /= FAN_OUT;
    }
    return sum;
}

// A slice that may stick out of the bin. One long enough for a box leaves the cell to the others.
fn add_edge(before_it: Cell, job: Job, run: Run, index: u32, bin: u32, bin_start: Time, bin_end: Time) -> Cell {
    var cell = before_it;
    let slice = slices[index];
    let start = plus(run.base, start_offset(slice));
    let end = end_time(slice, run.base, run.block_end);
    let starts_here = !before(start, bin_start);
    let style = styles[slice.w & KEY];
    let key = key_of(slice, style);
    if (!starts_here & !before(bin_start, end)) | !is_shown(key) {
        return cell;
    }
    let duration = minus(end, start);
    let inside = length_of(minus(earlier(end, bin_end), later(start, bin_start)));
    if before(duration, job.box_length) {
        cell.node = merge(cell.node, Node(inside, length_of(duration), key, inside));
        cell.rows = 1u;
        return cell;
    }
    cell.node.key |= key & MARKS;
    cell.boxed += inside;
    if (run.only_marks == 0u) & (starts_here | (bin == 0u)) {
        let tile_end = plus(job.start, shifted(job.cells, job.level));
        let bin_length = length_of(shifted(1u, job.level));
        let ends = select(ENDS | select(0u, OPEN_ENDED, (slice.w & UNFINISHED) != 0u), 0u, before(tile_end, end));
        found[job.bench * FOUND_SPANS + select(0u, bin + 1u, starts_here)] = Span(
            length_of(minus(later(start, job.start), job.start)) / bin_length,
            length_of(minus(earlier(end, tile_end), job.start)) / bin_length,
            style.colour | select(0u, BEGINS, starts_here) | ends,
        );
    }
    return cell;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let job = jobs[id.y];
    let bin = id.x;
    var cell = cells[job.bench * TILE_CELLS + bin];
    if job.is_first != 0u {
        cell = Cell();
        found[job.bench * FOUND_SPANS + bin + 1u] = Span();
        if bin == 0u {
            found[job.bench * FOUND_SPANS] = Span();
        }
    }
    let bin_start = plus(job.start, shifted(bin, job.level));
    let bin_end = plus(job.start, shifted(bin + 1u, job.level));
    for (var next = job.runs.x; (next < job.runs.y) & (bin < job.cells); next++) {
        let run = runs[next];
        let first = first_from(bin_start, run.base, vec2(run.first, run.end));
        let end = first_from(bin_end, run.base, vec2(first, run.end));
        var sum = Cell();
        if first > run.first {
            sum = add_edge(sum, job, run, first - 1u, bin, bin_start, bin_end);
        }
        if end > first {
            sum = add_edge(sum, job, run, end - 1u, bin, bin_start, bin_end);
        }
        if end > first + 1u {
            sum.node = merge(sum.node, summarise(vec2(first, end - 1u)));
            sum.rows = u32(is_shown(sum.node.key));
        }
        if run.only_marks != 0u {
            sum = Cell(Node(0.0, 0.0, sum.node.key, 0.0), 0u, 0.0);
        }
        cell = join(cell, sum);
        cell.boxed += sum.boxed;
    }
    for (var tree = job.trees.x; tree < job.trees.y; tree++) {
        for (var node = TILE_CELLS + bin; node > 0u; node /= 2u) {
            cell = join(cell, trees[tree * 2u * TILE_CELLS + node]);
        }
    }
    cells[job.bench * TILE_CELLS + bin] = cell;
}
