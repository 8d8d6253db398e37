//! The one error type, which always says whose fault it is.
//!
//! A verdict is a value and never an error. An error that nobody has claimed, such as one from the
//! standard library, is the machine's: that is the only default which cannot become a mark.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::remedy::{Remedy, Wording};
use super::verdict::Verdict;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    /// The call's: it names something that is not there, or asks for what cannot be done.
    Call,
    /// The call's: what was handed in is no program.
    NotAProgram,

    /// The problem's: one of its files is wrong.
    Problem,
    /// The problem's: its reference, checker, validator or generator failed.
    ProblemProgram,

    /// The machine's: a disk, a sandbox or a toolchain failed.
    Machine,
    /// The machine's: a compiler or an interpreter is not installed.
    MissingTool,
    /// The machine's: a build left the cache while it was in use. Another try makes it again.
    LostBuild,

    /// Nobody's.
    Cancelled,
}

/// Facts about an error that a caller acts on, so that nobody has to parse its message.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    /// The queue could not be reached, so the same request may succeed later.
    QueueOutage {
        /// Whether the queue gave no answer at all, as opposed to an error.
        is_silence: bool,
    },
    /// The job has already been retried as often as it should be.
    RetriesExhausted,
    /// An import was refused, because these parts of the package would be lost.
    ImportLosses(Vec<String>),
    /// The reference solution failed on a case. `report` shows that case, ready for a terminal.
    ReferenceFailed { verdict: Verdict, report: String },
}

#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    message: String,
    remedy: Option<Remedy>,
    detail: Option<Detail>,
}

impl Error {
    pub fn new(fault: Fault, message: impl Display) -> Self {
        Self { fault, message: message.to_string(), remedy: None, detail: None }
    }

    /// Says what was being done.
    pub fn context(mut self, what: impl Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }

    /// Passes a wrong call on to whoever really named the file or the value.
    pub fn blame(mut self, fault: Fault) -> Self {
        if self.fault == Fault::Call {
            self.fault = fault;
        }
        self
    }

    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    pub fn with_detail(self, detail: Detail) -> Self {
        Self { detail: Some(detail), ..self }
    }

    pub fn detail(&self) -> Option<&Detail> {
        self.detail.as_ref()
    }

    pub fn is_queue_outage(&self) -> bool {
        matches!(self.detail, Some(Detail::QueueOutage { .. }))
    }

    /// The message with its remedy, which `Display` leaves out.
    pub fn worded(&self, wording: Wording) -> String {
        match &self.remedy {
            Some(remedy) => format!("{}; {}", self.message, wording(remedy)),
            None => self.message.clone(),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(Fault::Machine, error)
    }
}

/// Adds to an error, and leaves its fault as it is.
pub trait Context<T>: Sized {
    fn with_context<D: Display>(self, what: impl FnOnce() -> D) -> Result<T>;

    fn context(self, what: impl Display) -> Result<T> {
        self.with_context(|| what)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<D: Display>(self, what: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|error| error.into().context(what()))
    }
}

/// Claims an absence, or a library's error, as somebody's fault.
pub trait OrFault<T> {
    fn or_fault(self, fault: Fault, message: impl Display) -> Result<T>;
}

impl<T> OrFault<T> for Option<T> {
    fn or_fault(self, fault: Fault, message: impl Display) -> Result<T> {
        self.ok_or_else(|| Error::new(fault, message))
    }
}

impl<T, E: std::error::Error> OrFault<T> for Result<T, E> {
    fn or_fault(self, fault: Fault, message: impl Display) -> Result<T> {
        self.map_err(|error| Error::new(fault, error).context(message))
    }
}

/// `fault!(Call, "no case matches {pattern}")` is an error.
#[macro_export]
macro_rules! fault {
    ($fault:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::Fault::$fault, format!($($message)+))
    };
}

/// Returns a [`fault!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::fault!($($error)+))
    };
}

/// Returns a [`fault!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            $crate::bail!($($error)+);
        }
    }};
}

pub use crate::{bail, ensure, fault};
