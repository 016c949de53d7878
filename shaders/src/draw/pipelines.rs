use wgpu::{BlendState, CompareFunction, RenderPipeline, TextureFormat, VertexBufferLayout, VertexStepMode};

use super::{Frame, MeshVertex};
use crate::Gpu;
use crate::gpu::wgsl;
use crate::layout::Prism;

pub(super) const COLOUR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    /// Top faces alone, and no depth buffer.
    Flat,
    Solid,
    Antialiased,
}

impl Mode {
    pub fn of(frame: &Frame) -> Self {
        match (frame.solidity > 0.0, frame.antialias) {
            (false, _) => Self::Flat,
            (true, false) => Self::Solid,
            (true, true) => Self::Antialiased,
        }
    }

    pub fn samples(self) -> u32 {
        if self == Self::Antialiased { 4 } else { 1 }
    }

    pub fn box_indices(self) -> u32 {
        if self == Self::Flat { 6 } else { 18 }
    }

    pub fn slab_indices(self) -> u32 {
        if self == Self::Flat { 6 } else { 12 }
    }
}

pub(super) struct Pipelines {
    pub slabs: RenderPipeline,
    pub boxes: RenderPipeline,
    pub raw: RenderPipeline,
    pub mesh: RenderPipeline,
}

const PRISMS: VertexBufferLayout = VertexBufferLayout {
    array_stride: size_of::<Prism>() as u64,
    step_mode: VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32x2, 3 => Float32x2, 4 => Uint32, 5 => Uint32],
};

const MESH_VERTICES: VertexBufferLayout = VertexBufferLayout {
    array_stride: size_of::<MeshVertex>() as u64,
    step_mode: VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Surface {
    Opaque,
    Translucent,
    /// Painted in order, whatever its depth.
    Screen,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, mode: Mode) -> Self {
        let build = |label: &str, source: &str, buffers: &[VertexBufferLayout], surface: Surface| {
            let module = &gpu.module(label, source);
            let flat = [("FLAT", f64::from(mode == Mode::Flat))];
            let options = wgpu::PipelineCompilationOptions {
                constants: if surface == Surface::Screen { &[] } else { &flat },
                ..Default::default()
            };
            let blend = (surface != Surface::Opaque).then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(label),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: options.clone(),
                    buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: None,
                    compilation_options: options,
                    targets: &[Some(wgpu::ColorTargetState { blend, ..COLOUR_FORMAT.into() })],
                }),
                primitive: Default::default(),
                depth_stencil: (mode != Mode::Flat).then(|| wgpu::DepthStencilState {
                    format: DEPTH_FORMAT,
                    depth_write_enabled: Some(surface == Surface::Opaque),
                    depth_compare: Some(if surface == Surface::Screen {
                        CompareFunction::Always
                    } else {
                        CompareFunction::GreaterEqual
                    }),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: mode.samples(), ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        };
        let slabs = wgsl!("shared/tile", "shared/view", "slabs");
        let boxes = wgsl!("shared/tile", "shared/view", "shared/box", "boxes");
        let raw = wgsl!("shared/time", "shared/page", "shared/tile", "shared/view", "shared/box", "raw");
        Self {
            slabs: build("slabs", slabs, &[PRISMS], Surface::Translucent),
            boxes: build("boxes", boxes, &[PRISMS], Surface::Opaque),
            raw: build("raw", raw, &[], Surface::Opaque),
            mesh: build("mesh", wgsl!("mesh"), &[MESH_VERTICES], Surface::Screen),
        }
    }
}
