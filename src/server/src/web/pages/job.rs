//! A job's page: its progress, and then its result with what can be done next.

use axum::response::{Html, Redirect};
use maud::{Markup, html};
use tribunal_base::text;
use tribunal_report::html::{bar, quoted};

use super::form::Form;
use super::layout::Page;
use super::parts::{self, problem_url};
use super::session::Visitor;
use crate::service::{Forecast, JobReport, JobState, JobView, ServiceResult};
use crate::web::Lane;
use crate::web::request::Path;

const MAX_TEXT_BYTES: usize = 256 << 10;

pub(crate) fn redirect(job: JobView) -> Redirect {
    Redirect::to(&format!("/jobs/{}", job.id))
}

pub async fn page(visitor: Visitor, Path(id): Path<String>) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let job = service.job(&visitor.user, &id)?;
        let (state, problem) = (job.state(), job.problem.as_deref().unwrap_or_default());
        let is_running = !matches!(state, JobState::Done(_));

        let body = html! {
            header {
                @if !problem.is_empty() { p { a #back .plain href={ (problem_url(problem)) "/manage" } { "‹ " (problem) } } }
                h1 { (job.title) }
            }
            section #job data-refresh=[is_running.then_some(1)] {
                @match &state {
                    JobState::Queued => p role="status" { "It is waiting for its turn. You need not keep this page open." },
                    JobState::Running(doing, steps) => {
                        p role="status" { (parts::sentence(doing)) @if let Some((done, total)) = steps { " " (done) " of " (total) " done." } }
                        @match steps { Some((done, total)) => (bar(100 * done / total.max(&1))), None => progress.bar {} }
                    },
                    JobState::Done(Ok(report)) => (result(visitor, problem, report)),
                    JobState::Done(Err(error)) => div.alert role="alert" { (parts::escape_invisible(&quoted(&error.message, MAX_TEXT_BYTES))) },
                }
                @if is_running { form.more method="post" { (visitor.csrf_field()) button { "Stop" } } }
            }
        };
        let mut page = Page::new(&job.title, "/courses", body);
        page.auto_refreshes = is_running;
        Ok(page)
    });
    page.await
}

fn result(visitor: &Visitor, problem: &str, report: &JobReport) -> Markup {
    html! {
        @if !report.text.is_empty() { div.report { (parts::escape_invisible(&quoted(&report.text, MAX_TEXT_BYTES))) } }
        @if !report.new_problems.is_empty() {
            div.row.more { @for id in &report.new_problems { a.button.new href={ (problem_url(id)) "/manage" } { "Open " (id) } } }
        }
        @if let Some(force) = report.regen_would_write {
            form.more method="post" action={ (problem_url(problem)) "/manage" } {
                (visitor.csrf_field())
                @if force { input type="hidden" name="force"; }
                button.primary name="action" value="regen" { "Write these changes" }
            }
        }
        @if let Some(found) = &report.forecast { (forecast(visitor, problem, found)) }
    }
}

fn forecast(visitor: &Visitor, problem: &str, Forecast { tried, moves }: &Forecast) -> Markup {
    let rows = html! {
        @for moved in moves {
            tr {
                td { a href=(parts::mark_url(&moved.assignment, &moved.student, problem)) { (moved.student) } }
                td { (moved.assignment) }
                td { b { (moved.before) " → " (moved.after) } }
            }
        }
    };
    html! {
        div #forecast {
            h2.more { "A regrade would move " (text::count(moves.len(), "mark")) }
            p { (text::count(*tried, "submission")) " in the courses that you teach had an earlier version, and were tried on this one. Nothing has changed yet." }
            @if !moves.is_empty() { (parts::table(&["Student", "Assignment", "Points"], rows)) }
            @if *tried > 0 {
                form.more method="post" action="/admin/regrades" { (visitor.csrf_field()) button.primary name="problem" value=(problem) { "Regrade" } }
            }
        }
    }
}

pub async fn stop(visitor: Visitor, Path(id): Path<String>, _: Form) -> ServiceResult<Redirect> {
    visitor
        .call(Lane::Reading, move |service, user| service.stop_job(user, &id))
        .await
        .map(redirect)
}
