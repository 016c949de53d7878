//! What the generated program does: its phases, and who calls what in each.

use tracescape_core::sink::OutlineLabel;

use super::cluster::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Load,
    Assemble,
    Upload,
    Solve,
    Refine,
    Exchange,
    Checkpoint,
}

pub(super) const ROUNDS: usize = 4;

/// Each phase with its round and relative length. All queues meet at a barrier between phases.
pub(super) fn schedule() -> Vec<(Phase, usize, f64)> {
    let mut phases = vec![(Phase::Load, 0, 2.2)];
    for round in 0..ROUNDS {
        let growth = 1.0 + 0.16 * round as f64;
        let steps = [
            (Phase::Assemble, 1.5),
            (Phase::Upload, 0.4),
            (Phase::Solve, 3.0),
            (Phase::Refine, 2.0),
            (Phase::Exchange, 0.55),
        ];
        phases.extend(steps.map(|(phase, length)| (phase, round, length * growth)));
        if round % 2 == 1 {
            phases.push((Phase::Checkpoint, round, 1.0));
        }
    }
    phases
}

pub(super) struct Task {
    pub name: &'static str,
    pub category: &'static str,
    /// The loop within the task. Without one, the task repeats its calls itself.
    pub iteration: Option<&'static str>,
    /// The calls of one iteration, each with its share of the time.
    pub calls: &'static [(&'static str, f64)],
    /// What the first call calls in turn, ever deeper.
    pub descent: &'static [&'static str],
    /// How much of an iteration its calls fill.
    pub duty: f64,
}

const fn task(
    name: &'static str,
    category: &'static str,
    calls: &'static [(&'static str, f64)],
    duty: f64,
) -> Task {
    Task { name, category, iteration: None, calls, descent: &[], duty }
}

#[rustfmt::skip]
const TASKS: [(Phase, Role, Task); 18] = {
    use Phase::{Assemble, Checkpoint, Exchange, Load, Refine, Solve, Upload};
    use Role::{Compute, Copy, Io, Main, Worker};
    [
        (Load, Main, task("load mesh", "setup", &[("parse block", 0.8), ("index nodes", 0.2)], 0.9)),
        (Load, Io, task("read input", "io", &[("read", 1.0)], 0.7)),
        (Assemble, Main, task("schedule", "cpu", &[("dispatch", 1.0)], 0.25)),
        (Assemble, Worker, Task {
            iteration: Some("element batch"),
            ..task("assembly", "cpu", &[("local matrix", 0.72), ("scatter", 0.2), ("lock row", 0.08)], 0.92)
        }),
        (Assemble, Compute, task("galerkin product", "kernel", &[("element matrix", 1.0)], 0.9)),
        (Upload, Main, task("stage buffers", "transfer", &[("pin pages", 1.0)], 0.5)),
        (Upload, Copy, task("upload matrix", "transfer", &[("memcpy HtoD", 1.0)], 0.92)),
        (Solve, Main, Task {
            iteration: Some("iterate"),
            ..task("cg solve", "cpu", &[("launch kernels", 0.25), ("wait for gpu", 0.75)], 0.9)
        }),
        (Solve, Worker, task("apply boundary", "cpu", &[("axpy", 1.0)], 0.55)),
        (Solve, Compute, Task {
            iteration: Some("iterate"),
            ..task("solve", "kernel", &[("csr spmv", 0.7), ("dot", 0.12), ("axpy", 0.18)], 0.96)
        }),
        (Solve, Copy, task("fetch residuals", "transfer", &[("memcpy DtoH", 1.0)], 0.15)),
        (Refine, Main, task("estimate error", "cpu", &[("mark cells", 1.0)], 0.6)),
        (Refine, Worker, Task {
            iteration: Some("refine patch"),
            descent: &["split", "bisect edge", "interpolate", "interpolate", "interpolate", "matvec", "dot"],
            ..task("remesh", "cpu", &[("split", 0.95), ("relink", 0.05)], 1.0)
        }),
        (Refine, Compute, task("remap fields", "kernel", &[("prolongate", 1.0)], 0.85)),
        (Exchange, Main, task("exchange halos", "network", &[("wait for peers", 0.7), ("pack and send", 0.3)], 0.9)),
        (Exchange, Copy, task("download halos", "transfer", &[("memcpy DtoH", 1.0)], 0.8)),
        (Checkpoint, Main, task("serialize", "io", &[("compress", 1.0)], 0.85)),
        (Checkpoint, Io, task("checkpoint", "io", &[("write", 0.85), ("fsync", 0.15)], 0.9)),
    ]
};

pub(super) const FLOW: &str = "starts";
pub(super) const BARRIER: &str = "barrier";

/// None when queues of that role are idle in that phase.
pub(super) fn task_of(phase: Phase, role: Role) -> Option<&'static Task> {
    TASKS.iter().find(|entry| (entry.0, entry.1) == (phase, role)).map(|entry| &entry.2)
}

/// Where the category does not tell it.
fn role_of(name: &str) -> Option<tracescape_core::Role> {
    match name {
        "wait for gpu" => Some(tracescape_core::Role::Wait),
        "launch kernels" => Some(tracescape_core::Role::Launch),
        _ => None,
    }
}

pub(super) fn labels() -> Vec<OutlineLabel> {
    let label = |name: &str, category: &str| OutlineLabel {
        name: name.into(),
        category: category.into(),
        args: Vec::new(),
        role: role_of(name),
    };
    let mut labels = vec![label(FLOW, "flow"), label(BARRIER, "sync")];
    for (.., task) in &TASKS {
        let calls = task.calls.iter().map(|call| call.0);
        for name in
            [task.name].into_iter().chain(task.iteration).chain(calls).chain(task.descent.iter().copied())
        {
            if !labels.iter().any(|known| known.name == name) {
                labels.push(label(name, task.category));
            }
        }
    }
    labels
}
