//! The admin's desk: what needs attention, the queue, announcements and regrades.

use axum::response::{Html, Redirect};
use maud::{Markup, html};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::Fleet;
use tribunal_report::html::{badge, bar, quoted};

use super::form::Form;
use super::layout::Page;
use super::parts::{self, assignment_address};
use super::visit::Visitor;
use crate::service::{
    Answer, AssignmentView, Health, Outcome, ProblemView, RegradeScope, Regraded,
};
use crate::store::Announcement;
use crate::web::Lane;
use crate::web::request::{Named, malformed};

const MOVES_SHOWN: usize = 2000;

pub async fn page(visitor: Visitor) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Bulk, |service, visitor| {
        let user = &visitor.user;
        let (health, assignments) = (service.health(user)?, service.assignments(user)?);

        let body = html! {
            header { h1 { "Admin" } }
            div.halves {
                div {
                    div #health data-refresh="5" { (attention(visitor, &health)) (queue(&health)) }
                    (gradebooks(&assignments))
                }
                div {
                    (announcing(visitor, &assignments, &service.announcements(user)?))
                    (regrading(visitor, &service.problems(user)?, &assignments, &health.regrades))
                }
            }
        };
        Ok(Page::new("Admin", "/admin", body))
    });
    page.await
}

fn attention(visitor: &Visitor, health: &Health) -> Markup {
    let regrade = |name: &str, value: &str| {
        html! { form method="post" action="/admin/regrades" { (visitor.check()) button name=(name) value=(value) { "Regrade" } } }
    };
    let count = |number: i64| text::count(number as usize, "submission");

    let items = html! {
        @if health.judge_errors() > 0 {
            div.concerns.row { a href="/submissions?verdict=JE" { (count(health.judge_errors())) " with a judge error" } (regrade("verdict", "JE")) }
        }
        @for (problem, number) in &health.outdated {
            div.concerns.row { span { (count(*number)) " graded on an earlier version of " (problem) } (regrade("problem", problem)) }
        }
        @if let Some(fleet) = &health.fleet {
            @for warning in fleet.obstacles.iter().chain(&fleet.unevenness()) { p.concerns { (parts::sentence(warning)) } }
        }
        @for fault in &health.faults { div.concerns { (parts::spelled(&quoted(fault, 4000))) } }
        @if let Some((at, fault)) = &health.last_fault {
            div.concerns { "The server's last fault, at " (parts::time(*at)) (parts::spelled(&quoted(fault, 4000))) }
        }
    };
    html! { section { h2 { "Needs attention" } @if items.0.is_empty() { p { "Nothing does." } } @else { (items) } } }
}

fn queue(health: &Health) -> Markup {
    let graded: i64 = health.verdicts.iter().map(|it| it.1).sum();
    html! {
        section {
            h2 { "Queue" }
            div.figures {
                div { b { (health.waiting) } "waiting" }
                div { b { (health.running) } "running" }
                div { b { (graded) } "graded" }
            }
            p { (text::count(health.slots, "slot")) " · sandbox: " (health.sandbox) }
            @if let Some(fleet) = &health.fleet { (workers(fleet)) }
        }
    }
}

fn workers(fleet: &Fleet) -> Markup {
    let rows = html! {
        @for it in &fleet.workers {
            tr {
                td { (it.name) small { (Vec::from_iter(it.languages.iter().map(String::as_str)).join(", ")) } }
                td { (it.busy) " of " (it.slots) }
                td { (it.speed) }
                td { (it.release) }
            }
        }
    };
    html! {
        @if fleet.workers.is_empty() { p.concerns { "No worker is connected." } }
        @else { (parts::table(&["Worker", "Busy", "Speed", "Release"], rows)) }
    }
}

fn gradebooks(assignments: &[AssignmentView]) -> Markup {
    let rows = html! {
        @for it in assignments {
            tr {
                td { a href={ "/admin" (assignment_address(&it.id)) } { (it.title) } }
                td { (parts::phase(it.status)) }
                td { @if let Some(due) = it.due { (parts::time(due)) } }
            }
        }
    };
    html! {
        section {
            h2 { "Gradebooks" }
            @if assignments.is_empty() {
                p { "No assignment is served. Name its file when you start the server." }
            } @else { (parts::table(&["Assignment", "State", "Due"], rows)) }
        }
    }
}

fn assignment_menu(assignments: &[AssignmentView], any: &str) -> Markup {
    let options = [("", any)].into_iter().chain(assignments.iter().map(|it| (&*it.id, &*it.title)));
    html! { @if !assignments.is_empty() { label { "Assignment" (parts::choice("assignment", "", options)) } } }
}

