// Mirrors the core's tiles/layout.rs.

struct Cell {
    node: Node,
    rows: u32,
    boxed: f32,
}
