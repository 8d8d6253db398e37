//! A graded class. Grades wait on disk, so memory holds only a few words on each.
//!
//! A mark that is in doubt never counts towards a total.

use serde::Serialize;

use super::place::Handed;
use super::saved::ResultStore;
use crate::base::error::{Fault, OrFault, Result};
use crate::base::verdict::Verdict;
use crate::judge::Grade;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Graded,
    Missing,
    Ambiguous,
    #[serde(rename = "JE")]
    JudgeError,
}

/// How one student did on one problem.
#[derive(Clone)]
pub struct Mark {
    pub status: Status,
    pub verdict: Option<Verdict>,
    pub score: f64,
    pub cases: Vec<Verdict>,
    /// Why it needs the teacher's attention.
    pub note: Option<String>,
    pub handed: Handed,
    /// False when a saved result was used.
    pub is_new: bool,
    pub(super) key: Option<String>,
}

pub struct Student {
    pub name: String,
    /// One for each of the class's problems.
    pub marks: Vec<Mark>,
}

pub struct Column {
    pub id: String,
    pub title: String,
    pub cases: Vec<String>,
}

#[derive(Serialize)]
pub struct Unplaced {
    pub file: String,
    pub reason: String,
}

pub struct Class {
    pub title: String,
    pub problems: Vec<Column>,
    pub students: Vec<Student>,
    pub unplaced: Vec<Unplaced>,
    pub warnings: Vec<String>,
    pub(super) saved: ResultStore,
    /// Holds what was unpacked.
    pub(super) _scratch: tempfile::TempDir,
}

impl Mark {
    pub(super) fn new(handed: Handed, unread: Option<&str>) -> Self {
        let note = match (&handed.program, &handed.items[..]) {
            (Some(_), _) => None,
            (None, []) => {
                unread.map(|label| format!("it may be in {label}, which could not be read"))
            }
            (None, _) => {
                Some(format!("each of these could be the submission; keep one: {}", handed.label()))
            }
        };

        Self {
            status: if note.is_some() { Status::Ambiguous } else { Status::Missing },
            note,
            verdict: None,
            score: 0.0,
            cases: Vec::new(),
            handed,
            is_new: false,
            key: None,
        }
    }
}

impl Student {
    /// `None` while any of the marks is in doubt.
    pub fn total(&self) -> Option<f64> {
        let certain = |mark: &Mark| match mark.status {
            Status::Graded | Status::Missing => Some(mark.score),
            Status::Ambiguous | Status::JudgeError => None,
        };
        self.marks.iter().map(certain).sum()
    }
}

impl Class {
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.students.iter().flat_map(|student| &student.marks)
    }

    pub fn grade_of(&self, mark: &Mark) -> Result<Option<Grade>> {
        let load = |key| {
            self.saved
                .load(key)
                .or_fault(Fault::Machine, "a saved result has gone; run the command again")
        };
        mark.key.as_deref().map(load).transpose()
    }
}
