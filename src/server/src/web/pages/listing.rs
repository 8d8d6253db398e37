//! The page that lists submissions, and the short list on a problem's page.

use axum::response::Html;
use maud::{Markup, html};
use tribunal_base::verdict::Verdict;

use super::layout::Page;
use super::parts::{self, assignment_url, problem_url};
use super::session::Visitor;
use crate::service::{Action, Resource, Service, ServiceResult, SubmissionQuery, SubmissionView};
use crate::web::Lane;
use crate::web::request::{Query, query_string};

pub async fn page(
    visitor: Visitor,
    Query(query): Query<SubmissionQuery>,
) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let (listing, is_staff) = (service.submissions(&visitor.user, &query)?, visitor.user.may(Action::Inspect, Resource::Site));
        let is_filtered = [&query.problem, &query.user, &query.assignment, &query.verdict].into_iter().flatten().any(|filter| !filter.is_empty());

        let mut headings = vec!["Submission", "Problem", "Verdict", "Score", "Language", "Received"];
        headings.splice(1..1, is_staff.then_some("Person"));
        let rows = html! { @for submission in &listing.submissions { (row(submission, is_staff)) } };

        let title = if is_staff { "All submissions" } else { "Your submissions" };
        let body = html! {
            section {
                h1 { (title) }
                (filters(service, visitor, &query)?)
                @if !listing.submissions.is_empty() {
                    (parts::table(&headings, rows))
                } @else if is_filtered {
                    p.empty { "No submission matches. " a href="/submissions" { "Show them all" } "." }
                } @else {
                    p.empty { "Nothing has been submitted yet. " a href="/" { "Choose a problem" } " to start." }
                }
                @if let Some(next) = &listing.next { p.more { a href={ "?" (query_string(next)) } { "Older submissions" } } }
            }
        };
        Ok(Page::new(title, "/submissions", body))
    });
    page.await
}

fn filters(service: &Service, visitor: &Visitor, query: &SubmissionQuery) -> ServiceResult<Markup> {
    let (problems, assignments) =
        (service.problems(&visitor.user)?, service.assignments(&visitor.user)?);
    let verdicts = [Verdict::Accepted]
        .into_iter()
        .chain(Verdict::REJECTIONS)
        .chain([Verdict::CompileError, Verdict::JudgeError]);
    let menu = |title: &str, chosen: &Option<String>, options: Vec<(&str, &str)>| {
        let options = [("", "Any")].into_iter().chain(options);
        html! { label { (title) (parts::select(&title.to_lowercase(), chosen.as_deref().unwrap_or_default(), options)) } }
    };

    Ok(html! {
        form.row {
            (menu("Problem", &query.problem, problems.iter().map(|view| (view.version.id(), view.version.title())).collect()))
            @if !assignments.is_empty() { (menu("Assignment", &query.assignment, assignments.iter().map(|assignment| (&*assignment.id, &*assignment.title)).collect())) }
            (menu("Verdict", &query.verdict, verdicts.map(|verdict| (verdict.code(), verdict.code())).collect()))
            @if visitor.user.may(Action::Inspect, Resource::Site) { label { "Person" input name="user" value=[&query.user] autocapitalize="none"; } }
            button { "Filter" }
        }
    })
}

fn link(submission: &SubmissionView) -> Markup {
    html! { a href={ "/submissions/" (submission.id) } { "#" (submission.id) } }
}

/// Shows a submission's score. A judge error has none.
fn score(submission: &SubmissionView) -> Markup {
    let graded =
        submission.grade_summary.as_ref().filter(|grade| grade.verdict != Verdict::JudgeError);
    html! { @if let Some(grade) = graded { (parts::points(grade.score)) span.faint { "/" (parts::points(grade.max_score)) } } }
}

fn row(submission: &SubmissionView, with_person: bool) -> Markup {
    html! {
        tr {
            td { (link(submission)) }
            @if with_person { td { a href=(parts::listing_url(&[("user", &submission.user)])) { (submission.user) } } }
            td {
                a href=(problem_url(&submission.problem)) { (submission.problem) }
                @if let Some(id) = &submission.assignment { small { a.plain href=(assignment_url(id)) { (id) } } }
            }
            td { (parts::outcome(submission)) }
            td { (score(submission)) }
            td { @if let Some(grade) = &submission.grade_summary { (grade.language) } }
            td { (parts::time(submission.submitted_at)) }
        }
    }
}

/// Lists one user's submissions to one problem.
pub(crate) fn short_table(submissions: &[SubmissionView]) -> Markup {
    let rows = html! {
        @for submission in submissions {
            tr { td { (link(submission)) } td { (parts::outcome(submission)) } td { (score(submission)) } td { (parts::time(submission.submitted_at)) } }
        }
    };
    parts::table(&["Submission", "Verdict", "Score", "Received"], rows)
}
