//! The class report and a student's own page. The report is written in parts: [`report_start`], a
//! [`report_section`] for each mark, and [`report_end`]. Its start needs only the marks, so no grade
//! has to stay in memory. `report.js` relies on the ids and `data-` attributes that are set here.

use std::cmp::Reverse;

use maud::{Markup, PreEscaped, html};

use super::summary::{Tally, concerns, tallies};
use super::{cell, submission, total};
use crate::base::text;
use crate::base::units::decimal;
use crate::batch::{Class, Mark, Status, Student};
use crate::report::html::{bar, page, render};

const SCRIPT: &str = include_str!("report.js");
const CASES_CHARTED: usize = 10;
/// What a cell without a score sorts by.
const NO_SCORE: f64 = -1.0;

pub fn feedback(student: &Student, articles: &[Markup]) -> String {
    let content = html! {
        main.feedback {
            header {
                h1 { (student.name) }
                @if student.total().is_some() {
                    p { "Total: " (total(student)) }
                } @else {
                    p { "The total is not settled yet" }
                }
            }
            @for article in articles { (article) }
        }
    };

    page(&student.name, &content)
}

pub fn report_start(class: &Class) -> String {
    let students = text::count(class.students.len(), "student");
    let problems = text::count(class.problems.len(), "problem");

    let content = html! {
        main {
            header { h1 { (class.title) } p { (students) " · " (problems) } }
            (to_look_at(class))
            div.columns {
                section aria-label="Marks" { (filters()) (grid(class)) }
                aside aria-label="Problems" {
                    @for (column, tally) in tallies(class).iter().enumerate() {
                        (chart(class, column, tally))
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

/// Kept as text until it is opened, so that a large class loads at once. Nobody's text can end the
/// element early, since every `<` in it is escaped.
pub fn report_section(row: usize, column: usize, article: &Markup) -> String {
    render(&html! { script type="text/html" id=(section_id(row, column)) { (article) } })
}

pub fn report_end() -> String {
    render(&html! { script { (PreEscaped(SCRIPT)) } })
}

fn section_id(row: usize, column: usize) -> String {
    format!("s{row}-{column}")
}

fn to_look_at(class: &Class) -> Markup {
    let concerns = concerns(class);

    html! {
        @if !concerns.is_empty() {
            details.concerns {
                summary { (text::count(concerns.len(), "thing")) " to look at" }
                ul {
                    @for (subject, reason) in &concerns { li { b { (subject) } ": " (reason) } }
                }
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
            }
            output #count {}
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
                    @for (row, student) in class.students.iter().enumerate() {
                        (grid_row(row, student))
                    }
                }
            }
        }
    }
}

fn grid_row(row: usize, student: &Student) -> Markup {
    html! {
        tr {
            th scope="row" { (student.name) }
            @for (column, mark) in student.marks.iter().enumerate() {
                (grid_cell(mark, &section_id(row, column)))
            }
            td.total data-value=(student.total().unwrap_or(NO_SCORE)) { (total(student)) }
        }
    }
}

fn grid_cell(mark: &Mark, section_id: &str) -> Markup {
    let result = submission::result(mark);
    let is_graded = mark.status == Status::Graded;
    let value = if is_graded { mark.score } else { NO_SCORE };

    html! {
        td data-value=(value) {
            button.mark.(result) data-result=(result) data-open=(section_id) {
                b { (result) } " "
                @if is_graded { (cell(mark)) }
            }
        }
    }
}

fn chart(class: &Class, column: usize, tally: &Tally) -> Markup {
    let cases = failed_cases(class, column);
    let (most, rest) = cases.split_at(cases.len().min(CASES_CHARTED));

    html! {
        figure {
            figcaption {
                h2 { (class.problems[column].title) }
                p {
                    (tally.accepted) " of " (tally.graded) " accepted"
                    " · mean " (decimal(tally.mean, 1))
                    " · " (tally.missing) " missing"
                }
            }

            @if most.is_empty() {
                h3 { "No case failed anyone" }
            } @else {
                h3 { "Students failed, by case" }
                (bars(most, tally.graded))
            }

            @if !rest.is_empty() {
                details {
                    summary { (text::count(rest.len(), "more case")) }
                    (bars(rest, tally.graded))
                }
            }
        }
    }
}

/// The cases that failed someone, each with how many, from the most to the fewest.
fn failed_cases(class: &Class, column: usize) -> Vec<(&str, usize)> {
    let marks = class.students.iter().map(|student| &student.marks[column]);
    let graded: Vec<_> = marks.filter(|mark| mark.status == Status::Graded).collect();

    let mut cases = Vec::new();
    for (at, name) in class.problems[column].cases.iter().enumerate() {
        let failed = graded.iter().filter(|mark| mark.cases[at].is_failure()).count();
        if failed > 0 {
            cases.push((name.as_str(), failed));
        }
    }

    cases.sort_by_key(|&(_, failed)| Reverse(failed));
    cases
}

fn bars(cases: &[(&str, usize)], graded: usize) -> Markup {
    html! {
        table.chart {
            @for (name, failed) in cases {
                tr {
                    th scope="row" { (name) }
                    td { (bar(100 * failed / graded)) }
                    td { (failed) }
                }
            }
        }
    }
}
