//! What a slice's colour says, and the legend for it.

use std::collections::BTreeMap;

use egui::Color32;
use serde::{Deserialize, Serialize};
use tracescape_analysis::filter::{Query, shared_argument};
use tracescape_analysis::logical::staging::LATENESS_SHADES;
use tracescape_analysis::marking::{BACKEND, DURATION_SHADES, SHORTEST_SHADE, Shading};
use tracescape_common::theme::Look;
use tracescape_core::{LabelId, Nanos, Role, Trace, Track, text};

/// Workspaces store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Colouring {
    #[default]
    Name,
    Category,
    Role,
    Device,
    Duration,
    Backend,
    /// These two are for logical time.
    #[value(skip)]
    Lateness,
    Differential,
}

impl Colouring {
    pub const ALL: [Self; 6] =
        [Self::Name, Self::Category, Self::Role, Self::Device, Self::Duration, Self::Backend];

    pub fn title(self) -> &'static str {
        ["Name", "Category", "Role", "Device", "Duration", "Back end", "Lateness", "Made here"][self as usize]
    }
}

/// One colour, and what it stands for.
#[derive(Clone, Debug)]
pub struct Shade {
    pub colour: Color32,
    /// Empty for one that the legend does not list.
    pub title: String,
    /// Finds its slices.
    pub query: String,
}

/// With its shades, unless those depend on what the slices turn out to have.
pub fn shading(trace: &Trace, colouring: Colouring, look: Look) -> (Shading, Vec<Shade>) {
    let by_label = |field: &str, values: Vec<String>| {
        let (shade_of, shades) = shades_of(&values, field, look);
        (Shading::Label(shade_of), shades)
    };
    match colouring {
        Colouring::Name => {
            let unlisted = |colour: Color32| Shade { colour, title: String::new(), query: String::new() };
            let shade_of = trace.labels().map(|label| look.shade_of(trace.name(label)) as u32).collect();
            (Shading::Label(shade_of), look.all_colours().map(unlisted).collect())
        }
        Colouring::Category => {
            by_label("cat", trace.labels().map(|label| trace.category(label).into()).collect())
        }
        Colouring::Role => by_role(trace, look),
        Colouring::Device => {
            let name = |track: &Track| trace.devices()[track.device()].name().to_owned();
            let names: Vec<String> = trace.tracks().iter().map(name).collect();
            let (shade_of, shades) = shades_of(&names, "device", look);
            (Shading::Track(shade_of), shades)
        }
        Colouring::Lateness => by_lateness(trace, "lateness", look),
        Colouring::Differential => by_lateness(trace, "differential", look),
        Colouring::Duration => {
            (Shading::Duration, (0..DURATION_SHADES).map(|nth| duration_shade(nth, look)).collect())
        }
        Colouring::Backend => {
            let of_label = |label: LabelId| shared_argument(trace, label, BACKEND).unwrap_or_default();
            let backends: Vec<String> = trace.labels().map(of_label).collect();
            match backends.iter().all(String::is_empty) {
                true => (Shading::OwnBackend(vec![String::new()]), Vec::new()),
                false => by_label("arg.backend", backends),
            }
        }
    }
}

/// One for each back end that the slices name.
pub fn backend_shades(met: &[String], look: Look) -> Vec<Shade> {
    let (shade_of, shades) = shades_of(met, "arg.backend", look);
    shade_of.into_iter().map(|shade| shades[shade as usize].clone()).collect()
}

