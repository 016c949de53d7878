//! One run, or two, as a page to send. It is one file, runs no script, and loads nothing.

mod markup;

use std::path::Path;
use std::sync::Arc;

use maud::{Markup, html};
use tracescape_analysis::analyses::causes::CausesAnalysis;
use tracescape_analysis::analyses::efficiency::EfficiencyAnalysis;
use tracescape_analysis::analyses::findings::FindingsAnalysis;
use tracescape_analysis::analyses::fusion::FusionAnalysis;
use tracescape_analysis::analyses::gpu::GpuAnalysis;
use tracescape_analysis::analyses::profile::ProfileAnalysis;
use tracescape_analysis::analyses::steps::StepsAnalysis;
use tracescape_analysis::analyses::transfers::TransfersAnalysis;
use tracescape_analysis::analysis::{Analysis, Subject};
use tracescape_analysis::dataflow::Finding;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::summary::summarise;
use tracescape_analysis::{calls, communication};
use tracescape_core::sampled;
use tracescape_core::{Progress, Trace, paging, text};

use crate::origin::Origin;
use crate::sources::{Places, Source};

/// Before a finding's line, and after it.
const QUOTED_LINES: usize = 3;

/// Gives PNG files: of the whole run, and then of each finding.
pub type Draw<'a> = &'a dyn Fn(&Arc<Trace>, &[Finding], &Progress) -> anyhow::Result<Vec<Vec<u8>>>;

pub struct Page<'a> {
    pub run: (&'a Origin, Arc<Trace>),
    pub second: Option<(&'a Origin, Arc<Trace>)>,
    pub draw: Option<Draw<'a>>,
    /// Set if it is to quote source code, with the folder that the user chose for that.
    pub sources: Option<Option<&'a Path>>,
}

impl Page<'_> {
    pub fn save(&self, path: &Path, progress: &Progress) -> anyhow::Result<()> {
        let page = self.markup(progress)?;
        [&self.run].into_iter().chain(&self.second).try_for_each(|run| paging::check(&run.1))?;
        Ok(tracescape_core::write_whole(path, |out| out.write_all(page.0.as_bytes()))?)
    }

    fn markup(&self, progress: &Progress) -> anyhow::Result<Markup> {
        let (origin, trace) = &self.run;
        let subject = &Subject::whole(trace.clone(), progress)?;
        let found = trace.has_timeline().then(|| subject.answer(&FindingsAnalysis, progress)).transpose()?;
        let drawn = self.draw.zip(found.as_ref()).map(|(draw, found)| draw(trace, &found.findings, progress));
        let pictures = drawn.transpose()?.unwrap_or_default();

        let mut sections = Vec::new();
        if let Some(found) = found {
            let cards = html! {
                @for (nth, finding) in found.findings.iter().enumerate() {
                    (markup::finding(finding, pictures.get(nth + 1), &self.quoted(finding)))
                }
                @if found.findings.is_empty() && found.note.is_none() { p { "Nothing stands out." } }
                (markup::notes(found.note.as_slice()))
            };
            sections.push(("Findings", cards));
        }
        if let Some((name, second)) = &self.second {
            let later = calls::profile(&Scope::whole(second.clone()), progress)?;
            let comparison = calls::compare(&*subject.answer(&ProfileAnalysis, progress)?, &later);
            let tables = html! {
                p { "A is " (markup::code(&origin.name())) ", and B is " (markup::code(&name.name())) "." }
                (markup::notes(second.warnings()))
                (markup::report(&comparison.report()))
            };
            sections.push(("The two runs", tables));
        }
        sections.extend(tables(subject, progress));
        progress.advance(0)?;
        let summary = html! { (markup::figures(&figures(trace))) (markup::notes(trace.warnings())) (markup::picture(pictures.first(), "The whole run")) };
        Ok(markup::page(&origin.name(), summary, &sections))
    }

    /// The lines around the finding's, with their numbers.
    fn quoted(&self, finding: &Finding) -> Vec<(usize, String)> {
        let ((origin, trace), place) = (&self.run, &finding.place);
        let (Some(folder), Some(file), Some(line)) = (self.sources, &place.file, place.line) else {
            return Vec::new();
        };
        let arguments = trace.arguments(&trace.slice(finding.example));
        let hash = arguments.iter().find(|(key, _)| key == "sha256").map_or("", |(_, hash)| hash);
        let source = Source::find(trace, file, hash, &Places { folder, traces: origin.absolute().files() });
        let text = source.text.filter(|_| !source.differs).unwrap_or_default();
        let near = (1_usize..)
            .zip(text.lines())
            .filter(|(number, _)| number.abs_diff(line as usize) <= QUOTED_LINES);
        near.map(|(number, words)| (number, words.to_owned())).collect()
    }
}

fn figures(trace: &Trace) -> Vec<(&'static str, String)> {
    let summary = summarise(trace);
    let counts = [
        ("slices", summary.slices),
        ("unfinished", summary.unfinished),
        ("tracks", summary.tracks.len() as u64),
        ("flows", summary.flows),
        ("samples", summary.samples),
        ("counter samples", summary.counter_samples),
    ];
    let counts = counts.into_iter().filter(|own| own.1 > 0).map(|(noun, count)| (noun, text::count(count)));
    let duration = trace.has_timeline().then(|| ("duration", text::time(trace.duration())));
    duration.into_iter().chain(counts).chain([("format", summary.format)]).collect()
}

/// Those that suit the run.
fn tables(subject: &Subject, progress: &Progress) -> Vec<(&'static str, Markup)> {
    /// One that is refused says why in its place.
    fn table<A: Analysis>(analysis: A, subject: &Subject, progress: &Progress) -> Markup {
        match subject.answer(&analysis, progress) {
            Ok(answer) => html! {
                (markup::report(&analysis.report(&answer, &subject.scope.trace)))
                (markup::notes(&A::warnings(&answer)))
            },
            Err(error) => markup::notes(&[error.to_string()]),
        }
    }
    let trace = &subject.scope.trace;
    let mut tables = vec![(
        if sampled::is_all(trace) { "Most samples" } else { "Most time" },
        table(ProfileAnalysis, subject, progress),
    )];
    if communication::has_ranks(trace) {
        tables.push(("Efficiency", table(EfficiencyAnalysis, subject, progress)));
        tables.push(("Causes of waiting", table(CausesAnalysis, subject, progress)));
    }
    if tracescape_analysis::dataflow::call_count(trace) > 0 {
        tables.push(("Transfers", table(TransfersAnalysis, subject, progress)));
        tables.push(("Fusion", table(FusionAnalysis, subject, progress)));
    } else if trace.has_timeline() && trace.labels().any(|label| trace.is_on_gpu(label)) {
        tables.push(("GPUs", table(GpuAnalysis, subject, progress)));
        tables.push(("Steps", table(StepsAnalysis { between: None }, subject, progress)));
    }
    tables.retain(|(_, markup)| !markup.0.is_empty());
    tables
}
