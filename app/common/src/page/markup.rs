//! The parts of a page. `html!` escapes all that it is given, so a trace's text stays text.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use tracescape_analysis::dataflow::Finding;
use tracescape_analysis::report::{Part, Report};
use tracescape_core::text;

const SHOWN_ROWS: usize = 15;
/// Even a fault of ours could then load or run nothing.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub fn page(name: &str, summary: Markup, sections: &[(&str, Markup)]) -> Markup {
    let name = text::printable(name);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (name) " - Tracescape" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (name) }
                    nav { @for (nth, (title, _)) in sections.iter().enumerate() { a href={ "#part-" (nth) } { (title) } } }
                }
                (summary)
                @for (nth, (title, content)) in sections.iter().enumerate() {
                    section id={ "part-" (nth) } { h2 { (title) } (content) }
                }
                footer { "Made by Tracescape " (env!("CARGO_PKG_VERSION")) }
            }
        }
    }
}

pub fn figures(all: &[(&str, String)]) -> Markup {
    html! { dl { @for (what, value) in all { div { dt { (what) } dd { (text::printable(value)) } } } } }
}

pub fn picture(png: Option<&Vec<u8>>, what: &str) -> Markup {
    html! { @if let Some(png) = png { img alt=(what) src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) }; } }
}

pub fn notes(all: &[String]) -> Markup {
    html! { @for note in all { p.note { (sentence(note)) } } }
}

pub fn code(name: &str) -> Markup {
    html! { code { (text::printable(name)) } }
}

/// With its names, which stand between backticks, set apart.
fn sentence(words: &str) -> Markup {
    html! {
        @for (nth, part) in words.split('`').enumerate() {
            @if nth % 2 == 0 { (text::printable(part)) } @else { (code(&text::short_name(part))) }
        }
    }
}

pub fn finding(finding: &Finding, png: Option<&Vec<u8>>, quoted: &[(usize, String)]) -> Markup {
    let is_meant = |number: usize| finding.place.line == Some(number as u32);
    html! {
        article {
            h3 { (finding.title()) }
            p { (sentence(&finding.text)) "." }
            @for (title, words) in [("Evidence", &*finding.evidence), ("To try", finding.advice)] {
                @if !words.is_empty() { p.aside { b { (title) } (sentence(words)) "." } }
            }
            @if !quoted.is_empty() {
                pre { @for (number, line) in quoted {
                    span.meant[is_meant(*number)] { i { (number) } (text::printable(&line.replace('\t', "    "))) }
                } }
            }
            (picture(png, &finding.title()))
        }
    }
}

pub fn report(Report { parts }: &Report) -> Markup {
    html! {
        @for (nth, part) in parts.iter().enumerate() {
            @match part {
                Part::Heading(title) => h3 { (title) },
                Part::Line(words) | Part::Note(words) => p { (sentence(words)) },
                Part::Facts(rows) => table.facts { @for row in rows { tr { @for cell in row { td { (cell) } } } } },
                Part::Table { rows, figures } => (table(rows, figures, if let Some(Part::Rest(more)) = parts.get(nth + 1) { *more } else { 0 })),
                Part::Rest(_) => {},
            }
        }
    }
}

fn table(rows: &[Vec<String>], figures: &[bool], more: usize) -> Markup {
    let Some((titles, rows)) = rows.split_first() else { return html! {} };
    let more = more + rows.len().saturating_sub(SHOWN_ROWS);
    html! {
        div.wide { table {
            thead { tr { @for (at, title) in titles.iter().enumerate() { th.figure[figures[at]] { (title) } } } }
            tbody { @for row in rows.iter().take(SHOWN_ROWS) {
                tr { @for (at, cell) in row.iter().enumerate() { td.figure[figures[at]] { (cell) } } }
            } }
        } }
        @if more > 0 { p.more { "and " (text::count(more as u64)) " more" } }
    }
}
