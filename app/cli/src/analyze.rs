//! `analyze`, whose kinds and their flags come from the list of analyses.

use std::io::{self, Write};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use tracescape_analysis::analyses::ANALYSES;
use tracescape_analysis::analysis::{Problem, Subject};
use tracescape_analysis::command::{Entry, Form};
use tracescape_formats::Opener;

use crate::options::{Input, Narrowing, bad_usage};
use crate::terminal;

#[derive(Args)]
pub struct Analyze {
    #[arg(value_parser = kinds())]
    kind: &'static Entry,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[arg(long, conflicts_with = "json", help = format!("Print CSV, not a table. Only for {}", having_csv()))]
    csv: bool,
    #[command(flatten)]
    flags: OwnFlags,
}

fn kinds() -> impl TypedValueParser<Value = &'static Entry> {
    let names = PossibleValuesParser::new(
        ANALYSES.iter().map(|entry| PossibleValue::new(entry.name).help(entry.about)),
    );
    names.try_map(|name| ANALYSES.iter().find(|entry| entry.name == name).ok_or("there is no such analysis"))
}

fn named(entries: impl Iterator<Item = &'static Entry>) -> String {
    entries.map(|entry| format!("`analyze {}`", entry.name)).collect::<Vec<_>>().join(" and ")
}

fn having_csv() -> String {
    named(ANALYSES.iter().filter(|entry| entry.has_csv))
}

fn flags_of(entry: &Entry) -> Vec<clap::Arg> {
    (entry.augment)(Command::new(entry.name)).get_arguments().cloned().collect()
}

/// Several analyses may share a flag.
fn takers(flag: &clap::Arg) -> impl Iterator<Item = &'static Entry> {
    ANALYSES.iter().filter(|entry| flags_of(entry).contains(flag))
}

/// Those of all analyses.
struct OwnFlags(ArgMatches);

impl Args for OwnFlags {
    fn augment_args(mut command: Command) -> Command {
        for flag in ANALYSES.iter().flat_map(flags_of) {
            if command.get_arguments().all(|known| *known != flag) {
                let help = format!(
                    "{}. Only for {}",
                    flag.get_help().cloned().unwrap_or_default(),
                    named(takers(&flag))
                );
                command = command.arg(flag.help(help));
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for OwnFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl Analyze {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        self.check_usage();
        let question = (self.kind.parse)(&self.flags.0)?;
        if let Err(Problem { message, excerpt }) = question.check() {
            excerpt.lines().for_each(|line| _ = writeln!(io::stderr(), "    {line}"));
            anyhow::bail!(message);
        }
        let subject = Subject::new(self.narrowing.scope(terminal::read(&self.input.origin(), opener)?)?);
        let (subject, warnings) =
            terminal::with_progress(|progress| subject.prepared(self.kind.needs, progress))?;
        warnings.iter().for_each(|warning| terminal::warn(warning));
        let form = if self.json {
            Form::Json
        } else if self.csv {
            Form::Csv
        } else {
            Form::Table
        };
        let reply = terminal::with_progress(|progress| question.ask(&subject, form, progress))?;
        reply.warnings.iter().for_each(|warning| terminal::warn(warning));
        terminal::print(reply.write)
    }

    fn check_usage(&self) {
        self.narrowing.range.check();
        if self.csv && !self.kind.has_csv {
            bad_usage(&format!("--csv is only for {}", having_csv()));
        }
        let is_given = |flag: &clap::Arg| {
            self.flags.0.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        if let Some(flag) = ANALYSES
            .iter()
            .flat_map(flags_of)
            .find(|flag| is_given(flag) && !flags_of(self.kind).contains(flag))
        {
            bad_usage(&format!(
                "--{} goes with {}",
                flag.get_long().unwrap_or_default(),
                named(takers(&flag))
            ));
        }
    }
}
