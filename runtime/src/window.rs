use crate::Element;

/// What a [`Window`] sees past the edge of its container.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edge<T> {
    Pad(T),
    /// The nearest element.
    Duplicate,
    /// The other side.
    Cyclic,
}

/// The first parameter of a [`MapOverlap`](crate::MapOverlap) or [`MapPool`](crate::MapPool)
/// function: the input, seen from one place in its last two axes.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a, T> {
    pub(crate) plane: &'a [T],
    /// Rows and columns.
    pub(crate) size: [i32; 2],
    pub(crate) origin: [i32; 2],
    pub(crate) edge: Edge<T>,
}

impl<T: Element> Window<'_, T> {
    /// The element so many rows down and columns right of the window's place.
    #[inline(always)]
    pub fn at(self, down: i32, right: i32) -> T {
        let (rows, columns) = (i64::from(self.size[0]), i64::from(self.size[1]));
        let [row, column] =
            [i64::from(self.origin[0]) + i64::from(down), i64::from(self.origin[1]) + i64::from(right)];
        let (row, column) = match self.edge {
            _ if (row as u64) < rows as u64 && (column as u64) < columns as u64 => (row, column),
            Edge::Pad(pad) => return pad,
            Edge::Duplicate => (row.clamp(0, rows - 1), column.clamp(0, columns - 1)),
            Edge::Cyclic => (row.rem_euclid(rows), column.rem_euclid(columns)),
        };
        self.plane[row as usize * columns as usize + column as usize]
    }

    /// The element so many places on in the same row: all that a vector has.
    #[inline(always)]
    pub fn beside(self, right: i32) -> T {
        self.at(0, right)
    }
}
