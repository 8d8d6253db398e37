//! The text that `batch` prints, and the figures for each problem.

use std::path::Path;

use serde::Serialize;

use super::{cell, total};
use crate::base::text;
use crate::base::units::decimal;
use crate::base::verdict::Verdict;
use crate::batch::{Class, Mark, Status};
use crate::report::style::{self, CAUTION, FAINT, STRONG, paint};

/// A larger class is left to the gradebook.
const STUDENTS_LISTED: usize = 60;

#[derive(Serialize)]
pub struct Tally<'a> {
    pub problem: &'a str,
    pub graded: usize,
    pub accepted: usize,
    pub missing: usize,
    /// Of those that were graded.
    pub mean: f64,
}

pub fn tallies(class: &Class) -> Vec<Tally<'_>> {
    let tally = |column: usize| {
        let marks = || class.students.iter().map(|student| &student.marks[column]);
        let graded = || marks().filter(|mark| mark.status == Status::Graded);
        Tally {
            problem: &class.problems[column].id,
            graded: graded().count(),
            accepted: graded().filter(|mark| mark.verdict == Some(Verdict::Accepted)).count(),
            missing: marks().filter(|mark| mark.status == Status::Missing).count(),
            mean: graded().fold(0.0, |sum, mark| sum + mark.score) / graded().count().max(1) as f64,
        }
    };
    (0..class.problems.len()).map(tally).collect()
}

/// What the teacher must look at: a subject, and what is wrong with it.
pub fn concerns(class: &Class) -> Vec<(String, String)> {
    let mut concerns = Vec::new();
    for student in &class.students {
        for (mark, problem) in student.marks.iter().zip(&class.problems) {
            let subject = || format!("{}, {} ({})", student.name, problem.id, cell(mark));
            concerns.extend(mark.note.clone().map(|note| (subject(), note)));
        }
    }
    concerns.extend(
        class.unplaced.iter().map(|it| (format!("{} (not placed)", it.file), it.reason.clone())),
    );
    concerns
}

fn shown(mark: &Mark) -> String {
    match (mark.status, mark.verdict) {
        (Status::Graded, Some(verdict)) => {
            format!("{} {}", style::padded(&style::verdict(verdict), 3), cell(mark))
        }
        (Status::Missing, _) => paint(FAINT, cell(mark)),
        _ => paint(style::of(Verdict::JudgeError), cell(mark)),
    }
}

pub fn text(class: &Class, out: &Path) -> String {
    let mut lines = String::new();
    if class.students.len() <= STUDENTS_LISTED {
        let ids: Vec<_> = class.problems.iter().map(|problem| text::line(&problem.id)).collect();
        let headings: Vec<_> = ["student"]
            .into_iter()
            .chain(ids.iter().map(String::as_str))
            .chain(["total"])
            .collect();
        let rows = class.students.iter().map(|student| {
            let name = text::fit(&text::line(&student.name), 40);
            [name]
                .into_iter()
                .chain(student.marks.iter().map(shown))
                .chain([paint(STRONG, total(student))])
                .collect()
        });
        lines += &(style::table(&headings, rows.collect()) + "\n");
    }
    let rows = tallies(class).into_iter().map(|tally| {
        let counts = [tally.graded, tally.accepted, tally.missing].map(|count| count.to_string());
        [text::line(tally.problem)]
            .into_iter()
            .chain(counts)
            .chain([decimal(tally.mean, 1)])
            .collect()
    });
    lines += &(style::table(&["problem", "graded", "accepted", "missing", "mean"], rows.collect())
        + "\n");
    let concerns = concerns(class);
    for (subject, reason) in &concerns {
        lines += &format!("  {}: {}\n", paint(CAUTION, text::line(subject)), text::line(reason));
    }
    let results = class.marks().filter(|mark| mark.verdict.is_some());
    let (new, saved): (Vec<_>, Vec<_>) = results.partition(|mark| mark.is_new);
    format!(
        "{lines}{}{} · {} graded now, {} unchanged\nwrote gradebook.csv, report.html, results.json, junit.xml and feedback/ in {}\n",
        if concerns.is_empty() { "" } else { "\n" },
        paint(STRONG, text::count(class.students.len(), "student")),
        text::count(new.len(), "submission"),
        saved.len(),
        text::line(&out.to_string_lossy())
    )
}
