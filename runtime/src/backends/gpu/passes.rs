//! The dispatches that make up a map, a reduction or a scan.

use super::buffers::Pooled;
use super::faults::Slot;
use super::kernel::{Kernel, PASS_WORDS, words_of};
use super::pipeline::{Pass, Pipeline};
use super::{Gpu, GpuBuffer};
use crate::arguments::{Operand, Role};
use crate::backends::grouping::{BLOCK, RUNS_PER_BLOCK, SHORT_SEGMENT, Segments};
use crate::function::{Definition, Unchanged};
use crate::record::Site;
use crate::{Element, ErrorKind, Function};

/// As in the WGSL.
const MAP_THREADS: usize = 256;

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

pub(super) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 2],
}

impl Dispatch {
    pub fn encode(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(self.groups[0], self.groups[1], 1);
    }
}

impl Gpu {
    pub(super) fn dispatch<'a>(
        &self,
        (pipeline, layout): Pipeline,
        buffers: impl IntoIterator<Item = &'a wgpu::Buffer>,
        groups: usize,
    ) -> Dispatch {
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        let rows = groups.div_ceil(self.limits.max_compute_workgroups_per_dimension.min(65_535) as usize);
        Dispatch { pipeline, bindings, groups: [groups.div_ceil(rows) as u32, rows as u32] }
    }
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
    held: Vec<Pooled>,
    /// For the result's fault.
    slot: Slot,
    input_slots: Vec<u32>,
}

impl<'a> Job<'a> {
    pub fn new<F: Function>(
        gpu: &'static Gpu,
        site: &'a Site,
        shape: &'a [usize],
        operands: &[Operand<'a>],
    ) -> Result<Self, ErrorKind> {
        let mut job = Self {
            gpu,
            site,
            element: <F::Output as crate::internal::Value>::WGSL,
            shape,
            function: F::DEFINITION,
            operands: operands.to_vec(),
            inputs: Vec::new(),
            dispatches: Vec::new(),
            held: Vec::new(),
            slot: gpu.slot()?,
            input_slots: Vec::new(),
        };
        for storage in operands.iter().filter_map(|operand| operand.storage) {
            let input = storage.on_gpu(gpu, site.at)?;
            job.inputs.push(input.memory.buffer.clone());
            job.depend_on(input);
        }
        Ok(job)
    }

    /// If the input has a fault, the result has it too.
    pub fn depend_on(&mut self, input: &GpuBuffer) {
        self.input_slots.extend(input.slot.as_ref().map(|slot| slot.index));
    }

    pub fn map(mut self, out: &mut GpuBuffer) -> Result<(), ErrorKind> {
        let len: usize = self.shape.iter().product();
        self.add(Pass::Map, None, &[len], &out.memory.buffer, len.div_ceil(MAP_THREADS))?;
        self.submit(out)
    }

    pub fn reduce(
        mut self,
        mut segments: Segments,
        combiner: Combiner,
        out: &mut GpuBuffer,
    ) -> Result<(), ErrorKind> {
        let (mut pass, groups) = if segments.len <= SHORT_SEGMENT {
            (Pass::ReduceShort, segments.count.div_ceil(MAP_THREADS))
        } else {
            (Pass::Reduce, segments.count)
        };
        while let blocks @ 2.. = segments.len.div_ceil(RUNS_PER_BLOCK * pass.items()) {
            let partials = self.reduce_blocks(pass, segments, combiner)?;
            self.read_next_from(partials, combiner);
            (pass, segments) = (Pass::ReduceTotals, Segments { len: blocks, are_columns: false, ..segments });
        }
        self.add(pass, Some(combiner), &segment_words(segments, combiner), &out.memory.buffer, groups)?;
        self.submit(out)
    }

    pub fn scan(mut self, inclusive: bool, combiner: Combiner, out: &mut GpuBuffer) -> Result<(), ErrorKind> {
        let input = self.inputs[0].clone();
        self.scan_level(input, self.shape.iter().product(), inclusive, combiner, &out.memory.buffer)?;
        self.submit(out)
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
            let totals = self.reduce_blocks(Pass::Reduce, whole, combiner)?;
            self.scan_level(totals, blocks, false, combiner, &offsets)?;
        }
        self.read_next_from(input, combiner);
        self.inputs.push(offsets);
        let words = [&segment_words(whole, combiner)[..], &[usize::from(inclusive)]].concat();
        self.add(Pass::Scan, Some(combiner), &words, out, blocks)
    }

    fn reduce_blocks(
        &mut self,
        pass: Pass,
        segments: Segments,
        combiner: Combiner,
    ) -> Result<wgpu::Buffer, ErrorKind> {
        let groups = segments.count * segments.len.div_ceil(RUNS_PER_BLOCK * pass.items());
        let partials = self.scratch(groups)?;
        self.add(pass, Some(combiner), &segment_words(segments, combiner), &partials, groups)
            .map(|()| partials)
    }

    fn read_next_from(&mut self, buffer: wgpu::Buffer, combiner: Combiner) {
        let operand =
            Operand { role: Role::Elementwise { shape: &[] }, wgsl_type: self.element, storage: None };
        (self.function, self.operands, self.inputs) = (combiner.unchanged, vec![operand], vec![buffer]);
    }

    fn scratch(&mut self, len: usize) -> Result<wgpu::Buffer, ErrorKind> {
        Ok(self.held.push_mut(self.gpu.storage(len)?).buffer.clone())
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
        let pipeline = self.gpu.pipeline(&kernel, self.shape, self.inputs.len(), self.site)?;

        let mut words: Vec<u32> = pass_words.iter().map(|&word| word as u32).collect();
        words.resize(PASS_WORDS, 0);
        words.extend([0, self.slot.index, self.gpu.caller_word(self.site)]);
        words.extend(self.operands.iter().flat_map(|operand| words_of(operand, self.shape)));
        let words = &self.held.push_mut(self.gpu.words(words)?).buffer;
        let buffers = [words, &self.gpu.fault_buffer, out].into_iter().chain(&self.inputs);
        self.dispatches.push(self.gpu.dispatch(pipeline, buffers, groups));
        Ok(())
    }

    fn submit(self, out: &mut GpuBuffer) -> Result<(), ErrorKind> {
        let (inherit, _words) = self.gpu.inherit(self.slot.index, &self.input_slots)?;
        self.gpu.submit_timed(|pass| {
            [&inherit].into_iter().chain(&self.dispatches).for_each(|dispatch| dispatch.encode(pass))
        });
        out.slot = Some(self.slot);
        Ok(())
    }
}

fn segment_words(Segments { count, len, are_columns }: Segments, combiner: Combiner) -> [usize; 5] {
    let (between_segments, between_values) = if are_columns { (1, count) } else { (len, 1) };
    [count, len, between_segments, between_values, combiner.identity as usize]
}
