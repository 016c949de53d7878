//! What every panel is given, and how it has an analysis worked out.

use bevy_egui::egui::{Ui, vec2};
use tracescape_trace::workbench::Scope;
use tracescape_trace::{Error, Progress};

use super::Asked;
use crate::scene::job::{FAILED, Job, MOMENT};
use crate::scene::{Document, Viewer};
use crate::text;

/// An analysis of the shared scope. The key holds whatever else it depends on.
pub type Inquiry<Key, Answer> = Job<(Scope, Key), Result<Answer, String>>;

/// Tells whether its latest answer is to this question.
pub fn inquire<Key: Clone + PartialEq, Answer: Send + 'static>(
    inquiry: &mut Inquiry<Key, Answer>,
    question: (Scope, Key),
    work: impl FnOnce(&Scope, &Progress) -> Result<Answer, Error> + Send + 'static,
) -> bool {
    let scope = question.0.clone();
    // An earlier state of a growing trace is seen through, or there would never be an answer.
    inquiry.cancel_unless(|running| {
        *running == question || running.0.trace.duration() != scope.trace.duration()
    });
    inquiry.ask(&question, MOMENT, move |progress| work(&scope, progress).map_err(|error| error.to_string()))
}

pub struct Shared<'a> {
    pub viewer: &'a Viewer,
    pub document: &'a Document,
    pub scope: Scope,
    /// The run that this one is compared with: its name, and the same question asked of it.
    pub second: Option<(String, Scope)>,
    pub asked: &'a mut Asked,
    /// Something is being worked out, so the window has to look again.
    pub is_waiting: bool,
}

impl Shared<'_> {
    /// Runs `work` on a thread whenever the scope or the key changes. Meanwhile the last answer
    /// stands, under a line of progress. If there is none, the panel says why.
    pub fn answer<'i, Key: Clone + PartialEq, Answer: Send + 'static>(
        &mut self,
        ui: &mut Ui,
        inquiry: &'i mut Inquiry<Key, Answer>,
        key: Key,
        work: impl FnOnce(&Scope, &Progress) -> Result<Answer, Error> + Send + 'static,
    ) -> Option<&'i Answer> {
        if !inquire(inquiry, (self.scope.clone(), key), work) {
            self.is_waiting = true;
            let (panel, done) = (ui.clip_rect(), inquiry.progress());
            let ends = [panel.min + vec2(0.0, 1.0), panel.min + vec2(panel.width() * done, 1.0)];
            ui.painter().line_segment(ends, (2.0, self.viewer.look.theme().plot.0));
        }
        match inquiry.latest() {
            Some((_, Ok(answer))) => return Some(answer),
            Some((_, Err(error))) => ui.colored_label(ui.visuals().warn_fg_color, text::printable(error)),
            None if inquiry.has_failed() => ui.colored_label(ui.visuals().warn_fg_color, FAILED),
            None => ui.weak(format!("Working it out, {:.0}%", 100.0 * inquiry.progress())),
        };
        None
    }
}
