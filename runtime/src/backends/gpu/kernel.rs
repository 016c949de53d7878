//! Builds a kernel from a pass, user functions and the roles of the arguments. Sizes and uniform
//! values go in words, so that one pipeline serves them all.

use std::fmt::Write;

use tracescape_core::memory::locked;

use super::Gpu;
use super::pipeline::{Key, Pass, Pipeline};
use super::software::runs_long;
use crate::backends::work::Work;
use crate::function::{Linker, Type};
use crate::operand::{Operand, Role, Stride, WindowRole};
use crate::{ErrorKind, record};

/// The first words belong to the pass.
pub(super) const PASS_WORDS: usize = 6;
/// After them come a zero, the result's slot and the call's number.
const FIRST_OWN_WORD: usize = PASS_WORDS + 3;

const LIBRARY: [&str; 11] = [
    include_str!("../../../wgsl/prelude.wgsl"),
    include_str!("../../../wgsl/faults.wgsl"),
    include_str!("../../../wgsl/window.wgsl"),
    include_str!("../../../wgsl/rust/integers.wgsl"),
    include_str!("../../../wgsl/rust/usize.wgsl"),
    include_str!("../../../wgsl/rust/long.wgsl"),
    include_str!("../../../wgsl/rust/float_bits.wgsl"),
    include_str!("../../../wgsl/rust/float_arithmetic.wgsl"),
    include_str!("../../../wgsl/rust/pairs.wgsl"),
    include_str!("../../../wgsl/rust/exponentials.wgsl"),
    include_str!("../../../wgsl/rust/trigonometry.wgsl"),
];

/// It is left out where it is not needed, since not every adapter can compile it.
const OF_F64: &str = include_str!("../../../wgsl/rust/f64.wgsl");

#[derive(Clone)]
pub(super) struct Output {
    pub buffer: wgpu::Buffer,
    pub element: Type,
    pub stride: Option<Stride>,
}

pub(super) struct Kernel<'a> {
    pub pass: Pass,
    pub work: &'a Work<'a>,
    pub inputs: usize,
    pub outputs: &'a [Output],
}

fn uniform(word: usize) -> String {
    format!("word({word}u)")
}

/// The position of the element `index` in a container, by the stride whose words begin there.
fn strided(word: usize) -> String {
    format!("({} + index * {})", uniform(word), uniform(word + 1))
}

