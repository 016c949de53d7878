//! An arrow or a trail among the things in the scene.

use egui::Color32;
use glam::DVec3;

const HEAD: f32 = 7.0;
const GLOW: f32 = 7.0;
const THINNEST: f32 = 1.0;

/// Sizes are in points of the screen.
#[derive(Clone, Copy)]
pub struct Ribbon {
    pub ends: [DVec3; 2],
    /// Of its way, from 0 to 1.
    pub part: [f32; 2],
    /// With a head it is an arc, and with none a straight line.
    pub head: f32,
    pub width: f32,
    pub glow: f32,
    pub colour: Color32,
}

impl Ribbon {
    pub fn arrow(ends: [DVec3; 2], width: f32, colour: Color32) -> Self {
        Self { ends, part: [0.0, 1.0], head: HEAD + width, width, glow: 0.0, colour }
    }

    /// A lit stretch of a trail.
    pub fn trail(ends: [DVec3; 2], width: f32, colour: Color32) -> Self {
        Self { head: 0.0, ..Self::arrow(ends, width, colour).lit() }
    }

    pub fn lit(self) -> Self {
        Self { glow: GLOW, ..self }
    }

    pub(super) fn for_gpu(self) -> tracescape_shaders::Ribbon {
        tracescape_shaders::Ribbon {
            ends: self.ends.map(|end| end.as_vec3().to_array()),
            part: self.part,
            arch: f32::from(u8::from(self.head > 0.0)),
            width: self.width,
            head: self.head,
            glow: self.glow,
            colour: self.colour.to_array(),
        }
    }
}

/// A quarter of the `most` is half as wide.
pub(super) fn width_for(amount: u64, most: u64, widest: f32) -> f32 {
    (widest * (amount as f32 / most.max(1) as f32).sqrt()).max(THINNEST)
}
