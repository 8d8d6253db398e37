//! An assignment's pages: a solver's own marks, and the admin's gradebook.

use axum::response::{Html, Response};
use maud::{Markup, html};
use tribunal_course::assignment::{Counts, Scoreboard};

use super::layout::Page;
use super::parts::{self, assignment_url, problem_url};
use super::session::Visitor;
use crate::service::{AssignmentView, MarkRow, MarkWarning, ServiceResult};
use crate::web::request::{Path, query_string};
use crate::web::response::{download, streamed};
use crate::web::{Lane, api};

/// Renders the assignment's title and tabs, with `current_tab` marked as the open one.
pub fn heading(visitor: &Visitor, assignment: &AssignmentView, current_tab: &str) -> Markup {
    let base = assignment_url(&assignment.id);
    let tab = |label: &str, url: String| html! { a href=(url) aria-current=[(label == current_tab).then_some("page")] { (label) } };

    html! {
        header {
            h1 { (assignment.title) " " (parts::phase(assignment.status)) }
            nav.tabs aria-label="This assignment" {
                (tab("Problems", base.clone()))
                @if assignment.scoreboard != Scoreboard::None { (tab("Scoreboard", format!("{base}/scoreboard"))) }
                @if visitor.user.is_admin { (tab("Gradebook", format!("/admin{base}"))) }
                (tab("Submissions", parts::listing_url(&[("assignment", &assignment.id)])))
            }
        }
    }
}

fn total(row: &MarkRow) -> Markup {
    html! { @match row.total() { Some(total) => (parts::points(total)), None => b.mark.JE { "unsettled" } } }
}

pub async fn page(visitor: Visitor, Path(id): Path<String>) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let user = &visitor.user;
        let (assignment, own_marks) = (service.assignment(user, &id)?, service.own_marks(user, &id)?);
        let mut announcements = service.announcements(user)?;
        announcements.retain(|announcement| announcement.assignment.as_ref() == Some(&id));

        let rows = html! {
            @for (problem, mark) in assignment.problems.iter().zip(&own_marks.marks) {
                tr {
                    td { a href={ (problem_url(&problem.id)) "?" (query_string(&[("assignment", &id)])) } { (problem.title) } }
                    td { (parts::points(problem.points)) }
                    td { (parts::mark(mark, problem.points)) }
                }
            }
            tr.sum { td { "Total" } td { (parts::points(assignment.problems.iter().map(|problem| problem.points).sum())) } td #total { (total(&own_marks)) } }
        };

        let body = html! {
            (heading(visitor, &assignment, "Problems"))
            (parts::announcements(&announcements))
            div.columns {
                section { (parts::table(&["Problem", "Points", "Your mark"], rows)) }
                aside { section { (terms(&assignment)) } }
            }
        };
        Ok(Page::new(&assignment.title, "/", body))
    });
    page.await
}

fn terms(assignment: &AssignmentView) -> Markup {
    let closes = assignment.closes.filter(|_| assignment.closes != assignment.due);
    html! {
        dl {
            @for (label, at) in [("Opens", assignment.opens), ("Due", assignment.due), ("Closes", closes)] {
                @if let Some(at) = at { dt { (label) } dd { (parts::deadline(at)) } }
            }
            @if assignment.late_percent_per_day > 0.0 {
                dt { "Late work" } dd { "loses " (parts::points(assignment.late_percent_per_day)) "% for each day begun"
                    @if assignment.grace_seconds > 0 { ", after a grace of " (format!("{:#}", jiff::SignedDuration::from_secs(assignment.grace_seconds))) }
                }
            }
            dt { "What counts" }
            dd { "your " (if assignment.counts == Counts::Best { "best" } else { "last" }) " submission to each problem" }
            @if !assignment.languages.is_empty() { dt { "Languages" } dd { (assignment.languages.join(", ")) } }
        }
    }
}

fn warning(warning: MarkWarning) -> Markup {
    html! {
        small.doubt {
            @match warning {
                MarkWarning::Outdated => "earlier version",
                MarkWarning::Uncounted(id) => a href={ "/submissions/" (id) } { "#" (id) " not counted" },
            }
        }
    }
}

pub(crate) async fn gradebook(
    visitor: Visitor,
    Path(id): Path<String>,
) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Bulk, move |service, visitor| {
        let (gradebook, assignment) = (service.gradebook(&visitor.user, &id)?, service.assignment(&visitor.user, &id)?);
        let url = format!("/admin{}", assignment_url(&id));
        let warnings = || gradebook.rows.iter().flat_map(|row| &row.warnings).map(|(_, warning)| *warning);

        let ids = gradebook.problems.iter().map(String::as_str);
        let headings: Vec<_> = ["Student"].into_iter().chain(ids).chain(["Total"]).collect();
        let rows = html! {
            @for row in &gradebook.rows {
                tr {
                    th scope="row" {
                        a href=(parts::listing_url(&[("assignment", &id), ("user", &row.user.name)])) { (row.user.name) }
                        @if let Some(name) = &row.user.full_name { small { (name) } }
                    }
                    @for (mark, problem) in row.marks.iter().zip(&assignment.problems) {
                        td { (parts::mark(mark, problem.points)) @for (_, kind) in row.warnings.iter().filter(|(id, _)| *id == problem.id) { (warning(*kind)) } }
                    }
                    td { b { (total(row)) } }
                }
            }
        };

        let body = html! {
            (heading(visitor, &assignment, "Gradebook"))
            @if warnings().any(|warning| warning == MarkWarning::Outdated) { p.concerns { "Some marks were made on an earlier version of their problem. Regrade to bring them up to date." } }
            @if warnings().any(|warning| warning != MarkWarning::Outdated) {
                p.concerns { "Some work was taken for practice, and would be in time now. It does not count: ask for it again, or give a " code { "score" } " in the assignment's file." }
            }
            section {
                div.row {
                    a.button href={ (url) "/gradebook.csv" } { "Download the marks" }
                    a.button href={ (url) "/sources.zip" } { "Download the sources" }
                    form method="post" action="/admin/regrades" data-confirm="Grade every submission to this assignment again?" {
                        (visitor.csrf_field()) button name="assignment" value=(id) { "Regrade all" }
                    }
                }
                @if gradebook.rows.is_empty() {
                    p.empty { "There are no solvers yet. " a href="/admin/people" { "Add them" } "." }
                } @else { (parts::table(&headings, rows)) }
            }
        };
        Ok(Page::new(&assignment.title, "/admin", body))
    });
    page.await
}

pub(crate) async fn gradebook_csv(visitor: Visitor, id: Path<String>) -> ServiceResult<Response> {
    api::marking::gradebook(visitor.caller, id).await
}

pub(crate) async fn sources(visitor: Visitor, Path(id): Path<String>) -> ServiceResult<Response> {
    let name = format!("{id}-sources.zip");
    let zip = visitor.call(Lane::Bulk, move |service, user| service.sources(user, &id)).await?;
    Ok(download(&name, "application/zip", streamed(zip)))
}
