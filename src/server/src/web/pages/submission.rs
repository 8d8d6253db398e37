//! One submission: its grade as it arrives, the search for a failing input, and its source.

use axum::response::{Html, Redirect, Response};
use maud::{Markup, html};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{Grade, ReportedLimits};
use tribunal_engine::program::is_binary_program;
use tribunal_report::html::{
    badge, case_row, case_table, failure, graded, numbered, quoted, render,
};

use super::form::Form;
use super::layout::Page;
use super::parts::{self, assignment_address, problem_address};
use super::visit::Visitor;
use crate::service::{Answer, Query, Reason, Searched, Seen, Service, Status};
use crate::store::{Graded, SubmittedFile};
use crate::web::request::{Named, query_text};
use crate::web::{self, Lane, awaited};

/// A longer table would push all else off a phone's screen.
const CASES_UNFOLDED: usize = 20;
/// Of all its files together.
const SOURCE_SHOWN: usize = 512 << 10;
/// An admin opens up to so many of the failing cases.
const FAILURES_SHOWN: usize = 100;
/// Until a grade has the limits, no bar is filled.
const NO_LIMITS: ReportedLimits = ReportedLimits {
    time_ms: f64::MAX,
    wall_ms: f64::MAX,
    memory_kib: u64::MAX,
    output_kib: u64::MAX,
};

pub async fn page(visitor: Visitor, Named(id): Named<i64>) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let user = &visitor.user;
        let (seen, files) = (service.submission(user, id)?, service.files(user, id)?);

        let body = html! {
            (heading(&seen))
            div.halves {
                div {
                    @match &seen.grade {
                        Some(grade) => {
                            section { (verdict(grade)) (parts::spelled(&graded(grade, grade.total <= CASES_UNFOLDED))) }
                            @if user.is_admin { (parts::spelled(&every_failure(grade))) }
                        }
                        None => (live(&seen)),
                    }
                }
                div {
                    (search_box(service, visitor, id)?)
                    section {
                        h2 { "Source" }
                        (actions(service, visitor, &seen, &files)?)
                        @for file in &files { (parts::spelled(&source(file, SOURCE_SHOWN / files.len()))) }
                    }
                    (history(&service.history(user, id)?, &seen))
                }
            }
        };

        let mut page = Page::new(&format!("Submission {id}"), "/submissions", body);
        page.is_passing = seen.status != Status::Done;
        Ok(page)
    });
    page.await
}

fn heading(seen: &Seen) -> Markup {
    html! {
        header {
            h1 { "Submission " (seen.id) }
            p {
                a href=(problem_address(&seen.problem)) { (seen.problem) }
                @if let Some(id) = &seen.assignment { " in " a href=(assignment_address(id)) { (id) } }
                " · " (seen.user) " · " (parts::time(seen.submitted_at))
            }
            @if let Some(note) = &seen.note { p.concerns { (parts::sentence(note)) } }
        }
    }
}

fn verdict(grade: &Grade) -> Markup {
    let failed = grade.smallest_failure().filter(|_| grade.verdict == Verdict::JudgeError);
    html! {
        h2 #verdict .verdict {
            (badge(grade.verdict)) " "
            @if failed.is_some() { "No score yet" } @else { (parts::points(grade.score)) " of " (parts::points(grade.max_score)) " points" }
        }
        @if let Some(worker) = &grade.worker { p { "Graded by " (worker.name) ", of speed " (worker.speed) } }
        @if let Some(case) = failed {
            p.concerns { (parts::sentence(case.message.as_deref().unwrap_or("the judge failed"))) " An admin can grade it again." }
        }
    }
}

fn live(seen: &Seen) -> Markup {
    html! {
        section #live data-events={ "/submissions/" (seen.id) "/events" } {
            h2.verdict role="status" { (parts::outcome(seen)) }
            p { "It is stored, and its time is noted. You need not keep this page open." }
            p #waiting .concerns hidden[seen.waiting.is_none()] { "It is waiting: " span { (seen.waiting.as_deref().unwrap_or_default()) } "." }
            (case_table(&[], &NO_LIMITS))
        }
    }
}

fn every_failure(grade: &Grade) -> Markup {
    let failures: Vec<_> =
        grade.cases.iter().filter(|it| it.evidence.is_some()).take(FAILURES_SHOWN).collect();
    html! {
        @if failures.len() > 1 {
            section { details { summary { "Failing cases in full, which only an admin sees" } @for it in failures { (failure(it, 0)) } } }
        }
    }
}

