//! The API's routes that change a problem.

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use tribunal_authoring::author::regen;
use utoipa::ToSchema;

use crate::service::{CaseInput, ServiceResult, Tool};
use crate::web::Lane;
use crate::web::request::{Caller, Json, Path};

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct RegenOptions {
    /// Write nothing, and only report what would change.
    check: bool,
    /// Rewrite official answers too.
    force: bool,
}

/// Add a case, with its answer from the reference (teacher)
#[utoipa::path(post, path = "/problems/{id}/cases", request_body = CaseInput, params(("id" = String, Path, example = "two-coins")),
    responses((status = 200, description = "The JSON of `tribunal add`", body = Object)))]
pub(crate) async fn add_case(
    caller: Caller,
    Path(id): Path<String>,
    Json(case): Json<CaseInput>,
) -> ServiceResult<Json<Value>> {
    let job =
        caller.call(Lane::Reading, move |service, user| service.add_case(user, &id, case)).await?;
    Ok(Json(job.result().await?.json))
}

/// Regenerate a problem's answers and generated inputs (teacher)
#[utoipa::path(post, path = "/problems/{id}/regen", request_body = Option<RegenOptions>, params(("id" = String, Path, example = "two-coins")),
    responses((status = 200, description = "The JSON of `tribunal regen`", body = Object)))]
pub(crate) async fn regen(
    caller: Caller,
    Path(id): Path<String>,
    Json(RegenOptions { check, force }): Json<RegenOptions>,
) -> ServiceResult<Json<Value>> {
    let tool = Tool::Regen(regen::Options { check, force });
    let job =
        caller.call(Lane::Reading, move |service, user| service.run_tool(user, &id, tool)).await?;
    Ok(Json(job.result().await?.json))
}

/// Open a problem for practice (teacher)
#[utoipa::path(post, path = "/problems/{id}/publish", params(("id" = String, Path, example = "two-coins")),
    responses((status = 204, description = "It is published")))]
pub(crate) async fn publish(caller: Caller, Path(id): Path<String>) -> ServiceResult<StatusCode> {
    caller.call(Lane::Bulk, move |service, user| service.set_published(user, &id, true)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a problem a draft again (teacher)
#[utoipa::path(delete, path = "/problems/{id}/publish", params(("id" = String, Path, example = "word-tally")),
    responses((status = 204, description = "It is a draft")))]
pub(crate) async fn unpublish(caller: Caller, Path(id): Path<String>) -> ServiceResult<StatusCode> {
    caller.call(Lane::Bulk, move |service, user| service.set_published(user, &id, false)).await?;
    Ok(StatusCode::NO_CONTENT)
}
