//! Places to return to: the user's bookmarks, and the way back from each jump.

use std::ops::Range;

use tracescape_core::{Nanos, text};

use super::ViewMut;
use super::rig::Rig;
use crate::camera::Camera;
use crate::selection::Selection;

const LONGEST_HISTORY: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Bookmark {
    pub name: String,
    /// What it marks on the ruler.
    pub time: Range<Nanos>,
    pub camera: Camera,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlaceAction {
    /// At the selection, or else the middle of the view.
    Add,
    Rename(usize, String),
    Remove(usize),
    Visit(usize),
    /// The next one in time, going round.
    VisitNext,
    Back,
    Forward,
}

type Visit = (Camera, Option<Selection>);

#[derive(Clone, Default)]
pub struct Places {
    /// By time.
    pub bookmarks: Vec<Bookmark>,
    last_visited: Option<usize>,
    behind: Vec<Visit>,
    ahead: Vec<Visit>,
}

impl Places {
    /// Without the history, whose slices are those of one state of a trace.
    pub fn with(bookmarks: Vec<Bookmark>) -> Self {
        Self { bookmarks, ..Self::default() }
    }

    /// Whether there is a way back, and one forward.
    pub fn ways(&self) -> [bool; 2] {
        [!self.behind.is_empty(), !self.ahead.is_empty()]
    }
}

impl ViewMut<'_> {
    fn visit(&self) -> Visit {
        (self.rig.target, self.read().selection().cloned())
    }

    /// Makes a jump that Back undoes.
    pub(super) fn jump(&mut self, go: impl FnOnce(&mut Rig)) {
        let before = self.visit();
        go(self.rig);
        if self.rig.target != before.0 {
            let Places { behind, ahead, .. } = &mut self.places;
            behind.drain(..(behind.len() + 1).saturating_sub(LONGEST_HISTORY));
            behind.push(before);
            ahead.clear();
        }
    }

    pub(super) fn use_places(&mut self, action: PlaceAction) {
        let (here, count) = (self.visit(), self.places.bookmarks.len());
        let Places { bookmarks, last_visited, behind, ahead } = &mut self.places;
        match action {
            PlaceAction::Add => self.add_bookmark(),
            PlaceAction::Rename(index, name) if index < count => bookmarks[index].name = name,
            PlaceAction::Remove(index) if index < count => drop(bookmarks.remove(index)),
            PlaceAction::Visit(index) if index < count => {
                *last_visited = Some(index);
                let camera = bookmarks[index].camera;
                self.jump(|rig| rig.stand_at(camera));
            }
            PlaceAction::VisitNext if count > 0 => {
                let next = last_visited.map_or(0, |last| (last + 1) % count);
                self.use_places(PlaceAction::Visit(next));
            }
            PlaceAction::Back | PlaceAction::Forward => {
                let (from, to) = if action == PlaceAction::Back { (behind, ahead) } else { (ahead, behind) };
                let Some((camera, selection)) = from.pop() else { return };
                to.push(here);
                self.rig.stand_at(camera);
                self.select(selection);
            }
            _ => {}
        }
    }

    fn add_bookmark(&mut self) {
        let middle = self.rig.target.centre.nanos.clamp(0, self.rig.trace.duration());
        let time =
            self.read().selection().map_or(middle..middle, |selection| selection.time(&self.rig.trace));
        let name = match self.read().selected_slice() {
            Some(id) => text::short_name(self.rig.trace.name(self.rig.trace.slice(id).label)),
            None => format!("Bookmark {}", self.places.bookmarks.len() + 1),
        };
        let bookmarks = &mut self.places.bookmarks;
        if bookmarks.iter().all(|known| (&known.time, known.camera) != (&time, self.rig.target)) {
            let at = bookmarks.partition_point(|earlier| earlier.time.start <= time.start);
            bookmarks.insert(at, Bookmark { name, time, camera: self.rig.target });
            self.places.last_visited = Some(at);
        }
    }
}
