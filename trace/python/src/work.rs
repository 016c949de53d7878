//! Long work runs on a thread and without the GIL, while the caller's thread listens for Ctrl+C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tracescape_core::Progress;
use tracescape_core::memory::locked;

const GLANCE: Duration = Duration::from_millis(30);
/// Cancelled work has so long to remove what it has half written, before Python may exit.
const GRACE: Duration = Duration::from_millis(500);
/// As a program's main thread has.
const STACK: usize = 8 << 20;

pub fn interruptibly<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Progress) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (progress, (sender, outcome)) = (Arc::<Progress>::default(), mpsc::channel());
    let (shared, outcome) = (progress.clone(), Mutex::new(outcome));
    std::thread::Builder::new().stack_size(STACK).spawn(move || drop(sender.send(work(&shared))))?;
    let wait = |patience: Duration| py.detach(|| locked(&outcome).recv_timeout(patience));
    loop {
        match wait(GLANCE) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("this is a fault in Tracescape: it panicked"));
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                progress.cancel();
                let _ = wait(GRACE);
            })?,
        }
    }
}
