//! The form in which a solver writes a program, and the result of a trial run beneath it.

use maud::{Markup, html};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_report::catalog::StarterCode;
use tribunal_report::html::{badge, hints, quoted};
use tribunal_report::run::RunReport;
use tribunal_report::{grade, view};

use super::parts::{self, assignment_url, problem_url};
use super::session::Visitor;
use crate::service::{AssignmentView, Phase, ProblemVersion, Service, ServiceResult, new_token};

const MAX_OUTPUT_BYTES: usize = 64 << 10;

/// The contents of the editor's fields, and the result of sending them.
#[derive(Default)]
pub(crate) struct Draft {
    pub code: String,
    pub language: String,
    pub input: Option<String>,
    pub assignment: Option<String>,
    pub outcome: Option<ServiceResult<RunReport>>,
}

impl Draft {
    pub fn from_submission(
        service: &Service,
        visitor: &Visitor,
        submission: i64,
    ) -> ServiceResult<Self> {
        let file = service.files(&visitor.user, submission)?.into_iter().next();
        let last_grade = service.history(&visitor.user, submission)?.pop();
        Ok(Self {
            code: file.map(|file| text::from_bytes(&file.content)).unwrap_or_default(),
            language: last_grade.map(|grade| grade.language).unwrap_or_default(),
            ..Self::default()
        })
    }
}

pub(crate) fn editor(
    service: &Service,
    visitor: &Visitor,
    version: &ProblemVersion,
    draft: &Draft,
) -> ServiceResult<Markup> {
    let assignments = service.running_assignments(&visitor.user, version.id())?;
    let requested =
        assignments.iter().find(|assignment| Some(&assignment.id) == draft.assignment.as_ref());
    let assignment = requested.or(assignments.first().filter(|_| assignments.len() == 1));

    let languages =
        service.languages_for(version, assignment.map_or(&[], |chosen| &chosen.languages));
    let options = languages.iter().map(|language| (&*language.id, &*language.name));
    let prompt = (languages.len() != 1).then_some(("", "Choose a language"));
    let sample = version.description.samples.first().filter(|sample| !sample.truncated);
    let input = draft.input.as_deref().or(sample.map(|sample| &*sample.input)).unwrap_or_default();

    Ok(html! {
        section {
            h2 { "Your program" }
            form #editor .fields method="post" enctype="multipart/form-data" action={ (problem_url(version.id())) "#outcome" }
                data-draft={ (visitor.user.name) "/" (version.id()) } {
                (visitor.csrf_field())
                // This idempotency key makes a double click submit only once.
                input type="hidden" name="key" value=(new_token()?);
                (assignment_field(&assignments, requested))
                @if let Some(assignment) = assignment { (handed_out(service, visitor, assignment, version.id())?) }
                (starters(&version.description.starters))
                label { "Language" (parts::select("language", &draft.language, prompt.into_iter().chain(options))) }
                // A browser drops the first line break in a text area, so we add one to protect the
                // code's own.
                label { "Code" textarea name="code" rows="16" spellcheck="false" autocapitalize="none" wrap="off" { "\n" (draft.code) } }
                label { "Or files, which are sent in place of the code" input type="file" name="files" multiple; }
                @if version.takes_input() {
                    details open[draft.input.is_some()] {
                        summary { "Input for a trial run" }
                        textarea name="input" rows="5" spellcheck="false" wrap="off" aria-label="Input for a trial run" { "\n" (input) }
                    }
                }
                div.buttons {
                    button.primary name="action" value="submit" { "Submit" }
                    @if version.takes_input() { button name="action" value="run" { "Run on the input" } }
                }
            }
            div #outcome aria-live="polite" {
                @match &draft.outcome {
                    Some(Ok(report)) => (parts::escape_invisible(&trial_result(report))),
                    Some(Err(error)) => (parts::alert(Some(error))),
                    None => {},
                }
            }
        }
    })
}

/// Offers a function's starter code to copy. Loading it into the editor could replace a draft.
fn starters(starters: &[StarterCode]) -> Markup {
    html! {
        @if !starters.is_empty() {
            details #starters {
                summary { "Starter code" }
                @for starter in starters {
                    div.copyable { h3 { (starter.name) } (quoted(&starter.text, usize::MAX)) }
                }
            }
        }
    }
}

/// Shows the attempts that are left, and the starter files.
fn handed_out(
    service: &Service,
    visitor: &Visitor,
    assignment: &AssignmentView,
    problem: &str,
) -> ServiceResult<Markup> {
    let Some(column) = assignment.problems.iter().position(|own| own.id == problem) else {
        return Ok(html! {});
    };
    let own = assignment
        .attempts
        .map(|_| service.own_marks(&visitor.user, &assignment.id))
        .transpose()?;
    let used = own.map_or(0, |own| own.attempts_used[column]);
    Ok(super::assignment::attempts_and_starter(assignment, column, used))
}

/// Shows which assignment a submission will count for, or a menu if there are several.
fn assignment_field(running: &[AssignmentView], requested: Option<&AssignmentView>) -> Markup {
    if running.len() > 1 {
        let options = [("", "Choose an assignment")]
            .into_iter()
            .chain(running.iter().map(|assignment| (&*assignment.id, &*assignment.title)));
        return html! { label { "Counts for" (parts::select("assignment", requested.map_or("", |requested| &requested.id), options)) } };
    }
    let Some(chosen) = running.first() else { return html! {} };

    html! {
        input type="hidden" name="assignment" value=(chosen.id);
        p {
            "Counts for " a href=(assignment_url(&chosen.id)) { (chosen.title) }
            @if let Some(due) = chosen.due.or(chosen.closes) { ", due " (parts::deadline(due)) }
            @if chosen.status == Phase::Late { " " (parts::phase(chosen.status)) }
        }
    }
}

fn trial_result(report: &RunReport) -> Markup {
    let result = &report.result;
    let part = |title: &str, text: &str| html! { h3 { (title) } (quoted(text, MAX_OUTPUT_BYTES)) };

    html! {
        p.verdict {
            @if result.verdict == Verdict::Accepted && report.dialogue.is_none() {
                b.mark { "ran" } " nothing was compared"
            } @else {
                (badge(result.verdict)) " " (result.message.as_deref().unwrap_or(result.verdict.meaning()))
            }
            @for fact in result.cpu_ms.map(grade::time).into_iter().chain(result.memory_kib.map(grade::memory)) { " · " (fact) }
        }
        (hints(&Vec::from_iter(view::hints(result))))
        @if let Some(message) = &report.compile_message {
            (part("The compiler said", message))
        } @else if let Some(dialogue) = &report.dialogue {
            (part(&format!("Dialogue {}", view::DIALOGUE_LEGEND), dialogue))
        } @else {
            (part("Output", &report.output))
        }
        @if !report.stderr.is_empty() { (part("Stderr", &report.stderr)) }
    }
}
