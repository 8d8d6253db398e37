//! The files that `batch` writes. Each grade is read once, and goes into all of them.

mod gradebook;
mod overview;
mod submission;
pub mod summary;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::junit;
use super::markup::Escaped;
use crate::base::files::{self, Staging};
use crate::base::verdict::Verdict;
use crate::base::{interrupt, text};
use crate::batch::{Class, Mark, Status, Student};
use crate::judge::{Grade, SCHEMA};

/// Starts every page, and tells ours from anything else that is kept beside them.
const PAGE_START: &str = "<!doctype html>\n<html lang=\"en\" data-by=\"tribunal\">";

#[derive(Serialize)]
struct Entry<'a> {
    student: &'a str,
    problem: &'a str,
    status: Status,
    note: &'a Option<String>,
    grade: &'a Option<Grade>,
}

fn page_head(title: &str) -> String {
    format!(
        "{PAGE_START}<meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>{}</title>\n<style>\n{}</style>\n",
        Escaped(title),
        include_str!("page.css")
    )
}

pub fn write(class: &Class, out: &Path) -> Result<()> {
    let mut results = Staging::new(&out.join("results.json"))?;
    let mut xml = Staging::new(&out.join("junit.xml"))?;
    let mut report = Staging::new(&out.join("report.html"))?;
    write!(results, "{{\"schema\":{SCHEMA},\"results\":[")?;
    write!(xml, "{}", junit::START)?;
    write!(report, "{}{}", page_head(&class.title), overview::html(class))?;
    let (feedback, mut pages) = (out.join("feedback"), HashSet::new());
    for (row, student) in class.students.iter().enumerate() {
        interrupt::check()?;
        let mut page = page_head(&student.name) + &overview::feedback_heading(student);
        for (column, (mark, problem)) in student.marks.iter().zip(&class.problems).enumerate() {
            let grade = class.grade_of(mark)?;
            let entry = Entry {
                student: &student.name,
                problem: &problem.id,
                status: mark.status,
                note: &mark.note,
                grade: &grade,
            };
            write!(
                results,
                "{}{}",
                if row + column == 0 { "\n" } else { "," },
                super::json(&entry)?
            )?;
            write!(
                xml,
                "{}",
                suite(&format!("{}/{}", student.name, problem.id), mark, grade.as_ref())
            )?;
            let section = submission::html(problem, mark, grade.as_ref());
            // Kept as text until it is opened, so that a large class loads at once.
            writeln!(
                report,
                "<script type=\"text/html\" id=\"s{row}-{column}\">{section}</script>"
            )?;
            page += &section;
        }
        write_if_changed(&feedback.join(page_name(student, &mut pages)), &(page + "</main>\n"))?;
    }
    writeln!(results, "],\"unplaced\":{}}}", super::json(&class.unplaced)?.trim_end())?;
    write!(xml, "{}", junit::END)?;
    writeln!(report, "<script>\n{}</script>", include_str!("report.js"))?;
    for file in [results, xml, report] {
        file.finish()?.replace()?;
    }
    files::write(&out.join("gradebook.csv"), &gradebook::csv(class)?)?;
    for page in files::children(&feedback) {
        let is_ours =
            || std::fs::read(&page).is_ok_and(|bytes| bytes.starts_with(PAGE_START.as_bytes()));
        if !pages.contains(&files::name(&page).to_lowercase()) && is_ours() {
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
    let numbered = (1..).map(|n| {
        if n == 1 && !name.is_empty() {
            format!("{name}.html")
        } else {
            format!("{name} ({n}).html")
        }
    });
    { numbered }.find(|name| taken.insert(name.to_lowercase())).expect("endless")
}

fn write_if_changed(path: &Path, page: &str) -> Result<()> {
    match std::fs::read(path) {
        Ok(old) if old == page.as_bytes() => Ok(()),
        _ => files::write(path, page.as_bytes()),
    }
}

/// What a gradebook cell holds.
fn cell(mark: &Mark) -> String {
    match mark.status {
        Status::Graded => crate::base::units::decimal(mark.score, 2),
        Status::Missing => "missing".into(),
        Status::Ambiguous => "ambiguous".into(),
        Status::JudgeError => "JE".into(),
    }
}

fn total(student: &Student) -> String {
    student.total().map_or(String::new(), |total| crate::base::units::decimal(total, 2))
}
