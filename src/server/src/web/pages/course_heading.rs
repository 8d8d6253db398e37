//! The title and the tabs above each of a course's pages.

use maud::{Markup, html};

use super::parts;
use super::session::Visitor;
use crate::service::{Action, CourseView};

pub(crate) fn heading(visitor: &Visitor, course: &CourseView, current_tab: &str) -> Markup {
    let tabs = [
        ("Assignments", "", Action::Inspect),
        ("Gradebook", "/gradebook", Action::Inspect),
        ("Problems", "/problems", Action::Inspect),
        ("People", "/people", Action::Inspect),
        ("History", "/history", Action::Inspect),
        ("Settings", "/settings", Action::Keep),
    ];
    let tabs = tabs.into_iter().filter(|(.., action)| course.allows(*action));
    let tabs = tabs.map(|(label, path, _)| (label, parts::course_url(&course.id) + path));

    html! {
        header {
            div.title {
                h1 { (course.title) @if course.archived { " " b.mark { "archived" } } }
                @if course.allows(Action::Keep) {
                    form method="post" action="/view-as" { (visitor.csrf_field()) button name="course" value=(course.id) { "View as a student" } }
                }
            }
            @if course.allows(Action::Inspect) { (parts::tabs("This course", current_tab, tabs)) }
        }
    }
}
