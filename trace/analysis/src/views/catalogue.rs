//! Gathers the user's, the trace's and the built-in views, and finds those that apply.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use tracescape_core::model::internals;
use tracescape_core::{Error, Progress, Trace};

use super::format::{View, ViewFile};
use super::needs::Inspector;
use super::reading::LARGEST_FILE;
use crate::analysis::Problem;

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
    tracescape_core::text_file::read(path, LARGEST_FILE as u64 + 4)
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
        let embedded: Vec<Source> = internals::views(trace).take(MAX_EMBEDDED).enumerate().map(own).collect();
        let mut catalogue = Self::offering(trace, users.iter().chain(&embedded).chain(&*BUILT_IN), progress)?;
        if let count @ 1.. = internals::views(trace).len() - embedded.len() {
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
    use super::*;
    use crate::views::Mark;

    #[test]
    fn the_built_in_views_use_every_mark() {
        for mark in [Mark::Table, Mark::Stacked, Mark::Plot, Mark::HeatMap, Mark::Bundle] {
            assert!(BUILT_IN.iter().flat_map(|source| &source.views).any(|view| view.mark == mark));
        }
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
