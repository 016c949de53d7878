//! The `parquet` crate panics on some damage, such as a delta-encoded length that passes its page's end.
//! Here that becomes an error like any other.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parquet::errors::{ParquetError, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Whatever `call` has changed must be dropped if it fails.
pub(super) fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T, String> {
    // The hook would report a crash that is none. All other panics still reach it.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_GUARDED.set(false);
    match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(ParquetError::General(cause))) => Err(cause),
        Ok(Err(ParquetError::External(cause))) => Err(cause.to_string()),
        Ok(Err(cause)) => Err(cause.to_string()),
        Err(_) => Err("its parts contradict one another".to_owned()),
    }
}

pub(super) fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(ParquetError::General(cause.into()))
}
