//! Scoreboards, gradebooks and regrades.

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;

use super::submissions::Receipt;
use crate::service::{Answer, Board, RegradeScope, Regraded, Status};
use crate::web::Lane;
use crate::web::request::{Caller, Named, Sent};
use crate::web::response::download;

/// Read an assignment's scoreboard
#[utoipa::path(get, path = "/assignments/{id}/scoreboard", params(("id" = String, Path, example = "week3")),
    responses((status = 200, description = "The best first", body = Board)))]
pub(crate) async fn scoreboard(caller: Caller, Named(id): Named<String>) -> Answer<Json<Board>> {
    caller.call(Lane::Reading, move |service, user| service.scoreboard(user, &id)).await.map(Json)
}

/// Show everybody the verdicts after the freeze (admin)
#[utoipa::path(post, path = "/assignments/{id}/thaw", params(("id" = String, Path, example = "week3")),
    responses((status = 204, description = "It is thawed")))]
pub(crate) async fn thaw(caller: Caller, Named(id): Named<String>) -> Answer<StatusCode> {
    caller.call(Lane::Writing, move |service, user| service.set_thawed(user, &id, true)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take a thaw back (admin)
#[utoipa::path(delete, path = "/assignments/{id}/thaw", params(("id" = String, Path, example = "week3")),
    responses((status = 204, description = "It freezes as its file says")))]
pub(crate) async fn freeze(caller: Caller, Named(id): Named<String>) -> Answer<StatusCode> {
    caller.call(Lane::Writing, move |service, user| service.set_thawed(user, &id, false)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Download an assignment's marks (admin)
#[utoipa::path(get, path = "/assignments/{id}/gradebook.csv", params(("id" = String, Path, example = "week3")),
    responses((status = 200, description = "A row for each solver", content_type = "text/csv")))]
pub(crate) async fn gradebook(caller: Caller, Named(id): Named<String>) -> Answer<Response> {
    let name = format!("{id}-gradebook.csv");
    let sheet =
        caller.call(Lane::Bulk, move |service, user| Ok(service.gradebook(user, &id)?.csv()?));
    Ok(download(&name, "text/csv; charset=utf-8", sheet.await?))
}

/// Grade a submission again (admin)
#[utoipa::path(post, path = "/submissions/{id}/regrade", params(("id" = i64, Path)),
    responses((status = 202, description = "It is queued, and its earlier grades are kept", body = Receipt)))]
pub(crate) async fn regrade_one(
    caller: Caller,
    Named(id): Named<i64>,
) -> Answer<(StatusCode, Json<Receipt>)> {
    let scope = RegradeScope { submission: Some(id), ..RegradeScope::default() };
    caller.call(Lane::Bulk, move |service, user| service.regrade(user, &scope)).await?;
    Ok((StatusCode::ACCEPTED, Json(Receipt { id, status: Status::Queued })))
}

/// Grade many submissions again (admin)
#[utoipa::path(post, path = "/regrades", request_body = RegradeScope,
    responses((status = 202, description = "They are queued", body = Regraded)))]
pub(crate) async fn regrade(
    caller: Caller,
    Sent(scope): Sent<RegradeScope>,
) -> Answer<(StatusCode, Json<Regraded>)> {
    let begun = caller.call(Lane::Bulk, move |service, user| {
        service.regraded(user, service.regrade(user, &scope)?)
    });
    Ok((StatusCode::ACCEPTED, Json(begun.await?)))
}

/// See how far a regrade is, and what it has moved (admin)
#[utoipa::path(get, path = "/regrades/{id}", params(("id" = i64, Path)),
    responses((status = 200, description = "The regrade", body = Regraded)))]
pub(crate) async fn regraded(caller: Caller, Named(id): Named<i64>) -> Answer<Json<Regraded>> {
    caller.call(Lane::Bulk, move |service, user| service.regraded(user, id)).await.map(Json)
}
