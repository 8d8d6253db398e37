//! A browser's session: its cookie, the user that it belongs to, and its CSRF token.

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use maud::{Markup, html};
use tribunal_base::text;

use crate::service::{ErrorKind, ServiceError, ServiceResult, csrf_token};
use crate::web::request::{Caller, ClientInfo, header};
use crate::web::{App, Lane};

const COOKIE_NAME: &str = "tribunal_session";

/// A user who is signed in with a browser. A page handler that takes this argument requires a
/// session.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub caller: Caller,
    pub session: String,
}

impl Visitor {
    /// Finds the user whose session the request's cookie names, if it names a valid one.
    pub async fn from_cookie(app: &App, parts: &Parts) -> ServiceResult<Option<Self>> {
        // Another application on this host may have set a cookie that is not valid UTF-8.
        let headers = parts.headers.get_all("cookie").iter();
        let cookies =
            headers.flat_map(|value| Cookie::split_parse(text::from_bytes(value.as_bytes())));
        let cookie = cookies.flatten().find(|cookie| cookie.name() == COOKIE_NAME);
        let Some(session) = cookie.map(|cookie| cookie.value().to_owned()) else { return Ok(None) };

        let (client, token) = (ClientInfo::get(&parts.extensions), session.clone());
        let user = app.call(Lane::Reading, client.requester(), move |service| {
            service.user_by_session(&token)
        });
        let Some(user) = user.await? else { return Ok(None) };
        Ok(Some(Self { caller: Caller::new(app, user, client, &parts.method).await, session }))
    }

    /// Renders the hidden field that every form which changes something must contain.
    pub fn csrf_field(&self) -> Markup {
        html! { input type="hidden" name="check" value=(csrf_token(&self.session)); }
    }
}

impl std::ops::Deref for Visitor {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl FromRequestParts<App> for Visitor {
    type Rejection = ServiceError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> ServiceResult<Self> {
        let message = "you are not signed in, so nothing was done; sign in, and try again";
        parts
            .extensions
            .get()
            .cloned()
            .ok_or(ServiceError::new(ErrorKind::Unauthenticated, message))
    }
}

/// Makes the header that sets the session's cookie. A lifetime of 0 seconds deletes the cookie.
pub(crate) fn session_cookie(
    headers: &HeaderMap,
    session: &str,
    seconds: i64,
) -> [(&'static str, String); 1] {
    let is_tls = header(headers, "x-forwarded-proto") == Some("https")
        || header(headers, "origin").is_some_and(|origin| origin.starts_with("https:"));
    let cookie = Cookie::build((COOKIE_NAME, session))
        .max_age(Duration::seconds(seconds))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_tls);
    [("set-cookie", cookie.to_string())]
}
