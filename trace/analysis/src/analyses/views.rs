//! `analyze views`.

use std::path::PathBuf;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::{Error, Progress, Trace};

use crate::analysis::{Analysis, Problem, Subject};
use crate::report::Report;
use crate::sheet::Sheet;
use crate::views::{Catalogue, Cell, Column, Mark, Offer, Source, ViewData};

/// Of a view that the user did not ask for by its file.
const MAX_LINES: usize = 15;

#[derive(Serialize, BorshSerialize, BorshDeserialize)]
pub struct Answers {
    #[borsh(skip)]
    views: Vec<Answer>,
    #[serde(skip)]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Answer {
    title: String,
    kind: String,
    mark: Mark,
    groups: Vec<String>,
    measures: Vec<Column>,
    rows: Vec<Row>,
    #[serde(skip)]
    sheet: Sheet,
}

#[derive(Serialize)]
struct Row {
    group: Vec<serde_json::Value>,
    values: Vec<serde_json::Value>,
}

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct ViewsAnalysis {
    /// A file of views to answer in place of the built-in ones and the trace's own
    #[arg(long = "view", value_name = "FILE.ron")]
    #[borsh(skip)]
    pub views: Vec<PathBuf>,
}

impl Analysis for ViewsAnalysis {
    const NAME: &str = "views";
    const ABOUT: &str = "The data of the views that apply, or of those of --view";
    const STAYS_HERE: bool = true;

    type Answer = Answers;

    fn run(&self, Subject { scope, .. }: &Subject, progress: &Progress) -> Result<Answers, Error> {
        let users: Vec<Source> = self.views.iter().map(|path| Source::of_user(path)).collect();
        let Catalogue { offers, problems } = match users[..] {
            [] => Catalogue::of(&scope.trace, &[], progress)?,
            _ => Catalogue::offering(&scope.trace, &users, progress)?,
        };
        let (mut views, mut warnings) =
            (Vec::new(), Vec::from_iter(problems.into_iter().map(|(_, problem)| problem.message)));
        for offer @ Offer { view, lack, .. } in &offers {
            let title = format!("\"{}\"", view.title);
            match lack.as_ref().map_or_else(|| Ok(view.evaluate(scope, progress)), Err) {
                Ok(Ok(data)) => views.push(answer(offer, &data)),
                Ok(Err(error)) if users.is_empty() => warnings.push(format!("{title} is left out: {error}")),
                Ok(Err(error)) => return Err(Error::unusable(&title, error.to_string())),
                Err(lack) => warnings.push(format!("{title} does not apply: it needs {lack}")),
            }
        }
        Ok(Answers { views, warnings })
    }

    fn report(&self, Answers { views, .. }: &Answers, _: &Trace) -> Report {
        if views.is_empty() {
            return Report::default().line("No view applies.");
        }
        let most = if self.views.is_empty() { MAX_LINES } else { usize::MAX };
        views.iter().fold(Report::default(), |report, Answer { kind, title, sheet, .. }| {
            report.heading(format!("{kind}: {title}")).sheet(most, sheet)
        })
    }

    fn check(&self) -> Result<(), Problem> {
        self.views.iter().find_map(|path| Source::of_user(path).problem).map_or(Ok(()), Err)
    }

    fn warnings(answers: &Answers) -> Vec<String> {
        answers.warnings.clone()
    }
}

fn answer(offer: &Offer, data: &ViewData) -> Answer {
    let number = |value: &Option<f64>| match *value {
        Some(whole) if whole.fract() == 0.0 && whole.abs() < i64::MAX as f64 => (whole as i64).into(),
        other => other.into(),
    };
    let row = |cell: &Cell| Row {
        group: (0..data.axes.len())
            .map(|axis| data.tick(cell, axis))
            .map(|tick| tick.time.as_ref().map_or(tick.text.clone().into(), |bin| bin.start.into()))
            .collect(),
        values: cell.values.iter().map(number).collect(),
    };
    Answer {
        title: offer.view.title.clone(),
        kind: offer.kind.clone(),
        mark: data.mark,
        groups: data.axes.iter().map(|axis| axis.title.clone()).collect(),
        measures: data.columns.clone(),
        rows: data.cells.iter().map(row).collect(),
        sheet: data.sheet(),
    }
}
