// Mirrors layout.rs.

struct Cell {
    node: Node,
    count: u32,
    boxed: f32,
}
