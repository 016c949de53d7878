//! Columns of whole numbers, as byte planes.
//!
//! A number is kept as its distance from its column's least, in as few bytes as the greatest takes. All first bytes
//! come before the second. So one is read without the others, many are read without a branch, and they compress well.

use std::ops::Range;

use crate::compression::{compress, decompress};
use crate::model::BLOCK_LEN;

#[derive(Clone, Copy, Debug, Default)]
struct Column {
    least: i64,
    start: u32,
    width: u8,
}

/// Of up to [`BLOCK_LEN`] rows.
#[derive(Debug)]
pub(crate) struct Table<const N: usize> {
    bytes: Vec<u8>,
    len: usize,
    columns: [Column; N],
}

impl<const N: usize> Default for Table<N> {
    fn default() -> Self {
        Self { bytes: Vec::new(), len: 0, columns: [Column::default(); N] }
    }
}

fn append(bytes: Vec<u8>, number: impl serde::Serialize) -> Vec<u8> {
    postcard::to_extend(&number, bytes).expect("a vector takes any number")
}

impl<const N: usize> Table<N> {
    pub fn of_rows(rows: &[[i64; N]]) -> Self {
        Self::of_columns(std::array::from_fn(|column| Vec::from_iter(rows.iter().map(|row| row[column]))))
    }

    pub fn of_columns(columns: [impl AsRef<[i64]>; N]) -> Self {
        let len = columns[0].as_ref().len();
        let mut bytes = append(Vec::new(), len);
        let columns = columns.map(|values| {
            let values = values.as_ref();
            let least = values.iter().copied().min().unwrap_or(0);
            let bits = values.iter().fold(0, |bits, value| bits | value.wrapping_sub(least));
            let width = (i64::BITS - bits.leading_zeros()).div_ceil(8) as u8;
            bytes = append(std::mem::take(&mut bytes), (least, width));
            let start = bytes.len() as u32;
            for shift in (0..width).map(|plane| 8 * plane) {
                bytes.extend(values.iter().map(|value| (value.wrapping_sub(least) >> shift) as u8));
            }
            Column { least, start, width }
        });
        bytes.shrink_to_fit();
        Self { bytes, len, columns }
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        let (len, mut rest) =
            postcard::take_from_bytes::<usize>(&bytes).ok().filter(|own| own.0 <= BLOCK_LEN)?;
        let mut columns = [Column::default(); N];
        for column in &mut columns {
            let ((least, width), planes) = postcard::take_from_bytes::<(i64, u8)>(rest).ok()?;
            *column = Column { least, start: (bytes.len() - planes.len()) as u32, width };
            rest = planes.get(usize::from(width) * len..).filter(|_| width <= 8)?;
        }
        Some(Self { bytes, len, columns })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn compressed(&self) -> Vec<u8> {
        compress(&self.bytes)
    }

    pub fn from_compressed(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(decompress(bytes, 8 * N * (BLOCK_LEN + 2))?)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn planes(&self, column: usize, rows: Range<usize>) -> impl Iterator<Item = (u8, &[u8])> {
        let Column { start, width, .. } = self.columns[column];
        (0..width).map(move |nth| {
            (8 * nth, &self.bytes[start as usize + usize::from(nth) * self.len..][rows.clone()])
        })
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> i64 {
        let add = |value: i64, (shift, plane): (u8, &[u8])| value.wrapping_add(i64::from(plane[0]) << shift);
        self.planes(column, row..row + 1).fold(self.columns[column].least, add)
    }

    pub fn column(&self, column: usize) -> Vec<i64> {
        match self.columns[column].width {
            0 => vec![self.columns[column].least; self.len],
            1 => self.narrow::<1>(column),
            2 => self.narrow::<2>(column),
            3 => self.narrow::<3>(column),
            4 => self.narrow::<4>(column),
            _ => {
                let mut values = self.narrow::<4>(column);
                for (shift, plane) in self.planes(column, 0..self.len).skip(4) {
                    values
                        .iter_mut()
                        .zip(plane)
                        .for_each(|(value, &byte)| *value = value.wrapping_add(i64::from(byte) << shift));
                }
                values
            }
        }
    }

    /// By its first `W` planes, in one pass of 32-bit lanes.
    fn narrow<const W: usize>(&self, column: usize) -> Vec<i64> {
        let (Column { least, start, .. }, len) = (self.columns[column], self.len);
        let plane = |nth: usize| &self.bytes[start as usize + nth.min(W - 1) * len..][..len];
        let bytes = plane(0).iter().zip(plane(1)).zip(plane(2).iter().zip(plane(3)));
        let mask = u32::MAX >> (32 - 8 * W);
        bytes
            .map(|((&a, &b), (&c, &d))| least.wrapping_add((u32::from_le_bytes([a, b, c, d]) & mask).into()))
            .collect()
    }

    pub fn rows(&self, range: Range<usize>) -> Vec<[i64; N]> {
        let mut rows = vec![self.columns.map(|column| column.least); range.len()];
        for column in (0..N).filter(|_| !range.is_empty()) {
            for (shift, plane) in self.planes(column, range.clone()) {
                for (row, &byte) in rows.iter_mut().zip(plane) {
                    row[column] = row[column].wrapping_add(i64::from(byte) << shift);
                }
            }
        }
        rows
    }

    /// How many rows come before the first that `is_before` refuses, given its first `K` numbers.
    #[inline]
    pub fn partition_point<const K: usize>(&self, is_before: impl Fn([i64; K]) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            if is_before(std::array::from_fn(|column| self.get(middle, column))) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_numbers_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (len, shift) in
            [0, 1, 2, 77, BLOCK_LEN].into_iter().flat_map(|len| [0, 9, 40, 63].map(|by| (len, by)))
        {
            let rows =
                Vec::from_iter((0..len).map(|at| [rng.i64(..) >> shift, 7, [i64::MIN, i64::MAX][at % 2]]));
            let table = Table::<3>::from_compressed(&Table::of_rows(&rows).compressed()).unwrap();
            assert_eq!(table.rows(len / 2..len), rows[len / 2..]);
            assert!(table.column(0).into_iter().eq(rows.iter().map(|row| row[0])));
            assert!((0..len).all(|at| [0, 1, 2].map(|column| table.get(at, column)) == rows[at]));
        }
    }
}
