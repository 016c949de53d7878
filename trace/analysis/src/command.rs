//! An analysis of any type, as a command line sees it.

use std::io::{self, Write};

use clap::{ArgMatches, Command};
use tracescape_core::{Error, Progress, wire};

use crate::analysis::{Analysis, Needs, Problem, Subject};
use crate::report::write_json;

pub struct Entry {
    pub name: &'static str,
    pub about: &'static str,
    pub needs: Needs,
    pub has_csv: bool,
    /// Adds its flags.
    pub augment: fn(Command) -> Command,
    pub parse: fn(&ArgMatches) -> Result<Box<dyn Question>, clap::Error>,
    pub(crate) serve: Serve,
}

/// From packed options to the packed answer.
type Serve = fn(&Subject, &[u8], &Progress) -> Result<Vec<u8>, Error>;

impl Entry {
    pub const fn of<A: Analysis>() -> Self {
        Self {
            name: A::NAME,
            about: A::ABOUT,
            needs: A::NEEDS,
            has_csv: A::CSV.is_some(),
            augment: A::augment_args,
            parse: |matches| Ok(Box::new(A::from_arg_matches(matches)?)),
            serve: |subject, options, progress| {
                wire::pack(&subject.answer(&wire::unpack::<A>(options)?, progress)?)
            },
        }
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    Table,
    Json,
    /// An analysis without it gives its table.
    Csv,
}

/// An analysis with its options.
pub trait Question {
    fn check(&self) -> Result<(), Problem>;

    fn ask(&self, subject: &Subject, form: Form, progress: &Progress) -> Result<Reply, Error>;
}

type Writer = dyn FnOnce(&mut dyn Write) -> io::Result<()>;

pub struct Reply {
    pub warnings: Vec<String>,
    pub write: Box<Writer>,
}

impl<A: Analysis> Question for A {
    fn check(&self) -> Result<(), Problem> {
        Analysis::check(self)
    }

    fn ask(&self, subject: &Subject, form: Form, progress: &Progress) -> Result<Reply, Error> {
        let (answer, analysis, trace) =
            (subject.answer(self, progress)?, self.clone(), subject.scope.trace.clone());
        let warnings = A::warnings(&answer);
        let write = move |out: &mut dyn Write| match (form, A::CSV) {
            (Form::Json, _) => write_json(&*answer, out),
            (Form::Csv, Some(sheet_of)) => {
                let sheet = sheet_of(&answer, &trace);
                sheet.write_csv(0..sheet.rows.len(), out)
            }
            _ => out.write_all(analysis.report(&answer, &trace).text().as_bytes()),
        };
        Ok(Reply { warnings, write: Box::new(write) })
    }
}
