//! What a panel is.

use egui::{KeyboardShortcut, Margin, Ui};

use crate::actions::{Action, Tab};
use crate::commands::Command;
use crate::context::Context;

/// Its state lasts for as long as the trace is open.
pub trait Panel: Send + Sync {
    fn about() -> About
    where
        Self: Sized;

    fn show(&mut self, ui: &mut Ui, cx: &mut Context);

    /// Sees every action, whether it is shown or not.
    fn act(&mut self, _action: &Action, _cx: &mut Context) {}
}

pub struct About {
    pub tab: Tab,
    pub title: &'static str,
    pub place: Place,
    pub margin: Margin,
    /// Shows or hides it.
    pub command: Option<Command>,
}

/// Where a panel opens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// As large as the scene.
    Half,
    Beside,
    /// The narrow column at the window's edge.
    Side,
    Below,
    /// Below, among the analyses of the shared scope.
    Workbench(Opens),
}

/// When a panel opens along with the rest of the workbench.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opens {
    Always,
    WithTimeline,
    WithMessages,
    WithRanks,
    WithGpus,
    WhenAsked,
}

impl About {
    /// With an entry in the Panels menu.
    pub fn new(tab: Tab, title: &'static str, place: Place) -> Self {
        Self { tab, title, place, margin: Margin::symmetric(8, 6), command: None }
            .in_menu("Panels", title, None)
    }

    pub fn with_key(self, shortcut: Option<KeyboardShortcut>) -> Self {
        Self { command: self.command.map(|command| Command { shortcut, ..command }), ..self }
    }

    pub fn in_menu(self, menu: &'static str, title: &'static str, key: Option<KeyboardShortcut>) -> Self {
        let command = Command { menu, title, shortcut: key, action: Action::Toggle(self.tab) };
        Self { command: Some(command), ..self }
    }

    /// Of a button that shows or hides it.
    pub fn tooltip(&self) -> String {
        self.command.as_ref().map(Command::tooltip).unwrap_or_default()
    }

    pub fn follows_scope(&self) -> bool {
        matches!(self.place, Place::Workbench(_))
    }
}
