//! Builds a kernel from a pass, user functions and the roles of the arguments. Sizes and uniform
//! values go in words, so that one pipeline serves them all.

use std::fmt::Write;

use tracescape_core::memory::locked;

use super::Gpu;
use super::pipeline::{Key, Pass, Pipeline};
use super::software::runs_long;
use crate::arguments::{Operand, Role, plane_of};
use crate::function::{Definition, Linker};
use crate::{ErrorKind, record};

/// The first words belong to the pass.
pub(super) const PASS_WORDS: usize = 6;
/// After them come a zero, the result's slot and the call's number.
const FIRST_OPERAND_WORD: usize = PASS_WORDS + 3;

const LIBRARY: [&str; 9] = [
    include_str!("../../../wgsl/prelude.wgsl"),
    include_str!("../../../wgsl/faults.wgsl"),
    include_str!("../../../wgsl/rust/integers.wgsl"),
    include_str!("../../../wgsl/rust/usize.wgsl"),
    include_str!("../../../wgsl/rust/float_bits.wgsl"),
    include_str!("../../../wgsl/rust/float_arithmetic.wgsl"),
    include_str!("../../../wgsl/rust/pairs.wgsl"),
    include_str!("../../../wgsl/rust/exponentials.wgsl"),
    include_str!("../../../wgsl/rust/trigonometry.wgsl"),
];

pub(super) struct Kernel<'a> {
    pub pass: Pass,
    pub function: &'a Definition,
    pub combine: Option<&'a Definition>,
    pub element: &'static str,
    pub operands: &'a [Operand<'a>],
}

/// The words that an operand needs. Their number depends on its role alone.
pub(super) fn words_of(operand: &Operand, shape: &[usize]) -> Vec<u32> {
    match operand.role {
        Role::Uniform(bits) => vec![bits],
        Role::Random => vec![operand.storage.map_or(0, |storage| storage.len as u32)],
        Role::Axis(axis) | Role::Along(axis) => {
            vec![shape[axis + 1..].iter().product::<usize>() as u32, shape[axis] as u32]
        }
        Role::Window { size, stride, edge, pad } => [plane_of(shape), size, stride]
            .into_iter()
            .flatten()
            .map(|extent| extent as u32)
            .chain([edge, pad])
            .collect(),
        Role::Elementwise { .. } | Role::Scalar | Role::Index | Role::InPlace => Vec::new(),
    }
}

impl Kernel<'_> {
    fn key(&self) -> Key {
        let role = |operand: &Operand| match operand.role {
            Role::Uniform(_) => 0,
            Role::Elementwise { .. } => 1,
            Role::Scalar => 2,
            Role::Random => 3,
            Role::Index => 4,
            Role::Axis(_) => 5,
            Role::Along(_) => 6,
            Role::InPlace => 7,
            Role::Window { .. } => 8,
        };
        Key {
            pass: self.pass,
            functions: (self.function.identity, self.combine.map(|combine| combine.identity)),
            roles: self.operands.iter().map(role).collect(),
        }
    }

    fn source(&self, shape: &[usize], inputs: usize, keeps_subnormals: bool) -> String {
        let (mut word, mut input) = (FIRST_OPERAND_WORD, 0);
        let argument = |operand: &Operand| {
            let coordinate = format!("index / word({word}u) % word({word}u + 1u)");
            let loaded = |at: &str| format!("bitcast<{}>(input{input}[{at}])", operand.wgsl_type);
            let wgsl = match operand.role {
                Role::Uniform(_) => format!("bitcast<{}>(word({word}u))", operand.wgsl_type),
                Role::Elementwise { .. } => loaded("index"),
                Role::Scalar => loaded("0"),
                Role::Along(_) => loaded(&coordinate),
                Role::Random => format!("Slice({input}u, word({word}u))"),
                Role::Window { .. } => format!("window_for(index, {input}u, {word}u)"),
                Role::Index => "index".to_owned(),
                Role::Axis(_) => coordinate,
                Role::InPlace => "bitcast<Element>(output[index])".to_owned(),
            };
            word += words_of(operand, shape).len();
            input += usize::from(operand.storage.is_some());
            wgsl
        };
        let arguments = self.operands.iter().map(argument).collect::<Vec<_>>().join(", ");

        let mut linker = Linker::default();
        let mut own = format!("alias Element = {};\nconst ITEMS = {}u;\n", self.element, self.pass.items());
        let _ = writeln!(own, "const RUNS_LONG = {};", runs_long(self.function, self.combine));
        let _ = writeln!(own, "const KEEPS_SUBNORMALS = {keeps_subnormals};");
        let function = linker.link(self.function);
        let _ = writeln!(own, "fn value(index: u32) -> Element {{ return {function}({arguments}); }}");
        if let Some(combine) = self.combine.map(|combine| linker.link(combine)) {
            let _ =
                writeln!(own, "fn combine(a: Element, b: Element) -> Element {{ return {combine}(a, b); }}");
        }
        own.extend((0..inputs).map(|input| {
            format!("@group(0) @binding({}) var<storage> input{input}: array<u32>;\n", input + 3)
        }));
        // The source is a constant wherever this is inlined, so the branches cost nothing.
        let branches: String = (0..inputs)
            .map(|input| format!("if source == {input}u {{ return input{input}[index]; }}\n"))
            .collect();
        let _ = writeln!(own, "fn load(source: u32, index: u32) -> u32 {{\n{branches}return 0u;\n}}");
        LIBRARY.into_iter().chain([&*own, &linker.source]).chain(self.pass.source()).collect()
    }
}

impl Gpu {
    pub(super) fn pipeline(
        &'static self,
        kernel: &Kernel,
        shape: &[usize],
        inputs: usize,
        site: &record::Site,
    ) -> Result<Pipeline, ErrorKind> {
        let key = kernel.key();
        if let Some(known) = locked(&self.pipelines).get(&key) {
            return Ok(known.clone());
        }
        let _compiling = record::compile(site);
        let source = kernel.source(shape, inputs, self.keeps_subnormals()?);
        let built =
            self.checked(wgpu::ErrorFilter::Validation, || self.compile(site.label, source, 2, inputs))?;
        locked(&self.pipelines).insert(key, built.clone());
        Ok(built)
    }

    /// It binds the words, then the buffers that it writes, then those that it reads. The layout is
    /// explicit, because a derived one would lack what the function leaves unused.
    pub(super) fn compile(&self, label: &str, source: String, outputs: u32, inputs: usize) -> Pipeline {
        let entry = |binding: u32| {
            let ty = if binding == 0 {
                wgpu::BufferBindingType::Uniform
            } else {
                wgpu::BufferBindingType::Storage { read_only: binding > outputs }
            };
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        };
        let (device, label, entries) =
            (&self.device, Some(label), (0..=outputs + inputs as u32).map(entry).collect::<Vec<_>>());
        let bindings =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&bindings)],
            immediate_size: 0,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label,
                source: wgpu::ShaderSource::Wgsl(source.into()),
            }),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        (pipeline, bindings)
    }
}
