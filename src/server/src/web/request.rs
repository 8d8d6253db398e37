//! Reads the parts of a request, within limits. What cannot be read is a refusal like any other.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, Method};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;
use tribunal_base::text;

use super::connections::{Connection, Holder, InProgress};
use super::{App, Lane, body, fields};
use crate::service::{Answer, Reason, Refusal, Service};
use crate::store::User;

/// Somebody who has shown who they are.
#[derive(Clone)]
pub(crate) struct Caller {
    pub app: App,
    pub user: User,
    /// What their request holds until it has been answered.
    _held: Arc<(Origin, Option<OwnedSemaphorePermit>)>,
}

/// Where a request came from.
#[derive(Clone)]
pub struct Origin {
    pub address: IpAddr,
    request: Arc<InProgress>,
}

/// The variable parts of a route's path.
pub(crate) struct Named<T>(pub T);
pub(crate) struct Asked<T>(pub T);
pub(crate) struct Sent<T>(pub T);

impl Caller {
    /// From here on, the request and its connection count against this person.
    pub async fn new(app: &App, user: User, origin: Origin, method: &Method) -> Self {
        let holder = Holder::Person(user.id);
        origin.request.0.count_against(holder);

        let is_limited = method == Method::POST && !user.is_admin;
        let room = if is_limited { Some(app.bodies.acquire(holder).await) } else { None };
        Self { app: app.clone(), user, _held: Arc::new((origin, room)) }
    }

    pub async fn call<T: Send + 'static>(
        &self,
        lane: Lane,
        operation: impl FnOnce(&Service, &User) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let user = self.user.clone();
        self.app.call(lane, Holder::Person(user.id), move |service| operation(service, &user)).await
    }
}

pub(crate) fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

impl Origin {
    /// Only a proxy on this machine is believed, and only in the address that it added itself.
    pub fn of(headers: &HeaderMap, connection: &Arc<Connection>) -> Self {
        let last = headers.get_all("x-forwarded-for").iter().next_back();
        let forwarded =
            last.and_then(|it| it.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        let address =
            forwarded.filter(|_| connection.peer.is_loopback()).unwrap_or(connection.peer);
        Self { address, request: connection.begin_request(address) }
    }

    pub fn get(extensions: &Extensions) -> Self {
        extensions.get::<Self>().expect("the listener adds it to every request").clone()
    }

    pub(crate) fn holder(&self) -> Holder {
        Holder::address(self.address)
    }
}

/// The part of an address after its question mark.
pub(crate) fn query_text(query: &impl Serialize) -> String {
    serde_urlencoded::to_string(query).expect("a flat value")
}

pub(crate) fn malformed(reason: impl ToString) -> Refusal {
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

        let (token, origin) = (token.trim().to_owned(), Origin::get(&parts.extensions));
        let user =
            app.call(Lane::Reading, origin.holder(), move |service| service.token_holder(&token));
        Ok(Self::new(app, user.await?, origin, &parts.method).await)
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Named<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        fields::check("path", parts.uri.path())?;
        let found = Path::from_request_parts(parts, app).await;
        found.map(|Path(it)| Self(it)).map_err(|_| super::response::no_such_route())
    }
}

impl<T: DeserializeOwned> FromRequestParts<App> for Asked<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Answer<Self> {
        fields::parse_encoded(parts.uri.query().unwrap_or_default().as_bytes())?;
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
        let object = object.into();
        fields::check_json("body", &object)?;
        serde_json::from_value(object).map(Self).map_err(wrong)
    }
}
