//! The box for code, with its two buttons: submit, and run on one's own input.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use maud::{Markup, html};
use tribunal_base::files;
use tribunal_base::verdict::Verdict;
use tribunal_report::grade;
use tribunal_report::html::{badge, quoted};
use tribunal_report::run::Ran;

use super::form::Form;
use super::parts::{self, assignment_address, problem_address};
use super::problem;
use super::visit::Visitor;
use crate::service::{Answer, AssignmentView, Phase, Refusal, Service, Upload, Version, new_token};
use crate::store::SubmittedFile;
use crate::web::request::Named;
use crate::web::response::status_of;
use crate::web::{Lane, awaited};

const OUTPUT_SHOWN: usize = 64 << 10;

/// What the editor holds, and what came of sending it.
#[derive(Default)]
pub(crate) struct Draft {
    code: String,
    language: String,
    input: Option<String>,
    pub assignment: Option<String>,
    outcome: Option<Answer<Ran>>,
}

impl Draft {
    pub fn of(service: &Service, visitor: &Visitor, submission: i64) -> Answer<Self> {
        let file = service.files(&visitor.user, submission)?.into_iter().next();
        let graded = service.history(&visitor.user, submission)?.pop();
        Ok(Self {
            code: file
                .map(|it| String::from_utf8_lossy(&it.content).into_owned())
                .unwrap_or_default(),
            language: graded.map(|it| it.language).unwrap_or_default(),
            ..Self::default()
        })
    }
}

pub(crate) fn editor(
    service: &Service,
    visitor: &Visitor,
    version: &Version,
    draft: &Draft,
) -> Answer<Markup> {
    let mut assignments = service.assignments(&visitor.user)?;
    assignments
        .retain(|it| it.status.is_running() && it.problems.iter().any(|it| it.id == version.id()));
    let named = assignments.iter().find(|it| Some(&it.id) == draft.assignment.as_ref());
    let assignment = named.or(assignments.first().filter(|_| assignments.len() == 1));

    let languages = service.languages_for(version, assignment.map_or(&[], |it| &it.languages));
    let options = languages.iter().map(|it| (&*it.id, &*it.name));
    let prompt = (languages.len() != 1).then_some(("", "Choose a language"));
    let sample = version.description.samples.first().filter(|it| !it.truncated);
    let input = draft.input.as_deref().or(sample.map(|it| &*it.input)).unwrap_or_default();

    Ok(html! {
        section {
            h2 { "Your program" }
            form #editor .fields method="post" enctype="multipart/form-data" action={ (problem_address(version.id())) "#outcome" }
                data-draft={ (visitor.user.name) "/" (version.id()) } {
                (visitor.check())
                // Pressing the button twice submits once.
                input type="hidden" name="key" value=(new_token()?);
                (destination(&assignments, named))
                label { "Language" (parts::choice("language", &draft.language, prompt.into_iter().chain(options))) }
                // The browser drops a first line break, which must not be one of the text's own.
                label { "Code" textarea name="code" rows="16" spellcheck="false" autocapitalize="none" wrap="off" { "\n" (draft.code) } }
                label { "Or files, which are sent in place of the code" input type="file" name="files" multiple; }
                details open[draft.input.is_some()] {
                    summary { "Input for a trial run" }
                    textarea name="input" rows="5" spellcheck="false" wrap="off" aria-label="Input for a trial run" { "\n" (input) }
                }
                div.buttons {
                    button.primary name="action" value="submit" { "Submit" }
                    button name="action" value="run" { "Run on the input" }
                }
            }
            div #outcome aria-live="polite" {
                @match &draft.outcome {
                    Some(Ok(ran)) => (parts::spelled(&trial(ran))),
                    Some(Err(refusal)) => (parts::alert(Some(refusal))),
                    None => {},
                }
            }
        }
    })
}

/// Says which assignment a submission will count for.
fn destination(running: &[AssignmentView], named: Option<&AssignmentView>) -> Markup {
    if running.len() > 1 {
        let options = [("", "Choose an assignment")]
            .into_iter()
            .chain(running.iter().map(|it| (&*it.id, &*it.title)));
        return html! { label { "Counts for" (parts::choice("assignment", named.map_or("", |it| &it.id), options)) } };
    }
    let Some(chosen) = running.first() else { return html! {} };

    html! {
        input type="hidden" name="assignment" value=(chosen.id);
        p {
            "Counts for " a href=(assignment_address(&chosen.id)) { (chosen.title) }
            @if let Some(due) = chosen.due.or(chosen.closes) { ", due " (parts::deadline(due)) }
            @if chosen.status == Phase::Late { " " (parts::phase(chosen.status)) }
        }
    }
}

