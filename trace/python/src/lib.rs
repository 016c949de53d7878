//! The native half of the Python module. `tracescape/__init__.py` is what users see.

mod table;
mod work;

use std::path::PathBuf;

use clap::ValueEnum;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use tracescape_analysis::analyses::ANALYSES;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls::{compare, profile};
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::command::{Entry, Form};
use tracescape_analysis::corrections::{Corrections, saved_rules};
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::report::write_json;
use tracescape_analysis::summary::summarise;
use tracescape_core::{Error, Nanos, Progress, paging, text};
use tracescape_formats::{Opened, Opener};
use tracescape_sql::SqlError;

use table::Table;
use work::interruptibly;

pyo3::create_exception!(
    tracescape,
    TraceError,
    PyException,
    "A trace cannot be read, or a question about it fails."
);
pyo3::create_exception!(
    tracescape,
    QueryError,
    TraceError,
    "A query is at fault. Its message points at the place."
);

fn failed(error: Error) -> PyErr {
    TraceError::new_err(error.to_string())
}

fn wrong(what: &str, cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("{what}: {cause}"))
}

/// From, to, and a filter.
type Narrowing = (Nanos, Option<Nanos>, String);

#[pyclass(frozen, module = "tracescape._tracescape")]
struct Trace {
    whole: Subject,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Trace {
    #[new]
    fn new(
        py: Python,
        paths: Vec<PathBuf>,
        memory: String,
        uses_cache: bool,
        time_unit: Option<String>,
        rules: Vec<String>,
        clocks: String,
    ) -> PyResult<Self> {
        let mut warnings = Vec::new();
        let mut roles = saved_rules(|warning| warnings.push(warning));
        for rule in rules {
            roles.push(rule.parse().map_err(|cause| wrong("roles", cause))?);
        }
        let clocks = ClockMode::from_str(&clocks, false)
            .map_err(|_| wrong("clocks", "expected aligned or recorded"))?;
        let mut opener = Opener {
            memory: Some(text::parse_memory(&memory).map_err(|cause| wrong("memory", cause))?),
            folder: Opener::usual_folder(),
            uses_cache,
            time_unit: time_unit
                .map(|unit| unit.parse())
                .transpose()
                .map_err(|cause| wrong("time_unit", cause))?,
            ..Opener::default()
        };
        tracescape_remote::correct(&mut opener, &Corrections { roles, clocks });
        interruptibly(py, move |progress| {
            let Opened { trace, to_cache } =
                tracescape_remote::open(&opener, &paths, None, progress).map_err(failed)?;
            warnings.extend([trace.warnings(), &paging::faults(&trace)].concat());
            let uncached = to_cache.and_then(|entry| entry.write(&trace, progress).err());
            warnings.extend(uncached.map(|error| format!("The trace is not cached: {error}")));
            Ok(Self { whole: Subject::new(Scope::whole(trace.into())), warnings })
        })
    }

    #[getter]
    fn start_ns(&self) -> Nanos {
        self.whole.scope.trace.start_ns()
    }

    fn info(&self, py: Python) -> PyResult<Vec<u8>> {
        let trace = self.whole.scope.trace.clone();
        interruptibly(py, move |_| json(&trace, |out| write_json(&summarise(&trace), out)))
    }

    fn sql(&self, py: Python, sql: String) -> PyResult<Table> {
        let trace = self.whole.scope.trace.clone();
        interruptibly(py, move |progress| {
            let mut batches = Vec::new();
            let mut keep = |batch| {
                batches.push(batch);
                Ok(())
            };
            match tracescape_sql::run(&trace, &sql, None, progress, &mut keep) {
                Ok(()) => Ok(Table(batches)),
                Err(SqlError::Mistake(mistake)) => Err(QueryError::new_err(mistake.pointed(&sql))),
                Err(SqlError::Failed(error)) => Err(failed(error)),
            }
        })
    }

    /// Gives its JSON and its warnings. `flags` are those of its command.
    fn analyze(
        &self,
        py: Python,
        name: &str,
        flags: Vec<String>,
        narrowing: Narrowing,
    ) -> PyResult<(Vec<u8>, Vec<String>)> {
        let entry: &Entry = ANALYSES.iter().find(|entry| entry.name == name).ok_or_else(|| {
            wrong(
                name,
                format!(
                    "there is no such analysis. There are: {}",
                    Vec::from_iter(ANALYSES.iter().map(|own| own.name)).join(", ")
                ),
            )
        })?;
        let whole = self.whole.clone();
        interruptibly(py, move |progress| {
            let command =
                (entry.augment)(clap::Command::new(entry.name).no_binary_name(true).disable_help_flag(true));
            let question = command.try_get_matches_from(flags).and_then(|matches| (entry.parse)(&matches));
            let first_line = |error: clap::Error| {
                error.to_string().lines().next().unwrap_or_default().replace("error: ", "")
            };
            let question = question.map_err(|error| wrong(entry.name, first_line(error)))?;
            question.check().map_err(|problem| wrong(entry.name, problem.message))?;
            let subject = Subject { scope: narrowed(&whole.scope, &narrowing, progress)?, ..whole };
            let (subject, mut warnings) = subject.prepared(entry.needs, progress).map_err(failed)?;
            let reply = question.ask(&subject, Form::Json, progress).map_err(failed)?;
            warnings.extend(reply.warnings);
            Ok((json(&subject.scope.trace, reply.write)?, warnings))
        })
    }

    fn diff(&self, py: Python, later: &Self, narrowing: Narrowing) -> PyResult<Vec<u8>> {
        let [a, b] = [self, later].map(|own| own.whole.scope.clone());
        interruptibly(py, move |progress| {
            let of =
                |whole: &Scope| profile(&narrowed(whole, &narrowing, progress)?, progress).map_err(failed);
            let comparison = compare(&of(&a)?, &of(&b)?);
            json(&a.trace, |out| write_json(&comparison, out))
        })
    }
}

fn narrowed(whole: &Scope, (from, to, filter): &Narrowing, progress: &Progress) -> PyResult<Scope> {
    let query = Query::parse(filter).map_err(|error| QueryError::new_err(format!("filter: {error}")))?;
    tracescape_sql::answer_terms(&whole.trace, &query, progress).map_err(failed)?;
    let time = if whole.trace.has_timeline() { *from..to.unwrap_or(Nanos::MAX) } else { 0..1 };
    Ok(whole.clone().within(time).matching(&query))
}

/// Unless the result may lack a part of the trace.
fn json(
    trace: &tracescape_core::Trace,
    write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
) -> PyResult<Vec<u8>> {
    let mut text = Vec::new();
    paging::check(trace)
        .and_then(|()| write(&mut text))
        .map_err(|cause| TraceError::new_err(cause.to_string()))?;
    Ok(text)
}

#[pyfunction]
fn analyses() -> Vec<(&'static str, &'static str)> {
    ANALYSES.iter().map(|entry| (entry.name, entry.about)).collect()
}

#[pyfunction]
fn parse_time(time: &str) -> PyResult<Nanos> {
    text::parse_time(time).map_err(|cause| wrong(time, cause))
}

#[pymodule]
fn _tracescape(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("TraceError", module.py().get_type::<TraceError>())?;
    module.add("QueryError", module.py().get_type::<QueryError>())?;
    module.add_class::<Trace>()?;
    module.add_class::<Table>()?;
    module.add_function(wrap_pyfunction!(analyses, module)?)?;
    module.add_function(wrap_pyfunction!(parse_time, module)?)
}
