//! A course's problems, and the ways to get more: uploading a package, or copying one of the site's.

use std::io::Write;

use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::response::{Html, Redirect};
use maud::{Markup, html};
use tokio::time::timeout;
use tribunal_base::error::Error;
use tribunal_base::units::{MIB, Size};
use tribunal_base::{files, text};

use super::course_heading::heading;
use super::form::{Form, check_token, invalid};
use super::layout::Page;
use super::parts::{self, course_url, problem_url};
use super::session::Visitor;
use super::{job, manage};
use crate::service::{
    Action, ErrorKind, ProblemSummary, ServiceError, ServiceResult, UploadedPackage,
};
use crate::web::request::Path;
use crate::web::response::malformed;
use crate::web::{Lane, body, fields};

const MAX_PACKAGE_BYTES: u64 = 256 * MIB;

pub async fn page(visitor: Visitor, Path(id): Path<String>) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let course = service.course(&visitor.user, Action::Inspect, &id)?;
        let problems = service.course_problems(&visitor.user, &id)?;
        let others = service.assignable_problems(&visitor.user, &course.id);

        let body = html! {
            (heading(visitor, &course, "Problems"))
            div.columns {
                section {
                    @if problems.is_empty() { p.empty { "This course has no problem yet." } }
                    @else { (parts::table(&["Problem", "State", "Assigned in"], html! { @for problem in &problems { (row(problem)) } })) }
                }
                @if course.allows(Action::Teach) {
                    aside {
                        section {
                            h2 { "Upload problems" }
                            form #import .fields method="post" action={ (course_url(&course.id)) "/import" } enctype="multipart/form-data" data-busy="Uploading…" {
                                (visitor.csrf_field())
                                label { "Its id, if you like" input name="id" autocapitalize="none" autocomplete="off"; }
                                label {
                                    "A zip of input and output files, a package from Kattis, Polygon or another judge, or a statement with samples as text"
                                    input type="file" name="package" required;
                                }
                                label.tick { input type="checkbox" name="accept_loss"; "Go on if a part that affects verdicts cannot be taken" }
                                p { "It is a draft, which no student sees until you assign or publish it." }
                                button.primary { "Upload" }
                            }
                        }
                        @if !others.is_empty() {
                            section {
                                h2 { "Copy a problem" }
                                form #copy .fields method="post" {
                                    (visitor.csrf_field())
                                    label { "Problem" (parts::select("problem", "", others.iter().map(|(id, _)| (&**id, &**id)))) }
                                    p { "You can assign any of these as it is. Copy one to change it." }
                                    button { "Copy" }
                                }
                            }
                        }
                    }
                }
            }
        };
        Ok(Page::new(&course.title, "/courses", body))
    });
    page.await
}

fn row(problem: &ProblemSummary) -> Markup {
    html! {
        tr {
            td { a href={ (problem_url(&problem.id)) "/manage" } { (problem.title) } small { (problem.id) } }
            td { (manage::state(problem)) @if problem.fault.is_some() { " " b.mark.WA { "broken" } } }
            td { @for id in &problem.assignments { small { a href=(parts::assignment_url(id)) { (id) } } } }
        }
    }
}

pub async fn copy(visitor: Visitor, Path(id): Path<String>, form: Form) -> ServiceResult<Redirect> {
    let copy = visitor
        .call(Lane::Bulk, move |service, user| service.copy_problem(user, &id, form.get("problem")))
        .await?;
    Ok(Redirect::to(&format!("{}/manage", problem_url(&copy))))
}

/// A package may be far larger than any other form, so it goes to disk as it arrives, and only once it
/// is known to come from a teacher.
pub async fn import(
    visitor: Visitor,
    Path(id): Path<String>,
    mut request: Request,
) -> ServiceResult<Redirect> {
    let course = id.clone();
    visitor
        .call(Lane::Reading, move |service, user| service.course(user, Action::Teach, &course))
        .await?;

    DefaultBodyLimit::max(MAX_PACKAGE_BYTES as usize).apply(&mut request);
    let form = Multipart::from_request(request, &()).await.map_err(malformed)?;
    let package = timeout(10 * body::TIMEOUT, receive(&visitor, form)).await;
    let package =
        package.map_err(|_| malformed("the request came too slowly; send it again"))??;
    visitor
        .call(Lane::Bulk, move |service, user| service.import(user, &id, package))
        .await
        .map(job::redirect)
}

async fn receive(visitor: &Visitor, mut form: Multipart) -> ServiceResult<UploadedPackage> {
    let unreadable = |error: axum::extract::multipart::MultipartError| match error.status().as_u16()
    {
        413 => ServiceError::new(
            ErrorKind::TooLarge,
            format!("the package is over {}; split it", Size(MAX_PACKAGE_BYTES)),
        ),
        _ => malformed(error),
    };
    let folder = tempfile::tempdir().map_err(Error::from)?;
    let (mut package, mut token) =
        (UploadedPackage { folder, id: None, accepts_loss: false }, String::new());

    for count in 0.. {
        let Some(mut field) = form.next_field().await.map_err(unreadable)? else { break };
        fields::check_count(count)?;
        let key = field.name().unwrap_or_default().to_owned();

        if let Some(name) = field
            .file_name()
            .map(|name| files::shortened(&files::name(name.replace('\\', "/").as_ref())))
        {
            check_token(Some(visitor), &token)?;
            if name.is_empty() || files::is_hidden(&name) || name.contains('\0') {
                return Err(invalid("choose a package, or a zip of cases"));
            }
            let mut file =
                std::fs::File::create(package.folder.path().join(name)).map_err(Error::from)?;
            while let Some(chunk) = field.chunk().await.map_err(unreadable)? {
                file.write_all(&chunk).map_err(Error::from)?;
            }
            continue;
        }

        let mut bytes = Vec::new();
        while let Some(chunk) = field.chunk().await.map_err(unreadable)? {
            bytes.extend(chunk);
            fields::check("id", &text::from_bytes(&bytes))?;
        }
        let value = text::from_bytes(&bytes);
        match key.as_str() {
            "check" => token = value,
            "id" => package.id = Some(value.trim().to_owned()).filter(|id| !id.is_empty()),
            _ => package.accepts_loss |= key == "accept_loss",
        }
    }
    check_token(Some(visitor), &token).map(|()| package)
}
