//! The API's routes for courses and their members.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::service::{CourseView, NewCourse, Service, ServiceResult};
use crate::store::Role;
use crate::web::Lane;
use crate::web::request::{Caller, Json, Path};

#[derive(Serialize, ToSchema)]
pub(crate) struct Courses {
    courses: Vec<CourseView>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Members {
    members: Vec<Member>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Member {
    user: String,
    full_name: Option<String>,
    role: Role,
    dropped: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Membership {
    role: Role,
}

/// List your courses
#[utoipa::path(get, path = "/courses",
    responses((status = 200, description = "The courses that you are in", body = Courses)))]
pub(crate) async fn courses(caller: Caller) -> ServiceResult<Json<Courses>> {
    Ok(Json(Courses { courses: caller.call(Lane::Reading, Service::courses).await? }))
}

/// Make a course (admin)
#[utoipa::path(post, path = "/courses", request_body = NewCourse,
    responses((status = 201, description = "The course", body = CourseView)))]
pub(crate) async fn add_course(
    caller: Caller,
    Json(new): Json<NewCourse>,
) -> ServiceResult<(StatusCode, Json<CourseView>)> {
    let course =
        caller.call(Lane::Bulk, move |service, user| service.add_course(user, &new)).await?;
    Ok((StatusCode::CREATED, Json(course)))
}

/// List a course's members (staff)
#[utoipa::path(get, path = "/courses/{id}/members", params(("id" = String, Path, example = "default")),
    responses((status = 200, description = "The members, with those who were dropped", body = Members)))]
pub(crate) async fn members(
    caller: Caller,
    Path(id): Path<String>,
) -> ServiceResult<Json<Members>> {
    let members =
        caller.call(Lane::Reading, move |service, user| service.members(user, &id)).await?;
    let members = members.into_iter().map(|member| Member {
        user: member.user.name,
        full_name: member.user.full_name,
        role: member.role,
        dropped: member.is_dropped,
    });
    Ok(Json(Members { members: members.collect() }))
}

/// Give somebody a role in a course (teacher)
#[utoipa::path(put, path = "/courses/{id}/members/{user}", request_body = Membership,
    params(("id" = String, Path, example = "default"), ("user" = String, Path, example = "ann")),
    responses((status = 200, description = "They have the role", body = Membership)))]
pub(crate) async fn put_member(
    caller: Caller,
    Path((id, name)): Path<(String, String)>,
    Json(Membership { role }): Json<Membership>,
) -> ServiceResult<Json<Membership>> {
    caller
        .call(Lane::Writing, move |service, user| service.set_role(user, &id, &[&name], Some(role)))
        .await?;
    Ok(Json(Membership { role }))
}

/// Drop somebody from a course (teacher)
#[utoipa::path(delete, path = "/courses/{id}/members/{user}",
    params(("id" = String, Path, example = "default"), ("user" = String, Path, example = "bo")),
    responses((status = 204, description = "They are dropped, and their work is kept")))]
pub(crate) async fn drop_member(
    caller: Caller,
    Path((id, name)): Path<(String, String)>,
) -> ServiceResult<StatusCode> {
    caller
        .call(Lane::Writing, move |service, user| service.set_role(user, &id, &[&name], None))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
