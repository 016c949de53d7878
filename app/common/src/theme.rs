//! Every colour, for the scene and the panels alike.

use std::cmp::Reverse;
use std::sync::LazyLock;

use ecolor::Color32;
use palette::{FromColor, Oklch, Srgb};
use serde::{Deserialize, Serialize};

/// They stand side by side in most MPI traces, so they must not share a colour by chance.
const MPI_CALLS: [&str; 10] = [
    "MPI_Send",
    "MPI_Recv",
    "MPI_Allreduce",
    "MPI_Isend",
    "MPI_Irecv",
    "MPI_Waitall",
    "MPI_Wait",
    "MPI_Barrier",
    "MPI_Bcast",
    "MPI_Sendrecv",
];

/// More hues of one lightness are too alike.
const LEADING: usize = 10;

/// The user's choice of colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    pub light: bool,
    pub colour_blind: bool,
    /// The hashes of a trace's names with the most time, each with its colour's position.
    #[serde(skip)]
    leading: [Option<(u32, u8)>; LEADING],
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(from = "(f32, f32, f32)")]
pub struct Colour(pub Color32);

impl From<(f32, f32, f32)> for Colour {
    fn from((lightness, chroma, hue): (f32, f32, f32)) -> Self {
        let Srgb { red, green, blue, .. } =
            Srgb::from_color(Oklch::new(lightness, chroma, hue)).into_format();
        Self(Color32::from_rgb(red, green, blue))
    }
}

#[derive(Debug, Deserialize)]
pub struct Theme {
    pub ground: Colour,
    /// The plate that the 3D scene stands on.
    pub floor: Colour,
    /// The horizon, and what is far.
    pub haze: Colour,
    /// How dark shadows are, from 0 to 1.
    pub shadow: f32,
    pub panel: Colour,
    pub raised: Colour,
    pub line: Colour,
    pub text: Colour,
    pub faint_text: Colour,
    /// The selection and search hits.
    pub accent: Colour,
    pub outlier: Colour,
    pub warning: Colour,
    pub plot: Colour,
    /// Beside the ramp, which stands for work.
    pub communication: Colour,
    ramp: Vec<Colour>,
    heat: Vec<Colour>,
    lateness: Vec<Colour>,
    /// Less, the same, more.
    change: [Colour; 3],
    /// From far below the usual to far above it.
    relief: [Colour; 7],
    spectrum: Vec<Colour>,
    colour_blind: Vec<Colour>,
}

static THEMES: LazyLock<[Theme; 2]> = LazyLock::new(|| {
    [tracescape_assets::DARK_THEME, tracescape_assets::LIGHT_THEME]
        .map(|text| ron::from_str(text).expect("the built-in themes parse"))
});

impl Theme {
    /// A change from -1 to 1.
    pub fn change(&self, change: f32) -> Color32 {
        self.change[1].0.lerp_to_gamma(self.change[if change < 0.0 { 0 } else { 2 }].0, change.abs().min(1.0))
    }

    /// A magnitude from 0 to 1.
    pub fn magnitude(&self, value: f32) -> Color32 {
        along(&self.ramp, value)
    }

    /// From -1 to 1, and calm at 0.
    pub fn relief(&self, shade: f32) -> Color32 {
        along(&self.relief, (shade + 1.0) / 2.0)
    }

    pub fn relief_ramp(&self) -> [Color32; 7] {
        self.relief.map(|colour| colour.0)
    }

    /// Calm for what is on time.
    pub fn lateness(&self, value: f32) -> Color32 {
        along(&self.lateness, value)
    }

    /// A magnitude, for what must show even when it is least.
    pub fn heat(&self, value: f32) -> Color32 {
        along(&self.heat, value)
    }
}

fn along(ramp: &[Colour], value: f32) -> Color32 {
    let position = value.clamp(0.0, 0.9999) * (ramp.len() - 1) as f32;
    ramp[position as usize].0.lerp_to_gamma(ramp[position as usize + 1].0, position.fract())
}

impl Look {
    pub fn new(light: bool, colour_blind: bool) -> Self {
        Self { light, colour_blind, leading: Default::default() }
    }

