//! Merges neighbouring sites into one row of a terrain, and keeps the extreme.
//!
//! At each edge of a tile's cells, a band takes the value of its highest site, or of its lowest if
//! that is clearly the odder one. So a slow rank shows as a ridge in load, and as a trench in waiting.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use tracescape_core::running_sums::{RunningSums, Windows};
use wgpu::{BindingResource, Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use crate::gpu::wgsl;
use crate::shade::Atlas;
use crate::{Gpu, TILE_CELLS, Tile};

/// Sums go to the GPU in pages of so many sites, and no band is wider.
pub const WIDEST_BAND: usize = 8_192;
/// What is usual is judged by so many sites at least: of two, neither is odder.
const PEERS: usize = 8;
/// Noise must not flip a band between its highest and its lowest.
const PEAK_BIAS: f32 = 1.5;
const WORKGROUP: usize = 48;

/// Neighbouring sites of one field. They lie within an aligned run of a power of two, no longer than twice theirs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Band {
    pub field: u64,
    pub sites: Range<usize>,
}

/// What one tile of a terrain is made from: a window for each edge of its cells.
#[derive(Clone)]
pub struct Patch {
    pub tile: Tile,
    pub sums: Arc<RunningSums>,
    pub windows: Windows,
}

fn peers(sites: &Range<usize>, all: usize) -> Range<usize> {
    sites.start / PEERS * PEERS..sites.end.next_multiple_of(PEERS).min(all)
}

/// Of a group with that `least` and `most`, among peers with that `mean`.
pub fn extreme(least: f32, most: f32, mean: f32) -> f32 {
    if mean - least > PEAK_BIAS * (most - mean) { least } else { most }
}

impl Patch {
    /// The twin: the band's value at that edge, and the site that has it.
    pub fn value(&self, sites: &Range<usize>, edge: usize) -> (f32, usize) {
        let (window, peers) = (self.windows.at(edge as f32), peers(sites, self.sums.sites()));
        let values: Vec<f32> = peers.clone().map(|site| self.sums.mean(site, window)).collect();
        let own = &values[sites.start - peers.start..][..sites.len()];
        let (least, most) =
            own.iter().fold((f32::MAX, f32::MIN), |(a, b), &value| (a.min(value), b.max(value)));
        let value = extreme(least, most, values.iter().sum::<f32>() / values.len() as f32);
        (value, sites.start + own.iter().position(|&own| own == value).unwrap_or(0))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    windows: Windows,
    unit: f32,
    cells: u32,
    slot: u32,
    /// Both count from the page's first.
    sites: [u32; 2],
    peers: [u32; 2],
}

struct Page {
    sums: Buffer,
    jobs: Vec<Job>,
}

pub struct BandsPass {
    /// Made when there first is a terrain.
    pipeline: Option<ComputePipeline>,
    /// By the sums' id, and the page's first site.
    pages: FxHashMap<(u64, usize), Page>,
}

impl BandsPass {
    pub fn new() -> Self {
        Self { pipeline: None, pages: FxHashMap::default() }
    }

    /// Frees the pages of all other sums.
    pub fn keep(&mut self, patches: &[&Patch]) {
        self.pages.retain(|(id, _), _| patches.iter().any(|patch| patch.sums.id == *id));
    }

    /// Tells how many sites that reads.
    pub fn add(&mut self, gpu: &Gpu, Patch { sums, windows, .. }: &Patch, band: &Band, slot: u32) -> usize {
        let (first, stride) = (band.sites.start / WIDEST_BAND * WIDEST_BAND, sums.cells.count + 1);
        let page = self.pages.entry((sums.id, first)).or_insert_with(|| {
            let rows = &sums.sums[first * stride..(first + WIDEST_BAND).min(sums.sites()) * stride];
            Page { sums: gpu.upload("running sums", rows, BufferUsages::STORAGE), jobs: Vec::new() }
        });
        let peers = peers(&band.sites, sums.sites());
        let [sites, own_peers] =
            [&band.sites, &peers].map(|own| [own.start, own.end].map(|site| (site - first) as u32));
        let cells = sums.cells.count as u32;
        page.jobs.push(Job { windows: *windows, unit: sums.unit, cells, slot, sites, peers: own_peers });
        peers.len()
    }

    pub fn run(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder, atlas: &Atlas) {
        for Page { sums, jobs } in self.pages.values_mut().filter(|page| !page.jobs.is_empty()) {
            let make = || gpu.compute_pipeline("bands", wgsl!("shared/tile", "bands"));
            let job_buffer = gpu.upload("band jobs", jobs, BufferUsages::STORAGE);
            let resources = [
                job_buffer.as_entire_binding(),
                sums.as_entire_binding(),
                BindingResource::TextureView(&atlas.view),
            ];
            let groups = [(TILE_CELLS / 2 + 1).div_ceil(WORKGROUP), std::mem::take(jobs).len()];
            gpu.dispatch(encoder, "bands", self.pipeline.get_or_insert_with(make), &resources, groups);
        }
    }
}
