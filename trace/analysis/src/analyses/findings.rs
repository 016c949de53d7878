//! `analyze findings`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Needs, Subject};
use crate::dataflow::{self, Finding, Findings};
use crate::report::Report;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct FindingsAnalysis;

impl Analysis for FindingsAnalysis {
    const NAME: &str = "findings";
    const ABOUT: &str = "What is worth attention, most costly first";
    const NEEDS: Needs = Needs::TimelineOrDataflow;

    type Answer = Findings;

    fn run(&self, Subject { scope, dataflow, .. }: &Subject, progress: &Progress) -> Result<Findings, Error> {
        let (trace, time) = (&*scope.trace, &scope.time);
        let of_dataflow = dataflow.as_ref().map_or_else(Vec::new, |graph| {
            let (fusion, transfers) =
                (dataflow::fusion(trace, graph, time), dataflow::transfers(graph, time));
            dataflow::findings(trace, graph, &fusion, &transfers, time).findings
        });
        crate::findings::findings(scope, of_dataflow, progress)
    }

    fn warnings(answer: &Findings) -> Vec<String> {
        Vec::from_iter(answer.note.clone())
    }

    fn report(&self, Findings { findings, note }: &Findings, _: &Trace) -> Report {
        if findings.is_empty() {
            return Report::default().line(if note.is_some() {
                "No findings."
            } else {
                "No findings: nothing stands out."
            });
        }
        let told = |report: Report, finding: &Finding| {
            let report = report
                .heading(format!("{}, {}", finding.kind, text::time(finding.cost_ns)))
                .line(format!("  {}.", finding.text));
            let more = [("Evidence", finding.evidence.as_str()), ("To try", finding.advice)]
                .into_iter()
                .filter(|(_, words)| !words.is_empty());
            more.fold(report, |report, (title, words)| report.line(format!("  {title}: {words}.")))
        };
        findings
            .iter()
            .take(Findings::FIRST)
            .fold(Report::default(), told)
            .rest(findings.len().saturating_sub(Findings::FIRST))
    }
}
