//! Reads the parts of a request, within limits. What cannot be read is a refusal like any other.

use std::net::IpAddr;

use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::listener::Peer;
use super::{App, Lane, body};
use crate::base::text;
use crate::service::{Answer, Reason, Refusal, Service};
use crate::store::User;

/// Somebody who has shown who they are.
#[derive(Clone)]
pub struct Caller {
    pub app: App,
    pub user: User,
}

/// The variable parts of a route's path.
pub struct Named<T>(pub T);
pub struct Asked<T>(pub T);
pub struct Sent<T>(pub T);

impl Caller {
    pub async fn call<T: Send + 'static>(
        &self,
        lane: Lane,
        operation: impl FnOnce(&Service, &User) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let user = self.user.clone();
        self.app.call(lane, move |service| operation(service, &user)).await
    }
}

pub fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

/// Only a proxy on this machine is believed, and only in the address that it added itself.
pub fn address(parts: &Parts) -> IpAddr {
    let peer = parts.extensions.get::<Peer>().map_or([0, 0, 0, 0].into(), |it| it.0);
    let last = parts.headers.get_all("x-forwarded-for").iter().next_back();
    let forwarded = last.and_then(|it| it.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    forwarded.filter(|_| peer.is_loopback()).unwrap_or(peer)
}

/// The part of an address after its question mark.
pub fn query_text(query: &impl Serialize) -> String {
    serde_urlencoded::to_string(query).expect("a flat value")
}

pub fn malformed(reason: impl ToString) -> Refusal {
    Refusal::new(Reason::Malformed, text::fit(&reason.to_string(), 300))
}

/// By a token, and never by a cookie: another site could make a browser send that.
impl FromRequestParts<App> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let given = header(&parts.headers, "authorization").and_then(|it| it.split_once(' '));
        let Some((_, token)) = given.filter(|it| it.0.eq_ignore_ascii_case("bearer")) else {
            let message =
                "send the header `Authorization: Bearer TOKEN`; your account's page makes a token";
            return Err(Refusal::new(Reason::Unauthenticated, message));
        };

        let token = token.trim().to_owned();
        let user = app.call(Lane::Reading, move |service| service.token_holder(&token)).await?;
        Ok(Self { app: app.clone(), user })
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Named<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let found = Path::from_request_parts(parts, app).await;
        found.map(|Path(it)| Self(it)).map_err(|_| super::response::no_such_route())
    }
}

impl<T: DeserializeOwned> FromRequestParts<App> for Asked<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Answer<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(it)| Self(it))
            .map_err(|it| malformed(it.body_text()))
    }
}

impl<T: DeserializeOwned> FromRequest<App> for Sent<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &App) -> Answer<Self> {
        let bytes = body::read(request.into_body(), body::LARGEST).await?;
        let wrong =
            |error| malformed(format!("the body is not the JSON that this route takes: {error}"));

        // A struct would also be read from a list of its values.
        let object: serde_json::Map<_, _> = serde_json::from_slice(&bytes).map_err(wrong)?;
        serde_json::from_value(object.into()).map(Self).map_err(wrong)
    }
}
