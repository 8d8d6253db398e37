//! Changes a problem's folder, one writer at a time.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::cases::check_case_name;
use super::{Case, Origin, Problem, ensure_inside};
use crate::base::cancel::Cancel;
use crate::base::error::{Fault, OrFault, Result, bail, ensure, fault};
use crate::base::files;
use crate::base::remedy::Remedy;
use crate::base::staging::{self, Staged};
use crate::base::toml_file::TomlFile;
use crate::sandbox::Blob;

pub struct Store<'a> {
    problem: &'a Problem,
    _lock: File,
}

impl Problem {
    pub fn ensure_writable(&self) -> Result<()> {
        let id = &self.id;
        match self.origin {
            Origin::Folder => Ok(()),
            Origin::BuiltIn => Err(fault!(Call, "{id} is built in and read-only")
                .with_remedy(Remedy::CopyBuiltIn(id.clone()))),
            Origin::Pairs => bail!(
                Call,
                "{} has no problem.toml; make a problem of it with `tribunal import`",
                self.folder.display()
            ),
        }
    }

    /// Waits until no other process is changing this problem.
    pub fn store(&self, cancel: &Cancel) -> Result<Store<'_>> {
        self.ensure_writable()?;
        let lock = File::open(&self.folder)?;
        // Where a file system has no locks, `add` still never overwrites.
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            cancel.check()?;
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(Store { problem: self, _lock: lock })
    }
}

impl Store<'_> {
    pub fn stage(&self, path: &Path, content: &Blob) -> Result<Staged> {
        let existing =
            files::parent(path).ancestors().find(|folder| folder.symlink_metadata().is_ok());
        ensure_inside(existing.unwrap_or(path), &self.problem.folder)?;
        Staged::new(path, content.reader())
    }

    /// Stores a new case. Never overwrites.
    pub fn add(&self, name: &str, input: &Blob, answer: Option<&Blob>, pin: bool) -> Result<Case> {
        check_case_name(name)?;
        let mut case = self.problem.case_named(name);
        let staged_input = self.stage(&case.input, input)?;
        let staged_answer = answer.map(|answer| self.stage(&case.answer, answer)).transpose()?;
        staged_input.create()?;
        let mut rest = staged_answer.map_or(Ok(()), |staged| staged.create().map(drop));
        if rest.is_ok() && pin {
            rest = self.pin(name).inspect_err(|_| drop(std::fs::remove_file(&case.answer)));
        }
        rest.inspect_err(|_| drop(std::fs::remove_file(&case.input)))?;
        (case.has_input, case.has_answer) = (true, answer.is_some());
        Ok(case)
    }

    /// Edits the file in place, so that its comments and layout stay.
    pub fn pin(&self, name: &str) -> Result<()> {
        if self.problem.is_pinned(name) {
            return Ok(());
        }
        let path = &self
            .problem
            .file
            .as_ref()
            .or_fault(Fault::Call, "the problem has no problem.toml")?
            .path;
        let mut document: toml_edit::DocumentMut =
            TomlFile::read(path)?.text.parse().or_fault(Fault::Problem, path.display())?;
        let entry = document.entry("pinned").or_insert(toml_edit::value(toml_edit::Array::new()));
        if let Some(single) = entry.as_value().filter(|value| !value.is_array()).cloned() {
            *entry = toml_edit::value(toml_edit::Array::from_iter([single]));
        }
        ensure!(entry.is_array(), Problem, "`pinned` in {} must be a list", path.display());
        entry.as_array_mut().expect("just checked").push(globset::escape(name));
        staging::write(path, document.to_string().as_bytes())
    }
}
