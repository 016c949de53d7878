//! What the panels are given, and how they have an analysis worked out.

use std::path::Path;
use std::sync::Arc;

use egui::{Pos2, TextureId, Ui, vec2};
use tracescape_analysis::analysis::Analysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::filter::Scope;
use tracescape_common::origin::Origin;
use tracescape_common::settings::Settings;
use tracescape_core::{Error, Progress, text};
use tracescape_scene::document::Document;
use tracescape_scene::layers::Layers;
use tracescape_scene::painter::Painted;
use tracescape_scene::projection::Room;
use tracescape_scene::styled::Styled;
use tracescape_scene::view::ViewRef;

use crate::actions::{Asked, Pane};
use crate::growing::Growing;
use crate::insights::inquire;
use crate::insights::{Inquiry, Insights};
use crate::link::Link;
use crate::logical_time::LogicalTime;
use crate::view_files::ViewFiles;

/// A viewport, with the document that it shows.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub pane: Pane,
    pub document: &'a Document,
    pub insights: &'a Insights,
    pub view: ViewRef<'a>,
    pub styled: &'a Styled,
    /// What the last picture showed, and the layers that drew it.
    pub painted: Option<&'a Painted>,
    pub layers: &'a Layers,
    pub texture: TextureId,
}

pub struct Loading<'a> {
    pub pane: Pane,
    pub origin: &'a Origin,
    pub progress: &'a Progress,
    pub is_reload: bool,
}

/// All that the window has, as one frame sees it.
pub struct State<'a> {
    pub runs: Vec<Run<'a>>,
    pub loads: Vec<Loading<'a>>,
    pub link: Link,
    pub logical: &'a LogicalTime,
    pub view_files: &'a ViewFiles,
    pub settings: &'a Settings,
    pub clocks: ClockMode,
    /// How long this frame counts as, for whatever moves.
    pub seconds: f64,
}

impl<'a> State<'a> {
    pub fn run(&self, pane: Pane) -> Option<Run<'a>> {
        self.runs.iter().find(|run| run.pane == pane).copied()
    }

    pub fn load(&self, pane: Pane) -> Option<&Loading<'a>> {
        self.loads.iter().find(|load| load.pane == pane)
    }

    /// The logical scene, while it is the one that the user moves in.
    pub fn steps(&self) -> Option<Run<'a>> {
        self.run(Pane::Logical).filter(|_| self.logical.is_on)
    }
}

/// What the dock leaves for a scene's picture.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub room: Room,
    /// In the picture's own points.
    pub pointer: Option<Pos2>,
}

#[derive(Default)]
pub struct Slots([Slot; 2]);

impl Slots {
    /// Logical time takes the first run's place.
    pub fn of(&mut self, pane: Pane) -> &mut Slot {
        &mut self.0[usize::from(pane == Pane::Second)]
    }
}

pub struct Context<'a> {
    pub state: &'a State<'a>,
    /// The first, with its view and its document at hand.
    pub run: Run<'a>,
    pub view: ViewRef<'a>,
    pub document: &'a Document,
    /// What all analyses are of.
    pub scope: Scope,
    /// The folder that the user chose for source files.
    pub sources: Option<&'a Path>,
    pub slots: &'a mut Slots,
    pub asked: &'a mut Asked,
}

/// The answer of an analysis. Its key tells whether the dataflow was known.
pub type Analysed<A> = Inquiry<(A, bool), Arc<<A as Analysis>::Answer>>;

impl Run<'_> {
    pub fn subject(&self, scope: Scope) -> Subject {
        Subject { scope, dataflow: self.view.marking.dataflow.clone(), cache: self.document.answers.clone() }
    }
}

impl<'a> Context<'a> {
    pub fn new(
        state: &'a State<'a>,
        sources: Option<&'a Path>,
        slots: &'a mut Slots,
        asked: &'a mut Asked,
    ) -> Option<Self> {
        let run = state.run(Pane::First)?;
        let Run { view, document, .. } = run;
        Some(Self { state, run, view, document, scope: view.scope(), sources, slots, asked })
    }

    /// Runs the analysis of the shared scope, as [`answer`](Self::answer) runs any work.
    pub fn analyse<'i, A: Analysis>(
        &self,
        ui: &mut Ui,
        memo: &'i mut Analysed<A>,
        analysis: A,
    ) -> Option<&'i A::Answer> {
        let key = (analysis.clone(), A::NEEDS.takes_dataflow() && self.view.marking.dataflow.is_some());
        self.answer(ui, memo, key, move |subject, progress| subject.answer(&analysis, progress))
            .map(Arc::as_ref)
    }

    /// Runs `work` in a job whenever the scope or the key changes. Meanwhile the last answer
    /// stands, under a line of progress. If there is none, the panel says why.
    pub fn answer<'i, Key: Clone + PartialEq, Answer: Send + 'static>(
        &self,
        ui: &mut Ui,
        inquiry: &'i mut Inquiry<Key, Answer>,
        key: Key,
        work: impl FnOnce(&Subject, &Progress) -> Result<Answer, Error> + Send + 'static,
    ) -> Option<&'i Answer> {
        let is_answered = inquire(inquiry, self.run.subject(self.scope.clone()), key, work);
        self.outcome(ui, inquiry, is_answered)
    }

    /// As [`answer`](Self::answer), for work that scans.
    pub fn growing_answer<'i, Answer: Send + 'static>(
        &self,
        ui: &mut Ui,
        growing: &'i mut Growing<Answer>,
        work: impl FnOnce(&Subject, &Progress) -> Result<Answer, Error> + Send + 'static,
    ) -> Option<&'i Answer> {
        let subject = self.run.subject(growing.stage(&self.scope));
        let is_answered = inquire(&mut growing.inquiry, subject, (), work);
        if growing.advance(&self.scope, is_answered) {
            ui.ctx().request_repaint();
        }
        if let Some(share) = growing.share() {
            let words = format!("So far, this is of the first {} of the time.", text::percent(share));
            ui.colored_label(ui.visuals().warn_fg_color, words);
        }
        self.outcome(ui, &growing.inquiry, is_answered)
    }

    fn outcome<'i, Key: Clone + PartialEq, Answer: Send + 'static>(
        &self,
        ui: &mut Ui,
        inquiry: &'i Inquiry<Key, Answer>,
        is_answered: bool,
    ) -> Option<&'i Answer> {
        if !is_answered {
            let (panel, done) = (ui.clip_rect(), inquiry.progress());
            let ends = [panel.min + vec2(0.0, 1.0), panel.min + vec2(panel.width() * done, 1.0)];
            ui.painter().line_segment(ends, (2.0, self.view.theme().plot.0));
        }
        match inquiry.outcome() {
            Some(Ok(answer)) => return Some(answer),
            Some(Err(error)) => ui.colored_label(ui.visuals().warn_fg_color, text::printable(error)),
            None => ui.weak(format!("Working it out, {:.0}%", 100.0 * inquiry.progress())),
        };
        None
    }
}