fn announcing(
    visitor: &Visitor,
    assignments: &[AssignmentView],
    posted: &[Announcement],
) -> Markup {
    html! {
        section {
            h2 { "Announcements" }
            form.fields method="post" action="/admin/announcements" {
                (visitor.check())
                label { "Text" textarea.words name="text" rows="3" required {} }
                div.row { (assignment_menu(assignments, "None: for everybody")) button.primary { "Post" } }
            }
            @for it in posted {
                form.row.posted method="post" action="/admin/announcements" {
                    (visitor.check()) (parts::announcements([it])) button name="withdraw" value=(it.id) { "Withdraw" }
                }
            }
        }
    }
}

fn regrading(
    visitor: &Visitor,
    problems: &[ProblemView],
    assignments: &[AssignmentView],
    past: &[Regraded],
) -> Markup {
    let options = [("", "Any")]
        .into_iter()
        .chain(problems.iter().map(|it| (it.version.id(), it.version.title())));
    let rows = html! {
        @for it in past {
            tr { td { a href={ "/admin/regrades/" (it.id) } { (it.scope) } } td { (it.done) " of " (it.total) } td { (parts::time(it.asked_at)) } }
        }
    };
    html! {
        section {
            h2 { "Regrades" }
            form.row method="post" action="/admin/regrades" {
                (visitor.check())
                label { "Problem" (parts::choice("problem", "", options)) }
                (assignment_menu(assignments, "Any"))
                button { "Regrade" }
            }
            @if !past.is_empty() { (parts::table(&["What", "Done", "Asked"], rows)) }
        }
    }
}

pub(crate) async fn announce(visitor: Visitor, form: Form) -> Answer<Redirect> {
    let done = visitor.call(Lane::Writing, move |service, user| match form.number("withdraw")? {
        Some(id) => service.withdraw_announcement(user, id),
        None => service.announce(user, form.given("assignment").as_deref(), &form.text("text")),
    });
    done.await.map(|()| Redirect::to("/admin"))
}

pub(crate) async fn regrade(visitor: Visitor, form: Form) -> Answer<Redirect> {
    let scope = RegradeScope {
        submission: form.number("submission")?,
        problem: form.given("problem"),
        assignment: form.given("assignment"),
        verdict: form.given("verdict").map(Verdict::try_from).transpose().map_err(malformed)?,
    };
    let id = visitor.call(Lane::Bulk, move |service, user| service.regrade(user, &scope)).await?;
    Ok(Redirect::to(&format!("/admin/regrades/{id}")))
}

pub(crate) async fn regraded(visitor: Visitor, Named(id): Named<i64>) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Bulk, move |service, visitor| {
        let regrade = service.regraded(&visitor.user, id)?;
        let is_running = regrade.done < regrade.total;

        let outcome = |it: &Outcome| html! { (badge(it.verdict)) @if it.verdict != Verdict::JudgeError { " " (parts::points(it.share * 100.0)) "%" } };
        let mark = |it: &Outcome| it.mark.map_or("unsettled".into(), parts::points);
        let rows = html! {
            @for it in regrade.moved.iter().take(MOVES_SHOWN) {
                tr {
                    td { a href={ "/submissions/" (it.submission) } { "#" (it.submission) } }
                    td { (it.user) }
                    td { (it.problem) @if let Some(id) = &it.assignment { small { (id) } } }
                    td { (outcome(&it.before)) }
                    td { (outcome(&it.after)) }
                    td {
                        @if it.before.mark != it.after.mark { b { (mark(&it.before)) " → " (mark(&it.after)) } }
                        @else if it.assignment.is_some() { span.faint { "stays " (mark(&it.after)) } }
                    }
                }
            }
        };

        let body = html! {
            header { h1 { "Regrade of " (regrade.scope) } p { "Asked by " (regrade.user) " · " (parts::time(regrade.asked_at)) } }
            section #regrade data-refresh=[is_running.then_some(1)] {
                h2 { (regrade.done) " of " (regrade.total) " graded again, " (regrade.moved.len()) " moved" }
                @if is_running { (bar((100 * regrade.done / regrade.total) as usize)) }
                @if !regrade.moved.is_empty() {
                    (parts::table(&["Submission", "Person", "Problem", "Before", "After", "Their mark"], rows))
                } @else if !is_running { p { "Every verdict and every score is as it was." } }
                @if regrade.moved.len() > MOVES_SHOWN { p.more { "The first " (MOVES_SHOWN) " are shown. The API has them all." } }
            }
        };

        let mut page = Page::new("Regrade", "/admin", body);
        page.is_passing = is_running;
        Ok(page)
    });
    page.await
}
