//! The dispatches that make up a map, a reduction or a scan.

use std::sync::Arc;

use super::buffers::Pooled;
use super::faults::Slot;
use super::kernel::{Kernel, Output, PASS_WORDS};
use super::pipeline::{Pass, Pipeline};
use super::{Gpu, GpuBuffer};
use crate::ErrorKind;
use crate::backends::grouping::{BLOCK, RUNS_PER_BLOCK, SHORT_SEGMENT, Segments};
use crate::backends::work::Work;
use crate::operand::{Operand, Role};
use crate::outputs::Target;
use crate::record::Site;
use crate::window::volume_of;

/// As in the WGSL.
const MAP_THREADS: usize = 256;
const TILE: [usize; 2] = [64, 4];

pub(super) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 3],
}

impl Dispatch {
    pub fn encode(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(self.groups[0], self.groups[1], self.groups[2]);
    }
}

impl Gpu {
    pub(super) fn dispatch<'a>(
        &self,
        (pipeline, layout): Pipeline,
        buffers: impl IntoIterator<Item = &'a wgpu::Buffer>,
        groups: [usize; 3],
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
        Dispatch { pipeline, bindings, groups: groups.map(|side| side as u32) }
    }

    fn most_groups(&self) -> usize {
        self.limits.max_compute_workgroups_per_dimension.min(65_535) as usize
    }

    /// So many workgroups, or a few more.
    fn rectangle(&self, groups: usize) -> [usize; 3] {
        let rows = groups.div_ceil(self.most_groups());
        [groups.div_ceil(rows), rows, 1]
    }
}

/// One call. Its dispatches are gathered, and then submitted together.
pub(crate) struct Job<'a> {
    gpu: &'static Gpu,
    site: &'a Site,
    work: Work<'a>,
    /// What the next pass reads: the call's arguments at first, and then partial results.
    inputs: Vec<wgpu::Buffer>,
    reads_partials: bool,
    outputs: Vec<Output>,
    dispatches: Vec<Dispatch>,
    /// Kept from the pool until the submission.
    held: Vec<Pooled>,
    /// For the results' fault.
    slot: Slot,
    /// If an input has a fault, the results have it too.
    input_slots: Vec<u32>,
}

impl<'a> Job<'a> {
    /// It has one of the `buffers` for each target.
    pub fn new(
        gpu: &'static Gpu,
        site: &'a Site,
        work: Work<'a>,
        targets: &[Target],
        buffers: &[GpuBuffer],
    ) -> Result<Self, ErrorKind> {
        let storages = work.operands.iter().filter_map(|operand| operand.storage);
        let inputs: Vec<&GpuBuffer> =
            storages.map(|own| own.on_gpu(gpu, site.at)).collect::<Result<_, _>>()?;
        let read = inputs.iter().copied().chain(buffers.iter().filter(|_| work.keeps(targets)));
        let output = |(&Target { element, stride, .. }, own): (&Target, &GpuBuffer)| Output {
            buffer: own.memory.buffer.clone(),
            element,
            stride,
        };
        Ok(Self {
            gpu,
            site,
            work,
            input_slots: read.filter_map(|input| Some(input.slot.as_ref()?.index)).collect(),
            inputs: inputs.iter().map(|input| input.memory.buffer.clone()).collect(),
            reads_partials: false,
            outputs: targets.iter().zip(buffers).map(output).collect(),
            dispatches: Vec::new(),
            held: Vec::new(),
            slot: gpu.slot()?,
        })
    }

    pub fn map(&mut self) -> Result<(), ErrorKind> {
        let (len, [_, rows, columns]) = (self.work.len(), volume_of(self.work.shape));
        let tiles = [columns.div_ceil(TILE[0]), rows.div_ceil(TILE[1]), len / (rows * columns)];
        let is_tiled = self.work.operands.iter().any(|operand| operand.window().is_some())
            && tiles.iter().all(|&side| side <= self.gpu.most_groups())
            && tiles.iter().product::<usize>() * MAP_THREADS <= 2 * len;
        let (pass, groups) = if is_tiled {
            (Pass::MapTiles, tiles)
        } else {
            (Pass::Map, self.gpu.rectangle(len.div_ceil(MAP_THREADS)))
        };
        self.add(pass, &[len, rows, columns], None, groups)
    }

    pub fn reduce(&mut self, mut segments: Segments) -> Result<(), ErrorKind> {
        let (mut pass, groups) = if segments.len <= SHORT_SEGMENT {
            (Pass::ReduceShort, segments.count.div_ceil(MAP_THREADS))
        } else {
            (Pass::Reduce, segments.count)
        };
        while let blocks @ 2.. = segments.len.div_ceil(RUNS_PER_BLOCK * pass.items()) {
            let partials = self.reduce_blocks(pass, segments)?;
            self.read_next_from(partials);
            (pass, segments) = (Pass::ReduceTotals, Segments { len: blocks, are_columns: false, ..segments });
        }
        self.add(pass, &segment_words(segments), None, self.gpu.rectangle(groups))
    }

