//! What is searched for.

use std::sync::Arc;

use tracescape_analysis::filter::{Matcher, Query, QueryError};
use tracescape_core::Trace;

#[derive(Clone, Debug, Default)]
pub struct Search {
    /// As typed. While it has an error, the last good one stays in force.
    pub text: String,
    pub error: Option<QueryError>,
    pub in_force: String,
    pub query: Query,
    /// Narrows what the scene marks, but not what the panels analyse.
    pub spotlight: String,
    /// What the panels analyse, and what the scene marks.
    pub filter: Arc<Matcher>,
    pub marked: Arc<Matcher>,
    /// What the filter does not keep is hidden, not dimmed.
    pub hides: bool,
}

impl Search {
    pub fn finding(&self, trace: &Trace, text: String) -> Self {
        match Query::parse(&text) {
            Ok(query) => {
                Self { in_force: text.clone(), text, query, hides: self.hides, ..Self::default() }.of(trace)
            }
            Err(error) => Self { text, error: Some(error), ..self.clone() },
        }
    }

    pub fn spotlighting(&self, trace: &Trace, spotlight: String) -> Self {
        let marked = match Query::parse(&spotlight).ok().filter(|more| !more.is_empty()) {
            Some(more) => Arc::new(Matcher::new(trace, &more.and(&self.query))),
            None => self.filter.clone(),
        };
        Self { spotlight, marked, ..self.clone() }
    }

    /// The same search of another trace.
    pub fn of(&self, trace: &Trace) -> Self {
        let filter = match self.query.is_empty() {
            true => self.filter.clone(),
            false => Arc::new(Matcher::new(trace, &self.query)),
        };
        Self { filter, ..self.clone() }.spotlighting(trace, self.spotlight.clone())
    }

    pub fn is_on(&self) -> bool {
        !self.marked.is_everything()
    }

    /// The filter, while it hides anything.
    pub fn hiding(&self) -> Option<Arc<Matcher>> {
        (self.hides && !self.filter.is_everything()).then(|| self.filter.clone())
    }
}
