//! The latest answer to a question that may change. A [`Job`] works it out, and the last one stands meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracescape_core::Progress;

use crate::job::{Job, Outcome};

pub struct Memo<Question, Answer> {
    running: Option<(Question, Job<Answer>)>,
    begun: Instant,
    answered: Option<(Question, Outcome<Answer>)>,
}

impl<Question, Answer> Default for Memo<Question, Answer> {
    fn default() -> Self {
        Self { running: None, begun: Instant::now(), answered: None }
    }
}

impl<Question: Clone + PartialEq, Answer: Send + 'static> Memo<Question, Answer> {
    /// Tells whether the [outcome](Self::outcome) is that of this question. Work on an earlier one is
    /// finished first, so that questions which never stop changing get answers too.
    pub fn ask(
        &mut self,
        question: &Question,
        patience: Duration,
        work: impl FnOnce(&Progress) -> anyhow::Result<Answer> + Send + 'static,
    ) -> bool {
        self.collect(Duration::ZERO);
        if !self.answers(question) && self.running.is_none() {
            self.begun = Instant::now();
            self.running = Some((question.clone(), Job::start(|reporter| work(&reporter.progress))));
            self.collect(patience);
        } else if patience == Duration::MAX {
            self.collect(patience);
        }
        self.answers(question)
    }

    /// Cancels the work on a question that is no longer wanted.
    pub fn cancel_unless(&mut self, is_wanted: impl FnOnce(&Question) -> bool) {
        self.running.take_if(|(question, _)| !is_wanted(question));
    }

    /// Since the latest work began.
    pub fn elapsed(&self) -> Duration {
        self.begun.elapsed()
    }

    pub fn answers(&self, question: &Question) -> bool {
        self.question() == Some(question)
    }

    /// That of the outcome.
    pub fn question(&self) -> Option<&Question> {
        Some(&self.answered.as_ref()?.0)
    }

    pub fn outcome(&self) -> Option<&Outcome<Answer>> {
        Some(&self.answered.as_ref()?.1)
    }

    /// None if the last work failed.
    pub fn latest(&self) -> Option<(&Question, &Answer)> {
        self.question().zip(self.answer())
    }

    pub fn answer(&self) -> Option<&Answer> {
        self.outcome()?.as_ref().ok()
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.running.as_ref().map_or(1.0, |(_, job)| job.progress().fraction())
    }

    fn collect(&mut self, patience: Duration) {
        if let Some(outcome) = self.running.as_ref().and_then(|(_, job)| job.outcome(patience)) {
            self.answered = self.running.take().map(|(question, _)| (question, outcome));
        }
    }
}

/// As a question, it equals only its own clones.
pub struct Same<T>(pub Arc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn work_that_panics_is_reported_and_not_begun_again() {
        let (mut memo, runs) = (Memo::<u8, u8>::default(), Arc::new(AtomicUsize::new(0)));
        for _ in 0..5 {
            let runs = runs.clone();
            assert!(memo.ask(&1, Duration::MAX, move |_| panic!("run {}", runs.fetch_add(1, Relaxed))));
        }
        assert_eq!(memo.outcome(), Some(&Err("This is a fault in Tracescape: run 0".to_owned())));
        assert!(memo.ask(&2, Duration::MAX, |_| Ok(7)));
        assert_eq!(memo.latest(), Some((&2, &7)));
    }
}
