//! The members `samples` and `stackFrames` beside the events, which come in either order.

use tracescape_core::Nanos;
use tracescape_core::builder::{Builder, Lasts};

use super::processes::Processes;
use super::rules::number_of;
use crate::import::TimeUnit;
use crate::import::json::{Raw, scaled};
use crate::import::keys::Keys;
use crate::import::samples::NO_SUCH_STACK;
use crate::import::samples::v8::Tree;

#[derive(Default)]
pub(super) struct Samples {
    tree: Tree,
    /// Each with its pid and tid.
    keys: Keys,
    threads: Vec<[Vec<u8>; 2]>,
    /// Thread, time and frame.
    all: Vec<(usize, Nanos, u64)>,
}

impl Samples {
    pub fn frames(&mut self, frames: Raw, builder: &mut Builder) {
        frames.members(|id, frame| {
            let label =
                builder.frame_label(&frame.member("name").text(), &frame.member("category").text(), None);
            self.tree.add(number_of(id.bare()), label, frame.member("parent"));
        });
    }

    pub fn add(&mut self, sample: Raw, unit: TimeUnit) {
        let [pid, tid, time, frame] = ["pid", "tid", "ts", "sf"].map(|key| sample.member(key));
        let thread = self.keys.number(&[pid.bare(), tid.bare()]);
        self.threads.extend((thread == self.threads.len()).then(|| [pid, tid].map(|id| id.0.to_vec())));
        self.all.push((
            thread,
            scaled(time.bare(), unit.exponent()).unwrap_or(Nanos::MAX),
            number_of(frame.bare()),
        ));
    }

    pub fn finish(mut self, processes: &mut Processes, builder: &mut Builder) {
        let threads = processes.sampled_threads(builder, &self.threads);
        for (thread, time, frame) in self.all {
            match self.tree.stack(frame, builder) {
                Some(stack) => builder.stack_sample(threads[thread], time, stack, 1, Lasts::AsUsual),
                None => builder.warnings.count(NO_SUCH_STACK, || format!("frame {frame}")),
            }
        }
    }
}
