//! A form as a browser sends it, in either encoding.

use std::net::IpAddr;

use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::HeaderMap;
use tribunal_base::digest::Digest;

use super::visit::Visitor;
use crate::service::{Answer, Reason, Refusal, form_check};
use crate::store::SubmittedFile;
use crate::web::request::{Origin, header, malformed};
use crate::web::{App, body, fields};

/// A stranger sends only a name and a password.
const LARGEST_FROM_STRANGER: u64 = 16 << 10;

pub struct Form {
    fields: Vec<(String, String)>,
    pub files: Vec<SubmittedFile>,
    pub headers: HeaderMap,
    pub from: IpAddr,
}

/// One that need not carry the session's check, as there may be no session yet.
pub(crate) struct OpenForm(pub Form);

impl Form {
    /// Empty if it was not sent.
    pub fn get(&self, name: &str) -> &str {
        self.fields.iter().find(|it| it.0 == name).map_or("", |it| &it.1)
    }

    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim()).filter(|it| !it.is_empty()).map(Into::into)
    }

    /// A browser sends each line break of a text box as CRLF.
    pub fn text(&self, name: &str) -> String {
        self.get(name).replace("\r\n", "\n")
    }

    pub(crate) fn number(&self, name: &str) -> Answer<Option<i64>> {
        self.given(name)
            .map(|it| it.parse().map_err(|_| malformed(format!("`{name}` is not a number"))))
            .transpose()
    }

    async fn read(request: Request, most: u64) -> Answer<Self> {
        let (parts, body) = request.into_parts();
        let bytes = body::read(body, most).await?;
        let (from, headers) = (Origin::get(&parts.extensions).address, parts.headers.clone());
        let mut form = Self { fields: Vec::new(), files: Vec::new(), headers, from };

        if !header(&form.headers, "content-type").is_some_and(|it| it.starts_with("multipart/")) {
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
                // No file was chosen.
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

impl FromRequest<App> for OpenForm {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &App) -> Answer<Self> {
        Form::read(request, LARGEST_FROM_STRANGER).await.map(Self)
    }
}

impl FromRequest<App> for Form {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &App) -> Answer<Self> {
        let wanted = request.extensions().get::<Visitor>().map(|it| form_check(&it.session));
        let form = Self::read(request, body::LARGEST).await?;

        // Digests are compared in constant time.
        if wanted
            .is_none_or(|it| Digest::of(it.as_bytes()) != Digest::of(form.get("check").as_bytes()))
        {
            let message = "this form is from an earlier visit, so nothing was done; reload its page, and try again";
            return Err(Refusal::new(Reason::Forbidden, message));
        }
        Ok(form)
    }
}
