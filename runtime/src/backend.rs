//! The choice of where a skeleton runs.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::ErrorKind;

/// A call runs on the first of these that is set: its skeleton's own back end, the one that
/// `TRACESCAPE_BACKEND` names (`seq`, `rayon`, `wgpu` or `auto`), the program's default, and rayon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    Sequential,
    /// The thread pool that the call is made in; the global one by default.
    Rayon,
    /// The fastest adapter, or the one that `WGPU_ADAPTER_NAME` names a part of.
    Wgpu,
    /// For each call, the one of those on which it was quickest before, with its transfers. The trace says why.
    Auto,
}

const BACKENDS: [(Backend, &str); 4] = [
    (Backend::Sequential, "seq"),
    (Backend::Rayon, "rayon"),
    (Backend::Wgpu, "wgpu"),
    (Backend::Auto, "auto"),
];

static DEFAULT: AtomicUsize = AtomicUsize::new(Backend::Rayon as usize);

impl Backend {
    /// Makes this the program's default.
    pub fn make_default(self) {
        DEFAULT.store(self as usize, Ordering::Relaxed);
    }

    /// What `TRACESCAPE_BACKEND` held when it was first looked at.
    pub fn from_environment() -> Result<Option<Self>, ErrorKind> {
        static CHOSEN: LazyLock<Result<Option<Backend>, ErrorKind>> = LazyLock::new(|| {
            std::env::var("TRACESCAPE_BACKEND")
                .ok()
                .filter(|name| !name.is_empty())
                .map(|name| name.parse())
                .transpose()
        });
        CHOSEN.clone()
    }

    pub(crate) fn resolve(own: Option<Self>) -> Result<Self, ErrorKind> {
        Ok(own.or(Self::from_environment()?).unwrap_or(BACKENDS[DEFAULT.load(Ordering::Relaxed)].0))
    }
}

impl FromStr for Backend {
    type Err = ErrorKind;

    fn from_str(text: &str) -> Result<Self, ErrorKind> {
        let found = BACKENDS.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        found.map(|(backend, _)| *backend).ok_or_else(|| ErrorKind::UnknownBackend(text.to_owned()))
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(BACKENDS[*self as usize].1)
    }
}
