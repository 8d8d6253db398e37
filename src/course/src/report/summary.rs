//! The text that `batch` prints, and the figures for each problem.
//! The report and the JSON take their tallies from here too, so that all three agree.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use tribunal_base::text;
use tribunal_base::units::decimal;
use tribunal_base::verdict::Verdict;
use tribunal_report::style::{self, CAUTION, FAINT, STRONG, paint};

use super::attention::{self, ListItem};
use super::{cell, submission, total};
use crate::batch::{Class, Mark, Status};

/// The most students that are listed in the terminal. A larger class is left to the gradebook.
const STUDENTS_LISTED: usize = 60;

#[derive(Serialize)]
pub(crate) struct Tally<'a> {
    pub problem: &'a str,
    pub graded: usize,
    pub accepted: usize,
    pub missing: usize,
    pub compile_errors: usize,
    pub unsettled: usize,
    /// The mean score of the marks that were graded.
    pub mean: f64,
}

pub(crate) fn tallies(class: &Class) -> Vec<Tally<'_>> {
    let tally = |column: usize| {
        let marks = || class.students.iter().map(|student| &student.marks[column]);
        let graded = || marks().filter(|mark| mark.status == Status::Graded);
        let with = |verdict| graded().filter(|mark| mark.verdict() == Some(verdict)).count();

        Tally {
            problem: &class.problems[column].id,
            graded: graded().count(),
            accepted: with(Verdict::Accepted),
            compile_errors: with(Verdict::CompileError),
            unsettled: marks().filter(|mark| !mark.status.is_settled()).count(),
            missing: marks().filter(|mark| mark.status == Status::Missing).count(),
            mean: graded().fold(0.0, |sum, mark| sum + mark.score) / graded().count().max(1) as f64,
        }
    };

    (0..class.problems.len()).map(tally).collect()
}

pub fn json(class: &Class, out: &Path) -> Value {
    json!({
        "out": out.to_string_lossy(), "students": class.students.len(), "graded_now": graded_now(class).0,
        "problems": tallies(class), "unplaced": class.unplaced(),
        "unsettled": class.marks().filter(|mark| !mark.status.is_settled()).count(),
        "absent": class.enrolment.as_ref().map(|enrolment| enrolment.absent()).unwrap_or_default(),
        "unmatched": attention::unmatched(class), "identical": class.identical, "warnings": class.warnings,
    })
}

/// Returns how many submissions this run graded, and how many saved results it reused.
fn graded_now(class: &Class) -> (usize, usize) {
    let graded = class
        .marks()
        .filter_map(|mark| mark.graded.as_ref())
        .filter(|graded| !graded.cases.is_empty());
    // The members of a group share one result.
    let results: HashMap<_, _> = graded.map(|graded| (&graded.key, graded.is_new)).collect();
    let new = results.values().filter(|is_new| **is_new).count();
    (new, results.len() - new)
}

fn list(heading: &str, points: &[ListItem], style: anstyle::Style) -> String {
    if points.is_empty() {
        return String::new();
    }
    let line = |(subject, words): &ListItem| {
        format!("  {}: {}\n", paint(style, text::line(subject)), text::line(words))
    };
    format!("{}\n{}\n", paint(STRONG, heading), points.iter().map(line).collect::<String>())
}

pub fn text(class: &Class, out: &Path) -> String {
    let mut shown = String::new();
    if class.students.len() <= STUDENTS_LISTED {
        shown += &(student_table(class) + "\n");
    }
    shown += &(problem_table(class) + "\n");

    // The decisions come last, where a long list does not scroll them away.
    let to_decide = attention::to_decide(class, attention::gradebook_name);
    shown += &list("To know", &attention::to_know(class, attention::gradebook_name), FAINT);
    shown += &list(&format!("To decide ({})", to_decide.len()), &to_decide, CAUTION);
    if let Some(example) = attention::example(class) {
        shown += "  Settle each in the --assignment file, like this, and run the command again:\n";
        shown.extend(example.lines().map(|line| format!("    {}\n", text::line(line))));
        shown += "\n";
    }

    let (new, saved) = graded_now(class);
    shown += &format!(
        "{} · {} graded now, {} unchanged\n",
        paint(STRONG, text::count(class.students.len(), "student")),
        text::count(new, "submission"),
        saved
    );
    shown += &format!(
        "wrote {}gradebook.csv, report.html, results.json, junit.xml, feedback/ and sources/ in {}\n",
        if class.enrolment.is_some() { "upload.csv, " } else { "" },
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
    match (mark.status, mark.verdict().filter(|_| !mark.is_decided)) {
        (Status::Graded, None) => format!("{} {}", submission::result(mark), cell(mark)),
        (Status::Graded, Some(verdict)) => {
            format!("{} {}", style::padded(&style::verdict(verdict), 3), cell(mark))
        }
        (Status::Missing, _) => paint(FAINT, cell(mark)),
        (Status::Ambiguous | Status::Unplaced | Status::JudgeError | Status::Unmarked, _) => {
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
