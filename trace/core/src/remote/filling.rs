//! Tiles as the far side fills them, and as they cross the line.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::model::LoadedPart;
use crate::table::Table;
use crate::tiles::cells::{self, Shape};
use crate::tiles::layout::{Cell, FOUND_SPANS, KEY, Node, Span, Style, Texel};
use crate::tiles::{Run, TILE_CELLS, Tile, plot};
use crate::{Counter, LabelId, Nanos};

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) enum Answer {
    /// Two tables. A span has its label in place of a colour.
    Cells {
        cells: Vec<u8>,
        spans: Vec<u8>,
    },
    Plot(Vec<u8>),
    Label(Option<LabelId>),
    /// The far side lacks the shelf, as after a dropped link.
    Unstocked,
    /// The same of the styling.
    Unstyled,
}

pub(super) fn styles(keys: Vec<u32>) -> Arc<[Style]> {
    (0..).zip(keys).map(|(label, key)| Style { key, colour: label }).collect()
}

/// Each part comes with whether only its marks show. None if a step is.
pub(super) fn cells(
    shape: Shape,
    styles: &[Style],
    steps: impl Iterator<Item = Option<Vec<(LoadedPart, bool)>>>,
) -> Option<Answer> {
    let (mut cells, mut found) = ([Cell::default(); TILE_CELLS], [Span::default(); FOUND_SPANS]);
    for step in steps {
        let run = |(part, only_marks)| Run::within(part, &shape.tile.time(), only_marks);
        cells::twin(
            shape,
            &Vec::from_iter(step?.into_iter().filter_map(run)),
            styles,
            &mut cells,
            &mut found,
        );
    }
    // Shading reads no more of a cell, and tells only none, one and more rows apart.
    let cell =
        |Cell { node, rows, boxed }: Cell| [node.busy.to_bits(), node.key, rows.min(2), boxed.to_bits()];
    let spans = found.into_iter().filter(|span| span.high > 0.0).map(bytemuck::cast::<Span, [u32; 3]>);
    Some(Answer::Cells { cells: pack(cells.into_iter().map(cell)), spans: pack(spans) })
}

/// With the `colours` of the labels.
pub(super) fn unpack_cells(cells: &[u8], spans: &[u8], colours: &[u32]) -> Option<(Vec<Cell>, Vec<Span>)> {
    let cell = |[busy, key, rows, boxed]: [u32; 4]| Cell {
        node: Node { busy: f32::from_bits(busy), key, ..Node::default() },
        rows,
        boxed: f32::from_bits(boxed),
    };
    let span = |[low, high, style]: [u32; 3]| {
        Some(bytemuck::cast([low, high, colours.get((style & KEY) as usize)? | style & !KEY]))
    };
    let cells = Vec::from_iter(unpack(cells)?.map(cell));
    let mut spans: Vec<Span> = unpack(spans)?.map(span).collect::<Option<_>>()?;
    spans.resize(FOUND_SPANS, Span::default());
    (cells.len() == TILE_CELLS).then_some((cells, spans))
}

pub(super) fn plot(counter: &Counter, tile: Tile, colour: u32) -> Answer {
    Answer::Plot(pack(plot::texels(counter, tile, colour).into_iter()))
}

pub(super) fn unpack_plot(texels: &[u8]) -> Option<Vec<Texel>> {
    Some(Vec::from_iter(unpack(texels)?)).filter(|texels| texels.len() == TILE_CELLS)
}

pub(super) fn label_at(part: &LoadedPart, time: Nanos) -> Option<LabelId> {
    part.touching(&(time..time + 1)).next().map(|at| part.get(at).label)
}

fn pack<const N: usize>(rows: impl Iterator<Item = [u32; N]>) -> Vec<u8> {
    Table::of_rows(&Vec::from_iter(rows.map(|row| row.map(i64::from)))).bytes().to_vec()
}

fn unpack<const N: usize>(bytes: &[u8]) -> Option<impl Iterator<Item = [u32; N]> + use<N>> {
    let table = Table::<N>::from_bytes(bytes.to_vec())?;
    Some(table.rows(0..table.len()).into_iter().map(|row| row.map(|number| number as u32)))
}
