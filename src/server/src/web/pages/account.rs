//! Signing in and out, and one's own password and token.

use axum::extract::State;
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;

use super::form::{Form, OpenForm};
use super::layout::{self, Page};
use super::parts;
use super::visit::{Visitor, cookie};
use crate::service::{Answer, Refusal};
use crate::web::connections::Holder;
use crate::web::request::Asked;
use crate::web::response::status_of;
use crate::web::{App, Lane};

#[derive(Deserialize)]
pub(crate) struct Destination {
    #[serde(default)]
    next: String,
}

fn sign_in_form(name: &str, next: &str, refusal: Option<&Refusal>) -> Html<String> {
    let body = html! {
        section.narrow {
            h1 { "Sign in" }
            (parts::alert(refusal))
            form.fields method="post" action="/sign-in" {
                input type="hidden" name="next" value=(next);
                label { "Name" input name="name" value=(name) required autofocus[name.is_empty()] autocomplete="username" autocapitalize="none"; }
                label { "Password" input type="password" name="password" required autofocus[!name.is_empty()] autocomplete="current-password"; }
                button.primary { "Sign in" }
            }
            p { "Whoever runs this site gives out accounts and new passwords." }
        }
    };
    layout::framed(None, Page::new("Sign in", "", body))
}

pub(crate) async fn sign_in_page(Asked(destination): Asked<Destination>) -> Html<String> {
    sign_in_form("", &destination.next, None)
}

pub(crate) async fn sign_in(State(app): State<App>, OpenForm(form): OpenForm) -> Answer<Response> {
    let ([name, password], from) =
        (["name", "password"].map(|it| form.get(it).to_owned()), form.from);
    let next = form.get("next");
    // A browser takes `//host` and `/\host` for another site.
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');

    match app
        .call(Lane::Passwords, Holder::address(from), move |service| {
            service.sign_in(&name, &password, from)
        })
        .await
    {
        Ok((session, lasts)) => {
            let cookie = cookie(&form.headers, &session, lasts.as_secs());
            Ok((cookie, Redirect::to(if is_ours { next } else { "/" })).into_response())
        }
        Err(refusal) if refusal.cause.is_some() => Err(refusal),
        Err(refusal) => {
            Ok((status_of(refusal.reason), sign_in_form(form.get("name"), next, Some(&refusal)))
                .into_response())
        }
    }
}

pub(crate) async fn sign_out(visitor: Visitor, form: Form) -> Answer<impl IntoResponse> {
    let session = visitor.session.clone();
    visitor.call(Lane::Writing, move |service, _| service.sign_out(&session)).await?;
    Ok((cookie(&form.headers, "", 0), Redirect::to("/sign-in")))
}

/// `about_password` and `about_token` say what has just been done.
fn account(visitor: &Visitor, about_password: Markup, about_token: Markup) -> Html<String> {
    let user = &visitor.user;
    let body = html! {
        header {
            h1 { (user.name) }
            p { @if let Some(name) = &user.full_name { (name) " · " } (if user.is_admin { "Admin" } else { "Solver" }) }
        }
        div.cards {
            section {
                h2 { "Password" }
                (about_password)
                form.fields method="post" action="/account/password" {
                    (visitor.check())
                    // A password manager reads this.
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
                p { "A token lets " code { "tribunal submit" } " and your scripts act as you. Making one ends the one before." }
                (about_token)
                form method="post" action="/account/token" { (visitor.check()) button { "Make a token" } }
            }
        }
    };
    layout::framed(Some(visitor), Page::new("Your account", "/account", body))
}

pub async fn page(visitor: Visitor) -> Html<String> {
    account(&visitor, html! {}, html! {})
}

pub(crate) async fn change_password(mut visitor: Visitor, form: Form) -> Answer<Response> {
    let session = visitor.session.clone();
    let changed = visitor.call(Lane::Passwords, move |service, user| {
        service.change_password(user, &session, [form.get("old"), form.get("new")], form.from)
    });

    match changed.await {
        Ok(()) => {
            visitor.caller.user.has_password = true;
            let done = html! { p.done role="status" { "The password is changed. Your token and your other sessions have ended." } };
            Ok(account(&visitor, done, html! {}).into_response())
        }
        Err(refusal) if refusal.cause.is_some() => Err(refusal),
        Err(refusal) => Ok((
            status_of(refusal.reason),
            account(&visitor, parts::alert(Some(&refusal)), html! {}),
        )
            .into_response()),
    }
}

pub(crate) async fn new_token(visitor: Visitor, _: Form) -> Answer<Html<String>> {
    let token = visitor.call(Lane::Writing, |service, user| service.new_token(user)).await?;
    let shown = html! {
        p.done role="status" { "This is your token. It is shown only now." }
        div.copyable { h3 { "TRIBUNAL_TOKEN" } pre #token { (token) } }
    };
    Ok(account(&visitor, html! {}, shown))
}
