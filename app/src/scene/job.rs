//! Work that may take longer than a frame: it runs on a thread, and its last answer stands meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tracescape_trace::Progress;

/// A quick answer is worth this wait: it spares a frame without one.
pub const MOMENT: Duration = Duration::from_millis(3);

/// Between frames that only show progress. Drawing without one would take cores from the work itself.
pub const PROGRESS_PAUSE: Duration = Duration::from_millis(120);

pub const FAILED: &str = "It could not be worked out, through a fault in Tracescape";

static FAILURES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Why work has panicked since the last asking.
pub fn take_failures() -> Vec<String> {
    FAILURES.lock().map(|mut failures| std::mem::take(&mut *failures)).unwrap_or_default()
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

pub struct Job<Question, Answer> {
    running: Option<Running<Question, Answer>>,
    answered: Option<(Question, Answer)>,
    /// The work on it panicked, and would again.
    failed: Option<Question>,
}

struct Running<Question, Answer> {
    question: Question,
    progress: Arc<Progress>,
    answer: Mutex<Receiver<Answer>>,
}

impl<Question, Answer> Drop for Running<Question, Answer> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl<Question, Answer> Default for Job<Question, Answer> {
    fn default() -> Self {
        Self { running: None, answered: None, failed: None }
    }
}

impl<Question: Clone + PartialEq, Answer: Send + 'static> Job<Question, Answer> {
    /// Tells whether [`latest`](Self::latest) answers this question, or the work on it has failed.
    /// Work on an earlier one is finished first, so that questions which never stop changing get answers too.
    pub fn ask(
        &mut self,
        question: &Question,
        patience: Duration,
        work: impl FnOnce(&Progress) -> Answer + Send + 'static,
    ) -> bool {
        self.collect(Duration::ZERO);
        if !self.answers(question) && self.running.is_none() {
            let (progress, (sender, answer)) = (Arc::<Progress>::default(), mpsc::channel());
            self.running = Some(Running {
                question: question.clone(),
                progress: progress.clone(),
                answer: answer.into(),
            });
            std::thread::spawn(move || match catch_unwind(AssertUnwindSafe(|| work(&progress))) {
                Ok(answer) => drop(sender.send(answer)),
                Err(panic) => {
                    let cause =
                        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                    let failure =
                        format!("This is a fault in Tracescape: {}", cause.unwrap_or("it panicked"));
                    FAILURES.lock().iter_mut().for_each(|failures| failures.push(failure.clone()));
                }
            });
            self.collect(patience);
        } else if patience == Duration::MAX {
            self.collect(patience);
        }
        self.answers(question)
    }

    /// Cancels the work on a question that is no longer wanted.
    pub fn cancel_unless(&mut self, is_wanted: impl FnOnce(&Question) -> bool) {
        self.running.take_if(|running| !is_wanted(&running.question));
    }

    pub fn latest(&self) -> Option<&(Question, Answer)> {
        self.answered.as_ref()
    }

    pub fn has_failed(&self) -> bool {
        self.failed.is_some()
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.running.as_ref().map_or(1.0, |running| running.progress.fraction())
    }

    fn answers(&self, question: &Question) -> bool {
        self.answered.as_ref().is_some_and(|(answered, _)| answered == question)
            || self.failed.as_ref() == Some(question)
    }

    fn collect(&mut self, patience: Duration) {
        let Some(running) = &self.running else { return };
        match running
            .answer
            .lock()
            .map_or(Err(RecvTimeoutError::Disconnected), |answer| answer.recv_timeout(patience))
        {
            Err(RecvTimeoutError::Timeout) => return,
            Ok(answer) => (self.answered, self.failed) = (Some((running.question.clone(), answer)), None),
            Err(RecvTimeoutError::Disconnected) => {
                (self.answered, self.failed) = (None, Some(running.question.clone()))
            }
        }
        self.running = None;
    }
}

impl<Question, T> Job<Question, anyhow::Result<T>> {
    pub fn take(&mut self) -> Option<anyhow::Result<T>> {
        let failure = self.failed.take().map(|_| Err(anyhow::anyhow!(FAILED)));
        self.answered.take().map(|(_, answer)| answer).or(failure)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn work_that_panics_is_reported_and_not_begun_again() {
        let (mut job, runs) = (Job::<u8, u8>::default(), Arc::new(AtomicUsize::new(0)));
        for _ in 0..5 {
            let runs = runs.clone();
            assert!(job.ask(&1, Duration::MAX, move |_| panic!("run {}", runs.fetch_add(1, Relaxed))));
        }
        assert_eq!((runs.load(Relaxed), job.has_failed(), job.latest()), (1, true, None));
        assert_eq!(take_failures(), ["This is a fault in Tracescape: run 0"]);
        assert!(job.ask(&2, Duration::MAX, |_| 7));
        assert_eq!((job.has_failed(), job.latest()), (false, Some(&(2, 7))));
    }
}
