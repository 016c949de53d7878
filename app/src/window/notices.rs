//! Errors and warnings that wait to be read.

use bevy::prelude::*;

use crate::scene::Origin;
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub title: &'static str,
    pub text: String,
    /// What would open if the unit of its times were given.
    pub needs_unit: Option<Origin>,
}

#[derive(Resource, Default)]
pub struct Notices(pub Vec<Notice>);

const MAX_NOTICES: usize = 4;

impl Notices {
    pub fn post(&mut self, title: &'static str, text: &str) {
        self.post_for(None, title, text);
    }

    /// `origin` is what could not be opened.
    pub fn post_for(&mut self, origin: Option<Origin>, title: &'static str, text: &str) {
        let needs_unit = origin.filter(|_| text.contains("--time-unit"));
        let notice = Notice { title, text: text::printable(text), needs_unit };
        crate::cli::terminal::tell(title, text);
        self.0.retain(|known| *known != notice);
        self.0.insert(0, notice);
        self.0.truncate(MAX_NOTICES);
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Notices>().add_systems(Last, tell_failures.in_set(super::Step::Report));
}

fn tell_failures(mut notices: ResMut<Notices>, mut redraw: MessageWriter<bevy::window::RequestRedraw>) {
    for failure in crate::scene::job::take_failures() {
        notices.post("A background job failed", &failure);
        redraw.write(bevy::window::RequestRedraw);
    }
}
