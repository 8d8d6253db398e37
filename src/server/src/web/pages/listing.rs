//! Lists of submissions.

use axum::response::Html;
use maud::{Markup, html};
use tribunal_base::verdict::Verdict;

use super::layout::Page;
use super::parts::{self, assignment_address, problem_address};
use super::visit::Visitor;
use crate::service::{Answer, Query, Seen, Service};
use crate::web::Lane;
use crate::web::request::{Asked, query_text};

pub async fn page(visitor: Visitor, Asked(query): Asked<Query>) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let (listing, is_admin) = (service.submissions(&visitor.user, &query)?, visitor.user.is_admin);
        let is_filtered = [&query.problem, &query.user, &query.assignment, &query.verdict].into_iter().flatten().any(|it| !it.is_empty());

        let mut headings = vec!["Submission", "Problem", "Verdict", "Score", "Language", "Received"];
        headings.splice(1..1, is_admin.then_some("Person"));
        let rows = html! { @for it in &listing.submissions { (row(it, is_admin)) } };

        let title = if is_admin { "All submissions" } else { "Your submissions" };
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
                @if let Some(next) = &listing.next { p.more { a href={ "?" (query_text(next)) } { "Older submissions" } } }
            }
        };
        Ok(Page::new(title, "/submissions", body))
    });
    page.await
}

fn filters(service: &Service, visitor: &Visitor, query: &Query) -> Answer<Markup> {
    let (problems, assignments) =
        (service.problems(&visitor.user)?, service.assignments(&visitor.user)?);
    let verdicts = [Verdict::Accepted]
        .into_iter()
        .chain(Verdict::REJECTIONS)
        .chain([Verdict::CompileError, Verdict::JudgeError]);
    let menu = |title: &str, chosen: &Option<String>, options: Vec<(&str, &str)>| {
        let options = [("", "Any")].into_iter().chain(options);
        html! { label { (title) (parts::choice(&title.to_lowercase(), chosen.as_deref().unwrap_or_default(), options)) } }
    };

    Ok(html! {
        form.row {
            (menu("Problem", &query.problem, problems.iter().map(|it| (it.version.id(), it.version.title())).collect()))
            @if !assignments.is_empty() { (menu("Assignment", &query.assignment, assignments.iter().map(|it| (&*it.id, &*it.title)).collect())) }
            (menu("Verdict", &query.verdict, verdicts.map(|it| (it.code(), it.code())).collect()))
            @if visitor.user.is_admin { label { "Person" input name="user" value=[&query.user] autocapitalize="none"; } }
            button { "Filter" }
        }
    })
}

fn link(seen: &Seen) -> Markup {
    html! { a href={ "/submissions/" (seen.id) } { "#" (seen.id) } }
}

/// A JE has none.
fn score(seen: &Seen) -> Markup {
    let graded = seen.graded.as_ref().filter(|it| it.verdict != Verdict::JudgeError);
    html! { @if let Some(it) = graded { (parts::points(it.score)) span.faint { "/" (parts::points(it.max_score)) } } }
}

fn row(seen: &Seen, with_person: bool) -> Markup {
    html! {
        tr {
            td { (link(seen)) }
            @if with_person { td { a href=(parts::listing_address(&[("user", &seen.user)])) { (seen.user) } } }
            td {
                a href=(problem_address(&seen.problem)) { (seen.problem) }
                @if let Some(id) = &seen.assignment { small { a.plain href=(assignment_address(id)) { (id) } } }
            }
            td { (parts::outcome(seen)) }
            td { (score(seen)) }
            td { @if let Some(it) = &seen.graded { (it.language) } }
            td { (parts::time(seen.submitted_at)) }
        }
    }
}

/// Of one person's submissions to one problem.
pub(crate) fn brief(submissions: &[Seen]) -> Markup {
    let rows = html! {
        @for it in submissions {
            tr { td { (link(it)) } td { (parts::outcome(it)) } td { (score(it)) } td { (parts::time(it.submitted_at)) } }
        }
    };
    parts::table(&["Submission", "Verdict", "Score", "Received"], rows)
}
