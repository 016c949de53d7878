//! Figures as Markdown and plots, and their place in the manual.

pub mod manual;
pub mod plot;
pub mod table;
pub mod text;

use std::fmt::Display;

use anyhow::Result;

use self::plot::Plot;
use crate::machine::Machine;

/// What one part has to say.
#[derive(Default)]
pub struct Section {
    blocks: Vec<String>,
    /// SVG, by its path from the manual's page.
    images: Vec<(String, String)>,
}

impl Section {
    pub fn measured_on(machine: &Machine) -> Self {
        Self::default().with(format!("Measured on {machine}."))
    }

    /// Adds a paragraph or a table.
    pub fn with(mut self, block: impl Display) -> Self {
        self.blocks.push(block.to_string());
        self
    }

    pub fn with_plot(mut self, name: &str, plot: &Plot) -> Result<Self> {
        let path = format!("images/scale-{name}.svg");
        self.blocks.push(format!("![{} against trace length]({path})", plot.title));
        self.images.push((path, plot.svg()?));
        Ok(self)
    }

    pub fn markdown(&self) -> String {
        self.blocks.join("\n\n")
    }
}