    pub fn scan(&mut self, inclusive: bool) -> Result<(), ErrorKind> {
        self.scan_level(self.inputs[0].clone(), self.work.len(), inclusive, None)
    }

    /// Each block starts from the exclusive scan of the blocks' totals, which is the next level.
    fn scan_level(
        &mut self,
        input: wgpu::Buffer,
        len: usize,
        inclusive: bool,
        scratch: Option<&wgpu::Buffer>,
    ) -> Result<(), ErrorKind> {
        let (whole, blocks) = (Segments { count: 1, len, are_columns: false }, len.div_ceil(BLOCK));
        let offsets = self.scratch(blocks)?;
        if blocks > 1 {
            self.read_next_from(input.clone());
            let totals = self.reduce_blocks(Pass::Reduce, whole)?;
            self.scan_level(totals, blocks, false, Some(&offsets))?;
        }
        self.read_next_from(input);
        self.inputs.push(offsets);
        let words = [&segment_words(whole)[..], &[usize::from(inclusive)]].concat();
        self.add(Pass::Scan, &words, scratch, self.gpu.rectangle(blocks))
    }

    fn reduce_blocks(&mut self, pass: Pass, segments: Segments) -> Result<wgpu::Buffer, ErrorKind> {
        let groups = segments.count * segments.len.div_ceil(RUNS_PER_BLOCK * pass.items());
        let partials = self.scratch(groups)?;
        self.add(pass, &segment_words(segments), Some(&partials), self.gpu.rectangle(groups))
            .map(|()| partials)
    }

    fn read_next_from(&mut self, buffer: wgpu::Buffer) {
        (self.inputs, self.reads_partials) = (vec![buffer], true);
    }

    fn scratch(&mut self, len: usize) -> Result<wgpu::Buffer, ErrorKind> {
        Ok(self.held.push_mut(self.gpu.storage(4 * (len * self.work.element.words()) as u64)?).buffer.clone())
    }

    /// It writes to the call's outputs, unless it has a `scratch` buffer.
    fn add(
        &mut self,
        pass: Pass,
        pass_words: &[usize],
        scratch: Option<&wgpu::Buffer>,
        groups: [usize; 3],
    ) -> Result<(), ErrorKind> {
        let element = self.work.element;
        let partials = [Operand { role: Role::Elementwise { shape: &[] }, element, storage: None }];
        let work = &match self.work.combiner.filter(|_| self.reads_partials) {
            Some(combiner) => Work { function: combiner.unchanged, operands: &partials, ..self.work },
            None => self.work,
        };
        let scratch = scratch.map(|buffer| Output { buffer: buffer.clone(), element, stride: None });
        let outputs = scratch.as_ref().map_or(&self.outputs[..], std::slice::from_ref);
        let pipeline =
            self.gpu.pipeline(&Kernel { pass, work, inputs: self.inputs.len(), outputs }, self.site)?;

        let mut words: Vec<u32> = pass_words.iter().map(|&word| word as u32).collect();
        words.resize(PASS_WORDS, 0);
        words.extend([0, self.slot.index, self.gpu.caller_word(self.site)]);
        work.append_words(outputs.iter().filter_map(|output| Some(output.stride?.words())), &mut words);
        let words = &self.held.push_mut(self.gpu.words(words)?).buffer;
        let written = outputs.iter().map(|output| &output.buffer);
        let buffers = [words, &self.gpu.fault_buffer].into_iter().chain(written).chain(&self.inputs);
        self.dispatches.push(self.gpu.dispatch(pipeline, buffers, groups));
        Ok(())
    }

    /// The `buffers` are those that it was made with.
    pub fn submit(self, buffers: &mut [GpuBuffer]) -> Result<(), ErrorKind> {
        let (inherit, _words) = self.gpu.inherit(self.slot.index, &self.input_slots)?;
        self.gpu.submit_timed(|pass| {
            [&inherit].into_iter().chain(&self.dispatches).for_each(|dispatch| dispatch.encode(pass))
        });
        let slot = Arc::new(self.slot);
        buffers.iter_mut().for_each(|buffer| buffer.slot = Some(slot.clone()));
        Ok(())
    }
}

fn segment_words(Segments { count, len, are_columns }: Segments) -> [usize; 4] {
    let (between_segments, between_values) = if are_columns { (1, count) } else { (len, 1) };
    [count, len, between_segments, between_values]
}
