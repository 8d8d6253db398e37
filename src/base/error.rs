//! The errors that callers tell apart. Any other means that the call, a problem or an input file
//! is wrong.

use thiserror::Error;

/// The judge's side failed: a reference, a checker or the sandbox.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct JudgeFailure(pub String);

pub fn judge_failure(message: impl Into<String>) -> anyhow::Error {
    JudgeFailure(message.into()).into()
}

/// A file or folder is not a program, which is the fault of whoever handed it in.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct NotAProgram(pub String);

/// A compiler or interpreter is not installed, which is no fault of the program.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct MissingTool(pub String);

#[derive(Debug, Error)]
#[error("interrupted")]
pub struct Interrupted;
