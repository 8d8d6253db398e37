//! The home page: announcements, assignments, and the problems with the user's own progress.

use axum::response::Html;
use maud::{Markup, html};
use tribunal_base::text;
use tribunal_report::html::limits_text;

use super::layout::Page;
use super::parts::{self, assignment_url, problem_url};
use super::session::Visitor;
use crate::service::{AssignmentView, Phase, ProblemView, ServiceResult};
use crate::web::Lane;

const ANNOUNCEMENTS_SHOWN: usize = 5;

pub async fn page(visitor: Visitor) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Reading, |service, visitor| {
        let user = &visitor.user;
        let (problems, assignments) = (service.problems(user)?, service.assignments(user)?);
        let solved = problems.iter().filter(|problem| matches!(problem.progress, Some((true, _)))).count();

        let body = html! {
            (parts::announcements(service.announcements(user)?.iter().take(ANNOUNCEMENTS_SHOWN)))
            @if !assignments.is_empty() {
                h2.heading { "Assignments" }
                div.cards { @for assignment in &assignments { (card(assignment)) } }
            }
            section {
                h1 { "Problems" }
                @if problems.is_empty() {
                    p.empty { "No problem is open yet. Each one appears here as soon as it is." }
                } @else {
                    p { "You have solved " (solved) " of " (problems.len()) "." }
                    (parts::table(&["Problem", "Limits", "Your progress"], html! { @for problem in &problems { (row(problem)) } }))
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
            h2 { a href=(assignment_url(&assignment.id)) { (assignment.title) } " " (parts::phase(assignment.status)) }
            p { (text::count(assignment.problems.len(), "problem")) }
            @if let Some((label, at)) = next { p { (label) " " (parts::deadline(at)) } }
        }
    }
}

fn row(ProblemView { version, is_hidden, progress }: &ProblemView) -> Markup {
    html! {
        tr {
            td {
                a href=(problem_url(version.id())) { (version.title()) }
                @if *is_hidden { " " b.mark.JE { "hidden" } }
                small { (version.id()) }
            }
            td { (limits_text(&version.description.summary.limits)) }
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