fn trial(ran: &Ran) -> Markup {
    let result = &ran.result;
    let part = |title: &str, text: &str| html! { h3 { (title) } (quoted(text, OUTPUT_SHOWN)) };

    html! {
        p.verdict {
            @if result.verdict == Verdict::Accepted && ran.dialogue.is_none() {
                b.mark { "ran" } " nothing was compared"
            } @else {
                (badge(result.verdict)) " " (result.message.as_deref().unwrap_or(result.verdict.meaning()))
            }
            @for fact in result.cpu_ms.map(grade::time).into_iter().chain(result.memory_kib.map(grade::memory)) { " · " (fact) }
        }
        @for hint in result.hint.iter().flat_map(|it| it.lines()) { p.comment { "Hint: " (hint) } }
        @if let Some(message) = &ran.compile_message {
            (part("The compiler said", message))
        } @else if let Some(dialogue) = &ran.dialogue {
            (part("Dialogue (> program, < judge)", dialogue))
        } @else {
            (part("Output", &ran.output))
        }
        @if !ran.stderr.is_empty() { (part("Stderr", &ran.stderr)) }
    }
}

/// The menu is for pasted code. A file's name outranks it, unless the two agree.
fn upload(service: &Service, form: &Form) -> Answer<Upload> {
    let all = service.known_languages();
    let chosen = all.by_id(form.get("language")).ok().flatten();
    if form.files.is_empty() {
        let refuse = |message| Refusal::new(crate::service::Reason::Invalid, message);
        form.given("code").ok_or(refuse("paste a program into the box, or choose its files"))?;
        let extension = chosen.and_then(|it| it.extensions.first());

        let name = format!("main.{}", extension.ok_or(refuse("choose the program's language"))?);
        let files = vec![SubmittedFile { name, content: form.text("code").into() }];
        return Ok(Upload { files, language: chosen.map(|it| it.id.clone()) });
    }

    let extensions: Vec<_> =
        form.files.iter().map(|it| files::extension(it.name.as_ref())).collect();
    let is_named = extensions.iter().any(|it| all.by_extension(it).is_some());
    let chosen =
        chosen.filter(|it| !is_named || extensions.iter().any(|own| it.has_extension(own)));
    Ok(Upload { files: form.files.clone(), language: chosen.map(|it| it.id.clone()) })
}

pub(crate) async fn send(
    visitor: Visitor,
    Named(id): Named<String>,
    form: Form,
) -> Answer<Response> {
    let (received, problem) = (Timestamp::now(), id.clone());
    let mut draft = Draft {
        code: form.text("code"),
        language: form.get("language").into(),
        input: Some(form.text("input")),
        assignment: form.given("assignment"),
        outcome: None,
    };

    let outcome = if form.get("action") == "run" {
        let queued = visitor.call(Lane::Writing, move |service, user| {
            service.run(user, Some(&problem), upload(service, &form)?, form.text("input").into())
        });
        async { awaited(queued.await?).await }.await
    } else {
        let stored = visitor.call(Lane::Writing, move |service, user| {
            let (upload, assignment) = (upload(service, &form)?, form.given("assignment"));
            // A page that was kept open may send other code under its key.
            let key = form.given("key").map(|it| it + &upload.digest().short());
            service.submit(
                user,
                (&problem, assignment.as_deref()),
                upload,
                key.as_deref(),
                received,
            )
        });
        match stored.await {
            Ok(id) => return Ok(Redirect::to(&format!("/submissions/{id}#main")).into_response()),
            Err(refusal) => Err(refusal),
        }
    };

    let refusal = outcome.as_ref().err();
    refusal.and_then(|it| it.cause.as_ref()).inspect(|it| visitor.app.service.note_fault(it));
    let status = refusal.map_or(StatusCode::OK, |it| status_of(it.reason));

    draft.outcome = Some(outcome);
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        problem::with_draft(service, visitor, &id, None, &draft)
    });
    Ok((status, page.await?).into_response())
}
