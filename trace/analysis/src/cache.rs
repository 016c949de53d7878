//! The latest answers about one trace.

use std::any::Any;
use std::sync::{Arc, Mutex};

use tracescape_core::Error;
use tracescape_core::memory::locked;

/// Enough for a whole trace's answer to outlast that of one part.
const KEPT_OF_A_KIND: usize = 2;

/// Oldest first.
#[derive(Default)]
pub struct AnswerCache(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

struct Cached<Question, Answer> {
    question: Question,
    /// It is locked while the answer is worked out, so that a second asker waits for the first.
    answer: Mutex<Option<Arc<Answer>>>,
}

impl AnswerCache {
    /// The two types together are the kind.
    pub fn answer<Question: PartialEq + Send + Sync + 'static, Answer: Send + Sync + 'static>(
        &self,
        question: Question,
        work: impl FnOnce() -> Result<Answer, Error>,
    ) -> Result<Arc<Answer>, Error> {
        let cached = self.entry::<Question, Answer>(question);
        match &mut *locked(&cached.answer) {
            Some(answer) => Ok(answer.clone()),
            unknown => Ok(unknown.insert(work()?.into()).clone()),
        }
    }

    fn entry<Q: PartialEq + Send + Sync + 'static, A: Send + Sync + 'static>(
        &self,
        question: Q,
    ) -> Arc<Cached<Q, A>> {
        let mut all = locked(&self.0);
        let mut own: Vec<Arc<Cached<Q, A>>> = all
            .extract_if(.., |entry| entry.is::<Cached<Q, A>>())
            .filter_map(|entry| entry.downcast().ok())
            .collect();
        let known = own.extract_if(.., |cached| cached.question == question).next();
        let entry = known.unwrap_or_else(|| Arc::new(Cached { question, answer: Mutex::default() }));
        own.push(entry.clone());
        all.extend(own.drain(own.len().saturating_sub(KEPT_OF_A_KIND)..).map(|cached| cached as _));
        entry
    }
}
