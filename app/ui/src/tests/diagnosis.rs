//! The summary, the panels of causes, GPUs and steps, and the details of a wait and of a kernel.

use tracescape_core::{Layer, SliceId, Trace, TrackId};
use tracescape_scene::marks::Marked;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use super::{Window, halo, read};
use crate::actions::{Action, LogicalAction};

/// Three steps, whose kernel is launched from nine Python frames. The second loads for longer.
fn training() -> Trace {
    let mut events = Vec::new();
    let mut slice = |pid: u32, category: &str, name: &str, start: i64, end: i64, args: &str| {
        events.push(format!(r#"{{"ph":"X","pid":{pid},"tid":0,"cat":"{category}","name":"{name}","ts":{start},"dur":{},"args":{{{args}}}}}"#, end - start));
    };
    for (step, start, loaded) in [(0, 0, 100), (1, 1_000, 1_600), (2, 2_500, 2_600)] {
        let id = format!(r#""correlation":{step}"#);
        slice(1, "user_annotation", &format!("ProfilerStep#{step}"), start, loaded + 900, "");
        slice(1, "user_annotation", "load", start + 1, loaded, "");
        (0..9).for_each(|depth| {
            slice(1, "python_function", &format!("frame {depth}"), loaded + depth, loaded + 90 - depth, "")
        });
        slice(
            1,
            "cpu_op",
            "aten::mm",
            loaded + 20,
            loaded + 50,
            r#""Input Dims":[[32,128]],"Input type":["c10::Half"]"#,
        );
        slice(1, "cuda_runtime", "cudaLaunchKernel", loaded + 30, loaded + 40, &id);
        slice(2, "kernel", "gemm", loaded + 50, loaded + 850, &id);
    }
    read(events.join("\n").as_bytes())
}

#[test]
fn the_summary_of_a_training_run_leads_to_a_kernel_and_that_to_its_whole_stack() {
    let mut window = Window::with_panel("Details", training());
    window.see("Where one step goes");
    window.click("Compute");
    assert_eq!(window.selected_name(), Some("gemm"));
    for words in ["Launched by", "[32, 128] f16", "frame 8", "frame 0"] {
        window.see(words);
    }
}

#[test]
fn the_gpu_panel_tells_what_the_host_did_and_leads_from_an_operator_to_its_kernel() {
    let mut window = Window::with_panel("Gpu", training());
    window.click("load");
    assert_eq!(window.selected_name(), Some("load"));
    let operator = window.texts().into_iter().rfind(|(text, _)| text == "aten::mm").unwrap();
    window.click_at(operator.1.center(), 1);
    assert_eq!(window.selected_name(), Some("gemm"));
}

#[test]
fn steps_are_walked_and_compared() {
    let mut window = Window::with_panel("Steps", training());
    window.see("host, +500 µs");
    for (button, time) in [("Next", 0..1_000_000), ("Next", 1_000_000..2_500_000), ("Previous", 0..1_000_000)]
    {
        window.press(button);
        window.0.run_steps(2);
        assert_eq!(window.view().scope().time, time);
    }
    window.press("Next");
    window.press("Compare with this");
    window.press("Next");
    window.see("From ProfilerStep#1 to ProfilerStep#2");
    window.see("host, -500 µs");
    window.press("Critical path");
    window.wait_for("marks", |window| window.view().is_marking(Marked::CriticalPath).then_some(()));
}

#[test]
fn the_causes_panel_leads_to_the_stall_and_a_wait_back_to_it() {
    let mut window = Window::with_panel("Causes", halo());
    window.see("Each of 9 ranks: its time outside communication. They form a grid of 3 × 3");
    window.see("The ranks' clocks agree");
    let first = window.wait_for("a cause", |window| {
        window.texts().into_iter().find(|(text, _)| text.starts_with("rank") && text.contains(':'))
    });
    window.click(&first.0);
    let stalled = window.view().selected_slice().unwrap().track;
    assert_eq!(window.view().marking.cause.as_ref().unwrap().words, first.0);

    let trace = window.view().trace().clone();
    let slices =
        (0..trace.tracks().len()).map(TrackId::new).filter(|&track| track != stalled).flat_map(|track| {
            let rows = (0..).map(Layer::Depth).zip(trace.track(track).rows());
            rows.flat_map(move |(layer, row)| {
                (0..row.len()).map(move |index| SliceId::new(track, layer, index))
            })
        });
    let waits = slices.filter(|&id| trace.name(trace.slice(id).label) == "MPI_Waitall");
    window.0.state_mut().only = Some(crate::actions::Tab::DETAILS);
    window.send(Action::go_to(waits.max_by_key(|&id| trace.slice(id).duration()).unwrap()));
    window.press("Go to the cause");
    assert_eq!(window.view().selected_slice().unwrap().track, stalled);
}

#[test]
fn logical_time_follows_the_range() {
    let mut window = Window::with_panel("Details", halo());
    let steps = |window: &Window| Some(window.0.state().logical.lateness.as_ref()?.structure.steps);
    window.send(Action::Logical(LogicalAction::WorkOut));
    let whole = window.wait_for("the structure", steps);
    window.send(Action::View(ViewAction::Select(Some(Selection::Range(
        0..window.view().trace().duration() / 3,
    )))));
    assert!((1..whole).contains(&window.wait_for("a part of it", steps)));
}
