use std::io;

/// Why a trace could not be read or written. Each message is one sentence that names the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{file}: cannot be read: {cause}")]
    #[non_exhaustive]
    Read { file: String, cause: io::Error },
    #[error("{file}: cannot be written: {cause}")]
    #[non_exhaustive]
    Write { file: String, cause: io::Error },
    #[error("{file}: {cause}")]
    #[non_exhaustive]
    Unusable { file: String, cause: String },
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// An [`Error::Read`].
    pub fn read(file: impl Into<String>, cause: io::Error) -> Self {
        Self::Read { file: file.into(), cause }
    }

    /// An [`Error::Write`].
    pub fn write(file: impl Into<String>, cause: io::Error) -> Self {
        Self::Write { file: file.into(), cause }
    }

    /// An [`Error::Unusable`].
    pub fn unusable(file: &str, cause: impl Into<String>) -> Self {
        Self::Unusable { file: file.to_owned(), cause: cause.into() }
    }
}
