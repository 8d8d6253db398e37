//! The API's client: sends one submission, and waits for its grade.
//!
//! It outlasts a restart of the server. Sending again is safe, since every try has the same key.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tribunal_base::error::{Context, Error, Fault, Result, bail, ensure, fault};
use tribunal_base::text;
use tribunal_base::units::GIB;
use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Body};

use super::api::ROOT;
use super::api::submissions::{NewSubmission, Receipt};
use super::response::ErrorBody;
use crate::service::{Seen, Upload, new_token};

/// How long a server that has been reached may be away, and one that has not.
const ABSENCE: Duration = Duration::from_secs(120);
const FIRST_ABSENCE: Duration = Duration::from_secs(2);

pub struct Client {
    agent: Agent,
    server: String,
    authorization: String,
}

impl Client {
    pub fn new(server: &str, token: &str) -> Result<Self> {
        let server = server.trim().trim_end_matches('/').trim_end_matches(ROOT);
        let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        ensure!(
            server.parse().is_ok_and(is_web),
            Call,
            "`{}` is no server's address; write it as in http://127.0.0.1:8080",
            text::line(server)
        );
        let token = token.trim();
        ensure!(
            token.bytes().all(|it| it.is_ascii_graphic()),
            Call,
            "this is not a token; copy it again"
        );

        #[expect(deprecated, reason = "the other provider takes minutes to build")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let is_plain = server.starts_with("http:");
        let trusted = (!is_plain).then(rustls_native_certs::load_native_certs);
        let trusted = trusted.iter().flat_map(|it| &it.certs);
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(crypto)
            .root_certs(trusted.map(|it| Certificate::from_der(it).to_owned()).into());

        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(ABSENCE));
        Ok(Self {
            agent: config.build().into(),
            server: server.into(),
            authorization: format!("Bearer {token}"),
        })
    }

    /// Returns the submission's id.
    pub fn submit(&self, problem: &str, assignment: Option<&str>, upload: Upload) -> Result<i64> {
        let body = serde_json::to_vec(&NewSubmission {
            problem: problem.into(),
            files: upload.files.into_iter().map(Into::into).collect(),
            language: upload.language,
            assignment: assignment.map(Into::into),
        })?;

        let (address, key) = (format!("{}{ROOT}/submissions", self.server), new_token()?);
        let send = || {
            let request = self.agent.post(&address).header("authorization", &self.authorization);
            request.header("idempotency-key", &key).content_type("application/json").send(&body)
        };
        Ok(self.ask::<Receipt>(FIRST_ABSENCE, send)?.id)
    }

    /// The submission once it is done, or after some seconds.
    pub fn wait(&self, id: i64) -> Result<Seen> {
        let address = format!("{}{ROOT}/submissions/{id}?wait=4", self.server);
        let asked = self.ask(ABSENCE, || {
            self.agent.get(&address).header("authorization", &self.authorization).call()
        });
        asked.with_context(|| format!("submission {id} is stored, but its grade cannot be read"))
    }

    fn ask<T: DeserializeOwned>(
        &self,
        patience: Duration,
        send: impl Fn() -> Result<Response<Body>, ureq::Error>,
    ) -> Result<T> {
        let mut first_failure = None;
        loop {
            match self.read(send()) {
                Err(error)
                    if error.fault == Fault::Machine
                        && first_failure.get_or_insert_with(Instant::now).elapsed() < patience =>
                {
                    std::thread::sleep(Duration::from_millis(500));
                }
                answer => return answer,
            }
        }
    }

    fn read<T: DeserializeOwned>(
        &self,
        response: Result<Response<Body>, ureq::Error>,
    ) -> Result<T> {
        let unreachable = |error| fault!(Machine, "cannot reach {}: {error}", self.server);
        let mut response = response.map_err(unreachable)?;
        let bytes =
            response.body_mut().with_config().limit(GIB).read_to_vec().map_err(unreachable)?;

        let status = response.status();
        let fault = if status.is_server_error() { Fault::Machine } else { Fault::Call };
        if let Ok(ErrorBody { error }) = serde_json::from_slice(&bytes) {
            return Err(Error::new(fault, text::line(&error.message)));
        }
        match serde_json::from_slice(&bytes) {
            Ok(answer) => Ok(answer),
            Err(_) if fault == Fault::Machine => bail!(Machine, "{} answers {status}", self.server),
            Err(_) => bail!(
                Call,
                "{} answers {status}, and not as Tribunal does; check the address",
                self.server
            ),
        }
    }
}
