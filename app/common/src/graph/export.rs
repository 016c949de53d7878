//! The diagram as SVG, and as DOT for Graphviz to lay out itself.

use std::io::{self, Write};
use std::path::Path;

use ecolor::Color32;
use quick_xml::escape::escape;
use tracescape_analysis::dataflow::{LinkKind, Outline, PartKind};
use tracescape_core::text;

use super::layout::{Diagram, HEAD, Wire};
use super::{Colouring, captions, corner_radius};
use crate::theme::{Look, ink_on};

pub const EXTENSIONS: &[&str] = &["svg", "dot"];
const BORDER: f32 = 16.0;

/// As DOT if the path says so, or else as SVG.
pub fn save(
    path: &Path,
    outline: &Outline,
    diagram: &Diagram,
    colouring: Colouring,
    look: Look,
) -> Result<(), tracescape_core::Error> {
    let export = Export { outline, diagram, colouring, look };
    let is_dot = text::has_extension(path, &["dot"]);
    tracescape_core::write_whole(path, |out| if is_dot { export.dot(out) } else { export.svg(out) })
}

struct Export<'a> {
    outline: &'a Outline,
    diagram: &'a Diagram,
    colouring: Colouring,
    look: Look,
}

fn hex(colour: Color32) -> String {
    format!("#{:02x}{:02x}{:02x}", colour.r(), colour.g(), colour.b())
}

fn container_names(wire: &Wire) -> String {
    text::printable(&Vec::from_iter(wire.containers.iter().cloned()).join(", "))
}

/// DOT gives a backslash, a quote and an ampersand meanings of their own.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

impl Export<'_> {
    fn svg(&self, out: &mut dyn Write) -> io::Result<()> {
        let (theme, [width, height]) =
            (self.look.theme(), [self.diagram.size.x, self.diagram.size.y].map(|side| side + 2.0 * BORDER));
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" font-family="Roboto, Arial, sans-serif">"#
        )?;
        writeln!(
            out,
            r#"<rect width="100%" height="100%" fill="{}"/><g transform="translate({BORDER} {BORDER})">"#,
            hex(theme.ground.0)
        )?;
        self.boxes(out, true)?;
        for wire in &self.diagram.wires {
            let (colour, (width, dashes)) =
                (hex(if wire.is_carried { theme.warning.0 } else { theme.faint_text.0 }), wire.line());
            let curves = wire.curves().map(|[a, b, c, d]| {
                format!(
                    "M{:.1} {:.1}C{:.1} {:.1} {:.1} {:.1} {:.1} {:.1}",
                    a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y
                )
            });
            let dashes = dashes.map_or("none".to_owned(), |[dash, gap]| format!("{dash} {gap}"));
            let names = container_names(wire);
            writeln!(
                out,
                r#"<path d="{}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"><title>{}</title></path>"#,
                curves.collect::<String>(),
                escape(names)
            )?;
            let corners = wire.arrowhead().map(|corner| format!("{:.1},{:.1}", corner.x, corner.y));
            writeln!(out, r#"<polygon points="{}" fill="{colour}"/>"#, corners.join(" "))?;
        }
        self.boxes(out, false)?;
        writeln!(out, "</g></svg>")
    }

    fn boxes(&self, out: &mut dyn Write, are_open: bool) -> io::Result<()> {
        let theme = self.look.theme();
        for node in self.diagram.nodes.iter().filter(|node| node.is_open == are_open) {
            let (part, rect) = (&self.outline.parts[node.part], node.rect);
            let fill =
                if are_open { theme.floor.0 } else { self.colouring.fill(self.look, self.diagram, part) };
            let ([title, facts], ink) = (captions(part).map(escape), hex(ink_on(fill)));
            let (x, y, width, height) = (rect.left(), rect.top(), rect.width(), rect.height());
            writeln!(
                out,
                r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{}" fill="{}" stroke="{}"/>"#,
                corner_radius(part),
                hex(fill),
                hex(theme.line.0)
            )?;
            let left = x + 8.0;
            let next = if are_open { r#"dx="8""#.to_owned() } else { format!(r#"x="{left:.1}" dy="14""#) };
            writeln!(
                out,
                r#"<text x="{left:.1}" y="{:.1}" fill="{ink}" font-size="12.5" font-weight="500">{title}<tspan {next} font-size="10.5" font-weight="400" opacity="0.75">{facts}</tspan></text>"#,
                y + HEAD - 6.5
            )?;
        }
        Ok(())
    }

    fn dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "digraph dataflow {{\nnode [shape=box, style=\"rounded,filled\", fontname=Helvetica];"
        )?;
        let mut open = Vec::new();
        for node in &self.diagram.nodes {
            let part = &self.outline.parts[node.part];
            while open.pop_if(|region| Some(*region) != part.parent).is_some() {
                writeln!(out, "}}")?;
            }
            let [title, facts] = captions(part).map(|line| quoted(&line));
            let fill = self.colouring.fill(self.look, self.diagram, part);
            if node.is_open {
                open.push(node.part);
                writeln!(out, "subgraph cluster_{} {{\nlabel=\"{title}\\n{facts}\";", node.part)?;
            } else {
                writeln!(
                    out,
                    "n{} [label=\"{title}\\n{facts}\", fillcolor=\"{}\", fontcolor=\"{}\"{}];",
                    node.part,
                    hex(fill),
                    hex(ink_on(fill)),
                    if part.kind == PartKind::Version { ", shape=ellipse" } else { "" }
                )?;
            }
        }
        write!(out, "{}", "}\n".repeat(open.len()))?;
        for wire in &self.diagram.wires {
            let style = match wire.kind {
                LinkKind::Elementwise => "bold",
                LinkKind::Random => "solid",
                LinkKind::Scalar => "dashed",
                LinkKind::Anti => "dotted",
            };
            let names = quoted(&container_names(wire));
            writeln!(
                out,
                "n{} -> n{} [label=\"{names}\", style={style}, constraint={}];",
                wire.from, wire.to, !wire.is_carried
            )?;
        }
        for node in self.diagram.nodes.iter().filter(|node| node.feeds_itself) {
            writeln!(out, "n{0} -> n{0};", node.part)?;
        }
        writeln!(out, "}}")
    }
}
