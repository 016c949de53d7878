//! Takes a call to its back end, and records it.

use crate::backends::auto::Attempt;
use crate::backends::gpu::{Gpu, GpuBuffer, Job};
use crate::backends::work::Work;
use crate::outputs::Target;
use crate::record::{self, Region, Site};
use crate::{Backend, ErrorKind};

/// Gathers a call's dispatches.
pub(super) type OnGpu<'a> = &'a dyn Fn(&mut Job) -> Result<(), ErrorKind>;

/// A call that has begun.
pub(super) struct Placement {
    /// With the back end that runs it.
    pub site: Site,
    pub keeps: bool,
    /// If not, its inputs are on the host, for the CPU to run it.
    pub is_done: bool,
    attempt: Option<Attempt>,
    /// The innermost first.
    regions: [Option<Region>; 2],
}

impl Placement {
    /// What the GPU lacks, or a software adapter would get wrong, runs on rayon.
    pub fn new(
        mut site: Site,
        work: &Work,
        targets: &mut [Target],
        on_gpu: OnGpu,
    ) -> Result<Self, ErrorKind> {
        let is_empty = targets.iter().all(|target| target.shape.contains(&0));
        let mut attempt = (site.backend == Backend::Auto).then(|| Attempt::new(site.at, work, targets));
        site.backend = attempt.as_ref().map_or(site.backend, |attempt| attempt.choice.backend);
        let gpu = (site.backend == Backend::Wgpu && !is_empty).then(|| Gpu::get(site.at)).transpose()?;
        let lack = gpu.and_then(|gpu| gpu.lack(work));
        site.backend = if lack.is_some() { Backend::Rayon } else { site.backend };
        let choice = attempt.as_ref().map(|attempt| attempt.choice);
        let call = record::call(|| record::Call {
            site,
            extents: work.shape.to_vec(),
            axis: work.axis,
            reads: work.reads(targets),
            writes: targets.iter().map(|target| target.storage.subject().id).collect(),
            values: work.hash_of_values(targets),
            stream: work.stream(),
            fused: work.operands.iter().filter_map(|operand| Some(operand.fused()?.name)).collect(),
            choice,
            lack: lack.as_deref().map(str::to_owned),
        });

        let (keeps, mut is_done) = (work.keeps(targets), is_empty);
        if let Some(gpu) = gpu.filter(|_| lack.is_none()) {
            is_done = match submit(gpu, &site, work, targets, on_gpu, attempt.as_ref()) {
                Err(_) if attempt.is_some() => false,
                outcome => outcome?,
            };
        }
        let instead = (gpu.is_some() && !is_done).then(|| {
            site.backend = Backend::Rayon;
            attempt.iter_mut().for_each(Attempt::leave_gpu);
            record::runtime_work("run on rayon instead", site.at)
        });
        if !is_done {
            work.operands
                .iter()
                .filter_map(|operand| operand.storage)
                .for_each(|storage| storage.fetch(site.at));
        }
        Ok(Self { site, keeps, is_done, attempt, regions: [instead, Some(call)] })
    }

    pub fn finish(self) {
        drop(self.regions);
        self.attempt.into_iter().for_each(|attempt| attempt.finish(self.site.at));
    }
}

/// Unless it gives true, the outputs are as they were. A call whose loops the driver may cut short writes to copies,
/// and is waited for.
fn submit(
    gpu: &'static Gpu,
    site: &Site,
    work: &Work,
    targets: &mut [Target],
    on_gpu: OnGpu,
    attempt: Option<&Attempt>,
) -> Result<bool, ErrorKind> {
    let (keeps, is_tentative) = (work.keeps(targets), gpu.may_cut_short(work));
    let buffer = |target: &Target| target.storage.gpu_target(gpu, keeps, is_tentative, site.at);
    let mut buffers: Vec<GpuBuffer> = targets.iter().map(buffer).collect::<Result<_, _>>()?;
    let mut job = Job::new(gpu, site, *work, targets, &buffers)?;
    on_gpu(&mut job)?;
    job.submit(&mut buffers)?;
    if is_tentative && buffers[0].has_fault(site.at) {
        return Ok(false);
    }
    for (target, mut buffer) in targets.iter_mut().zip(buffers) {
        buffer.downloads = attempt.and_then(|attempt| attempt.downloads.clone());
        target.storage.set_on_gpu(buffer);
    }
    Ok(true)
}
