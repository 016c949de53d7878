//! Text and lines, tessellated by the caller. Drawing them here, not in the window's own pass,
//! is what lets a picture without a window come from the same code.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BufferUsages, FilterMode, RenderPass, RenderPipeline, TextureUsages};

use super::pipelines::{COLOUR_FORMAT, Kind};
use super::scissor;
use crate::Gpu;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct MeshVertex {
    pub point: [f32; 2],
    pub uv: [f32; 2],
    /// Premultiplied.
    pub colour: [u8; 4],
}

pub struct Mesh {
    pub vertices: Vec<MeshVertex>,
    pub indices: Vec<u32>,
    pub texture: u64,
    /// Left, top, width and height, in pixels.
    pub clip: [u32; 4],
}

pub(super) struct MeshPainter {
    pub textures: FxHashMap<u64, wgpu::Texture>,
    sampler: wgpu::Sampler,
}

impl MeshPainter {
    pub fn new(gpu: &Gpu) -> Self {
        let filter = FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        Self { textures: FxHashMap::default(), sampler }
    }

    pub fn set_texture(
        &mut self,
        gpu: &Gpu,
        id: u64,
        patch_at: Option<[u32; 2]>,
        size: [u32; 2],
        rgba: &[u8],
    ) {
        if patch_at.is_none() {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            self.textures.insert(id, gpu.texture("mesh texture", size, COLOUR_FORMAT, 1, usage, &[]));
        }
        if let Some(texture) = self.textures.get(&id).filter(|_| !rgba.is_empty()) {
            gpu.write_texels(texture, patch_at.unwrap_or_default(), size, rgba);
        }
    }

    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut RenderPass,
        pipeline: &impl Fn(Kind) -> RenderPipeline,
        meshes: &[Mesh],
        size: [u32; 2],
        pixels_per_point: f32,
    ) {
        let [width, height] = size.map(|pixels| pixels as f32 / pixels_per_point);
        let screen = gpu.upload("screen", &[width, height, 0.0, 0.0], BufferUsages::UNIFORM);
        for mesh in meshes.iter().filter(|mesh| !mesh.indices.is_empty()) {
            let Some(texture) = self.textures.get(&mesh.texture).filter(|_| scissor(pass, mesh.clip, size))
            else {
                continue;
            };
            let view = texture.create_view(&Default::default());
            let resources = [
                screen.as_entire_binding(),
                BindingResource::TextureView(&view),
                BindingResource::Sampler(&self.sampler),
            ];
            let vertices = gpu.upload("mesh vertices", &mesh.vertices, BufferUsages::VERTEX);
            let indices = gpu.upload("mesh indices", &mesh.indices, BufferUsages::INDEX);
            let is_plain = mesh.vertices.iter().all(|vertex| vertex.uv == [0.0; 2]);
            gpu.set_pipeline(
                pass,
                &pipeline(if is_plain { Kind::PlainMesh } else { Kind::Mesh }),
                &resources,
            );
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
        }
    }
}
