use std::panic::Location;

/// Why a skeleton did not run. The message names the call and its source line.
#[derive(Debug, thiserror::Error)]
#[error("{pattern} `{label}` at {}:{}: {kind}", .location.file(), .location.line())]
pub struct Error {
    pub(crate) pattern: &'static str,
    pub(crate) label: &'static str,
    pub(crate) location: &'static Location<'static>,
    pub(crate) kind: ErrorKind,
}

impl Error {
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments do not fit each other or the output.
    #[error("{0}")]
    Mismatch(String),
    #[error("it needs a buffer of {bytes} bytes, and the device's limit is {limit}")]
    #[non_exhaustive]
    TooLarge { bytes: u64, limit: u64 },
    #[error(
        "no graphics adapter was found: set TRACESCAPE_BACKEND=rayon, or install a Vulkan driver \
         (on Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1)"
    )]
    NoAdapter,
    #[error("the GPU refused it: {0}")]
    Device(String),
    #[error("`{0}` is no back end: TRACESCAPE_BACKEND must be seq, rayon, wgpu or auto")]
    UnknownBackend(String),
}
