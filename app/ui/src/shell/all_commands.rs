//! The commands of the panels, together with the others.

use std::sync::LazyLock;

use egui::{Button, Ui};

use crate::actions::{Action, Asked, Tab};
use crate::commands::{COMMANDS, Command, MENUS};
use crate::panels::PANELS;

/// By menu, and there the panels' first.
pub static ALL_COMMANDS: LazyLock<Vec<&Command>> = LazyLock::new(|| {
    let of_panels = PANELS.iter().filter_map(|panel| panel.about.command.as_ref());
    let mut commands: Vec<&Command> = of_panels.chain(COMMANDS).collect();
    commands.sort_by_key(|command| MENUS.iter().position(|&menu| menu == command.menu));
    commands
});

/// A button that shows or hides a panel.
pub(super) fn panel_button(ui: &mut Ui, button: Button, tab: Tab, asked: &mut Asked) {
    if ui.add(button).on_hover_text(crate::panels::about(tab).tooltip()).clicked() {
        asked.push(Action::Toggle(tab));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_menu_and_no_two_share_a_key() {
        for (index, command) in ALL_COMMANDS.iter().enumerate() {
            assert!(MENUS.contains(&command.menu), "{}", command.title);
            assert!(
                command.shortcut.is_none()
                    || ALL_COMMANDS[..index].iter().all(|other| other.shortcut != command.shortcut),
                "{}",
                command.title
            );
        }
    }
}
