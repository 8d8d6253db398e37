//! A student's own page. It holds their work and no other, and what went wrong comes first.

use maud::{Markup, html};
use tribunal_base::units::decimal;
use tribunal_report::html;

use super::submission::{badge, is_full, not_graded};
use super::{cell, full_name, total};
use crate::batch::{Class, Status, Student};

/// Renders the page of the student with the index `row`. `articles` has an entry for each problem.
pub fn page(class: &Class, row: usize, articles: &[Markup]) -> String {
    let (student, name) = (&class.students[row], full_name(class, row));
    let mut order: Vec<_> = (0..articles.len()).collect();
    order.sort_by_key(|&at| is_full(&student.marks[at], &class.problems[at]));

    let content = html! {
        main.feedback {
            header {
                h1 { (name) }
                p { (class.title) @if let Some(group) = &student.group { " · the work of " (group) } }
                @if student.total().is_some() {
                    p.total { "Total: " (total(student)) " of " (decimal(class.points(), 2)) }
                } @else {
                    p.total { "The total is not settled yet" }
                }
            }
            @if articles.len() > 1 { (overview(class, student)) }
            @for at in order { div id={ "problem-" (at + 1) } { (articles[at]) } }
            (not_graded(student))
        }
    };

    html::page(name, &content)
}

fn overview(class: &Class, student: &Student) -> Markup {
    html! {
        section aria-label="Marks" {
            table {
                @for (at, (mark, problem)) in student.marks.iter().zip(&class.problems).enumerate() {
                    tr {
                        th scope="row" { a href={ "#problem-" (at + 1) } { (problem.title) } }
                        td { (badge(mark)) }
                        td.total { @if mark.status == Status::Graded { (cell(mark)) " of " (decimal(problem.points, 2)) } }
                    }
                }
            }
        }
    }
}
