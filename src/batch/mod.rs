//! Grades a whole class.
//!
//! `collect` gathers each student's files from the download, `place` decides which problem each
//! program is for, and `grader` has the engine grade it unless `saved` has the result. The outcome
//! is a [`Class`].

mod class;
mod collect;
mod download;
mod grader;
mod names;
mod place;
mod programs;
mod saved;
mod uses;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;

pub use class::{Class, Column, Mark, Status, Student, Unplaced};

use crate::base::cancel::Cancel;
use crate::base::error::{Result, bail};
use crate::base::files;
use crate::base::remedy::Remedy;
use crate::engine::{Engine, Options};
use crate::problem::Problem;
use crate::program::Language;
use crate::sandbox;
use crate::scheduler::Threads;
use collect::Collector;
use grader::ProblemGrader;
use names::Matcher;
use place::{Handed, Placer};
use saved::ResultStore;

pub struct Settings {
    pub download: PathBuf,
    pub out: PathBuf,
    /// The first `selected` are graded, or with 0, each that somebody answered. The others are
    /// known so that a file for one of them is not taken for another.
    pub problems: Vec<Problem>,
    pub selected: usize,

    pub grading: Options,
    /// Grades again what has not changed.
    pub force: bool,
    /// Each is used for the files that have its extensions.
    pub languages: Vec<Language>,
    pub zip_encoding: Option<&'static Encoding>,
}

/// What one student handed in, by the number of its problem.
struct Placed {
    student: String,
    handed: BTreeMap<usize, Handed>,
    /// Something that could not be opened, and so may hold any problem's answer.
    unread: Option<String>,
}

pub fn grade(
    engine: &Arc<Engine>,
    settings: &Settings,
    cancel: &Cancel,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Class> {
    let Settings { download, out, problems, .. } = settings;
    let scratch = tempfile::Builder::new().prefix("tribunal-class-").tempdir()?;
    let mut collector = Collector::new(scratch.path(), settings.zip_encoding, cancel);
    let placed = place(engine, settings, &mut collector)?;
    let columns = columns(engine, settings, &placed, &collector.unplaced)?;

    let saved = ResultStore::open(out)?;
    problems.iter().for_each(|problem| engine.hide_problem(problem));
    engine.hide(download);
    engine.hide(out);

    let version =
        engine.builder.cache.digest_of(&files::open(&sandbox::own_executable()?, u64::MAX)?)?;
    let grader = |&at: &usize| ProblemGrader::new(engine, &problems[at], settings, version, cancel);
    let graders = columns.iter().map(grader).collect::<Result<Vec<_>>>()?;

    // Each thread waits on one job at a time, which keeps as many jobs going as there are slots.
    let count = placed.len() * columns.len();
    let marks = Threads::new(engine.slots()).workers(cancel, || ()).map(count, |(), index| {
        let (work, column) = (&placed[index / columns.len()], index % columns.len());
        let handed = work.handed.get(&columns[column]).cloned().unwrap_or_default();

        let mut mark = Mark::new(handed, work.unread.as_deref());
        graders[column].mark(&mut mark, &saved)?;
        progress(count);
        Ok(mark)
    })?;

    // Results of other problems are kept for a later run, unless they might hold a secret.
    let graded: Vec<_> = columns.iter().map(|&at| problems[at].id.as_str()).collect();
    let current = marks.iter().filter_map(|mark| mark.key.as_deref()).collect();
    saved.prune(&current, Some(&graded[..]).filter(|_| !settings.grading.hide_secret));

    let mut warnings = warnings(engine, &collector, &placed, &marks);
    for (problem, grader) in columns.iter().map(|&at| &problems[at]).zip(&graders) {
        let ungrouped = problem.grouping().warning(&grader.case_names());
        warnings.extend(ungrouped.map(|warning| format!("in {}, {warning}", problem.id)));
    }

    let mut marks = marks.into_iter();
    let student = |work: Placed| Student {
        name: work.student,
        marks: marks.by_ref().take(columns.len()).collect(),
    };
    let column = |(&at, grader): (&usize, &ProblemGrader)| Column {
        id: problems[at].id.clone(),
        title: problems[at].config.title.clone(),
        cases: grader.case_names(),
    };
    Ok(Class {
        title: title(download)?,
        problems: columns.iter().zip(&graders).map(column).collect(),
        students: placed.into_iter().map(student).collect(),
        unplaced: collector.unplaced,
        warnings,
        saved,
        _scratch: scratch,
    })
}

fn title(download: &Path) -> Result<String> {
    Ok(names::composed(&files::name(&files::resolve(download)?)))
}

fn place(engine: &Engine, settings: &Settings, collector: &mut Collector) -> Result<Vec<Placed>> {
    let Settings { download, out, problems, selected, .. } = settings;
    let names = problems.iter().enumerate().flat_map(|(at, problem)| {
        [&problem.id].into_iter().chain(&problem.config.aliases).map(move |name| (name, at))
    });
    let matcher = Matcher::new(names);
    let placer = Placer {
        matcher: &matcher,
        languages: engine.languages(),
        ids: problems.iter().map(|problem| problem.id.as_str()).collect(),
        selected: *selected,
        wording: engine.wording(),
    };

    let mut placed = Vec::new();
    for (student, work) in
        collector.students(download, &out.canonicalize().unwrap_or_default(), &matcher)?
    {
        let is_loose = work.unread.is_none()
            && !work.items.is_empty()
            && work.items.iter().all(|item| item.is_loose);
        let handed = placer.place(work.items, collector)?;

        // A lone file names a student only where there is one problem for it to answer.
        if !is_loose || *selected == 1 {
            placed.push(Placed { student, handed, unread: work.unread });
        }
    }
    Ok(placed)
}

/// The numbers of the problems to grade.
fn columns(
    engine: &Engine,
    settings: &Settings,
    placed: &[Placed],
    unplaced: &[Unplaced],
) -> Result<Vec<usize>> {
    let is_answered = |at: &usize| placed.iter().any(|work| work.handed.contains_key(at));
    let all = 0..settings.problems.len();
    let columns: Vec<_> = all.filter(|at| *at < settings.selected || is_answered(at)).collect();

    if !columns.iter().any(is_answered) {
        let example = unplaced.first().map(|it| format!("\n{}: {}", it.file, it.reason));
        bail!(
            Call,
            "no submission was found in {}; lay them out as STUDENT/PROBLEM.ext, or {}{}",
            settings.download.display(),
            engine.wording()(&Remedy::ChooseOneProblem),
            example.unwrap_or_default()
        );
    }
    Ok(columns)
}

fn warnings(
    engine: &Engine,
    collector: &Collector,
    placed: &[Placed],
    marks: &[Mark],
) -> Vec<String> {
    let mut warnings = Vec::new();
    if collector.has_illegible_names {
        warnings
            .push(format!("some names are not UTF-8; {}", engine.wording()(&Remedy::NameEncoding)));
    }

    let files = marks.iter().flat_map(|mark| mark.handed.items.first());
    let folders: HashSet<_> =
        files.filter_map(|item| files::parent(&item.name).iter().next()).collect();
    if let [Placed { student, .. }] = placed
        && (folders.len() > 1 || marks.iter().any(|mark| mark.status == Status::Ambiguous))
    {
        warnings.push(format!(
            "{student} was taken for the only student; if it holds the class, grade that folder instead"
        ));
    }
    warnings
}
