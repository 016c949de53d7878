//! Looks for the fonts that the last frame lacked.

use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_common::job::Job;
use tracescape_scene::fonts;
use tracescape_ui::shell::Shell;

use super::parts::{Global, Step};

pub fn plugin(app: &mut App) {
    app.add_systems(Last, search.after(Step::Paint).before(Step::Report));
}

fn search(
    mut search: Local<Option<Job<()>>>,
    mut shell: ResMut<Global<Shell>>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    if search.is_none() && fonts::has_wanted_letters() {
        *search = Some(Job::start(|_| {
            fonts::search();
            Ok(())
        }));
    }
    if search.take_if(|job| job.outcome(Duration::ZERO).is_some()).is_none() {
        return;
    }
    fonts::take_advice().iter().for_each(|advice| shell.notices.post("A font is missing", advice));
    redraw.write(RequestRedraw);
}
