//! The dataflow graph as a picture: plain data, for the panel and for export alike.

mod export;
pub mod layers;
mod layout;

use std::collections::BTreeSet;

use ecolor::Color32;
use tracescape_analysis::dataflow::{Link, LinkKind, Outline, Part, PartKind};
use tracescape_core::text;

use crate::theme::Look;

pub use export::{EXTENSIONS, save};
pub use layout::{Diagram, HEAD, Node, Wire};

/// At first, regions are opened level by level while the picture has no more boxes than this.
const FIRST_NODES: usize = 30;

/// What is laid out.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Shown {
    #[arg(skip)]
    pub open: BTreeSet<usize>,
    /// Show transfers between host and GPU
    #[arg(long)]
    pub transfers: bool,
    /// Show where containers are made
    #[arg(long)]
    pub allocations: bool,
    /// Show each version of a container between the call that writes it and those that read it
    #[arg(long)]
    pub versions: bool,
    /// Leave out the dependences through scalars
    #[arg(long)]
    pub without_scalars: bool,
    /// Show where a call overwrites what another used
    #[arg(long)]
    pub anti_dependences: bool,
}

impl Shown {
    fn has_part(&self, part: &Part) -> bool {
        match part.kind {
            PartKind::Transfer => self.transfers,
            PartKind::Allocation => self.allocations,
            PartKind::Version => self.versions,
            _ => true,
        }
    }

    fn has_link(&self, link: &Link) -> bool {
        match link.kind {
            LinkKind::Anti => self.anti_dependences,
            LinkKind::Scalar => !self.without_scalars,
            _ => true,
        }
    }

    pub fn at_first(outline: &Outline) -> Self {
        let depths: Vec<usize> =
            (0..outline.parts.len()).map(|part| outline.ancestors(part).count()).collect();
        let usual = Self::default();
        let shown = outline.parts.iter().zip(&depths).filter(|(part, _)| usual.has_part(part));
        let boxes = |depth: usize| shown.clone().filter(|&(_, &own)| own <= depth).count();
        let deepest = (2..=depths.iter().copied().max().unwrap_or(0))
            .take_while(|&depth| boxes(depth) <= FIRST_NODES)
            .last()
            .unwrap_or(1);
        Self {
            open: regions(outline).filter(|&region| depths[region] < deepest).collect(),
            ..Self::default()
        }
    }
}

pub fn regions(outline: &Outline) -> impl Iterator<Item = usize> + '_ {
    (0..outline.parts.len()).filter(|&part| outline.parts[part].kind == PartKind::Region)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Colouring {
    /// As in the scene
    #[default]
    Name,
    Pattern,
    Backend,
    Time,
}

impl Colouring {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Name, "Name"), (Self::Pattern, "Pattern"), (Self::Backend, "Back end"), (Self::Time, "Time")];

    pub fn fill(self, look: Look, diagram: &Diagram, part: &Part) -> Color32 {
        match (self, part.kind) {
            (_, PartKind::Version) => look.theme().ground.0,
            (_, PartKind::Collective) => {
                look.theme().raised.0.lerp_to_gamma(look.theme().communication.0, 0.45)
            }
            (Self::Time, _) => look
                .theme()
                .magnitude(0.2 + 0.8 * (part.total_ns as f32 / diagram.longest_ns.max(1) as f32).sqrt()),
            (Self::Name, PartKind::Call | PartKind::Region) => look.colour_of(&part.name),
            (Self::Pattern, PartKind::Call) => look.colour_of(&part.pattern),
            (Self::Backend, PartKind::Call) => look.colour_of(&part.backend),
            _ => look.theme().raised.0,
        }
    }
}

/// Data is round, and code square.
pub fn corner_radius(part: &Part) -> f32 {
    if part.kind == PartKind::Version { 13.0 } else { 5.0 }
}

const LONGEST_TITLE: usize = 36;

/// A box's two lines.
pub fn captions(part: &Part) -> [String; 2] {
    let name = text::short_name(&part.name);
    let title =
        name.char_indices().nth(LONGEST_TITLE).map_or(name.clone(), |(cut, _)| format!("{}…", &name[..cut]));
    let kind = format!("{} {}", part.pattern, part.backend).trim().chars().take(LONGEST_TITLE).collect();
    let facts = [
        kind,
        if part.count > 1 { format!("×{}", text::count(part.count)) } else { String::new() },
        match [part.total_ns, part.submission_ns].map(|time| text::duration(time as f64)) {
            [kernel, submission] if part.submission_ns > 0 => format!("{kernel}, host {submission}"),
            [total, _] if part.total_ns > 0 => total,
            _ => String::new(),
        },
    ];
    [
        title,
        text::printable(&facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · ")),
    ]
}

#[cfg(test)]
mod tests;