impl Kernel<'_> {
    /// Whether a window goes round its input once at most, which spares it a division.
    fn is_near(&self, window: &WindowRole) -> bool {
        self.work.function.reach.iter().zip(window.size).all(|(&reach, size)| reach <= size as f64)
    }

    fn key(&self) -> Key {
        let role = |operand: &Operand| match operand.role {
            Role::Uniform(_) => 0,
            Role::Elementwise { .. } => 1,
            Role::Strided(_) => 2,
            Role::Scalar => 3,
            Role::Random => 4,
            Role::Index => 5,
            Role::Axis(_) => 6,
            Role::Along(_) => 7,
            Role::InPlace(_) => 8,
            Role::Draws { .. } => 9,
            Role::Fused(..) => 10,
            Role::Window(window) => {
                16 + 4 * window.edge + 2 * u8::from(self.is_near(&window)) + u8::from(window.rim != [0; 3])
            }
        };
        Key {
            pass: self.pass,
            functions: self.work.functions().map(|function| function.identity).collect(),
            roles: self.work.operands.iter().map(role).collect(),
            outputs: self.outputs.iter().map(|own| (own.element.words(), own.stride.is_some())).collect(),
        }
    }

    /// Where each word of the element `index` goes. The strides' words begin at `word`, which then lies after them.
    fn places(&self, word: &mut usize) -> Vec<String> {
        let mut places = Vec::new();
        for (nth, Output { element, stride, .. }) in self.outputs.iter().enumerate() {
            let (index, len) = (stride.map_or("index".to_owned(), |_| strided(*word)), element.words());
            places.extend((0..len).map(|at| format!("output{nth}[{index} * {len}u + {at}u]")));
            *word += stride.map_or(0, |stride| stride.words().len());
        }
        places
    }

    /// The function's value at `index`. The operands' words begin at `first`.
    fn value(&self, linker: &mut Linker, first: usize, places: &[String]) -> String {
        let (mut values, mut words, mut input) = (Vec::<String>::new(), Vec::new(), 0);
        for operand @ &Operand { role, element, .. } in self.work.operands {
            let word = first + words.len();
            let coordinate = format!("index / {} % {}", uniform(word), uniform(word + 1));
            let mut loaded = |at: &str| format!("{}({input}u, {at})", linker.loader(element));
            let value = match role {
                Role::Elementwise { .. } => loaded("index"),
                Role::Strided(_) => loaded(&strided(word)),
                Role::Scalar => loaded("0u"),
                Role::Along(_) => loaded(&coordinate),
                Role::Uniform(_) => linker.unpack(element, false, &|at| uniform(word + at)),
                Role::Random => format!("Slice({input}u, {})", uniform(word)),
                Role::Window(_) => format!("window_for({input}u, {word}u)"),
                Role::Index => "index".to_owned(),
                Role::Axis(_) => coordinate,
                Role::InPlace(_) => linker.unpack(element, false, &|at| places[at].clone()),
                Role::Draws { .. } => {
                    let fields = [uniform(word), uniform(word + 1), "index".to_owned(), "0u".to_owned()];
                    linker.unpack(element, false, &|at| fields[at].clone())
                }
                Role::Fused(function, count) => {
                    format!(
                        "{}({})",
                        linker.link(function),
                        values.split_off(values.len() - count).join(", ")
                    )
                }
            };
            values.push(value);
            operand.append_words(self.work.shape, &mut words);
            input += usize::from(operand.storage.is_some());
        }
        format!("{}({})", linker.link(self.work.function), values.join(", "))
    }

    fn source(&self, keeps_subnormals: bool) -> String {
        let (work, mut linker, mut word) = (self.work, Linker::default(), FIRST_OWN_WORD);
        let mut own = format!(
            "alias Element = {};\nconst ITEMS = {}u;\n",
            linker.type_name(work.element),
            self.pass.items()
        );
        let _ = writeln!(own, "const RUNS_LONG = {};", runs_long(work));
        let _ = writeln!(own, "const KEEPS_SUBNORMALS = {keeps_subnormals};");
        if let Some(combiner) = work.combiner {
            let identity = linker.unpack(work.element, false, &|at| uniform(word + at));
            let (combine, loader) = (linker.link(combiner.definition), linker.loader(work.element));
            let _ = writeln!(own, "fn identity() -> Element {{ return {identity}; }}");
            let _ =
                writeln!(own, "fn combine(a: Element, b: Element) -> Element {{ return {combine}(a, b); }}");
            let _ = writeln!(
                own,
                "fn load_element(source: u32, index: u32) -> Element {{ return {loader}(source, index); }}"
            );
            word += work.element.words();
        }
        let places = self.places(&mut word);
        let stores = places
            .iter()
            .zip(work.element.pack("element"))
            .map(|(place, word)| format!("{place} = {word};\n"));
        let _ = writeln!(own, "fn store(index: u32, element: Element) {{\n{}}}", stores.collect::<String>());
        let _ = writeln!(
            own,
            "fn value(index: u32) -> Element {{ return {}; }}",
            self.value(&mut linker, word, &places)
        );

        // A window is the first operand.
        let window = work.operands.first().and_then(Operand::window);
        let (edge, is_near) = window.map_or((0, false), |window| (window.edge, self.is_near(&window)));
        let _ = writeln!(own, "const EDGE = {edge}u;\nconst IS_NEAR = {is_near};");
        let is_computed =
            if work.rim() == [0; 3] { "true".to_owned() } else { format!("is_within_rim({word}u)") };
        let _ = writeln!(own, "fn is_computed() -> bool {{ return {is_computed}; }}");

        let outputs = (0..self.outputs.len()).map(|nth| format!("<storage, read_write> output{nth}"));
        let buffers = outputs.chain((0..self.inputs).map(|nth| format!("<storage> input{nth}")));
        own.extend(
            (2..)
                .zip(buffers)
                .map(|(binding, name)| format!("@group(0) @binding({binding}) var{name}: array<u32>;\n")),
        );
        // The source is a constant wherever this is inlined, so the branches cost nothing.
        let branches: String = (0..self.inputs)
            .map(|input| format!("if source == {input}u {{ return input{input}[index]; }}\n"))
            .collect();
        let _ = writeln!(own, "fn load(source: u32, index: u32) -> u32 {{\n{branches}return 0u;\n}}");
        let library = LIBRARY.into_iter().chain(linker.needs.f64.then_some(OF_F64));
        library.chain([&*own, &linker.source]).chain(self.pass.source()).collect()
    }
}

impl Gpu {
    pub(super) fn pipeline(
        &'static self,
        kernel: &Kernel,
        site: &record::Site,
    ) -> Result<Pipeline, ErrorKind> {
        let key = kernel.key();
        if let Some(known) = locked(&self.pipelines).get(&key) {
            return Ok(known.clone());
        }
        let _compiling = record::compile(site);
        let source = kernel.source(self.keeps_subnormals()?);
        let written = 1 + kernel.outputs.len() as u32;
        let built = self.checked(wgpu::ErrorFilter::Validation, || {
            self.compile(site.label, source, written, kernel.inputs)
        })?;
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
