//! The user's view files, which are read again as they are saved, and the view that is chosen.

use std::path::PathBuf;
use std::time::Duration;

use tracescape_analysis::views::{Catalogue, Provider, Source, ViewName};
use tracescape_common::origin::Origin;
use tracescape_common::watcher::{Stamps, Watcher};
use tracescape_scene::document::Document;

use crate::actions::ViewsAction;
use crate::insights::Insights;

#[derive(Default)]
pub struct ViewFiles {
    users: Vec<(PathBuf, Source, Watcher)>,
    /// Counts the changes of `users`.
    revision: u64,
    pub chosen: Option<ViewName>,
    /// The trace whose own views have been shown. A reload does not show them again.
    announced: Option<Origin>,
}

impl ViewFiles {
    /// Oldest first.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.users.iter().rev().map(|(path, ..)| path.clone()).collect()
    }

    pub fn act(&mut self, action: &ViewsAction) {
        match action {
            ViewsAction::Show(name) => return self.chosen = Some(name.clone()),
            ViewsAction::Use(path) | ViewsAction::Restore(path) => {
                let path = std::path::absolute(path).unwrap_or(path.clone());
                let watcher = Watcher::since(Stamps::of(std::slice::from_ref(&path)));
                self.users.retain(|(own, ..)| *own != path);
                self.users.insert(0, (path.clone(), Source::of_user(&path), watcher));
                self.chosen = Some(ViewName { provider: Provider::User(path), position: 0 });
            }
            ViewsAction::Forget(path) => self.users.retain(|(own, ..)| own != path),
        }
        self.revision += 1;
    }

    /// Keeps the document's catalogue current. True when that first turns out to have views of the trace's own.
    pub fn offer(&mut self, document: &Document, insights: &mut Insights) -> bool {
        for (_, source, _) in
            self.users.iter_mut().filter(|(.., watcher)| watcher.has_changed(Duration::ZERO))
        {
            (*source, self.revision) = (source.clone().read_again(), self.revision + 1);
        }
        let trace = document.trace.clone();
        // A growing trace is looked through again only when it has something of a new kind, and at its end.
        let state = document
            .is_live
            .then(|| trace.labels().len() + trace.tracks().len() + trace.flows().len().min(1));
        let users: Vec<Source> = self.users.iter().map(|(_, source, _)| source.clone()).collect();
        let work = move |progress: &_| Ok(Catalogue::of(&trace, &users, progress)?.into());
        insights.catalogue.ask(&(state, self.revision), Duration::ZERO, work);
        let Some((_, catalogue)) =
            insights.catalogue.latest().filter(|((_, revision), _)| *revision == self.revision)
        else {
            return false;
        };
        let is_own = |provider: &Provider| matches!(provider, Provider::Trace(_));
        let has_own = self.announced.replace(document.origin.clone()) != self.announced
            && (catalogue.offers.iter().any(|offer| offer.lack.is_none() && is_own(&offer.name.provider))
                || catalogue.problems.iter().any(|(provider, _)| is_own(provider)));
        self.chosen.take_if(|name| has_own && !matches!(name.provider, Provider::User(_)));
        has_own
    }
}
