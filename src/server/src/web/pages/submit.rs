//! Handles the editor's form, whose buttons submit a program or run it on the solver's own input.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use tribunal_engine::program::notebook::code_extension;

use super::editor::Draft;
use super::form::Form;
use super::problem;
use super::session::Visitor;
use crate::service::{ErrorKind, Service, ServiceError, ServiceResult, Upload};
use crate::store::SubmittedFile;
use crate::web::request::Path;
use crate::web::response::http_status;
use crate::web::{Lane, await_reply};

/// Reads the program from the form. The language menu is meant for pasted code, so for uploaded
/// files it is ignored when their extensions say otherwise.
fn upload(service: &Service, form: &Form) -> ServiceResult<Upload> {
    let languages = service.known_languages();
    let chosen = languages.by_id(form.get("language")).ok().flatten();
    if form.files.is_empty() {
        let invalid = |message| ServiceError::new(ErrorKind::Invalid, message);
        form.non_empty("code")
            .ok_or(invalid("paste a program into the box, or choose its files"))?;
        let extension = chosen.and_then(|language| language.extensions.first());

        let name = format!("main.{}", extension.ok_or(invalid("choose the program's language"))?);
        let files = vec![SubmittedFile { name, content: form.text("code").into() }];
        return Ok(Upload { files, language: chosen.map(|language| language.id.clone()) });
    }

    let Upload { files, .. } = Upload { files: form.files.clone(), language: None }.unzipped()?;
    let extensions: Vec<_> = files.iter().map(|file| code_extension(file.name.as_ref())).collect();
    let is_known = extensions.iter().any(|extension| languages.by_extension(extension).is_some());
    let chosen = chosen.filter(|language| {
        !is_known || extensions.iter().any(|extension| language.has_extension(extension))
    });
    Ok(Upload { files, language: chosen.map(|language| language.id.clone()) })
}

/// Redirects to the new submission. After a trial run or an error, it shows the editor again.
pub(crate) async fn submit_or_run(
    visitor: Visitor,
    Path(id): Path<String>,
    form: Form,
) -> ServiceResult<Response> {
    let (received, problem) = (Timestamp::now(), id.clone());
    let mut draft = Draft {
        code: form.text("code"),
        language: form.get("language").into(),
        input: Some(form.text("input")),
        assignment: form.non_empty("assignment"),
        outcome: None,
    };

    let outcome = if form.get("action") == "run" {
        let queued = visitor.call(Lane::Writing, move |service, user| {
            service.run(user, Some(&problem), upload(service, &form)?, form.text("input").into())
        });
        async { await_reply(queued.await?).await }.await
    } else {
        let stored = visitor.call(Lane::Writing, move |service, user| {
            let (upload, assignment) = (upload(service, &form)?, form.non_empty("assignment"));
            // A page that stays open may send different code with the same key.
            let key = form.non_empty("key").map(|key| key + &upload.digest().short());
            let target = (&*problem, assignment.as_deref());
            service.submit(user, target, upload, key.as_deref(), received)
        });
        match stored.await {
            Ok(id) => return Ok(Redirect::to(&format!("/submissions/{id}#main")).into_response()),
            Err(error) => Err(error),
        }
    };

    let error = outcome.as_ref().err();
    if let Some(cause) = error.and_then(|error| error.cause.as_ref()) {
        visitor.app.service.report_fault(cause);
    }
    let status = error.map_or(StatusCode::OK, |error| http_status(error.kind));

    draft.outcome = Some(outcome);
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        problem::with_draft(service, visitor, &id, None, &draft)
    });
    Ok((status, page.await?).into_response())
}
