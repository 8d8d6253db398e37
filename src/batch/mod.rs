//! Grades a whole class. Grades wait on disk, so memory holds only a few words on each.

mod collect;
mod download;
mod ledger;
mod marker;
mod names;
mod place;
mod programs;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use serde::Serialize;

use crate::base::files::{self, Digest};
use crate::base::parallel;
use crate::base::verdict::Verdict;
use crate::judge::{Grade, Options};
use crate::problem::Problem;
use crate::program::{Language, Workshop};
use crate::sandbox;
use collect::Collector;
use ledger::Ledger;
use marker::Marker;
use names::Matcher;
use place::{Handed, Placer};

pub struct Settings {
    pub out: PathBuf,
    pub grading: Options,
    /// Grades again what has not changed.
    pub force: bool,
    /// Each is used for the files that have its extensions.
    pub languages: Vec<Language>,
    pub zip_encoding: Option<&'static Encoding>,
}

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
    key: Option<String>,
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
    ledger: Ledger,
    /// Holds what was unpacked.
    _scratch: tempfile::TempDir,
}

impl Mark {
    fn new(handed: Handed, unread: Option<&str>) -> Self {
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
        let certain = |mark: &Mark| {
            matches!(mark.status, Status::Graded | Status::Missing).then_some(mark.score)
        };
        self.marks.iter().map(certain).sum()
    }
}

impl Class {
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.students.iter().flat_map(|student| &student.marks)
    }

    pub fn grade_of(&self, mark: &Mark) -> Result<Option<Grade>> {
        let load =
            |key| self.ledger.load(key).context("a saved result has gone; run the command again");
        mark.key.as_deref().map(load).transpose()
    }
}

/// The first `selected` of `problems` are graded, or with 0, each that somebody answered. The
/// others are known so that a file for one of them is not taken for another.
pub fn grade(
    download: &Path,
    (problems, selected): (&[Problem], usize),
    workshop: &Workshop,
    settings: &Settings,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Class> {
    let names = problems.iter().enumerate().flat_map(|(at, problem)| {
        [&problem.id].into_iter().chain(&problem.config.aliases).map(move |name| (name, at))
    });
    let matcher = Matcher::new(names);
    let scratch = tempfile::Builder::new().prefix("tribunal-class-").tempdir()?;
    let out = settings.out.canonicalize().unwrap_or_default();
    let mut collector = Collector::new(scratch.path(), settings.zip_encoding);
    let ids = problems.iter().map(|problem| problem.id.as_str()).collect();
    let placer = Placer { matcher: &matcher, languages: &workshop.languages, ids, selected };
    let mut placed = Vec::new();
    for (name, work) in collector.students(download, &out, &matcher)? {
        let is_loose = work.unread.is_none()
            && !work.items.is_empty()
            && work.items.iter().all(|item| item.is_loose);
        let handed = placer.place(work.items, &mut collector);
        // A lone file names a student only where there is one problem for it to answer.
        placed.extend((!is_loose || selected == 1).then_some((name, handed, work.unread)));
    }
    let is_answered = |at: &usize| placed.iter().any(|(_, handed, _)| handed.contains_key(at));
    let columns: Vec<_> =
        (0..problems.len()).filter(|at| *at < selected || is_answered(at)).collect();
    let example = collector.unplaced.first().map(|it| format!("\n{}: {}", it.file, it.reason));
    ensure!(
        columns.iter().any(is_answered),
        "no submission was found in {}; lay them out as STUDENT/PROBLEM.ext, or give one --problem{}",
        download.display(),
        example.unwrap_or_default()
    );

    let ledger = Ledger::open(&settings.out)?;
    let secrets = problems.iter().flat_map(Problem::secret_folders);
    let workshop = workshop.hiding(secrets.chain([download.into(), settings.out.clone()]));
    let mut grader = Digest::default();
    grader.add_stream(files::open(&sandbox::own_executable()?, u64::MAX)?)?;
    let markers =
        columns.iter().map(|&at| Marker::new(&problems[at], &workshop, settings, grader.clone()));
    let markers = markers.collect::<Result<Vec<_>>>()?;
    let count = placed.len() * columns.len();
    let mark = |(): &mut (), index: usize| {
        let (student, column) = (index / columns.len(), index % columns.len());
        let (_, handed, unread) = &placed[student];
        let mut mark =
            Mark::new(handed.get(&columns[column]).cloned().unwrap_or_default(), unread.as_deref());
        markers[column].mark(&mut mark, &ledger)?;
        progress(count);
        Ok(mark)
    };
    let marks = parallel::map(count, settings.grading.jobs, || (), mark)?;
    let graded: Vec<_> = columns.iter().map(|&at| problems[at].id.as_str()).collect();
    // Results of other problems are kept for a later run, unless they might hold a secret.
    ledger.prune(
        &marks.iter().filter_map(|mark| mark.key.as_deref()).collect(),
        Some(&graded[..]).filter(|_| !settings.grading.hide_secret),
    );
    let mut warnings = Vec::new();
    if collector.has_illegible_names {
        warnings.push(
            "some names are not UTF-8; name their encoding, as in --zip-encoding euc-kr".into(),
        );
    }
    let files = marks.iter().flat_map(|mark| mark.handed.items.first());
    let folders: HashSet<_> =
        files.filter_map(|item| files::parent(&item.name).iter().next()).collect();
    if let [(name, ..)] = &placed[..]
        && (folders.len() > 1 || marks.iter().any(|mark| mark.status == Status::Ambiguous))
    {
        warnings.push(format!("{name} was taken for the only student; if it holds the class, grade that folder instead"));
    }
    let mut marks = marks.into_iter();
    let students = placed
        .into_iter()
        .map(|(name, ..)| Student { name, marks: marks.by_ref().take(columns.len()).collect() });
    let column = |(&at, marker): (&usize, &Marker)| Column {
        id: problems[at].id.clone(),
        title: problems[at].config.title.clone(),
        cases: marker.case_names(),
    };
    Ok(Class {
        title: names::composed(&files::name(&download.canonicalize()?)),
        problems: columns.iter().zip(&markers).map(column).collect(),
        students: students.collect(),
        unplaced: collector.unplaced,
        warnings,
        ledger,
        _scratch: scratch,
    })
}
