// Slices of one block, in the pool. Mirrors cells.rs.

struct Run {
    base: Time,
    block_end: Time,
    first: u32,
    end: u32,
    only_marks: u32,
}

// A `more` without time has only marks to add.
fn join(cell: Cell, more: Cell) -> Cell {
    var sum = cell;
    sum.node.key |= more.node.key & MARKS;
    if (more.rows > 0u) | (more.node.busy > 0.0) {
        sum.node = merge(cell.node, more.node);
    }
    sum.rows += more.rows;
    return sum;
}
