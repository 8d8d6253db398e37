//! An assignment: a solver's own marks, and an admin's gradebook.

use axum::response::{Html, Response};
use maud::{Markup, html};
use tribunal_course::assignment::{Counts, Scoreboard};

use super::layout::Page;
use super::parts::{self, assignment_address, problem_address};
use super::visit::Visitor;
use crate::service::{Answer, AssignmentView, Doubt, MarkRow};
use crate::web::request::{Named, query_text};
use crate::web::response::{download, streamed};
use crate::web::{Lane, api};

/// The title and the tabs. `shown` is the tab of the page that they are on.
pub fn heading(visitor: &Visitor, assignment: &AssignmentView, shown: &str) -> Markup {
    let own = assignment_address(&assignment.id);
    let tab = |words: &str, address: String| html! { a href=(address) aria-current=[(words == shown).then_some("page")] { (words) } };

    html! {
        header {
            h1 { (assignment.title) " " (parts::phase(assignment.status)) }
            nav.tabs aria-label="This assignment" {
                (tab("Problems", own.clone()))
                @if assignment.scoreboard != Scoreboard::None { (tab("Scoreboard", format!("{own}/scoreboard"))) }
                @if visitor.user.is_admin { (tab("Gradebook", format!("/admin{own}"))) }
                (tab("Submissions", parts::listing_address(&[("assignment", &assignment.id)])))
            }
        }
    }
}

fn total(row: &MarkRow) -> Markup {
    html! { @match row.total() { Some(total) => (parts::points(total)), None => b.mark.JE { "unsettled" } } }
}

pub async fn page(visitor: Visitor, Named(id): Named<String>) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let user = &visitor.user;
        let (assignment, own) = (service.assignment(user, &id)?, service.own_marks(user, &id)?);
        let mut announcements = service.announcements(user)?;
        announcements.retain(|it| it.assignment.as_ref() == Some(&id));

        let rows = html! {
            @for (problem, mark) in assignment.problems.iter().zip(&own.marks) {
                tr {
                    td { a href={ (problem_address(&problem.id)) "?" (query_text(&[("assignment", &id)])) } { (problem.title) } }
                    td { (parts::points(problem.points)) }
                    td { (parts::mark(mark, problem.points)) }
                }
            }
            tr.sum { td { "Total" } td { (parts::points(assignment.problems.iter().map(|it| it.points).sum())) } td #total { (total(&own)) } }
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
            @for (what, at) in [("Opens", assignment.opens), ("Due", assignment.due), ("Closes", closes)] {
                @if let Some(at) = at { dt { (what) } dd { (parts::deadline(at)) } }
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

fn doubt(doubt: Doubt) -> Markup {
    html! {
        small.doubt {
            @match doubt {
                Doubt::Outdated => "earlier version",
                Doubt::Uncounted(id) => a href={ "/submissions/" (id) } { "#" (id) " not counted" },
            }
        }
    }
}

pub(crate) async fn gradebook(visitor: Visitor, Named(id): Named<String>) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Bulk, move |service, visitor| {
        let (book, assignment) = (service.gradebook(&visitor.user, &id)?, service.assignment(&visitor.user, &id)?);
        let address = format!("/admin{}", assignment_address(&id));
        let doubts = || book.rows.iter().flat_map(|it| &it.doubts).map(|it| it.1);

        let ids = book.problems.iter().map(String::as_str);
        let headings: Vec<_> = ["Student"].into_iter().chain(ids).chain(["Total"]).collect();
        let rows = html! {
            @for row in &book.rows {
                tr {
                    th scope="row" {
                        a href=(parts::listing_address(&[("assignment", &id), ("user", &row.user.name)])) { (row.user.name) }
                        @if let Some(name) = &row.user.full_name { small { (name) } }
                    }
                    @for (mark, problem) in row.marks.iter().zip(&assignment.problems) {
                        td { (parts::mark(mark, problem.points)) @for (_, it) in row.doubts.iter().filter(|it| it.0 == problem.id) { (doubt(*it)) } }
                    }
                    td { b { (total(row)) } }
                }
            }
        };

        let body = html! {
            (heading(visitor, &assignment, "Gradebook"))
            @if doubts().any(|it| it == Doubt::Outdated) { p.concerns { "Some marks were made on an earlier version of their problem. Regrade to bring them up to date." } }
            @if doubts().any(|it| it != Doubt::Outdated) {
                p.concerns { "Some work was taken for practice, and would be in time now. It does not count: ask for it again, or give a " code { "score" } " in the assignment's file." }
            }
            section {
                div.row {
                    a.button href={ (address) "/gradebook.csv" } { "Download the marks" }
                    a.button href={ (address) "/sources.zip" } { "Download the sources" }
                    form method="post" action="/admin/regrades" data-confirm="Grade every submission to this assignment again?" {
                        (visitor.check()) button name="assignment" value=(id) { "Regrade all" }
                    }
                }
                @if book.rows.is_empty() {
                    p.empty { "There are no solvers yet. " a href="/admin/people" { "Add them" } "." }
                } @else { (parts::table(&headings, rows)) }
            }
        };
        Ok(Page::new(&assignment.title, "/admin", body))
    });
    page.await
}

pub(crate) async fn sheet(visitor: Visitor, id: Named<String>) -> Answer<Response> {
    api::marking::gradebook(visitor.caller, id).await
}

pub(crate) async fn sources(visitor: Visitor, Named(id): Named<String>) -> Answer<Response> {
    let name = format!("{id}-sources.zip");
    let zip = visitor.call(Lane::Bulk, move |service, user| service.sources(user, &id)).await?;
    Ok(download(&name, "application/zip", streamed(zip)))
}
