//! The scene without a window. Those that look at pixels need an adapter, and fail without one.

mod filtering;
mod first_view;
mod flying;
mod interaction;
mod logical;
mod promises;
mod relief;
mod scale;

use std::sync::{Arc, LazyLock};

use egui::{Color32, Pos2, pos2, vec2};
use glam::dvec3;
use tracescape_common::origin::Origin;
use tracescape_common::theme::Look;
use tracescape_core::{Layer, Nanos, Progress, SliceId, Trace, TrackId};
use tracescape_formats::Generator;
use tracescape_shaders::{Gpu, MAX_VISIBLE_TILES};

use crate::document::Document;
use crate::layers::Pick;
use crate::painter::{Painted, Quality, ScenePainter};
use crate::projection::{FOOTER, Room};
use crate::styled::Styled;
use crate::view::{View, ViewAction};
use crate::visible::VisibleSet;

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap());

const SIZE: [u32; 2] = [1000, 600];
const ROOM: Room = Room { pixels: SIZE, pixels_per_point: 1.0 };
const DAY: Nanos = 86_400_000_000_000;

fn read(text: &str) -> Trace {
    tracescape_formats::read(text.as_bytes(), "test", &Progress::default()).unwrap()
}

/// Each slice as its thread, start, length and name.
fn trace_of(slices: impl IntoIterator<Item = (u32, Nanos, Nanos, &'static str)>) -> Trace {
    let event = |(tid, start, length, name)| {
        format!(r#"{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{start}e-3,"dur":{length}e-3}}"#)
    };
    read(&slices.into_iter().map(event).collect::<Vec<_>>().join("\n"))
}

fn generated(slices: u64, tracks: u32) -> Trace {
    let mut generator = Generator::new(slices);
    generator.tracks = tracks;
    generator.trace(&Progress::default()).unwrap()
}

fn view_of(trace: Trace) -> View {
    View::new(Arc::new(trace), Look::default(), ROOM)
}

fn act(view: &mut View, actions: impl IntoIterator<Item = ViewAction>) {
    actions.into_iter().for_each(|action| view.edit().apply(action));
    view.edit().arrive();
}

fn slice_id(track: usize, depth: u32, index: usize) -> SliceId {
    SliceId::new(TrackId::new(track), Layer::Depth(depth), index)
}

/// On the face that looks at the view: `height` goes from 0 at its foot to 1 at its top.
fn screen_point(visible: &VisibleSet, track: usize, depth: u32, x: f64, height: f64) -> Pos2 {
    let lane = visible.lane_of(TrackId::new(track), Layer::Depth(depth)).unwrap();
    let size = lane.max - lane.min;
    let point = match visible.projection.is_flat() {
        true => dvec3(x, 0.0, lane.max.z - height * size.z),
        false => dvec3(x, lane.min.y + height * size.y, lane.max.z),
    };
    visible.projection.project(point).unwrap()
}

struct Studio {
    document: Document,
    styled: Styled,
    view: View,
    painter: ScenePainter,
}

struct Picture {
    painted: Painted,
    pixels: Vec<Color32>,
}

impl Studio {
    fn new(trace: Trace) -> Self {
        let document = Document::new(Origin::Demo(Default::default()), trace, &Progress::default()).unwrap();
        let view = View::new(document.trace.clone(), Look::default(), ROOM);
        Self::with(document, view)
    }

    fn with(document: Document, view: View) -> Self {
        let styled = Styled::new(&GPU, &document.trace, Look::default(), &Progress::default()).unwrap();
        Self { document, styled, view, painter: ScenePainter::new(&GPU, u64::MAX) }
    }

    /// What a click at each of these points would be on.
    fn picks(&self, picture: &Picture, points: impl Iterator<Item = Pos2>) -> Vec<(Pos2, Pick)> {
        let pick = |at| self.painter.layers().pick(at, self.view.read(), &picture.painted.visible);
        points.filter_map(|at| Some((at, pick(at)?))).collect()
    }

    fn paint(&mut self, quality: Quality) -> Picture {
        let painted =
            self.painter.paint(&self.document, &mut self.styled, &mut self.view.edit(), quality).unwrap();
        let bytes = GPU.read_texture(self.painter.picture()).unwrap();
        Picture {
            painted,
            pixels: bytes.chunks(4).map(|pixel| Color32::from_rgb(pixel[0], pixel[1], pixel[2])).collect(),
        }
    }

    fn picture(&mut self, actions: impl IntoIterator<Item = ViewAction>) -> Picture {
        act(&mut self.view, actions);
        self.paint(Quality::STILL)
    }

    /// Centres the view on `time`.
    fn look_at(&mut self, time: Nanos, span: Nanos) -> Picture {
        let start = (time - span / 2).max(0);
        self.view.rig.show_time(start..start + span);
        self.picture([])
    }
}

impl Picture {
    fn at(&self, point: Pos2) -> Color32 {
        self.pixels[point.y as usize * SIZE[0] as usize + point.x as usize]
    }

    fn point(&self, track: usize, depth: u32, time: Nanos, height: f64) -> Pos2 {
        let visible = &self.painted.visible;
        screen_point(visible, track, depth, visible.projection.axis.x(time), height)
    }

    fn around(&self, point: Pos2, radius: i32) -> impl Iterator<Item = Color32> {
        let offsets = (-radius..=radius).flat_map(move |x| (-radius..=radius).map(move |y| (x, y)));
        offsets.map(move |(x, y)| self.at(point + egui::vec2(x as f32, y as f32)))
    }
}

fn channels(colour: Color32) -> glam::Vec3 {
    glam::vec3(colour.r().into(), colour.g().into(), colour.b().into())
}

/// How far a pixel has gone from `ground` towards `colour`.
fn ink(pixel: Color32, ground: Color32, colour: Color32) -> f32 {
    let full = channels(colour) - channels(ground);
    (channels(pixel) - channels(ground)).dot(full) / full.length_squared()
}

fn is_like(a: Color32, b: Color32) -> bool {
    channels(a).distance(channels(b)) < 12.0
}
