//! The error that an operation returns, worded so that the user who asked may read it.

use anstream::adapter::strip_str;
use tribunal_base::error::{Error, Fault};
use tribunal_base::remedy::Wording;

pub(crate) type ServiceResult<T> = Result<T, ServiceError>;

/// What kind of error it is, which decides the HTTP status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorKind {
    Malformed,
    Unauthenticated,
    Forbidden,
    /// This is also used for something that exists but that the user may not see.
    NotFound,
    WrongMethod,
    Conflict,
    TooLarge,
    Invalid,
    TooMany,
    Unavailable,
}

/// Why an operation was not done.
#[derive(Clone, Debug)]
pub struct ServiceError {
    pub kind: ErrorKind,
    pub message: String,
    /// The internal error behind this one. Only the operator sees it, as it may name a path or a
    /// secret case.
    pub cause: Option<Box<Error>>,
}

impl ServiceError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    /// Converts an error whose message is safe to show because it concerns only what the caller
    /// sent.
    pub(super) fn from_input_error(error: Error, wording: Wording) -> Self {
        if [Fault::Call, Fault::NotAProgram, Fault::MissingTool].contains(&error.fault) {
            return Self::new(ErrorKind::Invalid, error.worded(wording));
        }
        error.into()
    }

    /// Converts an error for a teacher, who may read what is wrong with a problem or with terms.
    pub(super) fn for_teacher(error: Error, wording: Wording) -> Self {
        if [Fault::Machine, Fault::LostBuild].contains(&error.fault) {
            return error.into();
        }
        // A failed reference is reported as for a terminal, with colours.
        Self::new(ErrorKind::Invalid, strip_str(&error.worded(wording)).to_string())
    }
}

impl From<Error> for ServiceError {
    fn from(error: Error) -> Self {
        let message =
            "the server cannot do this now, and has changed nothing; try again, or tell an admin";
        Self { cause: Some(error.into()), ..Self::new(ErrorKind::Unavailable, message) }
    }
}

/// Converts the error for the command line, whose user is the operator and may see its cause.
impl From<ServiceError> for Error {
    fn from(error: ServiceError) -> Self {
        error.cause.map_or_else(|| Error::new(Fault::Call, error.message), |cause| *cause)
    }
}

/// Makes a [`ServiceError`], as in `service_error!(NotFound, "there is no problem {id}")`.
macro_rules! service_error {
    ($kind:ident, $($message:tt)+) => {
        $crate::service::ServiceError::new($crate::service::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns early with a [`service_error!`] unless the condition holds.
macro_rules! require {
    ($holds:expr, $($error:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err($crate::service::error::service_error!($($error)+));
        }
    }};
}

pub(super) use {require, service_error};
