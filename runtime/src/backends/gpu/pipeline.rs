//! What tells one compiled kernel from another.

use std::any::TypeId;

use crate::backends::grouping::RUN;

/// The length of `words` in the WGSL.
pub(super) const WORDS: usize = 512;

pub(super) type Pipeline = (wgpu::ComputePipeline, wgpu::BindGroupLayout);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    Map,
    /// A map over planes of rows, whose threads know their place without dividing.
    MapTiles,
    Reduce,
    /// Goes on with the tree, from the totals of blocks.
    ReduceTotals,
    ReduceShort,
    Scan,
}

impl Pass {
    /// The values for each thread.
    pub fn items(self) -> usize {
        if self == Self::ReduceTotals { 1 } else { RUN }
    }

    pub fn source(self) -> [&'static str; 2] {
        const SEGMENTS: &str = include_str!("../../../wgsl/segments.wgsl");
        match self {
            Self::Map => ["", include_str!("../../../wgsl/map.wgsl")],
            Self::MapTiles => ["", include_str!("../../../wgsl/map_tiles.wgsl")],
            Self::Reduce | Self::ReduceTotals => [SEGMENTS, include_str!("../../../wgsl/reduce.wgsl")],
            Self::ReduceShort => [SEGMENTS, include_str!("../../../wgsl/reduce_short.wgsl")],
            Self::Scan => [SEGMENTS, include_str!("../../../wgsl/scan.wgsl")],
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub pass: Pass,
    pub functions: Vec<TypeId>,
    pub roles: Vec<u8>,
    /// Each with its words for an element, and whether it is strided.
    pub outputs: Vec<(usize, bool)>,
}
