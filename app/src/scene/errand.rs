//! Work that may take longer than a frame: it runs on a thread, and its last answer stands meanwhile.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tracescape_trace::Progress;

/// A quick answer is worth this wait: it spares a frame without one.
pub const MOMENT: Duration = Duration::from_millis(3);

/// Between frames that only show progress. Drawing without one would take cores from the work itself.
pub const PROGRESS_PAUSE: Duration = Duration::from_millis(120);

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

pub struct Errand<Question, Answer> {
    running: Option<Running<Question, Answer>>,
    answered: Option<(Question, Answer)>,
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

impl<Question, Answer> Default for Errand<Question, Answer> {
    fn default() -> Self {
        Self { running: None, answered: None }
    }
}

impl<Question: Clone + PartialEq, Answer: Send + 'static> Errand<Question, Answer> {
    /// Tells whether [`latest`](Self::latest) answers this question. Work on an earlier one is
    /// finished first, so that questions which never stop changing get answers too.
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
            std::thread::spawn(move || sender.send(work(&progress)).is_ok());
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

    pub fn take(&mut self) -> Option<Answer> {
        self.answered.take().map(|(_, answer)| answer)
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.running.as_ref().map_or(1.0, |running| running.progress.fraction())
    }

    fn answers(&self, question: &Question) -> bool {
        self.answered.as_ref().is_some_and(|(answered, _)| answered == question)
    }

    fn collect(&mut self, patience: Duration) {
        let Some(running) = &self.running else { return };
        match running
            .answer
            .lock()
            .map_or(Err(RecvTimeoutError::Disconnected), |answer| answer.recv_timeout(patience))
        {
            Err(RecvTimeoutError::Timeout) => return,
            outcome => self.answered = outcome.ok().map(|answer| (running.question.clone(), answer)),
        }
        self.running = None;
    }
}
