//! Extractors for a form that a browser posts, either URL-encoded or multipart.

use std::net::IpAddr;

use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::HeaderMap;
use tribunal_base::digest::Digest;

use super::session::Visitor;
use crate::service::{ErrorKind, ServiceError, ServiceResult, csrf_token};
use crate::store::SubmittedFile;
use crate::web::request::{ClientInfo, header};
use crate::web::response::malformed;
use crate::web::{App, body, fields};

/// The size limit for a form from somebody who is not signed in, which holds only a name and a
/// password.
const MAX_ANONYMOUS_BYTES: u64 = 16 << 10;

/// A posted form whose CSRF token has been checked. Every page handler that changes something must
/// take one, even if it reads no field.
pub struct Form {
    fields: Vec<(String, String)>,
    pub files: Vec<SubmittedFile>,
    pub headers: HeaderMap,
    pub from: IpAddr,
}

/// A form that needs no CSRF token, because there may be no session yet.
pub(crate) struct AnonymousForm(pub Form);

impl Form {
    /// Returns a field's value, which is empty if the field was not sent.
    pub fn get(&self, name: &str) -> &str {
        self.fields.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// Returns a field's trimmed value, unless that is empty.
    pub fn non_empty(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty()).map(Into::into)
    }

    /// Returns a text area's value, with the CRLF line breaks that browsers send turned into LF.
    pub fn text(&self, name: &str) -> String {
        self.get(name).replace("\r\n", "\n")
    }

    pub(crate) fn number(&self, name: &str) -> ServiceResult<Option<i64>> {
        self.non_empty(name)
            .map(|value| value.parse().map_err(|_| malformed(format!("`{name}` is not a number"))))
            .transpose()
    }

    async fn read(request: Request, max_bytes: u64) -> ServiceResult<Self> {
        let (parts, body) = request.into_parts();
        let bytes = body::read(body, max_bytes).await?;
        let (from, headers) = (ClientInfo::get(&parts.extensions).address, parts.headers.clone());
        let mut form = Self { fields: Vec::new(), files: Vec::new(), headers, from };

        if !header(&form.headers, "content-type").is_some_and(|kind| kind.starts_with("multipart/"))
        {
            form.fields = fields::parse_encoded(&bytes)?;
            return Ok(form);
        }

        let mut request = Request::from_parts(parts, bytes.into());
        DefaultBodyLimit::disable().apply(&mut request);
        let mut parts = Multipart::from_request(request, &()).await.map_err(malformed)?;
        for count in 0.. {
            let Some(field) = parts.next_field().await.map_err(malformed)? else { break };
            fields::check_count(count)?;
            fields::check("file name", field.file_name().unwrap_or_default())?;
            let key = field.name().unwrap_or_default().to_owned();
            match field.file_name().map(String::from) {
                None => {
                    let value = field.text().await.map_err(malformed)?;
                    fields::check(&key, &value)?;
                    form.fields.push((key, value));
                }
                // A browser sends an empty file name when no file was chosen.
                Some(name) if name.is_empty() => {}
                Some(name) => form.files.push(SubmittedFile {
                    name,
                    content: field.bytes().await.map_err(malformed)?.into(),
                }),
            }
        }
        Ok(form)
    }
}

impl FromRequest<App> for AnonymousForm {
    type Rejection = ServiceError;

    async fn from_request(request: Request, _: &App) -> ServiceResult<Self> {
        Form::read(request, MAX_ANONYMOUS_BYTES).await.map(Self)
    }
}

impl FromRequest<App> for Form {
    type Rejection = ServiceError;

    async fn from_request(request: Request, _: &App) -> ServiceResult<Self> {
        let expected =
            request.extensions().get::<Visitor>().map(|visitor| csrf_token(&visitor.session));
        let form = Self::read(request, body::MAX_BYTES).await?;

        // The tokens are compared through their digests, whose comparison takes constant time.
        if expected.is_none_or(|token| {
            Digest::of(token.as_bytes()) != Digest::of(form.get("check").as_bytes())
        }) {
            let message = "this form is from an earlier visit, so nothing was done; reload its page, and try again";
            return Err(ServiceError::new(ErrorKind::Forbidden, message));
        }
        Ok(form)
    }
}
