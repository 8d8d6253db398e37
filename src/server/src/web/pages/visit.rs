//! What surrounds every page: the session, the check against other sites, and the error pages.

use axum::body::Body;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};

use super::layout::{self, Page};
use crate::service::{Answer, Reason, Refusal, Service, form_check};
use crate::store::User;
use crate::web::request::{Caller, Origin, header, query_text};
use crate::web::{App, Lane};

const COOKIE: &str = "tribunal_session";

/// Somebody who is signed in.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub caller: Caller,
    pub session: String,
}

impl Visitor {
    /// Makes a page on a thread that may block.
    pub async fn page(
        &self,
        lane: Lane,
        make: impl FnOnce(&Service, &Self) -> Answer<Page> + Send + 'static,
    ) -> Answer<Html<String>> {
        let visitor = self.clone();
        let make = move |service: &Service, _: &User| {
            Ok(layout::framed(Some(&visitor), make(service, &visitor)?))
        };
        self.caller.call(lane, make).await
    }

    /// Goes into each form that changes something.
    pub fn check(&self) -> Markup {
        html! { input type="hidden" name="check" value=(form_check(&self.session)); }
    }
}

impl std::ops::Deref for Visitor {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl FromRequestParts<App> for Visitor {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Answer<Self> {
        let message = "you are not signed in, so nothing was done; sign in, and try again";
        parts.extensions.get().cloned().ok_or(Refusal::new(Reason::Unauthenticated, message))
    }
}

/// The value of a header that sets the session, or with no `seconds` left, ends it.
pub(crate) fn cookie(
    headers: &HeaderMap,
    session: &str,
    seconds: i64,
) -> [(&'static str, String); 1] {
    let is_tls = header(headers, "x-forwarded-proto") == Some("https")
        || header(headers, "origin").is_some_and(|it| it.starts_with("https:"));
    let secure = if is_tls { "; Secure" } else { "" };
    [(
        "set-cookie",
        format!("{COOKIE}={session}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"),
    )]
}

/// By what the browser itself says. A request with neither header is from no page at all.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    match (header(headers, "sec-fetch-site"), header(headers, "origin")) {
        (Some(site), _) => !["same-origin", "none"].contains(&site),
        (None, Some(origin)) => origin.split_once("://").map(|it| it.1) != header(headers, "host"),
        (None, None) => false,
    }
}

async fn visitor(app: &App, parts: &Parts) -> Answer<Option<Visitor>> {
    let cookies = parts
        .headers
        .get_all("cookie")
        .iter()
        .flat_map(|it| it.as_bytes().split(|&byte| byte == b';'));
    let mut sessions = cookies
        .filter_map(|it| str::from_utf8(it).ok()?.trim().strip_prefix(COOKIE)?.strip_prefix('='));
    let Some(session) = sessions.next().map(String::from) else { return Ok(None) };

    let (origin, own) = (Origin::get(&parts.extensions), session.clone());
    let user =
        app.call(Lane::Reading, origin.holder(), move |service| service.session_holder(&own));
    let Some(user) = user.await? else { return Ok(None) };
    Ok(Some(Visitor { caller: Caller::new(app, user, origin, &parts.method).await, session }))
}

pub(crate) async fn attend(State(app): State<App>, request: Request, next: Next) -> Response {
    let is_reading = [Method::GET, Method::HEAD].contains(request.method());
    let wanted = request.uri().path_and_query().map_or("/".into(), ToString::to_string);

    let (parts, body) = request.into_parts();
    let visitor = visitor(&app, &parts).await;
    let mut request = Request::from_parts(parts, body);
    let response = match &visitor {
        Err(refusal) => refusal.clone().into_response(),
        Ok(_) if !is_reading && is_from_another_site(request.headers()) => {
            Refusal::new(Reason::Forbidden, "this came from another site, so nothing was done")
                .into_response()
        }
        Ok(visitor) => {
            visitor.clone().map(|it| request.extensions_mut().insert(it));
            next.run(request).await
        }
    };

    let Some(refusal) = response.extensions().get::<Refusal>() else { return response };
    if refusal.reason == Reason::Unauthenticated && is_reading {
        let query = if wanted == "/" {
            String::new()
        } else {
            format!("?{}", query_text(&[("next", wanted)]))
        };
        return Redirect::to(&format!("/sign-in{query}")).into_response();
    }

    let Html(page) = layout::framed(visitor.ok().flatten().as_ref(), error_page(refusal));
    let mut response = response.map(|_| Body::from(page));
    response.headers_mut().remove("content-length");
    response
        .headers_mut()
        .insert("content-type", HeaderValue::from_static("text/html; charset=utf-8"));
    response
}

fn error_page(refusal: &Refusal) -> Page {
    let title = match refusal.reason {
        Reason::NotFound | Reason::WrongMethod => "Not found",
        Reason::Unauthenticated => "Not signed in",
        Reason::Forbidden => "Not allowed",
        Reason::Unavailable | Reason::TooMany => "Not just now",
        Reason::Malformed | Reason::Conflict | Reason::TooLarge | Reason::Invalid => {
            "That did not work"
        }
    };
    let body = html! {
        section.narrow {
            h1 { (title) }
            p { (super::parts::sentence(&refusal.message)) }
            p { "Go back to correct it, or " a href="/" { "start from the problems" } "." }
        }
    };
    Page::new(title, "", body)
}
