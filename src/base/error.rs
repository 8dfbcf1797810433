//! One error type. Its message says what was being done, to what, what happened, and the remedy if
//! there is one.

use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller may do about an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    /// A resource was declared with a bad value. The message names the parameter and the resource.
    InvalidParameter,
    /// Puppet can do this and poppet cannot: only the resource that asked for it fails.
    Unsupported,
    /// Puppet accepts this value, and would do harm with it: only the resource that has it fails.
    Harmful,
    /// The process that was doing the work ended: only the resource at hand fails.
    Crashed,
    /// The resource's provider could not read what is on the host, so the resource is skipped.
    Unprepared,
    /// The Puppet server went away. A resource sees this only if another server stands ready to
    /// take over.
    ServerLost,
    /// A signal ended the wait.
    Stopped,
}

#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    is_unanswered: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::of(ErrorKind::Failed, message)
    }

    pub fn of(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), is_unanswered: false }
    }

    /// `what` completes the sentence "poppet does not support …".
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Unsupported, format!("poppet does not support {what}"))
    }

    /// A plain failure: a host gave no answer that can be trusted, and no other can take over.
    pub fn unanswered(message: impl Into<String>) -> Self {
        Self { is_unanswered: true, ..Self::new(message) }
    }

    pub fn is_unanswered(&self) -> bool {
        self.is_unanswered
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether Puppet would accept the catalog, so that it fails one resource rather than the run.
    pub fn is_confined(&self) -> bool {
        matches!(self.kind, ErrorKind::Unsupported | ErrorKind::Harmful | ErrorKind::Crashed)
    }

    /// Changes the words and keeps the kind, on which failover and stopping depend.
    pub fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        Self { message: reword(self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(ours) => ours,
            Err(error) => {
                let text = error.to_string();
                match text.split_once(" (os error") {
                    Some((words, _)) => Self::new(words.trim_end_matches('.')),
                    None => Self::new(text),
                }
            }
        }
    }
}

/// Lets an error pass through `Read` and `Write` with its kind.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error.to_string())
    }
}

pub trait Doing<T> {
    /// Puts what was being done before what happened:
    /// `.doing(|| format!("Could not read {path}"))`.
    fn doing<S: fmt::Display>(self, what: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Into<Error>> Doing<T> for Result<T, E> {
    fn doing<S: fmt::Display>(self, what: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|error| error.into().reworded(|cause| format!("{}: {cause}", what())))
    }
}

/// An [`Error`] with a formatted message.
macro_rules! error {
    ($($words:tt)*) => { $crate::base::error::Error::new(format!($($words)*)) };
}

/// Returns an [`Error`] with a formatted message.
macro_rules! fail {
    ($($words:tt)*) => { return Err($crate::base::error::Error::new(format!($($words)*))) };
}

pub(crate) use {error, fail};
