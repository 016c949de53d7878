//! The scene without a window. Those that look at pixels need an adapter, and fail without one.

mod filtering;
mod interaction;
mod logical;
mod promises;
mod scale;
mod workspace;

use std::sync::{Arc, LazyLock};

use bevy_egui::egui::{Color32, Pos2};
use glam::dvec3;
use tracescape_shaders::Gpu;
use tracescape_trace::{Generator, Layer, Nanos, Progress, SliceId, Trace, TrackId};

use super::{Document, Origin, Painted, Quality, ScenePainter, ViewAction, Viewer, VisibleSet};
use crate::theme::Look;

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap());

const SIZE: [u32; 2] = [1000, 600];
const DAY: Nanos = 86_400_000_000_000;

/// Each slice as its thread, start, length and name.
fn trace_of(slices: impl IntoIterator<Item = (u32, Nanos, Nanos, &'static str)>) -> Trace {
    let event = |(tid, start, length, name)| {
        format!(r#"{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{start}e-3,"dur":{length}e-3}}"#)
    };
    let text = slices.into_iter().map(event).collect::<Vec<_>>().join("\n");
    tracescape_trace::read(text.as_bytes(), "test", &Progress::default()).unwrap()
}

fn generated(slices: u64, tracks: u32) -> Trace {
    let mut generator = Generator::new(slices);
    generator.tracks = tracks;
    generator.trace(&Progress::default()).unwrap()
}

fn viewer_of(trace: Trace) -> Viewer {
    Viewer::new(Arc::new(trace), Look::default(), SIZE, 1.0)
}

fn act(viewer: &mut Viewer, actions: impl IntoIterator<Item = ViewAction>) {
    actions.into_iter().for_each(|action| viewer.apply(action));
    viewer.arrive();
}

fn slice_id(track: usize, depth: u32, index: usize) -> SliceId {
    SliceId::new(TrackId::new(track), Layer::Depth(depth), index)
}

/// On the face that looks at the viewer: `height` goes from 0 at its foot to 1 at its top.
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
    viewer: Viewer,
    painter: ScenePainter,
}

struct Picture {
    painted: Painted,
    pixels: Vec<Color32>,
}

impl Studio {
    fn new(trace: Trace) -> Self {
        let document =
            Document::new(&GPU, Origin::Demo, trace, Look::default(), &Progress::default()).unwrap();
        let viewer = Viewer::new(document.trace.clone(), Look::default(), SIZE, 1.0);
        Self { document, viewer, painter: ScenePainter::new(&GPU, u64::MAX) }
    }

    fn paint(&mut self, quality: Quality) -> Picture {
        let painted = self.painter.paint(&mut self.document, &mut self.viewer, quality).unwrap();
        let bytes = GPU.read_texture(self.painter.picture()).unwrap();
        Picture {
            painted,
            pixels: bytes.chunks(4).map(|pixel| Color32::from_rgb(pixel[0], pixel[1], pixel[2])).collect(),
        }
    }

    fn picture(&mut self, actions: impl IntoIterator<Item = ViewAction>) -> Picture {
        act(&mut self.viewer, actions);
        self.paint(Quality::STILL)
    }

    /// Centres the view on `time`.
    fn look_at(&mut self, time: Nanos, span: Nanos) -> Picture {
        let start = (time - span / 2).max(0);
        self.viewer.show_time(start..start + span);
        self.picture([])
    }
}

impl Picture {
    fn at(&self, point: Pos2) -> Color32 {
        self.pixels[point.y as usize * SIZE[0] as usize + point.x as usize]
    }

    fn point(&self, track: usize, depth: u32, time: Nanos, height: f64) -> Pos2 {
        screen_point(
            &self.painted.visible,
            track,
            depth,
            self.painted.visible.projection.axis.x(time),
            height,
        )
    }

    fn around(&self, point: Pos2, radius: i32) -> impl Iterator<Item = Color32> {
        let offsets = (-radius..=radius).flat_map(move |x| (-radius..=radius).map(move |y| (x, y)));
        offsets.map(move |(x, y)| self.at(point + bevy_egui::egui::vec2(x as f32, y as f32)))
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
