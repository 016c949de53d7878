//! What the summary shows of a whole trace: its ranks' efficiency and causes, its GPUs and its steps.

use std::sync::Arc;

use tracescape_analysis::analyses::causes::CausesAnalysis;
use tracescape_analysis::analyses::efficiency::EfficiencyAnalysis;
use tracescape_analysis::analyses::gpu::GpuAnalysis;
use tracescape_analysis::analyses::steps::StepsAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::causes::Causes;
use tracescape_analysis::efficiency::Efficiency;
use tracescape_analysis::gpu::Gpus;
use tracescape_analysis::steps::Steps;
use tracescape_core::{Error, Progress};

pub struct Diagnosis {
    pub efficiency: Arc<Efficiency>,
    pub causes: Arc<Causes>,
    pub gpus: Arc<Gpus>,
    pub steps: Arc<Steps>,
}

impl Diagnosis {
    pub fn of(whole: &Subject, progress: &Progress) -> Result<Self, Error> {
        Ok(Self {
            efficiency: whole.answer(&EfficiencyAnalysis, progress)?,
            causes: whole.answer(&CausesAnalysis, progress)?,
            gpus: whole.answer(&GpuAnalysis, progress)?,
            steps: whole.answer(&StepsAnalysis::default(), progress)?,
        })
    }
}
