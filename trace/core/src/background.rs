use std::sync::{Arc, LazyLock};

type Work<T> = Box<dyn FnOnce() -> T + Send>;

/// A value that the thread pool works out. Whoever asks for it before the pool has begun does the
/// work itself, so waiting is safe even on the pool's only thread. Dropping it calls the work off.
#[derive(Clone)]
pub struct Background<T>(Arc<LazyLock<T, Work<T>>>);

impl<T: Send + Sync + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let value = Arc::new(LazyLock::new(Box::new(work) as Work<T>));
        let wanted = Arc::downgrade(&value);
        rayon::spawn_fifo(move || {
            if let Some(value) = wanted.upgrade() {
                LazyLock::force(&value);
            }
        });
        Self(value)
    }

    pub fn wait(&self) -> &T {
        &self.0
    }
}
