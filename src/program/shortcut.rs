//! Compiles with a precompiled header or a class archive where there is one.
//!
//! A failure that may be the shortcut's own is never believed: the source is compiled again without.

use super::Builder;
use super::compile::{Compiled, PASSED_A_LIMIT};
use super::unit::CompileUnit;
use crate::base::error::ensure;
use crate::base::staging::StagedFolder;
use crate::scheduler::Client;

const DOUBTFUL: [&str; 8] = [
    PASSED_A_LIMIT,
    "printed nothing",
    "PCH",
    "precompiled",
    "internal compiler error",
    "shared archive",
    "initialization of VM",
    "A fatal error has been detected",
];

impl Builder {
    pub(super) fn run_compiler_quickly(
        &self,
        unit: &CompileUnit,
        client: &Client,
        staged: &StagedFolder,
    ) -> Compiled<()> {
        let quick = match self.compile_with_header(unit, client, staged)? {
            None => self.compile_with_archive(unit, client, staged)?,
            quick => quick,
        };

        match quick {
            Some(Ok(())) => Ok(Ok(())),
            Some(Err(message)) if !DOUBTFUL.iter().any(|words| message.contains(words)) => {
                Ok(Err(message))
            }
            Some(Err(_)) | None => self.run_compiler(unit, client, Some(staged), None),
        }
    }

    /// One step of making a shortcut: runs `command` among the unit's files, as their compiler.
    pub(super) fn run_own_step(
        &self,
        unit: &CompileUnit,
        command: Vec<String>,
        client: &Client,
        staged: &StagedFolder,
    ) -> Compiled<()> {
        let language = &unit.language.compiled_by(command);
        let unit = CompileUnit { language, ..unit.clone() };
        let ran = self.run_compiler(&unit, client, Some(staged), None)?;

        // A busy machine says nothing of what the toolchain can do, and must not be remembered.
        if let Err(message) = &ran {
            ensure!(!message.starts_with(PASSED_A_LIMIT), Machine, "{message}");
        }
        Ok(ran)
    }
}
