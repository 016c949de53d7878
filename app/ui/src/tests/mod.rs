//! The panels and the shell, driven by `egui_kittest`. They need an adapter, and fail without one.

mod diagnosis;
mod panels;
mod shell;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Shape, TextureId, Ui, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tracescape_common::origin::Origin;
use tracescape_common::settings::Settings;
use tracescape_common::theme::Look;
use tracescape_core::{Layer, Nanos, Progress, Trace, TrackId};
use tracescape_formats::Halo;
use tracescape_scene::document::Document;
use tracescape_scene::fonts::Lettering;
use tracescape_scene::painter::{Painted, Quality, ScenePainter};
use tracescape_scene::projection::Room;
use tracescape_scene::selection::Selection;
use tracescape_scene::styled::Styled;
use tracescape_scene::view::{View, ViewAction, ViewRef};
use tracescape_shaders::Gpu;

use crate::actions::{Action, Asked, Pane, Tab, ViewsAction, Wanted};
use crate::context::{Context, Run, State};
use crate::dock_layout::Docked;
use crate::insights::Insights;
use crate::link::Link;
use crate::logical_time::{LogicalTime, Times};
use crate::panel::About;
use crate::panels::{PANELS, Panels};
use crate::shell::Shell;
use crate::view_files::ViewFiles;

const PATIENCE: Duration = Duration::from_secs(60);

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap());

fn read(bytes: &[u8]) -> Trace {
    tracescape_formats::read(bytes, "test", &Progress::default()).unwrap()
}

/// Each slice as its thread, start, length and name.
pub fn trace_of(slices: impl IntoIterator<Item = (u32, Nanos, Nanos, &'static str)>) -> Trace {
    let event = |(tid, start, length, name)| {
        format!(
            r#"{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{start}e-3,"dur":{length}e-3,"args":{{"from":{start}}}}}"#
        )
    };
    read(slices.into_iter().map(event).collect::<Vec<_>>().join("\n").as_bytes())
}

/// `main` calls `solve`, which calls `dot` twice. Another thread writes for a moment.
fn solver(solve: Nanos) -> Trace {
    trace_of([
        (0, 0, 10_000, "main"),
        (0, 1_000, solve, "solve"),
        (0, 1_500, 700, "dot"),
        (0, 2_500, 900, "dot"),
        (1, 9_000, 500, "write"),
    ])
}

/// With one planted delay.
fn halo() -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let (path, progress) = (folder.path().join("halo.tscape"), &Progress::default());
    Halo::new(9, 8, 1).save(&path, progress).unwrap();
    tracescape_formats::open(&[path], progress).unwrap()
}

/// A program whose second call reads the result of its first.
fn skeletons() -> Trace {
    read(br#"[{"type":"skeleton_call","label":"square","pattern":"Map","inputs":[1],"outputs":[2],"file":"a.cpp","line":2,"start":0,"end":900},
        {"type":"skeleton_call","label":"total","pattern":"Reduce","inputs":[2],"outputs":[],"file":"a.cpp","line":3,"start":1000,"end":1400}]"#)
}

struct Viewport {
    pane: Pane,
    document: Document,
    insights: Insights,
    view: View,
    styled: Styled,
    painter: ScenePainter,
    painted: Option<Painted>,
}

impl Viewport {
    fn new(pane: Pane, trace: Trace) -> Self {
        let (look, progress) = (Look::default(), &Progress::default());
        let document = Document::new(Origin::Demo(Default::default()), trace, progress).unwrap();
        let (view, styled) = (
            View::new(document.trace.clone(), look, Room::default()),
            Styled::new(&GPU, &document.trace, look, progress).unwrap(),
        );
        Self {
            pane,
            document,
            insights: Insights::default(),
            view,
            styled,
            painter: ScenePainter::new(&GPU, u64::MAX),
            painted: None,
        }
    }

    fn run(&self) -> Run<'_> {
        let Self { pane, document, insights, view, styled, painter, painted } = self;
        let (view, painted, layers) = (view.read(), painted.as_ref(), painter.layers());
        Run { pane: *pane, document, insights, view, styled, painted, layers, texture: TextureId::User(0) }
    }
}

/// Stands in for the Bevy app.
#[derive(Default)]
struct App {
    viewports: Vec<Viewport>,
    /// It fills the screen, in place of the shell.
    only: Option<Tab>,
    shell: Shell,
    panels: Panels,
    logical: LogicalTime,
    view_files: ViewFiles,
    /// For the next frame.
    queued: Asked,
    sent: Asked,
}

