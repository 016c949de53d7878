//! What lets the plain types of the crates below be Bevy's, and the order of a frame.

use bevy::prelude::*;
use tracescape_ui::actions::Action;

#[derive(Component, Default, Deref, DerefMut)]
pub struct Part<T: Send + Sync + 'static>(pub T);

#[derive(Resource, Default, Deref, DerefMut)]
pub struct Global<T: Send + Sync + 'static>(pub T);

#[derive(Message)]
pub struct Sent(pub Action);

/// The panels turn input into actions in egui's pass, and then a frame goes through these.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An action may become another, as opening a workspace becomes opening its trace.
    Rewrite,
    /// The shell and the panels see each action.
    Dispatch,
    Act,
    /// Only now may a trace be replaced: the actions name slices of the one that was drawn.
    Load,
    Work,
    Paint,
    Report,
}

pub fn plugin(app: &mut App) {
    use Step::*;
    app.add_message::<Sent>()
        .configure_sets(Last, (Rewrite, Dispatch, Act, Load, Work, Paint, Report).chain())
        .configure_sets(Last, Report.after(bevy::window::ExitSystems));
}
