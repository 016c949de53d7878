//! Gathers the user's, the trace's and the built-in views, and finds those that apply.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use tracescape_trace::workbench::views::{self, Inspector, LARGEST_FILE, View, ViewFile};
use tracescape_trace::{Error, Progress, Trace};

const MAX_EMBEDDED: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provider {
    User(PathBuf),
    /// Each with its file's position.
    Trace(usize),
    BuiltIn(usize),
}

/// It outlasts an edit of the view, and another trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ViewName {
    pub provider: Provider,
    pub position: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// With the file, and the line and column if there are any.
    pub message: String,
    pub excerpt: String,
}

/// A view file as it last made sense, and what is wrong with it now.
#[derive(Clone)]
pub struct Source {
    pub provider: Provider,
    pub problem: Option<Problem>,
    name: String,
    kind: String,
    views: Vec<Arc<View>>,
}

pub struct Offer {
    pub name: ViewName,
    pub kind: String,
    pub view: Arc<View>,
    /// What it needs and the trace has not. Such a built-in view is not offered.
    pub lack: Option<String>,
}

#[derive(Default)]
pub struct Catalogue {
    pub offers: Vec<Offer>,
    pub problems: Vec<(Provider, Problem)>,
}

static BUILT_IN: LazyLock<Vec<Source>> = LazyLock::new(|| {
    let source = |(at, (name, text))| Source::new(Provider::BuiltIn(at), name).having(text);
    tracescape_assets::VIEWS.into_iter().enumerate().map(source).collect()
});

/// Enough of it to tell that it is too long.
pub fn read_text(path: &Path) -> io::Result<String> {
    crate::text_file::read(path, LARGEST_FILE as u64 + 4)
}

impl Source {
    fn new(provider: Provider, name: &str) -> Self {
        Self { provider, problem: None, name: name.to_owned(), kind: String::new(), views: Vec::new() }
    }

    pub fn of_user(path: &Path) -> Self {
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        Self::new(Provider::User(path.to_owned()), &name).read_again()
    }

    pub fn read_again(self) -> Self {
        let Provider::User(path) = &self.provider else { return self };
        match read_text(path) {
            Ok(text) => self.having(&text),
            Err(error) => {
                let message = format!("{}: cannot be read: {error}", self.name);
                Self { problem: Some(Problem { message, excerpt: String::new() }), ..self }
            }
        }
    }

    fn having(self, text: &str) -> Self {
        match ViewFile::parse(text) {
            Ok(ViewFile { kind, views }) => {
                let kind = match self.provider {
                    _ if kind.is_empty() => self.name.clone(),
                    Provider::User(_) => format!("{kind} ({})", self.name),
                    _ => kind,
                };
                Self { problem: None, kind, views: views.into_iter().map(Arc::new).collect(), ..self }
            }
            Err(error) => {
                let message = format!("{}:{error}", self.name);
                Self { problem: Some(Problem { message, excerpt: error.excerpt }), ..self }
            }
        }
    }
}

impl Catalogue {
    /// The user's views come first, and then the trace's own.
    pub fn of(trace: &Arc<Trace>, users: &[Source], progress: &Progress) -> Result<Self, Error> {
        let own = |(at, text)| Source::new(Provider::Trace(at), "The trace's views").having(text);
        let embedded: Vec<Source> = views::embedded(trace).take(MAX_EMBEDDED).enumerate().map(own).collect();
        let mut catalogue = Self::offering(trace, users.iter().chain(&embedded).chain(&*BUILT_IN), progress)?;
        if let count @ 1.. = views::embedded(trace).len() - embedded.len() {
            let message = format!("Of the trace's view files, {MAX_EMBEDDED} are read and {count} are not");
            catalogue
                .problems
                .push((Provider::Trace(MAX_EMBEDDED), Problem { message, excerpt: String::new() }));
        }
        Ok(catalogue)
    }

    pub fn offering<'a>(
        trace: &Arc<Trace>,
        sources: impl IntoIterator<Item = &'a Source>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (mut inspector, mut catalogue) = (Inspector::new(trace.clone()), Self::default());
        for Source { provider, problem, kind, views, .. } in sources {
            catalogue.problems.extend(problem.clone().map(|problem| (provider.clone(), problem)));
            for (position, view) in views.iter().enumerate() {
                let lack = inspector.lack(view, progress)?;
                if lack.is_none() || !matches!(provider, Provider::BuiltIn(_)) {
                    let name = ViewName { provider: provider.clone(), position };
                    catalogue.offers.push(Offer { name, kind: kind.clone(), view: view.clone(), lack });
                }
            }
        }
        Ok(catalogue)
    }

    /// That view, or another of its file, or else the first that applies.
    pub fn nearest(&self, wanted: Option<&ViewName>) -> Option<&Offer> {
        let find = |is_it: &dyn Fn(&Offer) -> bool| self.offers.iter().find(|offer| is_it(offer));
        find(&|offer| Some(&offer.name) == wanted)
            .or_else(|| find(&|offer| wanted.is_some_and(|name| name.provider == offer.name.provider)))
            .or_else(|| find(&|offer| offer.lack.is_none()))
    }
}