impl App {
    fn frame(&mut self, ui: &mut Ui) {
        let Self { viewports, only, shell, panels, logical, view_files, queued, sent } = self;
        let (runs, settings) = (viewports.iter().map(Viewport::run).collect(), &Settings::default());
        let state = State {
            runs,
            loads: Vec::new(),
            link: Link::default(),
            logical,
            view_files,
            settings,
            clocks: Default::default(),
            seconds: 0.02,
        };
        let mut asked = std::mem::take(queued);
        match *only {
            Some(tab) => panels.show(
                tab,
                ui,
                &mut Context::new(&state, shell.sources.as_deref(), &mut shell.slots, &mut asked).unwrap(),
            ),
            None => asked.extend(shell.show(ui, &state, Some(panels))),
        }
        queued.extend(asked.iter_mut().flat_map(|action| shell.act(action, &state, Some(panels))));
        for Viewport { pane, document, insights, view, styled, painter, painted } in viewports {
            let mut view = view.edit();
            for action in &asked {
                match action {
                    Action::View(action) if *pane == Pane::First => view.apply(action.clone()),
                    Action::In(own, action) if own == pane => view.apply(action.clone()),
                    &Action::Mark(kind) => insights.mark(kind, document, &mut view),
                    Action::Views(action) => view_files.act(action),
                    _ => {}
                }
            }
            view.rig.resize(shell.slots.of(*pane).room);
            view.arrive();
            insights.explain(document, &mut view);
            insights.diagnose(document, view.read());
            insights.follow_trail(document, &mut view, &mut shell.notices);
            insights.follow_wait(document, &mut view);
            view_files.offer(document, insights);
            if matches!(*only, Some(Tab::SCENE | Tab::SECOND_SCENE)) {
                *painted = Some(painter.paint(document, styled, &mut view, Quality::STILL).unwrap());
            }
            if *pane == Pane::First {
                logical.keep_to(Some(view.read()));
                let mut times = Times { physical: view, steps: None };
                asked.iter().for_each(|action| logical.act(action, &mut times));
                logical.work_out(&GPU, document, &times, &mut shell.notices);
            }
        }
        sent.extend(asked);
    }
}

struct Window(Harness<'static, App>);

impl Window {
    fn new(only: Option<Tab>, traces: impl IntoIterator<Item = Trace>) -> Self {
        let viewports = [Pane::First, Pane::Second]
            .into_iter()
            .zip(traces)
            .map(|(pane, trace)| Viewport::new(pane, trace));
        let app = App { viewports: viewports.collect(), only, ..App::default() };
        let frame = |ui: &mut Ui, app: &mut App| {
            // The fonts come a frame after their plugin.
            if ui.ctx().cumulative_frame_nr() > 0 {
                return app.frame(ui);
            }
            ui.ctx().add_plugin(Lettering::default());
            ui.ctx().set_global_style(crate::style::style(Look::default()));
        };
        let mut window = Self(
            Harness::builder()
                .with_size([1200.0, 700.0])
                .with_step_dt(0.02)
                .with_max_steps(u64::MAX)
                .build_ui_state(frame, app),
        );
        window.0.run_steps(3);
        window
    }

    fn with_panel(name: &'static str, trace: Trace) -> Self {
        Self::new(Some(Tab(name)), [trace])
    }

    fn view(&self) -> ViewRef<'_> {
        self.0.state().viewports[0].view.read()
    }

    fn selected_name(&self) -> Option<&str> {
        let trace = self.view().trace();
        Some(trace.name(trace.slice(self.view().selected_slice()?).label))
    }

    fn send(&mut self, action: Action) {
        self.0.state_mut().queued.push(action);
        self.0.run_steps(2);
    }

    /// All that is written, also on a canvas, each with its place.
    fn texts(&self) -> Vec<(String, Rect)> {
        let text = |clipped: &egui::epaint::ClippedShape| match &clipped.shape {
            Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect())),
            _ => None,
        };
        self.0.output().shapes.iter().filter_map(text).collect()
    }

    fn wait_for<T>(&mut self, what: &str, find: impl Fn(&Self) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            self.0.step();
            if let Some(found) = find(self) {
                return found;
            }
            assert!(
                start.elapsed() < PATIENCE,
                "no {what} among {:?}",
                Vec::from_iter(self.texts().into_iter().map(|text| text.0))
            );
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Waits for a text that begins so, and gives the first one's place.
    fn see(&mut self, words: &str) -> Rect {
        let find = |window: &Self| {
            window.texts().into_iter().find(|(text, _)| text.starts_with(words)).map(|text| text.1)
        };
        self.wait_for(words, find);
        // A table finds its columns in its second frame.
        self.0.step();
        self.wait_for(words, find)
    }

    fn click_at(&mut self, pos: Pos2, times: usize) {
        // Long enough after the last click not to be its second.
        self.0.event(Event::PointerMoved(pos));
        self.0.run_steps(if self.0.state().viewports[0].painted.is_some() { 1 } else { 40 });
        for pressed in [true, false].repeat(times) {
            self.0.event(Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            });
        }
        self.0.run_steps(2);
    }

    fn click(&mut self, words: &str) {
        let place = self.see(words);
        self.click_at(place.center(), 1);
    }

    fn press(&mut self, button: &str) {
        self.see(button);
        self.0.get_all_by_label(button).next().unwrap().click();
        self.0.run_steps(2);
    }
}
