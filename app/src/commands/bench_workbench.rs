//! What `bench --workbench` adds: how long a filter takes to show, and the table of statistics.

use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use tracescape_analysis::calls;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::utilisation::utilisation;
use tracescape_common::job::PROGRESS_PAUSE;
use tracescape_core::{Progress, Stretch, Walk};
use tracescape_scene::film::Scene;
use tracescape_scene::painter::{Quality, ScenePainter};
use tracescape_scene::projection::Room;
use tracescape_scene::view::{Move, View, ViewAction};
use tracescape_shaders::{Budget, Gpu, GpuError};

use super::scene::milliseconds_since;

/// Each figure is the median of this many.
const RUNS: usize = 5;
const RANGES: usize = 21;
const BINS: usize = 100;

#[derive(Serialize)]
pub struct WorkbenchTimes {
    /// From the query until the whole trace is drawn in full.
    pub name_filter: Repaint,
    pub duration_filter: Repaint,
    /// Of the whole trace when it is first asked for, and a parallel pass that only sums its durations.
    pub table_ms: f64,
    pub bare_pass_ms: f64,
    /// The longest one of a pan, while the table is being worked out.
    pub frame_beside_table_ms: f64,
    /// Of random ranges, once the whole trace has been asked for.
    pub ranges: RangeTimes,
}

#[derive(Serialize)]
pub struct RangeTimes {
    pub table_ms: f64,
    pub flame_ms: f64,
    pub utilisation_ms: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Repaint {
    pub ms: f64,
    pub longest_frame_ms: f64,
}

fn median<T: Copy>(mut runs: Vec<T>, figure: impl Fn(&T) -> f64) -> T {
    runs.sort_by(|a, b| figure(a).total_cmp(&figure(b)));
    runs[runs.len() / 2]
}

struct Stage<'a> {
    gpu: &'a Gpu,
    painter: &'a mut ScenePainter,
    scene: &'a mut Scene,
}

impl Stage<'_> {
    /// Its time, and whether the picture is complete.
    fn frame(&mut self, budget: Budget) -> Result<(f64, bool), GpuError> {
        let (start, quality) = (Instant::now(), Quality { budget, ..Quality::interactive(self.gpu, false) });
        let painted = self.scene.paint(self.painter, quality)?;
        self.gpu.wait()?;
        let is_styled = self.scene.styled.styling.request == self.scene.view.read().request();
        Ok((milliseconds_since(start), is_styled && painted.pending_tiles == 0))
    }

    /// As the window does: one frame for the input, then frames at rest.
    fn repaint(&mut self, query: String) -> Result<Repaint, GpuError> {
        self.scene.view.edit().apply(ViewAction::Search(String::new()));
        self.frame(Budget::Unlimited)?;
        let (start, mut longest_frame_ms, mut budget) = (Instant::now(), 0.0_f64, Budget::Interactive);
        self.scene.view.edit().apply(ViewAction::Search(query));
        loop {
            let (ms, is_complete) = self.frame(std::mem::replace(&mut budget, Budget::Resting))?;
            longest_frame_ms = longest_frame_ms.max(ms);
            if is_complete {
                return Ok(Repaint { ms: milliseconds_since(start), longest_frame_ms });
            } else if self.scene.styled.progress.is_some() && !self.scene.view.read().request().is_by_label()
            {
                std::thread::sleep(PROGRESS_PAUSE);
            }
        }
    }
}

pub fn measure(
    gpu: &Gpu,
    painter: &mut ScenePainter,
    scene: &mut Scene,
    room: Room,
) -> anyhow::Result<WorkbenchTimes> {
    let (trace, summary) = (Arc::clone(&scene.document.trace), Arc::clone(&scene.document.overview.summary));
    scene.view = View::new(trace.clone(), Default::default(), room);
    let mut stage = Stage { gpu, painter, scene };
    let names = (0..RUNS).map(|nth| Query::holding(summary.top.get(nth).map_or("a", |top| &top.name)));
    let name_filter =
        median(names.map(|query| stage.repaint(query)).collect::<Result<_, _>>()?, |run| run.ms);
    let mean = summary.total_duration_ns / u128::from(summary.slices.max(1));
    let duration_filter = stage.repaint(format!("dur>{mean}ns"))?;

    let (scope, progress) = (&Scope::whole(trace.clone()), &Progress::default());
    let timed = |job: &dyn Fn() -> Result<(), tracescape_core::Error>| {
        let start = Instant::now();
        job().map(|()| milliseconds_since(start))
    };
    let add = |sum: &mut i64, stretch: &Stretch| {
        *sum = stretch.slices().fold(*sum, |sum, slice| sum.wrapping_add(slice.duration()))
    };
    let bare = || {
        Walk::new(&trace)
            .fold(progress, || 0, add, i64::wrapping_add)
            .map(|sum| _ = std::hint::black_box(sum))
    };
    let bare_pass_ms = median((0..RUNS).map(|_| timed(&bare)).collect::<Result<_, _>>()?, |&ms| ms);
    let table_ms = timed(&|| calls::profile(scope, progress).map(drop))?;
    let of_ranges = |answer: &dyn Fn(&Scope) -> Result<(), tracescape_core::Error>| {
        answer(scope)?;
        let mut random = fastrand::Rng::with_seed(1);
        let mut run = |_| {
            let [a, b] = [0; 2].map(|_| (random.f64() * trace.duration() as f64) as i64);
            timed(&|| answer(&scope.clone().within(a.min(b)..a.max(b))))
        };
        anyhow::Ok(median((0..RANGES).map(&mut run).collect::<Result<_, _>>()?, |&ms| ms))
    };
    let ranges = RangeTimes {
        table_ms: of_ranges(&|scope| calls::profile(scope, progress).map(drop))?,
        flame_ms: of_ranges(&|scope| {
            calls::call_tree(scope, progress).map(|tree| drop(calls::top_down(&tree)))
        })?,
        utilisation_ms: of_ranges(&|scope| utilisation(scope, BINS, progress).map(drop))?,
    };
    // A filter has it scanned.
    let filtered = scope.clone().matching(&Query::parse("depth>=0")?);
    let table = || calls::profile(&filtered, progress).map(drop);

    stage.scene.view.edit().apply(ViewAction::Search(String::new()));
    stage.scene.view.edit().apply(ViewAction::Zoom(1.1));
    stage.scene.view.edit().arrive();
    stage.frame(Budget::Unlimited)?;
    let frame_beside_table_ms = std::thread::scope(|threads| {
        let (working, mut longest) = (threads.spawn(table), 0.0_f64);
        for by in [3.0, -3.0].into_iter().cycle() {
            stage.scene.view.edit().apply(ViewAction::Move(Move::Pan([by, 0.0].into())));
            stage.scene.view.edit().arrive();
            longest = longest.max(stage.frame(Budget::Interactive)?.0);
            if working.is_finished() {
                break;
            }
        }
        anyhow::Ok(longest)
    })?;
    Ok(WorkbenchTimes { name_filter, duration_filter, table_ms, bare_pass_ms, frame_beside_table_ms, ranges })
}
