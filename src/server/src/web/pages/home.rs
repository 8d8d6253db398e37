//! The first page: announcements, assignments, and the problems with one's own progress.

use axum::response::Html;
use maud::{Markup, html};
use tribunal_base::text;
use tribunal_report::html::limits_in_words;

use super::layout::Page;
use super::parts::{self, assignment_address, problem_address};
use super::visit::Visitor;
use crate::service::{Answer, AssignmentView, Phase, ProblemView};
use crate::web::Lane;

const ANNOUNCEMENTS_SHOWN: usize = 5;

pub async fn page(visitor: Visitor) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Reading, |service, visitor| {
        let user = &visitor.user;
        let (problems, assignments) = (service.problems(user)?, service.assignments(user)?);
        let solved = problems.iter().filter(|it| it.progress.is_some_and(|it| it.0)).count();

        let body = html! {
            (parts::announcements(service.announcements(user)?.iter().take(ANNOUNCEMENTS_SHOWN)))
            @if !assignments.is_empty() {
                h2.heading { "Assignments" }
                div.cards { @for it in &assignments { (card(it)) } }
            }
            section {
                h1 { "Problems" }
                @if problems.is_empty() {
                    p.empty { "No problem is open yet. Each one appears here as soon as it is." }
                } @else {
                    p { "You have solved " (solved) " of " (problems.len()) "." }
                    (parts::table(&["Problem", "Limits", "Your progress"], html! { @for it in &problems { (row(it)) } }))
                }
            }
        };
        Ok(Page::new("Problems", "/", body))
    });
    page.await
}

fn card(assignment: &AssignmentView) -> Markup {
    let next = match assignment.status {
        Phase::Unopened => assignment.opens.map(|at| ("Opens", at)),
        Phase::Open => {
            assignment.due.map(|at| ("Due", at)).or(assignment.closes.map(|at| ("Closes", at)))
        }
        Phase::Late => assignment.closes.map(|at| ("Closes", at)),
        Phase::Closed => assignment.closes.map(|at| ("Closed", at)),
    };
    html! {
        section {
            h2 { a href=(assignment_address(&assignment.id)) { (assignment.title) } " " (parts::phase(assignment.status)) }
            p { (text::count(assignment.problems.len(), "problem")) }
            @if let Some((what, at)) = next { p { (what) " " (parts::deadline(at)) } }
        }
    }
}

fn row(ProblemView { version, is_hidden, progress }: &ProblemView) -> Markup {
    html! {
        tr {
            td {
                a href=(problem_address(version.id())) { (version.title()) }
                @if *is_hidden { " " b.mark.JE { "hidden" } }
                small { (version.id()) }
            }
            td { (limits_in_words(&version.description.summary.limits)) }
            td {
                @match progress {
                    Some((true, _)) => b.mark.AC { "solved" },
                    Some((false, best)) if *best > 0.0 => b.mark.TLE { ((best * 100.0).floor()) "%" },
                    Some(_) => b.mark.WA { "tried" },
                    None => span.faint { "not tried" },
                }
            }
        }
    }
}
