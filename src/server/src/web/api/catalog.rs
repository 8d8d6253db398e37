//! The API's routes for problems, languages and assignments.

use serde::Serialize;
use tribunal_report::catalog::{Description, Summary};
use utoipa::ToSchema;

use crate::service::{AssignmentView, LanguageView, Service, ServiceResult};
use crate::web::Lane;
use crate::web::request::{Caller, Json, Path};

#[derive(Serialize, ToSchema)]
pub(crate) struct Problems {
    problems: Vec<Summary>,
}

#[derive(Serialize, ToSchema)]
pub struct Languages {
    languages: Vec<LanguageView>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Assignments {
    assignments: Vec<AssignmentView>,
}

/// List the problems
#[utoipa::path(get, path = "/problems",
    responses((status = 200, description = "The problems that you may see", body = Problems)))]
pub async fn problems(caller: Caller) -> ServiceResult<Json<Problems>> {
    let views = caller.call(Lane::Reading, Service::problems).await?;
    Ok(Json(Problems {
        problems: views.iter().map(|view| view.version.description.summary.clone()).collect(),
    }))
}

/// Read a problem's statement, limits and samples
#[utoipa::path(get, path = "/problems/{id}", params(("id" = String, Path, example = "two-coins")),
    responses((status = 200, description = "The problem", body = Description)))]
pub async fn problem(caller: Caller, Path(id): Path<String>) -> ServiceResult<Json<Description>> {
    let version =
        caller.call(Lane::Reading, move |service, user| service.problem(user, &id)).await?;
    Ok(Json(version.description.clone()))
}

/// List the languages
#[utoipa::path(get, path = "/languages",
    responses((status = 200, description = "Every language, whether installed or not", body = Languages)))]
pub async fn languages(caller: Caller) -> ServiceResult<Json<Languages>> {
    let languages = caller.call(Lane::Bulk, |service, _| Ok(service.languages())).await?;
    Ok(Json(Languages { languages }))
}

/// List the assignments
#[utoipa::path(get, path = "/assignments",
    responses((status = 200, description = "The assignments that have opened", body = Assignments)))]
pub async fn assignments(caller: Caller) -> ServiceResult<Json<Assignments>> {
    Ok(Json(Assignments { assignments: caller.call(Lane::Reading, Service::assignments).await? }))
}

/// Read an assignment
#[utoipa::path(get, path = "/assignments/{id}", params(("id" = String, Path, example = "week3")),
    responses((status = 200, description = "The assignment, with your own deadlines", body = AssignmentView)))]
pub async fn assignment(
    caller: Caller,
    Path(id): Path<String>,
) -> ServiceResult<Json<AssignmentView>> {
    caller.call(Lane::Reading, move |service, user| service.assignment(user, &id)).await.map(Json)
}
