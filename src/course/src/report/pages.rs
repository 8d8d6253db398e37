//! The class report, which is written in parts: [`report_start`], a [`report_section`] for each mark,
//! and [`report_end`]. Its start needs only the marks, so no grade has to stay in memory.
//! `report.js` relies on the ids and `data-` attributes that are set here.

use maud::{Markup, PreEscaped, html};
use tribunal_base::text;
use tribunal_base::units::decimal;
use tribunal_report::html::{page, render};

use super::attention::{self, ListItem};
use super::summary::tallies;
use super::{cards, cell, full_name, submission, total};
use crate::batch::{Class, Column, Mark, Status};

/// With more problems than this, the grid takes the whole width of the page.
const COLUMNS_BESIDE_CARDS: usize = 4;
const SCRIPT: &str = include_str!("report.js");

pub(crate) fn report_start(class: &Class) -> String {
    let students = text::count(class.students.len(), "student");
    let problems = text::count(class.problems.len(), "problem");

    let content = html! {
        main {
            header { h1 { (class.title) } p { (students) " · " (problems) " · " (decimal(class.points(), 2)) " points" } }
            (attention(class))
            div.columns.wide[class.problems.len() > COLUMNS_BESIDE_CARDS] {
                section aria-label="Marks" {
                    (filters()) (grid(class)) div #printed {} p #nobody hidden { "No student fits." }
                }
                aside aria-label="Problems" {
                    @for (column, tally) in tallies(class).iter().enumerate() {
                        (cards::card(class, column, tally))
                    }
                }
            }
        }
        dialog aria-labelledby="who" {
            form method="dialog" { h2 #who {} button { "Close" } }
            div #opened {}
        }
    };

    page(&class.title, &content)
}

/// Renders one mark's details. They stay unparsed text until they are opened, so that a large class
/// loads at once. No student's text can end the element early, since every `<` in it is escaped.
pub(crate) fn report_section(row: usize, column: usize, article: &Markup) -> String {
    render(&html! { script type="text/html" id=(section_id(row, column)) { (article) } })
}

pub(crate) fn report_end() -> String {
    render(&html! { script { (PreEscaped(SCRIPT)) } })
}

fn section_id(row: usize, column: usize) -> String {
    format!("s{row}-{column}")
}

fn attention(class: &Class) -> Markup {
    let list = |points: &[ListItem]| html! { ul { @for (subject, words) in points { li { b { (subject) } ": " (words) } } } };
    let (to_decide, to_know) = (
        attention::to_decide(class, attention::both_names),
        attention::to_know(class, attention::both_names),
    );

    html! {
        @if !to_decide.is_empty() {
            details.concerns open[to_decide.len() <= 10] {
                summary { (text::count(to_decide.len(), "thing")) " to decide" }
                (list(&to_decide))
                @if let Some(example) = attention::example(class) {
                    p { "Settle each in the assignment's file, like this, and grade again:" }
                    pre { (example) }
                }
            }
        }
        @if !to_know.is_empty() || !class.warnings.is_empty() {
            details.remarks {
                summary { (text::count(to_know.len() + class.warnings.len(), "thing")) " to know" }
                ul { @for warning in &class.warnings { li { (warning) } } }
                (list(&to_know))
            }
        }
    }
}

fn filters() -> Markup {
    html! {
        div.filters {
            input #search type="search" placeholder="Find a student" aria-label="Find a student";
            select #result aria-label="Show students with this result" {
                option value="" { "Any result" }
                option value="failing" { "Any failure" }
                option value="unsettled" { "Not settled" }
            }
            output #count aria-live="polite" {}
        }
    }
}

fn grid(class: &Class) -> Markup {
    let heading = |name: &str| html! { th scope="col" { button { (name) } } };

    html! {
        div.scroll {
            table #grid {
                thead {
                    tr {
                        (heading("Student"))
                        @for problem in &class.problems { (heading(&problem.id)) }
                        (heading("Total"))
                    }
                }
                tbody {
                    @for row in 0..class.students.len() { (grid_row(class, row)) }
                }
            }
        }
    }
}

fn grid_row(class: &Class, row: usize) -> Markup {
    let (student, problems, name) = (&class.students[row], &class.problems, full_name(class, row));
    let other =
        Some(&student.name).filter(|other| *other != name).into_iter().chain(&student.group);
    let other: Vec<_> = other.map(String::as_str).collect();
    let ids = class
        .enrolment
        .as_ref()
        .and_then(|enrolment| enrolment.row_of(row))
        .map(|entry| entry.ids.join(" "));

    html! {
        tr data-student=(student.name) data-ids=[ids] {
            th scope="row" {
                span { (name) }
                @if !other.is_empty() { " " small { (other.join(" · ")) } }
                @if !student.unplaced.is_empty() { template { (submission::not_graded(student)) } }
            }
            @for (column, (mark, problem)) in student.marks.iter().zip(problems).enumerate() {
                (grid_cell(mark, problem, &section_id(row, column)))
            }
            td.total data-value=[student.total()] { (total(student)) }
        }
    }
}

fn grid_cell(mark: &Mark, problem: &Column, section_id: &str) -> Markup {
    let result = submission::result(mark);
    let kind = match mark.status {
        Status::Graded if submission::is_full(mark, problem) => "full",
        Status::Graded | Status::Missing => "failing",
        Status::Ambiguous | Status::Unplaced | Status::JudgeError | Status::Unmarked => "unsettled",
    };

    html! {
        td data-value=[mark.status.is_settled().then_some(mark.score)] {
            button.mark.(result) data-result=(result) data-kind=(kind) data-open=(section_id) {
                b { (result) } " "
                @if mark.status == Status::Graded { (cell(mark)) }
            }
        }
    }
}
