use rustc_hash::FxHashMap;
use wgpu::{
    CommandEncoder, LoadOp, Operations, RenderPass, StoreOp, Texture, TextureFormat, TextureUsages,
    TextureView,
};

use super::pipelines::{COLOUR_FORMAT, DEPTH_FORMAT, Mode};
use crate::Gpu;

/// The picture, and the depth and multisample textures that were needed for it so far.
pub(super) struct Targets {
    pub picture: Texture,
    scratch: FxHashMap<(TextureFormat, u32), TextureView>,
}

impl Targets {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let usage =
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        let picture =
            gpu.texture("picture", size, COLOUR_FORMAT, 1, usage, &[COLOUR_FORMAT.add_srgb_suffix()]);
        Self { picture, scratch: FxHashMap::default() }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.picture.width(), self.picture.height()]
    }

    pub fn begin<'e>(
        &mut self,
        gpu: &Gpu,
        encoder: &'e mut CommandEncoder,
        mode: Mode,
        ground: [u8; 3],
    ) -> RenderPass<'e> {
        let (size, samples) = (self.size(), mode.samples());
        let mut scratch = |format: TextureFormat| {
            let make = || {
                gpu.texture("scratch", size, format, samples, TextureUsages::RENDER_ATTACHMENT, &[])
                    .create_view(&Default::default())
            };
            self.scratch.entry((format, samples)).or_insert_with(make).clone()
        };
        let multisampled = (samples > 1).then(|| scratch(COLOUR_FORMAT));
        let depth = (mode != Mode::Flat).then(|| scratch(DEPTH_FORMAT));
        let picture = self.picture.create_view(&Default::default());
        let [r, g, b] = ground.map(|channel| f64::from(channel) / 255.0);
        let store = if samples > 1 { StoreOp::Discard } else { StoreOp::Store };
        let query = gpu.with_stopwatch(|stopwatch| stopwatch.time("draw")).flatten();
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("scene"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: multisampled.as_ref().unwrap_or(&picture),
                depth_slice: None,
                resolve_target: multisampled.as_ref().map(|_| &picture),
                ops: Operations { load: LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }), store },
            })],
            depth_stencil_attachment: depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                // Depth is reversed: far is 0.
                depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard }),
                stencil_ops: None,
            }),
            timestamp_writes: query.as_ref().map(|(query_set, index)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(*index),
            }),
            ..Default::default()
        })
    }
}
