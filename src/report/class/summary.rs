//! The text that `batch` prints, and the figures for each problem.
//! The report and the JSON take their tallies from here too, so that all three agree.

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
            if let Some(note) = &mark.note {
                let subject = format!("{}, {} ({})", student.name, problem.id, cell(mark));
                concerns.push((subject, note.clone()));
            }
        }
    }

    for unplaced in &class.unplaced {
        concerns.push((format!("{} (not placed)", unplaced.file), unplaced.reason.clone()));
    }
    concerns
}

pub fn text(class: &Class, out: &Path) -> String {
    let mut shown = String::new();
    if class.students.len() <= STUDENTS_LISTED {
        shown += &(student_table(class) + "\n");
    }
    shown += &(problem_table(class) + "\n");

    let concerns = concerns(class);
    for (subject, reason) in &concerns {
        shown += &format!("  {}: {}\n", paint(CAUTION, text::line(subject)), text::line(reason));
    }
    if !concerns.is_empty() {
        shown += "\n";
    }

    let results = class.marks().filter(|mark| mark.verdict.is_some());
    let (new, saved): (Vec<_>, Vec<_>) = results.partition(|mark| mark.is_new);
    shown += &format!(
        "{} · {} graded now, {} unchanged\n",
        paint(STRONG, text::count(class.students.len(), "student")),
        text::count(new.len(), "submission"),
        saved.len()
    );
    shown += &format!(
        "wrote gradebook.csv, report.html, results.json, junit.xml and feedback/ in {}\n",
        text::line(&out.to_string_lossy())
    );
    shown
}

fn student_table(class: &Class) -> String {
    let ids: Vec<_> = class.problems.iter().map(|problem| text::line(&problem.id)).collect();
    let mut headings = vec!["student"];
    headings.extend(ids.iter().map(String::as_str));
    headings.push("total");

    let rows = class.students.iter().map(|student| {
        let mut row = vec![text::fit(&text::line(&student.name), 40)];
        row.extend(student.marks.iter().map(painted));
        row.push(paint(STRONG, total(student)));
        row
    });
    style::table(&headings, rows.collect())
}

fn painted(mark: &Mark) -> String {
    match (mark.status, mark.verdict) {
        (Status::Graded, Some(verdict)) => {
            format!("{} {}", style::padded(&style::verdict(verdict), 3), cell(mark))
        }
        (Status::Missing, _) => paint(FAINT, cell(mark)),
        (Status::Ambiguous | Status::JudgeError, _) | (Status::Graded, None) => {
            paint(style::of(Verdict::JudgeError), cell(mark))
        }
    }
}

fn problem_table(class: &Class) -> String {
    let rows = tallies(class).into_iter().map(|tally| {
        vec![
            text::line(tally.problem),
            tally.graded.to_string(),
            tally.accepted.to_string(),
            tally.missing.to_string(),
            decimal(tally.mean, 1),
        ]
    });
    style::table(&["problem", "graded", "accepted", "missing", "mean"], rows.collect())
}
