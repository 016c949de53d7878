//! Looks for the fonts that the last frame lacked, on a thread.

use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;

use super::Step;
use super::notices::Notices;
use super::wake::Waker;
use crate::fonts;
use crate::scene::job::Job;

/// Set while one is under way.
#[derive(Resource, Default)]
pub struct FontSearch(pub Option<Job<(), ()>>);

pub fn plugin(app: &mut App) {
    app.init_resource::<FontSearch>().add_systems(Last, search.after(Step::Paint).before(Step::Report));
}

fn search(
    mut search: ResMut<FontSearch>,
    mut notices: ResMut<Notices>,
    waker: Res<Waker>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    if search.0.is_none() && !fonts::has_wanted_letters() {
        return;
    }
    if !search.0.get_or_insert_default().ask(&(), Duration::ZERO, |_| fonts::search()) {
        return waker.wake_soon();
    }
    search.0 = None;
    fonts::take_advice().iter().for_each(|advice| notices.post("A font is missing", advice));
    redraw.write(RequestRedraw);
}
