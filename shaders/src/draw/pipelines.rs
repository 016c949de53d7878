//! The render pipelines. Each is made when a frame first needs it, which takes a software adapter a while.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use wgpu::{
    BlendState, ColorWrites, CompareFunction, PrimitiveTopology, RenderPipeline, TextureFormat,
    VertexBufferLayout, VertexStepMode, vertex_attr_array,
};

use super::terrain::Swath;
use super::{Frame, MeshVertex, Ribbon};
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
    /// With smooth edges and shadows.
    Rich,
}

impl Mode {
    pub fn of(frame: &Frame) -> Self {
        match (frame.solidity > 0.0, frame.is_rich) {
            (false, _) => Self::Flat,
            (true, false) => Self::Solid,
            (true, true) => Self::Rich,
        }
    }

    pub fn samples(self) -> u32 {
        if self == Self::Rich { 4 } else { 1 }
    }

    pub fn box_indices(self) -> u32 {
        if self == Self::Flat { 6 } else { 18 }
    }

    pub fn slab_indices(self) -> u32 {
        if self == Self::Flat { 6 } else { 12 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Slabs,
    Boxes,
    Raw,
    Terrain,
    Shadows,
    Ribbons,
    /// Ribbons that glow, and so must hide nothing.
    Trails,
    Mesh,
    /// A mesh of colours alone.
    PlainMesh,
}

const fn instances<T>(attributes: &[wgpu::VertexAttribute]) -> VertexBufferLayout<'_> {
    VertexBufferLayout {
        array_stride: size_of::<T>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes,
    }
}

const PRISMS: VertexBufferLayout = instances::<Prism>(
    &vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32x2, 3 => Float32x2, 4 => Uint32, 5 => Uint32],
);
const SWATHS: VertexBufferLayout = instances::<Swath>(
    &vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32x2, 3 => Uint32x2, 4 => Float32x2, 5 => Uint32],
);
const RIBBONS: VertexBufferLayout = instances::<Ribbon>(
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x4, 4 => Unorm8x4],
);
const MESH_VERTICES: VertexBufferLayout = VertexBufferLayout {
    step_mode: VertexStepMode::Vertex,
    ..instances::<MeshVertex>(&vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4])
};

impl Kind {
    fn source(self) -> (&'static str, &'static [VertexBufferLayout<'static>]) {
        match self {
            Self::Slabs => (wgsl!("shared/tile", "shared/view", "slabs"), &[PRISMS]),
            Self::Boxes => (wgsl!("shared/tile", "shared/view", "shared/box", "boxes"), &[PRISMS]),
            Self::Raw => {
                (wgsl!("shared/time", "shared/page", "shared/tile", "shared/view", "shared/box", "raw"), &[])
            }
            Self::Terrain => (wgsl!("shared/tile", "shared/view", "terrain"), &[SWATHS]),
            Self::Shadows => (wgsl!("shared/tile", "shared/view", "shadows"), &[PRISMS]),
            Self::Ribbons | Self::Trails => (wgsl!("shared/view", "ribbons"), &[RIBBONS]),
            Self::Mesh | Self::PlainMesh => (wgsl!("mesh"), &[MESH_VERTICES]),
        }
    }

    fn is_opaque(self) -> bool {
        matches!(self, Self::Boxes | Self::Raw | Self::Terrain)
    }
}

/// The flag tells whether it lets the selection show through.
#[derive(Default)]
pub(super) struct Pipelines(Mutex<FxHashMap<(Kind, Mode, bool), RenderPipeline>>);

impl Pipelines {
    pub fn get(&self, gpu: &Gpu, kind: Kind, frame: &Frame) -> RenderPipeline {
        let (mode, veils) =
            (Mode::of(frame), frame.veil.is_some() && (kind.is_opaque() || kind == Kind::Slabs));
        let mut known = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        known.entry((kind, mode, veils)).or_insert_with(|| build(gpu, kind, mode, veils)).clone()
    }
}

fn build(gpu: &Gpu, kind: Kind, mode: Mode, veils: bool) -> RenderPipeline {
    let (label, (source, buffers)) = (format!("{kind:?}"), kind.source());
    let module = &gpu.module(&label, source);
    let constants = [("FLAT", mode == Mode::Flat), ("VEILS", veils), ("SAMPLED", mode == Mode::Rich)];
    let constants = constants.map(|(name, is_set)| (name, f64::from(is_set)));
    let (is_mesh, textured) =
        (matches!(kind, Kind::Mesh | Kind::PlainMesh), [("TEXTURED", f64::from(kind == Kind::Mesh))]);
    let options = wgpu::PipelineCompilationOptions {
        constants: if is_mesh { &textured } else { &constants },
        ..Default::default()
    };
    let covers_by_alpha = veils && kind.is_opaque() && mode == Mode::Rich;
    let target = wgpu::ColorTargetState {
        format: COLOUR_FORMAT,
        blend: (!kind.is_opaque()).then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        write_mask: if covers_by_alpha { ColorWrites::COLOR } else { ColorWrites::ALL },
    };
    let is_strip = matches!(kind, Kind::Terrain | Kind::Ribbons | Kind::Trails);
    let is_painted_in_order = is_mesh || kind == Kind::Shadows;
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(&label),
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
            targets: &[Some(target)],
        }),
        primitive: wgpu::PrimitiveState {
            topology: if is_strip {
                PrimitiveTopology::TriangleStrip
            } else {
                PrimitiveTopology::TriangleList
            },
            ..Default::default()
        },
        depth_stencil: (mode != Mode::Flat).then(|| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(kind.is_opaque() || kind == Kind::Ribbons),
            depth_compare: Some(if is_painted_in_order {
                CompareFunction::Always
            } else {
                CompareFunction::GreaterEqual
            }),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState {
            count: mode.samples(),
            mask: !0,
            alpha_to_coverage_enabled: covers_by_alpha,
        },
        multiview_mask: None,
        cache: None,
    })
}
