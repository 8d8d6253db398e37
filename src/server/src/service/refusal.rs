//! Why an operation was not done, in words that whoever asked may read.

use tribunal_base::error::{Error, Fault};
use tribunal_base::remedy::Wording;

pub(crate) type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Malformed,
    Unauthenticated,
    Forbidden,
    /// Also for what exists and is not theirs to see.
    NotFound,
    WrongMethod,
    Conflict,
    TooLarge,
    Invalid,
    TooMany,
    Unavailable,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: Reason,
    pub message: String,
    /// For the operator alone, as it may name a path or a secret case.
    pub cause: Option<Error>,
}

impl Refusal {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), cause: None }
    }

    /// For an error about what the caller sent, and nothing else.
    pub(super) fn of_input(error: Error, wording: Wording) -> Self {
        if [Fault::Call, Fault::NotAProgram, Fault::MissingTool].contains(&error.fault) {
            return Self::new(Reason::Invalid, error.worded(wording));
        }
        error.into()
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let message =
            "the server cannot do this now, and has changed nothing; try again, or tell an admin";
        Self { cause: Some(error), ..Self::new(Reason::Unavailable, message) }
    }
}

/// For the command line, whose user is the operator.
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal.cause.unwrap_or_else(|| Error::new(Fault::Call, refusal.message))
    }
}

/// `refusal!(NotFound, "there is no problem {id}")` is a [`Refusal`].
macro_rules! refusal {
    ($reason:ident, $($message:tt)+) => {
        $crate::service::Refusal::new($crate::service::Reason::$reason, format!($($message)+))
    };
}

/// Returns a [`refusal!`] unless the condition holds.
macro_rules! require {
    ($holds:expr, $($refusal:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err($crate::service::refusal::refusal!($($refusal)+));
        }
    }};
}

pub(super) use {refusal, require};
