//! Where the queue is, and what lets us in. Nothing but the connection ever sees the credentials.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;
use tribunal_base::error::{Result, fault};
use tribunal_base::files;
use tribunal_base::units::MIB;

pub struct Address {
    /// One, or several with commas between. Each may hold a user and a password, or a token.
    pub urls: String,
    /// A `.creds` file, or one with an NKey's seed.
    pub credentials: Option<PathBuf>,
    pub authority: Option<PathBuf>,
    /// Our own certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl Address {
    pub fn secret_files(&self) -> impl Iterator<Item = &Path> {
        self.credentials.iter().chain(self.identity.iter().map(|it| &it.1)).map(PathBuf::as_path)
    }

    /// Whether other machines may be able to reach the queue too.
    pub(super) fn is_remote(&self) -> Result<bool> {
        let is_loopback = |host: &str| {
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            host.eq_ignore_ascii_case("localhost")
                || address.is_ok_and(|it| it.to_canonical().is_loopback())
        };
        Ok(!self.parts()?.0.iter().all(|server| is_loopback(server.host())))
    }

    pub(super) fn has_credentials(&self) -> bool {
        self.urls.contains('@') || self.credentials.is_some() || self.identity.is_some()
    }

    /// The servers, without any credentials, and the options that hold those.
    pub(super) fn parts(&self) -> Result<(Vec<ServerAddr>, ConnectOptions)> {
        // The text is not quoted, since a part of it may be a password.
        let wrong = || {
            fault!(
                Call,
                "cannot read the queue's address; write it as in nats://USER:PASSWORD@HOST:4222, with signs such as `/` and `,` in a password percent-encoded"
            )
        };
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();

        let (mut servers, mut options) = (Vec::new(), ConnectOptions::new());
        for text in self.urls.split(',') {
            let mut url = text.trim().parse::<ServerAddr>().map_err(|_| wrong())?.into_inner();
            let is_plain =
                url.path().len() <= 1 && url.query().is_none() && url.fragment().is_none();
            if !is_plain || !url.has_host() || !["nats", "tls"].contains(&url.scheme()) {
                return Err(wrong());
            }

            options = match (url.username(), url.password()) {
                ("", None) => options,
                (token, None) => options.token(decoded(token)),
                (user, Some(password)) => {
                    options.user_and_password(decoded(user), decoded(password))
                }
            };
            url.set_password(None).and(url.set_username("")).map_err(|()| wrong())?;
            servers.push(ServerAddr::from_url(url).map_err(|_| wrong())?);
        }
        Ok((servers, self.with_files(options)?))
    }

    fn with_files(&self, mut options: ConnectOptions) -> Result<ConnectOptions> {
        if let Some(path) = &self.credentials {
            let text = files::read_text(path, MIB)?.replace("\r\n", "\n");
            let unread =
                |_| fault!(Call, "{} is neither a .creds file nor an NKey's seed", path.display());
            let is_seed = text.trim().starts_with("SU") && !text.trim().contains('\n');
            options = if is_seed {
                options.nkey(text.trim().into())
            } else {
                options.credentials(&text).map_err(unread)?
            };
        }

        // Whoever names these wants no connection without TLS.
        if let Some(path) = &self.authority {
            options = options.add_root_certificates(files::resolve(path)?).require_tls(true);
        }
        if let Some((certificate, key)) = &self.identity {
            options = options
                .add_client_certificate(files::resolve(certificate)?, files::resolve(key)?)
                .require_tls(true);
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn no_part_of_a_password_is_shown(signs in "[ -~]{0,3}", scheme in "(nats://|tls://|)") {
            let urls = format!("{scheme}ann:qq{signs}zz@host:4222");
            let shown = match (Address { urls, credentials: None, authority: None, identity: None }).parts() {
                Ok((servers, _)) => servers.into_iter().map(|it| it.into_inner().to_string()).collect(),
                Err(error) => error.to_string(),
            };
            prop_assert!(!shown.contains("qq") && !shown.contains("zz"), "{}", shown);
        }
    }
}
