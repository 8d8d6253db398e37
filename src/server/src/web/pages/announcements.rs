//! Showing, posting and withdrawing a course's announcements.

use axum::response::Redirect;
use maud::{Markup, html};

use super::form::Form;
use super::parts;
use super::session::Visitor;
use crate::service::{AssignmentView, ServiceResult};
use crate::store::Announcement;
use crate::web::Lane;

pub(crate) fn list<'a>(announcements: impl IntoIterator<Item = &'a Announcement>) -> Markup {
    html! {
        @for announcement in announcements {
            div.announcement {
                p { (announcement.text) }
                small { (parts::time(announcement.posted_at)) @if let Some(id) = &announcement.assignment_id { " · " (id) } }
            }
        }
    }
}

/// Renders the forms for the staff. Without a `course`, they are for the whole site.
pub(crate) fn editor(
    visitor: &Visitor,
    course: Option<&str>,
    assignments: &[AssignmentView],
    posted: &[Announcement],
) -> Markup {
    let hidden = html! { (visitor.csrf_field()) @if let Some(id) = course { input type="hidden" name="course" value=(id); } };
    let options = assignments.iter().map(|assignment| (&*assignment.id, &*assignment.title));
    html! {
        section {
            h2 { "Announcements" }
            form.fields method="post" action="/admin/announcements" {
                (hidden)
                label { "Text" textarea.words name="text" rows="3" required {} }
                div.row {
                    @if !assignments.is_empty() {
                        label { "Assignment" (parts::select("assignment", "", [("", "None: for everybody")].into_iter().chain(options))) }
                    }
                    button.primary { "Post" }
                }
            }
            @for announcement in posted {
                form.row.posted method="post" action="/admin/announcements" {
                    (hidden) (list([announcement])) button name="withdraw" value=(announcement.id) { "Withdraw" }
                }
            }
        }
    }
}

pub(crate) async fn change(visitor: Visitor, form: Form) -> ServiceResult<Redirect> {
    let course = form.non_empty("course");
    let back = Redirect::to(&course.as_deref().map_or("/admin".into(), parts::course_url));
    let done = visitor.call(Lane::Writing, move |service, user| {
        let course = course.as_deref().unwrap_or("default");
        match form.number("withdraw")? {
            Some(id) => service.withdraw_announcement(user, course, id),
            None => service.announce(
                user,
                course,
                form.non_empty("assignment").as_deref(),
                &form.text("text"),
            ),
        }
    });
    done.await.map(|()| back)
}
