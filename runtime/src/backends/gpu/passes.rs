//! The dispatches that make up a map, a reduction or a scan.

use wgpu::BufferUsages;

use super::courier::Errand;
use super::kernel::{Kernel, PASS_WORDS, Pass, WORDS, words_of};
use super::{DeviceBuffer, Gpu};
use crate::arguments::{Operand, Role};
use crate::backends::Segments;
use crate::function::{Definition, Unchanged};
use crate::record::Site;
use crate::{Element, ErrorKind, Function};

/// As in the WGSL.
const MAP_THREADS: usize = 256;
const BLOCK: usize = 128 * 32;
/// A segment up to this long is one thread's work.
const SHORT_SEGMENT: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct Combiner {
    definition: Definition,
    identity: u32,
    unchanged: Definition,
}

impl Combiner {
    pub fn new<T: Element>(definition: Definition, identity: T) -> Self {
        Self { definition, identity: bytemuck::cast(identity), unchanged: Unchanged::<T>::DEFINITION }
    }
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: usize,
}

/// One call. Its dispatches are gathered, and then submitted together.
pub(crate) struct Job<'a> {
    gpu: &'static Gpu,
    site: &'a Site,
    element: &'static str,
    shape: &'a [usize],
    /// What the next pass reads: the call's arguments at first, then partial results.
    function: Definition,
    operands: Vec<Operand<'a>>,
    inputs: Vec<wgpu::Buffer>,
    dispatches: Vec<Dispatch>,
    /// Kept from the pool until the submission.
    held: Vec<DeviceBuffer>,
}

impl<'a> Job<'a> {
    pub fn new<F: Function>(
        gpu: &'static Gpu,
        site: &'a Site,
        shape: &'a [usize],
        operands: &[Operand<'a>],
    ) -> Result<Self, ErrorKind> {
        let inputs = operands
            .iter()
            .filter_map(|operand| operand.storage)
            .map(|storage| Ok(storage.on_device(gpu, site.at)?.buffer.clone()));
        let (inputs, element) =
            (inputs.collect::<Result<_, _>>()?, <F::Output as crate::internal::Value>::WGSL);
        Ok(Self {
            gpu,
            site,
            element,
            shape,
            function: F::DEFINITION,
            operands: operands.to_vec(),
            inputs,
            dispatches: Vec::new(),
            held: Vec::new(),
        })
    }

    pub fn map(mut self, out: &DeviceBuffer) -> Result<(), ErrorKind> {
        let len: usize = self.shape.iter().product();
        self.add(Pass::Map, None, &[len], &out.buffer, len.div_ceil(MAP_THREADS))?;
        self.submit();
        Ok(())
    }

    pub fn reduce(
        mut self,
        mut segments: Segments,
        combiner: Combiner,
        out: &DeviceBuffer,
    ) -> Result<(), ErrorKind> {
        while segments.len > BLOCK {
            let partials = self.reduce_blocks(segments, combiner)?;
            self.read_next_from(partials, combiner);
            segments = Segments { len: segments.len.div_ceil(BLOCK), are_columns: false, ..segments };
        }
        let (pass, groups) = if segments.len <= SHORT_SEGMENT {
            (Pass::ReduceShort, segments.count.div_ceil(MAP_THREADS))
        } else {
            (Pass::Reduce, segments.count)
        };
        self.add(pass, Some(combiner), &segment_words(segments, combiner), &out.buffer, groups)?;
        self.submit();
        Ok(())
    }

    pub fn scan(mut self, inclusive: bool, combiner: Combiner, out: &DeviceBuffer) -> Result<(), ErrorKind> {
        let input = self.inputs[0].clone();
        self.scan_level(input, self.shape.iter().product(), inclusive, combiner, &out.buffer)?;
        self.submit();
        Ok(())
    }

    /// Each block starts from the exclusive scan of the blocks' totals, which is the next level.
    fn scan_level(
        &mut self,
        input: wgpu::Buffer,
        len: usize,
        inclusive: bool,
        combiner: Combiner,
        out: &wgpu::Buffer,
    ) -> Result<(), ErrorKind> {
        let (whole, blocks) = (Segments { count: 1, len, are_columns: false }, len.div_ceil(BLOCK));
        let offsets = self.scratch(blocks)?;
        if blocks > 1 {
            self.read_next_from(input.clone(), combiner);
            let totals = self.reduce_blocks(whole, combiner)?;
            self.scan_level(totals, blocks, false, combiner, &offsets)?;
        }
        self.read_next_from(input, combiner);
        self.inputs.push(offsets);
        let words = [&segment_words(whole, combiner)[..], &[usize::from(inclusive)]].concat();
        self.add(Pass::Scan, Some(combiner), &words, out, blocks)
    }

    fn reduce_blocks(&mut self, segments: Segments, combiner: Combiner) -> Result<wgpu::Buffer, ErrorKind> {
        let groups = segments.count * segments.len.div_ceil(BLOCK);
        let partials = self.scratch(groups)?;
        self.add(Pass::Reduce, Some(combiner), &segment_words(segments, combiner), &partials, groups)
            .map(|()| partials)
    }

    fn read_next_from(&mut self, buffer: wgpu::Buffer, combiner: Combiner) {
        let operand =
            Operand { role: Role::Elementwise { shape: &[] }, wgsl_type: self.element, storage: None };
        (self.function, self.operands, self.inputs) = (combiner.unchanged, vec![operand], vec![buffer]);
    }

    fn scratch(&mut self, len: usize) -> Result<wgpu::Buffer, ErrorKind> {
        Ok(self.held.push_mut(self.gpu.buffer(len)?).buffer.clone())
    }

    fn add(
        &mut self,
        pass: Pass,
        combiner: Option<Combiner>,
        pass_words: &[usize],
        out: &wgpu::Buffer,
        groups: usize,
    ) -> Result<(), ErrorKind> {
        let combine = combiner.as_ref().map(|combiner| &combiner.definition);
        let kernel = Kernel {
            pass,
            function: &self.function,
            combine,
            element: self.element,
            operands: &self.operands,
        };
        let (pipeline, layout) = self.gpu.pipeline(&kernel, self.shape, self.inputs.len(), self.site)?;

        let mut words: Vec<u32> = pass_words.iter().map(|&word| word as u32).collect();
        words.resize(PASS_WORDS, 0);
        words.extend(self.operands.iter().flat_map(|operand| words_of(operand, self.shape)));
        let uniforms = &self
            .held
            .push_mut(self.gpu.pooled(4 * WORDS as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?)
            .buffer;
        self.gpu.send(Errand::Write(uniforms.clone(), words));

        let buffers = [uniforms, out].into_iter().chain(&self.inputs);
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let bindings = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        self.dispatches.push(Dispatch { pipeline, bindings, groups });
        Ok(())
    }

    fn submit(self) {
        let widest = self.gpu.limits.max_compute_workgroups_per_dimension.min(65_535) as usize;
        self.gpu.submit_timed(|pass| {
            for Dispatch { pipeline, bindings, groups } in &self.dispatches {
                let rows = groups.div_ceil(widest);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, bindings, &[]);
                pass.dispatch_workgroups(groups.div_ceil(rows) as u32, rows as u32, 1);
            }
        });
    }
}

fn segment_words(Segments { count, len, are_columns }: Segments, combiner: Combiner) -> [usize; 5] {
    let (between_segments, between_values) = if are_columns { (1, count) } else { (len, 1) };
    [count, len, between_segments, between_values, combiner.identity as usize]
}
