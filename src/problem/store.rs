//! Changes a problem's folder, one writer at a time.
//!
//! Nothing is written outside the folder or over a case, and a case that cannot be stored whole is
//! taken out again.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use toml_edit::{Array, DocumentMut, value};

use super::cases::check_case_name;
use super::{Case, Origin, Problem, ensure_inside};
use crate::base::cancel::Cancel;
use crate::base::error::{Fault, OrFault, Result, bail, fault};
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
            thread::sleep(Duration::from_millis(5));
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
        if let Some(staged) = staged_answer
            && let Err(error) = staged.create()
        {
            let _ = fs::remove_file(&case.input);
            return Err(error);
        }
        if pin && let Err(error) = self.pin(name) {
            let _ = fs::remove_file(&case.answer);
            let _ = fs::remove_file(&case.input);
            return Err(error);
        }

        case.has_input = true;
        case.has_answer = answer.is_some();
        Ok(case)
    }

    /// Edits the file in place, so that its comments and layout stay.
    pub fn pin(&self, name: &str) -> Result<()> {
        if self.problem.is_pinned(name) {
            return Ok(());
        }

        let file = self.problem.file.as_ref();
        let path = &file.or_fault(Fault::Call, "the problem has no problem.toml")?.path;
        let mut document: DocumentMut =
            TomlFile::read(path)?.text.parse().or_fault(Fault::Problem, path.display())?;

        let entry = document.entry("pinned").or_insert(value(Array::new()));
        if let Some(single) = entry.as_value().filter(|value| !value.is_array()).cloned() {
            *entry = value(Array::from_iter([single]));
        }
        let Some(pinned) = entry.as_array_mut() else {
            bail!(Problem, "`pinned` in {} must be a list", path.display());
        };

        pinned.push(globset::escape(name));
        staging::write(path, document.to_string().as_bytes())
    }
}
