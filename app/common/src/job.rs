//! The one kind of background work: a thread with progress, which can be cancelled and can fail.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use tracescape_core::Progress;

/// A quick answer is worth this wait: it spares a frame without one.
pub const MOMENT: Duration = Duration::from_millis(3);
/// Between frames that only show progress. Drawing without one would take cores from the work itself.
pub const PROGRESS_PAUSE: Duration = Duration::from_millis(120);

/// A failure is a sentence for the user.
pub type Outcome<T> = Result<T, String>;

pub enum News<T> {
    /// Such as a preview. More is to come.
    Interim(T),
    Last(Outcome<T>),
}

/// Dropping it cancels the work.
pub struct Job<T> {
    progress: Arc<Progress>,
    news: Mutex<Receiver<News<T>>>,
    thread: Option<JoinHandle<()>>,
    is_awaited: Arc<AtomicBool>,
}

/// The work's end of a [`Job`].
pub struct Reporter<T> {
    pub progress: Arc<Progress>,
    news: SyncSender<News<T>>,
}

type Listener = Box<dyn Fn(Option<&str>) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();
static STARTED: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// `listener` is called, on a job's thread, whenever that has news: with the cause if it panicked.
pub fn listen(listener: impl Fn(Option<&str>) + Send + Sync + 'static) {
    let _ = LISTENER.set(Box::new(listener));
}

fn announce(panic: Option<&str>) {
    LISTENER.get().into_iter().for_each(|listener| listener(panic));
}

fn count_as_ended(is_awaited: &AtomicBool) {
    ENDED.fetch_add(is_awaited.swap(false, SeqCst).into(), SeqCst);
}

/// How many jobs have started and ended so far, without those that nobody waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    ended: u64,
    started: u64,
}

impl Activity {
    pub fn now() -> Self {
        Self { ended: ENDED.load(SeqCst), started: STARTED.load(SeqCst) }
    }

    pub fn is_idle(self) -> bool {
        self.ended == self.started
    }
}

/// Freeing a huge trace takes long enough to be felt.
pub fn discard(value: impl Send + 'static) {
    Job::unawaited(move |_| {
        drop(value);
        Ok(())
    });
}

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce(&Reporter<T>) -> anyhow::Result<T> + Send + 'static) -> Self {
        Self::spawn(true, work)
    }

    /// For work that the user does not wait for, such as watching a file: the window sleeps through it.
    pub fn unawaited(work: impl FnOnce(&Reporter<T>) -> anyhow::Result<T> + Send + 'static) -> Self {
        Self::spawn(false, work)
    }

    fn spawn(
        is_awaited: bool,
        work: impl FnOnce(&Reporter<T>) -> anyhow::Result<T> + Send + 'static,
    ) -> Self {
        let (progress, (sender, news)) = (Arc::<Progress>::default(), mpsc::sync_channel(1));
        let reporter = Reporter { progress: progress.clone(), news: sender };
        STARTED.fetch_add(is_awaited.into(), SeqCst);
        let is_awaited = Arc::new(AtomicBool::new(is_awaited));
        let is_still_awaited = is_awaited.clone();
        let thread = std::thread::spawn(move || {
            let ended = catch_unwind(AssertUnwindSafe(|| work(&reporter))).map_err(|panic| {
                let cause =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                format!("This is a fault in Tracescape: {}", cause.unwrap_or("it panicked"))
            });
            let panic = ended.as_ref().err().cloned();
            let outcome = ended.and_then(|result| result.map_err(|error| format!("{error:#}")));
            let _ = reporter.news.send(News::Last(outcome));
            count_as_ended(&is_still_awaited);
            if panic.is_some() || !reporter.progress.is_cancelled() {
                announce(panic.as_deref());
            }
        });
        Self { progress, news: news.into(), thread: Some(thread), is_awaited }
    }
}

impl<T> Job<T> {
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The oldest that has not been taken, if there is any within `patience`.
    pub fn news(&self, patience: Duration) -> Option<News<T>> {
        self.news.lock().ok()?.recv_timeout(patience).ok()
    }

    /// For work without interim results.
    pub fn outcome(&self, patience: Duration) -> Option<Outcome<T>> {
        if let News::Last(outcome) = self.news(patience)? { Some(outcome) } else { None }
    }

    /// Cancels the work and waits for its end, so that it can remove what it has half written.
    pub fn stop(&mut self) {
        self.progress.cancel();
        while let Some(News::Interim(_)) = self.news(Duration::MAX) {}
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
        // Its thread may hang in a read for ever.
        count_as_ended(&self.is_awaited);
    }
}

impl<T> Reporter<T> {
    /// Waits until the one before has been taken.
    pub fn send(&self, interim: T) {
        let _ = self.news.send(News::Interim(interim));
        announce(None);
    }

    /// Drops it if the one before has not been taken.
    pub fn offer(&self, interim: T) {
        let _ = self.news.try_send(News::Interim(interim));
        announce(None);
    }

    /// Fails if the job was cancelled meanwhile.
    pub fn pause(&self, length: Duration) -> anyhow::Result<()> {
        std::thread::sleep(length);
        Ok(self.progress.advance(0)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interim_results_come_in_order_and_before_the_failure() {
        let job = Job::start(|reporter| {
            (0..3).for_each(|nth| reporter.send(nth));
            anyhow::bail!("no more")
        });
        let news = std::iter::from_fn(|| job.news(Duration::MAX)).map(|news| match news {
            News::Interim(nth) => Ok(nth),
            News::Last(outcome) => outcome,
        });
        assert_eq!(Vec::from_iter(news), [Ok(0), Ok(1), Ok(2), Err("no more".to_owned())]);
    }

    #[test]
    fn a_job_that_is_dropped_or_stopped_is_cancelled() {
        let endless = |ended: mpsc::Sender<()>| {
            Job::start(move |reporter| {
                while reporter.pause(MOMENT).is_ok() {}
                Ok(ended.send(())?)
            })
        };
        let (sender, ends) = mpsc::channel();
        endless(sender.clone()).stop();
        assert_eq!(ends.try_recv(), Ok(()));
        drop(endless(sender));
        assert_eq!(ends.recv(), Ok(()));
    }
}
