//! The files that `batch` writes. Each grade is read once and goes into all of them, a student at a
//! time, so memory does not grow with the class. A file is replaced only when it is whole, and the
//! only files that are deleted are pages of our own.

mod gradebook;
mod pages;
mod submission;
pub mod summary;

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::html::PAGE_START;
use super::{json, junit};
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::base::staging::{self, Staging};
use crate::base::units::decimal;
use crate::base::verdict::Verdict;
use crate::base::{files, text};
use crate::batch::{Class, Mark, Status, Student};
use crate::judge::{Grade, SCHEMA};

#[derive(Serialize)]
struct Entry<'a> {
    student: &'a str,
    problem: &'a str,
    status: Status,
    note: &'a Option<String>,
    grade: &'a Option<Grade>,
}

pub fn write(class: &Class, out: &Path, cancel: &Cancel) -> Result<()> {
    let mut results = Staging::new(&out.join("results.json"))?;
    let mut xml = Staging::new(&out.join("junit.xml"))?;
    let mut report = Staging::new(&out.join("report.html"))?;

    write!(results, "{{\"schema\":{SCHEMA},\"results\":[")?;
    write!(xml, "{}", junit::START)?;
    write!(report, "{}", pages::report_start(class))?;

    let feedback = out.join("feedback");
    let mut page_names = HashSet::new();
    for (row, student) in class.students.iter().enumerate() {
        cancel.check()?;

        let mut articles = Vec::new();
        for (column, (mark, problem)) in student.marks.iter().zip(&class.problems).enumerate() {
            let grade = class.grade_of(mark)?;

            let entry = Entry {
                student: &student.name,
                problem: &problem.id,
                status: mark.status,
                note: &mark.note,
                grade: &grade,
            };
            let separator = if row == 0 && column == 0 { "\n" } else { "," };
            write!(results, "{separator}{}", json(&entry)?)?;

            let suite_name = format!("{}/{}", student.name, problem.id);
            write!(xml, "{}", suite(&suite_name, mark, grade.as_ref()))?;

            let article = submission::article(problem, mark, grade.as_ref());
            write!(report, "{}", pages::report_section(row, column, &article))?;
            articles.push(article);
        }

        let path = feedback.join(page_name(student, &mut page_names));
        write_if_changed(&path, &pages::feedback(student, &articles))?;
    }

    writeln!(results, "],\"unplaced\":{}}}", json(&class.unplaced)?.trim_end())?;
    write!(xml, "{}", junit::END)?;
    write!(report, "{}", pages::report_end())?;
    for file in [results, xml, report] {
        file.finish()?.replace()?;
    }

    staging::write(&out.join("gradebook.csv"), &gradebook::csv(class)?)?;
    remove_stale_pages(&feedback, &page_names)
}

/// `current` holds names in lower case.
fn remove_stale_pages(feedback: &Path, current: &HashSet<String>) -> Result<()> {
    for page in files::children(feedback) {
        let is_ours =
            || std::fs::read(&page).is_ok_and(|bytes| bytes.starts_with(PAGE_START.as_bytes()));
        if !current.contains(&files::name(&page).to_lowercase()) && is_ours() {
            std::fs::remove_file(&page)?;
        }
    }
    Ok(())
}

fn suite(name: &str, mark: &Mark, grade: Option<&Grade>) -> String {
    match (grade, &mark.note) {
        (Some(grade), _) => junit::suite(name, grade),
        (None, Some(note)) => junit::unrun(name, Verdict::JudgeError, note),
        (None, None) => junit::unrun(name, Verdict::Skipped, "missing"),
    }
}

/// A name that every file system takes, and that no other student's page has in any letter case.
fn page_name(student: &Student, taken: &mut HashSet<String>) -> String {
    let name = student.name.replace(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c), "_");
    let name = text::from_bytes(text::head(name.trim_start_matches('.').as_bytes(), 200));

    let mut numbered = (1..).map(|n| {
        if n == 1 && !name.is_empty() {
            format!("{name}.html")
        } else {
            format!("{name} ({n}).html")
        }
    });
    numbered.find(|name| taken.insert(name.to_lowercase())).expect("endless")
}

fn write_if_changed(path: &Path, page: &str) -> Result<()> {
    match std::fs::read(path) {
        Ok(old) if old == page.as_bytes() => Ok(()),
        _ => staging::write(path, page.as_bytes()),
    }
}

/// What a gradebook cell holds.
fn cell(mark: &Mark) -> String {
    match mark.status {
        Status::Graded => decimal(mark.score, 2),
        Status::Missing => "missing".into(),
        Status::Ambiguous => "ambiguous".into(),
        Status::JudgeError => "JE".into(),
    }
}

fn total(student: &Student) -> String {
    student.total().map_or(String::new(), |total| decimal(total, 2))
}
