//! A trace on the GPU: its pages, their pyramids, and how each label is drawn.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tracescape_trace::{LabelId, Progress, Trace};
use wgpu::{Buffer, BufferUsages};

use crate::layout::{HIT, Node, PackedSlice, Style, pack_colour};
use crate::pages::MAX_PAGE_LEN;
use crate::pyramid::{self, PyramidPass};
use crate::{Gpu, GpuError, Pages};

/// How the slices of one label look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paint {
    pub colour: [u8; 3],
    pub is_hit: bool,
}

pub(crate) struct ResidentPage {
    pub slices: Buffer,
    pub nodes: Buffer,
}

impl ResidentPage {
    pub fn len(&self) -> usize {
        self.slices.size() as usize / size_of::<PackedSlice>()
    }

    fn whole(&self) -> Vec<Range<usize>> {
        std::iter::once(0..self.len()).collect()
    }
}

/// A growing trace's pages are made whole at once, so they are smaller.
const GROWING_PAGE_LEN: usize = 2 << 20;

pub struct Store {
    pub(crate) pages: Pages,
    pub(crate) resident: Vec<ResidentPage>,
    pub(crate) styles: Buffer,
    /// Differs between any two states of any stores, so a cache knows when its tiles are stale.
    pub(crate) edition: u64,
    /// Counts appends. Tiles from before one may be drawn until they are filled again.
    pub(crate) growths: u64,
    pyramid: PyramidPass,
}

impl Store {
    /// Blocks until the GPU has it all: call it off the main thread.
    pub fn new(
        gpu: &Gpu,
        trace: Arc<Trace>,
        paint: impl Fn(LabelId) -> Paint,
        progress: &Progress,
    ) -> Result<Self, GpuError> {
        progress.begin("Indexing", 0);
        let pages =
            Pages::with_page_len(trace, MAX_PAGE_LEN.min(gpu.max_binding_len::<PackedSlice>()), false);
        Self::of_pages(gpu, pages, paint, progress)
    }

    /// As [`new`](Self::new), with room to [`grow`](Self::grow).
    pub fn growing(
        gpu: &Gpu,
        trace: Arc<Trace>,
        paint: impl Fn(LabelId) -> Paint,
        progress: &Progress,
    ) -> Result<Self, GpuError> {
        Self::of_pages(gpu, Pages::with_page_len(trace, GROWING_PAGE_LEN, true), paint, progress)
    }

    /// Uploads only what is new in `trace`, for which [`Pages::continues`] must hold.
    pub fn grow(
        &mut self,
        gpu: &Gpu,
        trace: Arc<Trace>,
        paint: impl Fn(LabelId) -> Paint,
    ) -> Result<(), GpuError> {
        let patches = self.pages.grow(trace);
        self.styles = upload_styles(gpu, self.pages.trace(), paint);
        self.growths += 1;
        while self.resident.len() < self.pages.len() {
            self.add_page(gpu)?;
        }
        gpu.submit(|encoder| {
            for (index, page) in self.resident.iter().enumerate() {
                let patches = patches.iter().filter(|patch| patch.page == index);
                for patch in patches.clone() {
                    gpu.queue.write_buffer(
                        &page.slices,
                        (patch.first * size_of::<PackedSlice>()) as u64,
                        bytemuck::cast_slice(&patch.slices),
                    );
                }
                self.pyramid.run(
                    gpu,
                    encoder,
                    page,
                    &self.styles,
                    patches.map(|patch| patch.range()).collect(),
                );
            }
        });
        Ok(())
    }

    fn add_page(&mut self, gpu: &Gpu) -> Result<(), GpuError> {
        let len = self.pages.page_len(self.resident.len());
        let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let slices = gpu.storage::<PackedSlice>("page", len, BufferUsages::empty());
        let nodes = gpu.storage::<Node>("pyramid", pyramid::node_count(len), BufferUsages::empty());
        if pollster::block_on(scope.pop()).is_some() {
            return Err(GpuError::OutOfMemory { slices: self.pages.trace().slice_count() });
        }
        self.resident.push(ResidentPage { slices, nodes });
        Ok(())
    }

    pub(crate) fn of_pages(
        gpu: &Gpu,
        pages: Pages,
        paint: impl Fn(LabelId) -> Paint,
        progress: &Progress,
    ) -> Result<Self, GpuError> {
        progress.begin("Indexing", pages.len() as u64);
        let styles = upload_styles(gpu, pages.trace(), paint);
        let mut store = Self {
            pages,
            resident: Vec::new(),
            styles,
            edition: next_edition(),
            growths: 0,
            pyramid: PyramidPass::new(gpu),
        };
        for page in 0..store.pages.len() {
            store.add_page(gpu)?;
            let resident = &store.resident[page];
            gpu.queue.write_buffer(&resident.slices, 0, bytemuck::cast_slice(&store.pages.pack(page)));
            gpu.submit(|encoder| store.pyramid.run(gpu, encoder, resident, &store.styles, resident.whole()));
            // Frees the staging copy before the next page is packed.
            gpu.wait()?;
            progress.advance(1)?;
        }
        Ok(store)
    }

    pub fn pages(&self) -> &Pages {
        &self.pages
    }

    /// Changes colours alone. The pyramids hold none, so they stay.
    pub fn recolour(&mut self, gpu: &Gpu, paint: impl Fn(LabelId) -> Paint) {
        self.styles = upload_styles(gpu, self.pages.trace(), paint);
        self.edition = next_edition();
    }

    /// Changes colours and hits. The pyramids are built again, and no event is uploaded.
    pub fn refilter(&mut self, gpu: &Gpu, paint: impl Fn(LabelId) -> Paint) {
        self.recolour(gpu, paint);
        gpu.submit(|encoder| {
            self.resident
                .iter()
                .for_each(|page| self.pyramid.run(gpu, encoder, page, &self.styles, page.whole()))
        });
    }
}

fn next_edition() -> u64 {
    static EDITIONS: AtomicU64 = AtomicU64::new(1);
    EDITIONS.fetch_add(1, Ordering::Relaxed)
}

pub(crate) fn styles(trace: &Trace, paint: impl Fn(LabelId) -> Paint) -> Vec<Style> {
    let style = |label: LabelId| {
        let Paint { colour, is_hit } = paint(label);
        Style {
            key: trace.namesake(label).index() as u32 | if is_hit { HIT } else { 0 },
            colour: pack_colour(colour),
        }
    };
    trace.labels().map(style).collect()
}

fn upload_styles(gpu: &Gpu, trace: &Trace, paint: impl Fn(LabelId) -> Paint) -> Buffer {
    let styles = styles(trace, paint);
    let buffer = gpu.storage::<Style>("styles", styles.len(), BufferUsages::empty());
    gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&styles));
    buffer
}
