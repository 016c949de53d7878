//! What the `tracescape` program embeds. It offers no interface to any other.

pub const DARK_THEME: &str = include_str!("../themes/dark.ron");
pub const LIGHT_THEME: &str = include_str!("../themes/light.ron");

/// The built-in view files by name, those for the most particular kinds of trace first.
pub const VIEWS: [(&str, &str); 5] = [
    ("skeleton.ron", include_str!("../views/skeleton.ron")),
    ("pytorch.ron", include_str!("../views/pytorch.ron")),
    ("mpi.ron", include_str!("../views/mpi.ron")),
    ("compiler.ron", include_str!("../views/compiler.ron")),
    ("any.ron", include_str!("../views/any.ron")),
];

/// Roboto's figures are tabular, so changing numbers stand still.
pub static REGULAR_FONT: &[u8] = damascene_fonts_roboto::ROBOTO_REGULAR;
pub static MEDIUM_FONT: &[u8] = damascene_fonts_roboto::ROBOTO_MEDIUM;

pub const ICON_PNG: &[u8] = include_bytes!("../icon.png");

/// Made with `TRACESCAPE_TRACE=assets/demo.tscape cnn --digits 768`, from the examples.
pub static DEMO_TRACE: &[u8] = include_bytes!("../demo.tscape");