/// Busy, communicating and idle look as they do in the overview. What has no state recedes.
fn by_role(trace: &Trace, look: Look) -> (Shading, Vec<Shade>) {
    let theme = look.theme();
    let grey = |share: f32| theme.line.0.lerp_to_gamma(theme.faint_text.0, share);
    let is_drawn =
        |label: &LabelId| tracescape_analysis::communication::message_bytes(trace, *label).is_none();
    let is_used = |role: Role| trace.labels().filter(is_drawn).any(|label| trace.role(label) == role);
    let shade = |role: Role| Shade {
        colour: match role {
            Role::Launch => theme.magnitude(1.0),
            Role::Communication => theme.communication.0,
            Role::Transfer => theme.heat(1.0),
            Role::Wait => grey(0.75),
            Role::Annotation => theme.heat(0.0),
            Role::Echo => grey(0.15).lerp_to_gamma(theme.heat(0.4), 0.25),
            Role::Scaffolding => grey(0.15),
            Role::Sample => theme.magnitude(1.0 / 3.0),
            _ => theme.magnitude(2.0 / 3.0),
        },
        title: if is_used(role) { role.to_string() } else { String::new() },
        query: format!("role={role}"),
    };
    (
        Shading::Label(trace.labels().map(|label| trace.role(label) as u32).collect()),
        Role::ALL.map(shade).into(),
    )
}

/// Of a staged trace, whose labels say where their shades begin. The last shade is for the names of clusters.
fn by_lateness(trace: &Trace, key: &str, look: Look) -> (Shading, Vec<Shade>) {
    let number = |label: LabelId, key: &str| shared_argument(trace, label, key)?.parse::<Nanos>().ok();
    let width = trace.labels().find_map(|label| number(label, "shade")).unwrap_or(1).max(1);
    let shade = |nth: Nanos| Shade {
        colour: look.theme().lateness(nth as f32 / (LATENESS_SHADES - 1) as f32),
        title: match nth {
            0 if width == 1 => "nothing is late".to_owned(),
            _ if width == 1 => String::new(),
            0 => format!("under {} late", text::time(width)),
            _ if nth + 1 == LATENESS_SHADES => format!("{} or more", text::time(nth * width)),
            _ => text::time(nth * width),
        },
        query: format!("arg.{key}={}", nth * width),
    };
    let plain = Shade { colour: look.theme().raised.0, title: String::new(), query: String::new() };
    let shade_of = |label: LabelId| {
        number(label, key).map_or(LATENESS_SHADES, |late| (late / width).clamp(0, LATENESS_SHADES - 1)) as u32
    };
    (
        Shading::Label(trace.labels().map(shade_of).collect()),
        (0..LATENESS_SHADES).map(shade).chain([plain]).collect(),
    )
}

fn duration_shade(nth: u32, look: Look) -> Shade {
    let bound = |nth: u32| SHORTEST_SHADE * 10_i64.pow(nth);
    let (title, query) = match nth {
        0 => (format!("under {}", text::duration(bound(0) as f64)), Query::lasting(&(0..bound(0)))),
        _ if nth == DURATION_SHADES - 1 => ("1 s or more".to_owned(), "dur>=1s".to_owned()),
        _ => (text::duration(bound(nth - 1) as f64), Query::lasting(&(bound(nth - 1)..bound(nth)))),
    };
    Shade { colour: look.theme().heat(nth as f32 / (DURATION_SHADES - 1) as f32), title, query }
}

/// One shade for each distinct value, in their order, and as unlike as that many can be. An empty value is grey.
fn shades_of(values: &[String], field: &str, look: Look) -> (Vec<u32>, Vec<Shade>) {
    let mut places: BTreeMap<&str, u32> = values.iter().map(|value| (value.as_str(), 0)).collect();
    places.values_mut().zip(0..).for_each(|(place, nth)| *place = nth);
    let count = places.keys().filter(|value| !value.is_empty()).count();
    let mut colours =
        look.distinct_colours(count.min(look.all_colours().count())).collect::<Vec<_>>().into_iter().cycle();
    let shade = |value: &&str| match *value {
        "" => Shade {
            colour: look.theme().line.0.lerp_to_gamma(look.theme().faint_text.0, 0.45),
            title: "none".to_owned(),
            query: format!("-{field}~."),
        },
        value => Shade {
            colour: colours.next().unwrap_or_default(),
            title: text::printable(value),
            query: Query::exactly(field, value),
        },
    };
    let shades = places.keys().map(shade).collect();
    (values.iter().map(|value| places[value.as_str()]).collect(), shades)
}
