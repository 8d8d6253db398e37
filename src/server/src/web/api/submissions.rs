//! Handing programs in, and reading what came of them.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tribunal_base::text;
use tribunal_report::run::Ran;
use utoipa::{IntoParams, ToSchema};

use super::ROOT;
use crate::service::{Answer, Query, Reason, Refusal, Searched, Seen, Status, Upload};
use crate::store::SubmittedFile;
use crate::web::request::{Asked, Caller, Named, Sent, malformed};
use crate::web::{self, Lane, awaited};

/// It has either `text` or `base64`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[schema(example = "main.py")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "print(1)")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewSubmission {
    #[schema(example = "two-coins")]
    pub problem: String,
    #[schema(min_items = 1, max_items = 100)]
    pub files: Vec<File>,
    /// A language's id, where the files' names do not tell.
    pub language: Option<String>,
    /// Needed only where the problem is in several that are running.
    pub assignment: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewRun {
    #[schema(min_items = 1, max_items = 100)]
    files: Vec<File>,
    #[serde(default)]
    input: String,
    language: Option<String>,
    /// Gives the run this problem's limits, driver and interactor.
    problem: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Receipt {
    pub id: i64,
    pub status: Status,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Submissions {
    submissions: Vec<Seen>,
    /// The path of the next page, with its query.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Files {
    files: Vec<File>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Patience {
    /// Waits up to so many seconds until it is done.
    #[param(maximum = 65535)]
    wait: Option<u16>,
}

impl From<SubmittedFile> for File {
    fn from(SubmittedFile { name, content }: SubmittedFile) -> Self {
        match String::from_utf8(content) {
            Ok(text) => Self { name, text: Some(text), base64: None },
            Err(error) => {
                Self { name, text: None, base64: Some(BASE64_STANDARD.encode(error.as_bytes())) }
            }
        }
    }
}

fn upload(files: Vec<File>, language: Option<String>) -> Answer<Upload> {
    let decode = |File { name, text, base64 }| {
        let content = match (text, base64) {
            (Some(text), None) => Ok(text.into_bytes()),
            (None, Some(coded)) => BASE64_STANDARD
                .decode(coded.replace(['\r', '\n'], ""))
                .map_err(|_| "is not valid base64"),
            _ => Err("needs either `text` or `base64`"),
        };
        let wrong = |why| {
            Refusal::new(Reason::Invalid, format!("the file `{}` {why}", text::fit(&name, 80)))
        };
        Ok(SubmittedFile { content: content.map_err(wrong)?, name })
    };
    Ok(Upload { files: files.into_iter().map(decode).collect::<Answer<_>>()?, language })
}

/// Submit a program
#[utoipa::path(post, path = "/submissions", request_body = NewSubmission,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "Sending one again gives the same id")),
    responses((status = 202, description = "It is on disk", body = Receipt)))]
pub async fn submit(
    caller: Caller,
    headers: HeaderMap,
    Sent(new): Sent<NewSubmission>,
) -> Answer<(StatusCode, Json<Receipt>)> {
    let received = Timestamp::now();
    let key = headers.get("idempotency-key").map(|it| it.to_str().map(String::from)).transpose();
    let key = key.map_err(|_| malformed("write the idempotency key in ASCII"))?;

    let receipt = caller.call(Lane::Writing, move |service, user| {
        let place = (&*new.problem, new.assignment.as_deref());
        let id = service.submit(
            user,
            place,
            upload(new.files, new.language)?,
            key.as_deref(),
            received,
        )?;
        // It is stored, so nothing may fail from here on.
        Ok(Receipt { id, status: service.status(user, id).unwrap_or(Status::Queued) })
    });
    Ok((StatusCode::ACCEPTED, Json(receipt.await?)))
}

/// List submissions, the newest first
#[utoipa::path(get, path = "/submissions", params(Query),
    responses((status = 200, description = "One page", body = Submissions)))]
pub async fn list(caller: Caller, Asked(query): Asked<Query>) -> Answer<Json<Submissions>> {
    let listing = caller
        .call(Lane::Reading, move |service, user| service.submissions_with_grades(user, &query))
        .await?;
    let next =
        listing.next.map(|it| format!("{ROOT}/submissions?{}", web::request::query_text(&it)));
    Ok(Json(Submissions { submissions: listing.submissions, next }))
}

/// Read a submission and its grade
#[utoipa::path(get, path = "/submissions/{id}", params(("id" = i64, Path), Patience),
    responses((status = 200, description = "The submission", body = Seen)))]
pub async fn one(
    caller: Caller,
    Named(id): Named<i64>,
    Asked(patience): Asked<Patience>,
) -> Answer<Json<Seen>> {
    let most = Duration::from_secs(patience.wait.unwrap_or(0).into());
    web::events::wait(&caller, id, most).await.map(Json)
}

/// Read a submission's files
#[utoipa::path(get, path = "/submissions/{id}/files", params(("id" = i64, Path)),
    responses((status = 200, description = "As they were sent", body = Files)))]
pub async fn files(caller: Caller, Named(id): Named<i64>) -> Answer<Json<Files>> {
    let files = caller.call(Lane::Reading, move |service, user| service.files(user, id)).await?;
    Ok(Json(Files { files: files.into_iter().map(Into::into).collect() }))
}

/// Follow a submission case by case
///
/// `running` comes when the grading begins, `case` with each case's result, and `done` at the end.
/// `waiting` says why no worker can take it.
#[utoipa::path(get, path = "/submissions/{id}/events", params(("id" = i64, Path)),
    responses((status = 200, description = "Server-sent events", content_type = "text/event-stream")))]
pub async fn events(caller: Caller, Named(id): Named<i64>) -> Answer<Response> {
    web::events::stream(caller, id, |case| serde_json::json!(case).to_string()).await
}

/// Look for a small input on which a submission fails
#[utoipa::path(post, path = "/submissions/{id}/counterexample", params(("id" = i64, Path)),
    responses((status = 200, description = "The search is over", body = Searched)))]
pub async fn counterexample(caller: Caller, Named(id): Named<i64>) -> Answer<Json<Searched>> {
    awaited(caller.call(Lane::Reading, move |service, user| service.search(user, id)).await?)
        .await
        .map(Json)
}

/// Run a program on an input of your own
#[utoipa::path(post, path = "/runs", request_body = NewRun,
    responses((status = 200, description = "The run is over", body = Ran)))]
pub async fn run(caller: Caller, Sent(new): Sent<NewRun>) -> Answer<Json<Ran>> {
    let queued = caller.call(Lane::Writing, move |service, user| {
        service.run(
            user,
            new.problem.as_deref(),
            upload(new.files, new.language)?,
            new.input.into(),
        )
    });
    awaited(queued.await?).await.map(Json)
}
