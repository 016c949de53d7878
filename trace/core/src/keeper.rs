use std::fmt::Debug;
use std::io::{self, Write};
use std::panic::RefUnwindSafe;
use std::path::PathBuf;

/// Has a file for each `name` of sums of one trace. One of another `state` takes its place.
pub trait Keeper: Debug + Send + Sync + RefUnwindSafe {
    fn path(&self, name: &str, state: u64) -> PathBuf;
    /// It may fail, and the sums are then made again.
    fn keep(&self, name: &str, state: u64, write: &dyn Fn(&mut dyn Write) -> io::Result<()>);
}
