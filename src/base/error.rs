//! The one error type, which always says whose fault it is.
//!
//! A verdict is a value and never an error. An error that nobody has claimed, such as one from the
//! standard library, is the machine's: that is the only default which cannot become a mark.

use std::any::Any;
use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::remedy::{Remedy, Wording};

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

#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    message: String,
    remedy: Option<Remedy>,
    detail: Option<Arc<dyn Any + Send + Sync>>,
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

    /// Attaches a value of a higher layer, such as the case on which a reference failed.
    pub fn with_detail(self, detail: impl Any + Send + Sync) -> Self {
        Self { detail: Some(Arc::new(detail)), ..self }
    }

    pub fn detail<T: Any>(&self) -> Option<&T> {
        self.detail.as_ref()?.downcast_ref()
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
macro_rules! fault {
    ($fault:ident, $($message:tt)+) => {
        $crate::base::error::Error::new($crate::base::error::Fault::$fault, format!($($message)+))
    };
}

/// Returns a [`fault!`].
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::base::error::fault!($($error)+))
    };
}

/// Returns a [`fault!`] unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            $crate::base::error::bail!($($error)+);
        }
    }};
}

pub(crate) use {bail, ensure, fault};
