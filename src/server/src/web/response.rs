//! What every response has in common: its safety headers, and the form of a refusal.

use std::fs::File;
use std::io::Read;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::App;
use crate::service::{Reason, Refusal};

/// A handler may set any of these itself.
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; \
        connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// In the order of the enum, which indexes it.
pub(crate) const REASONS: [(Reason, u16, &str); 10] = [
    (Reason::Malformed, 400, "malformed"),
    (Reason::Unauthenticated, 401, "unauthenticated"),
    (Reason::Forbidden, 403, "forbidden"),
    (Reason::NotFound, 404, "not_found"),
    (Reason::WrongMethod, 405, "wrong_method"),
    (Reason::Conflict, 409, "conflict"),
    (Reason::TooLarge, 413, "too_large"),
    (Reason::Invalid, 422, "invalid"),
    (Reason::TooMany, 429, "too_many"),
    (Reason::Unavailable, 503, "unavailable"),
];

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Error)]
pub(crate) struct ErrorBody {
    #[schema(inline)]
    pub error: ErrorFields,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct ErrorFields {
    pub code: String,
    pub message: String,
}

pub(crate) fn no_such_route() -> Refusal {
    Refusal::new(Reason::NotFound, "there is nothing at this address")
}

pub(crate) async fn wrong_method() -> Refusal {
    Refusal::new(Reason::WrongMethod, "this address does not take that method")
}

pub(crate) fn status_of(reason: Reason) -> StatusCode {
    StatusCode::from_u16(REASONS[reason as usize].1).expect("a valid code")
}

/// As JSON. The refusal travels along, for a page to be made of it and for its cause to be noted.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = ErrorFields {
            code: REASONS[self.reason as usize].2.into(),
            message: self.message.clone(),
        };
        let mut response = (status_of(self.reason), Json(ErrorBody { error })).into_response();

        let headers = response.headers_mut();
        if self.reason == Reason::Unauthenticated {
            headers.insert("www-authenticate", HeaderValue::from_static("Bearer"));
        } else if [Reason::TooMany, Reason::Unavailable].contains(&self.reason) {
            headers.insert("retry-after", HeaderValue::from_static("5"));
        }
        response.extensions_mut().insert(self);
        response
    }
}

pub async fn finish(State(app): State<App>, request: Request, next: Next) -> Response {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let mut response = next.run(request).await;
    tracing::debug!(%method, path = uri.path(), status = response.status().as_u16(), "answered");

    if let Some(cause) = response.extensions_mut().remove::<Refusal>().and_then(|it| it.cause) {
        app.service.note_fault(&cause);
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// For the browser to save.
pub fn download(name: &str, kind: &'static str, content: impl Into<Body>) -> Response {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
    let disposition = format!("attachment; filename=\"{name}\"");
    ([("content-type", kind), ("content-disposition", &disposition)], content.into())
        .into_response()
}

/// A piece at a time. The file was just written, so reading it does not wait for a disk.
pub(crate) fn streamed(mut file: File) -> Body {
    let piece = move || {
        let mut piece = Vec::new();
        let read = Read::take(&mut file, 1 << 16).read_to_end(&mut piece);
        read.map(|count| (count > 0).then_some(piece)).transpose()
    };
    Body::from_stream(stream::iter(std::iter::from_fn(piece)))
}