#[cfg(test)]
mod tests {
    use tracescape_trace::workbench::Scope;
    use tracescape_trace::workbench::views::Mark;

    use super::*;

    fn read(bytes: &[u8]) -> Arc<Trace> {
        tracescape_trace::read(bytes, "sample", &Progress::default()).unwrap().into()
    }

    /// The kinds of its views, and the rows of the one with that title.
    fn offered(trace: &Arc<Trace>, title: &str) -> (Vec<String>, Vec<String>) {
        let catalogue = Catalogue::of(trace, &[], &Progress::default()).unwrap();
        assert_eq!(catalogue.problems, []);
        let mut kinds: Vec<String> = catalogue.offers.iter().map(|offer| offer.kind.clone()).collect();
        kinds.dedup();
        let mut rows = Vec::new();
        for Offer { view, .. } in &catalogue.offers {
            let data = view.evaluate(&Scope::whole(trace.clone()), &Progress::default()).unwrap();
            assert!(!data.cells.is_empty(), "{}", view.title);
            let row = |row: &Vec<crate::sheet::Value>| {
                row.iter().map(|value| value.text()).collect::<Vec<_>>().join(", ")
            };
            rows.extend(crate::views::sheet(&data).rows.iter().filter(|_| view.title == title).map(row));
        }
        (kinds, rows)
    }

    #[test]
    fn the_built_in_views_use_every_mark_and_each_kind_of_trace_gets_its_own() {
        for mark in [Mark::Table, Mark::Stacked, Mark::Plot, Mark::HeatMap, Mark::Bundle] {
            assert!(BUILT_IN.iter().flat_map(|source| &source.views).any(|view| view.mark == mark));
        }
        let (kinds, rows) = offered(&read(tracescape_assets::DEMO_TRACE), "Data passed between calls");
        assert!(kinds == ["Skeleton program", "Any trace"] && rows.len() > 20);

        let build = br#"{"ph":"X","name":"Frontend","tid":1,"ts":0,"dur":100}
            {"ph":"X","name":"Source","tid":1,"ts":0,"dur":90,"args":{"detail":"/usr/bin/../lib/../include/regex"}}
            {"ph":"X","name":"Source","tid":1,"ts":5,"dur":30,"args":{"detail":"map"}}
            {"ph":"X","name":"Total Source","tid":2,"ts":0,"dur":90}"#;
        let (kinds, rows) = offered(&read(build), "Slowest headers");
        assert_eq!(kinds, ["Compiler", "Any trace"]);
        assert_eq!(rows, ["/usr/include/regex, 90 µs, 60 µs, 1", "map, 30 µs, 30 µs, 1"]);

        let training = br#"{"ph":"X","name":"aten::mm","cat":"cpu_op","pid":1,"ts":0,"dur":9}
            {"ph":"X","name":"cudaLaunchKernel","cat":"cuda_runtime","pid":1,"ts":1,"dur":2}
            {"ph":"X","name":"gemm","cat":"kernel","pid":2,"ts":20,"dur":7}
            {"ph":"s","id":1,"pid":1,"ts":1}
            {"ph":"f","id":1,"pid":2,"ts":20,"bp":"e"}"#;
        let (kinds, rows) = offered(&read(training), "Kernels and who launched them");
        assert!(kinds == ["PyTorch", "Any trace"] && rows == ["gemm, aten::mm, 7 µs, 1, 7 µs"]);

        let ranks = br#"{"ph":"M","name":"process_name","pid":1,"args":{"name":"rank 0"}}
            {"ph":"M","name":"process_name","pid":2,"args":{"name":"rank 1"}}
            {"ph":"X","name":"MPI_Send","pid":1,"ts":5,"dur":1,"args":{"bytes":2048}}
            {"ph":"X","name":"MPI_Recv","pid":2,"ts":0,"dur":9}
            {"ph":"s","id":1,"pid":1,"ts":5}
            {"ph":"f","id":1,"pid":2,"ts":8,"bp":"e"}"#;
        let (kinds, rows) = offered(&read(ranks), "Communication matrix");
        assert!(kinds == ["MPI", "Any trace"] && rows == ["rank 0, rank 1, 1, 2 KiB, 3 µs"], "{rows:?}");
    }

    #[test]
    fn a_file_that_goes_wrong_keeps_its_last_good_views() {
        let good = r#"Views(version: 1, views: [(title: "a", group: [Name], measure: [Time], mark: Table)])"#;
        let source =
            Source::new(Provider::Trace(0), "own.ron").having(good).having(&good.replace("Time", "Tim"));
        assert!(
            source.views.len() == 1 && source.problem.clone().unwrap().message.starts_with("own.ron:1:65: ")
        );
        assert_eq!(source.having(good).problem, None);
    }
}
