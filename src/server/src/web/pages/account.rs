//! The pages for signing in and out, and for changing one's own password and token.

use axum::extract::State;
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;

use super::form::{AnonymousForm, Form};
use super::layout::{self, Page};
use super::parts;
use super::session::{Visitor, preview_cookie, session_cookie};
use crate::service::{ServiceError, ServiceResult};
use crate::web::connections::Requester;
use crate::web::request::Query;
use crate::web::response::http_status;
use crate::web::{App, Lane};

#[derive(Deserialize)]
pub(crate) struct SignInQuery {
    #[serde(default)]
    next: String,
}

fn sign_in_form(name: &str, next: &str, error: Option<&ServiceError>) -> Html<String> {
    let body = html! {
        section.narrow {
            h1 { "Sign in" }
            (parts::alert(error))
            form.fields method="post" action="/sign-in" {
                input type="hidden" name="next" value=(next);
                label { "Name" input name="name" value=(name) required autofocus[name.is_empty()] autocomplete="username" autocapitalize="none"; }
                label { "Password" input type="password" name="password" required autofocus[!name.is_empty()] autocomplete="current-password"; }
                button.primary { "Sign in" }
            }
            p { "Whoever runs this site gives out accounts and new passwords." }
        }
    };
    layout::render(None, Page::new("Sign in", "", body))
}

pub(crate) async fn sign_in_page(Query(query): Query<SignInQuery>) -> Html<String> {
    sign_in_form("", &query.next, None)
}

pub(crate) async fn sign_in(
    State(app): State<App>,
    AnonymousForm(form): AnonymousForm,
) -> ServiceResult<Response> {
    let ([name, password], from) =
        (["name", "password"].map(|field| form.get(field).to_owned()), form.from);
    let next = form.get("next");
    // Redirect only within this site. A browser reads `//host` and `/\host` as other sites.
    let is_local = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');

    match app
        .call(Lane::Passwords, Requester::address(from), move |service| {
            service.sign_in(&name, &password, from)
        })
        .await
    {
        Ok((session, lifetime)) => {
            let cookie = session_cookie(&form.headers, &session, lifetime.as_secs());
            Ok((cookie, Redirect::to(if is_local { next } else { "/" })).into_response())
        }
        Err(error) if error.cause.is_some() => Err(error),
        Err(error) => {
            Ok((http_status(error.kind), sign_in_form(form.get("name"), next, Some(&error)))
                .into_response())
        }
    }
}

pub(crate) async fn sign_out(visitor: Visitor, form: Form) -> ServiceResult<impl IntoResponse> {
    let session = visitor.session.clone();
    visitor.call(Lane::Writing, move |service, _| service.sign_out(&session)).await?;
    Ok((session_cookie(&form.headers, "", 0), Redirect::to("/sign-in")))
}

/// Starts looking at the site as a student of a course, or with no course, stops.
pub(crate) async fn view_as(visitor: Visitor, form: Form) -> ServiceResult<impl IntoResponse> {
    let Some(course) = form.non_empty("course") else {
        let back = visitor
            .user
            .preview
            .as_ref()
            .map_or("/".into(), |course| parts::course_url(&course.id));
        return Ok((preview_cookie(&form.headers, None), Redirect::to(&back)));
    };

    let student = form.get("student").to_owned();
    let response = (
        preview_cookie(&form.headers, Some((&course, &student))),
        Redirect::to(&parts::course_url(&course)),
    );
    visitor
        .call(Lane::Reading, move |service, user| service.preview(user, &course, &student))
        .await?;
    Ok(response)
}

/// Renders the account page. The two notices report what has just been done.
fn account_page(visitor: &Visitor, password_notice: Markup, token_notice: Markup) -> Html<String> {
    let user = &visitor.user;
    let body = html! {
        header {
            h1 { (user.name) }
            p { @if let Some(name) = &user.full_name { (name) " · " } (if user.is_admin { "Admin" } else { "Your account" }) }
        }
        div.cards {
            section {
                h2 { "Password" }
                (password_notice)
                form.fields method="post" action="/account/password" {
                    (visitor.csrf_field())
                    // A password manager needs this field to know whose password is changing.
                    input hidden autocomplete="username" value=(user.name);
                    @if user.has_password {
                        label { "Current password" input type="password" name="old" required autocomplete="current-password"; }
                    }
                    label { "New password, of 10 characters or more" input type="password" name="new" required minlength="10" autocomplete="new-password"; }
                    button.primary { "Change the password" }
                }
            }
            section {
                h2 { "Token" }
                p { "A token lets " code { "tribunal submit" } " and your scripts act as you. Making a new one revokes the previous one." }
                (token_notice)
                form method="post" action="/account/token" { (visitor.csrf_field()) button { "Make a token" } }
            }
        }
    };
    layout::render(Some(visitor), Page::new("Your account", "/account", body))
}

pub async fn page(visitor: Visitor) -> Html<String> {
    account_page(&visitor, html! {}, html! {})
}

pub(crate) async fn change_password(mut visitor: Visitor, form: Form) -> ServiceResult<Response> {
    let session = visitor.session.clone();
    let changed = visitor.call(Lane::Passwords, move |service, user| {
        service.change_password(user, &session, [form.get("old"), form.get("new")], form.from)
    });

    match changed.await {
        Ok(()) => {
            visitor.caller.user.user.has_password = true;
            let done = html! { p.done role="status" { "The password is changed. Your token and your other sessions have ended." } };
            Ok(account_page(&visitor, done, html! {}).into_response())
        }
        Err(error) if error.cause.is_some() => Err(error),
        Err(error) => Ok((
            http_status(error.kind),
            account_page(&visitor, parts::alert(Some(&error)), html! {}),
        )
            .into_response()),
    }
}

pub(crate) async fn new_token(visitor: Visitor, _: Form) -> ServiceResult<Html<String>> {
    let token = visitor.call(Lane::Writing, |service, user| service.new_token(user)).await?;
    let notice = html! {
        p.done role="status" { "This is your token. It is shown only now." }
        div.copyable { h3 { "TRIBUNAL_TOKEN" } pre #token { (token) } }
    };
    Ok(account_page(&visitor, html! {}, notice))
}