fn search_box(service: &Service, visitor: &Visitor, id: i64) -> Answer<Markup> {
    let last = match service.last_search(&visitor.user, id) {
        Ok(last) => last,
        Err(refusal) if refusal.reason == Reason::Unavailable => return Err(refusal),
        Err(_) => return Ok(html! {}),
    };

    Ok(html! {
        section #counterexample {
            @if let Some(Searched { counterexample: Some(found), .. }) = &last {
                h2 { (if found.smallest.minimal { "The smallest failing input" } else { "A failing input" }) }
                div.copyable { h3 { "Input" } (quoted(&found.smallest.input, usize::MAX)) }
                (parts::spelled(&failure(&found.without_input(), 0)))
            } @else {
                h2 { "Why is it wrong?" }
                @if let Some(last) = &last {
                    p { "It passed " (text::count(last.tried, "new input")) ". The fault may show only on a large or rare one." }
                } @else {
                    p { "The judge can try new inputs against its own solution, and shrink one that fails. That takes up to half a minute, once it is your turn." }
                }
                form method="post" action={ "/submissions/" (id) "/counterexample" } data-busy="Searching…" {
                    (visitor.check())
                    button.primary { (if last.is_some() { "Search again" } else { "Find the smallest failing input" }) }
                }
            }
        }
    })
}

fn actions(
    service: &Service,
    visitor: &Visitor,
    seen: &Seen,
    files: &[SubmittedFile],
) -> Answer<Markup> {
    let query = Query {
        problem: Some(seen.problem.clone()),
        user: Some(seen.user.clone()),
        ..Query::default()
    };
    let mut others = service.submissions(&visitor.user, &query)?.submissions;
    others.retain(|it| it.id != seen.id);
    let earlier = others.iter().find(|it| it.id < seen.id).map(|it| it.id);
    let is_editable = matches!(files, [only] if str::from_utf8(&only.content).is_ok());

    Ok(html! {
        div.row {
            @if is_editable { a.button href={ (problem_address(&seen.problem)) "?" (query_text(&[("from", Some(seen.id.to_string())), ("assignment", seen.assignment.clone())])) "#editor" } { "Edit" } }
            @if !others.is_empty() {
                form.row action={ "/submissions/" (seen.id) "/diff" } {
                    select name="with" aria-label="The submission to compare with" {
                        @for it in &others {
                            option value=(it.id) selected[Some(it.id) == earlier] { "#" (it.id) @if let Some(it) = &it.graded { " " (it.verdict) } }
                        }
                    }
                    button { "Compare" }
                }
            }
            @if visitor.user.is_admin && seen.status == Status::Done {
                form method="post" action="/admin/regrades" { (visitor.check()) button name="submission" value=(seen.id) { "Regrade" } }
            }
        }
    })
}

fn source(file: &SubmittedFile, most_bytes: usize) -> Markup {
    html! {
        h3 { (file.name) }
        @if is_binary_program(&file.content) {
            p { "A compiled program of " (file.content.len()) " bytes." }
        } @else {
            (numbered(&text::from_bytes(&file.content).replace("\r\n", "\n"), most_bytes))
        }
    }
}

fn history(grades: &[Graded], seen: &Seen) -> Markup {
    let rows = html! {
        @for it in grades {
            tr {
                td { (parts::time(it.at)) }
                td { (badge(it.verdict)) }
                td { @if it.verdict != Verdict::JudgeError { (parts::points(it.score)) } }
                td { code { (it.snapshot.as_deref().and_then(|it| it.get(..8)).unwrap_or_default()) } }
            }
        }
    };
    html! {
        @if grades.len() > usize::from(seen.status == Status::Done) {
            section { h2 { "Every grade it has had" } (parts::table(&["Graded", "Verdict", "Score", "Problem's version"], rows)) }
        }
    }
}

pub async fn events(visitor: Visitor, Named(id): Named<i64>) -> Answer<Response> {
    web::events::stream(visitor.caller, id, |case| render(&case_row(case, &NO_LIMITS))).await
}

pub async fn search(visitor: Visitor, Named(id): Named<i64>, _: Form) -> Answer<Redirect> {
    awaited(visitor.call(Lane::Reading, move |service, user| service.search(user, id)).await?)
        .await?;
    Ok(Redirect::to(&format!("/submissions/{id}?searched#counterexample")))
}