    /// The first of these names get colours as far apart as can be, each as near to its own as that allows.
    pub fn led_by<'a>(self, names: impl Iterator<Item = &'a str>) -> Self {
        let (plain, count) = (Self::new(self.light, self.colour_blind), self.palette().len());
        let apart = |a: usize, b: usize| a.abs_diff(b).min(count - a.abs_diff(b));
        let (mut look, mut taken) = (plain, Vec::new());
        for (entry, name) in look.leading.iter_mut().zip(names).take(count) {
            let room = |shade: usize| taken.iter().map(|&other| apart(shade, other)).min();
            let best =
                (0..count).min_by_key(|&shade| (Reverse(room(shade)), apart(shade, plain.shade_of(name))));
            *entry = best.map(|shade| (crc32fast::hash(name.as_bytes()), shade as u8));
            taken.extend(best);
        }
        look
    }

    pub fn theme(self) -> &'static Theme {
        &THEMES[usize::from(self.light)]
    }

    fn palette(self) -> &'static [Colour] {
        if self.colour_blind { &self.theme().colour_blind } else { &self.theme().spectrum }
    }

    /// But for the leading names, it depends on the text alone.
    pub fn colour_of(self, name: &str) -> Color32 {
        self.palette()[self.shade_of(name)].0
    }

    /// The position of a name's colour among [all](Self::all_colours).
    pub fn shade_of(self, name: &str) -> usize {
        let hash = crc32fast::hash(name.as_bytes());
        let leading = self.leading.iter().flatten().find(|own| own.0 == hash).map(|own| own.1.into());
        // Five apart, the neighbours in that list are far apart in hue.
        let reserved = MPI_CALLS.iter().position(|&call| call == name).map(|nth| 5 * nth);
        leading.or(reserved).unwrap_or(hash as usize) % self.palette().len()
    }

    pub fn all_colours(self) -> impl Iterator<Item = Color32> {
        self.palette().iter().map(|colour| colour.0)
    }

    /// As far apart in hue as that many can be.
    pub fn distinct_colours(self, count: usize) -> impl Iterator<Item = Color32> {
        (0..count).map(move |nth| self.palette()[nth * self.palette().len() / count].0)
    }
}

/// Text on a slice of this colour.
pub fn ink_on(fill: Color32) -> Color32 {
    if fill.intensity() > 0.45 { Color32::from_rgb(14, 16, 22) } else { Color32::from_gray(240) }
}

pub fn rgb(colour: Color32) -> [u8; 3] {
    [colour.r(), colour.g(), colour.b()]
}

#[cfg(test)]
mod tests {
    use glam::{Mat3, Vec3};
    use palette::color_difference::EuclideanDistance;
    use palette::{LinSrgb, Oklab};

    use super::*;

    /// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
    const VISIONS: [(&str, [[f32; 3]; 3]); 4] = [
        ("normal", [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
        ("protanopia", [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]),
        ("deuteranopia", [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]),
        ("tritanopia", [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]]),
    ];

    #[test]
    fn the_colour_blind_palette_stays_distinct_for_each_kind_of_dichromat() {
        for (light, (vision, rows)) in
            [false, true].into_iter().flat_map(|light| VISIONS.map(|vision| (light, vision)))
        {
            let look = Look::new(light, true);
            let seen = |colour: &Colour| {
                let linear: [f32; 3] = Srgb::from(rgb(colour.0)).into_linear().into();
                let shifted = Mat3::from_cols_array_2d(&rows).transpose() * Vec3::from(linear);
                Oklab::from_color(LinSrgb::from(shifted.clamp(Vec3::ZERO, Vec3::ONE).to_array()))
            };
            let colours: Vec<Oklab> = look.palette().iter().chain([&look.theme().ground]).map(seen).collect();
            for (index, a) in colours.iter().enumerate() {
                for (other, b) in colours[..index].iter().enumerate() {
                    assert!(
                        a.distance(*b) > 0.06,
                        "{vision}, light {light}: {other} and {index} are {} apart",
                        a.distance(*b)
                    );
                }
            }
        }
    }
}
