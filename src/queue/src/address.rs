//! The queue's address and credentials. The credentials go only to the NATS client, and never into
//! a message or a log.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;
use tribunal_base::error::{Result, fault};
use tribunal_base::files;
use tribunal_base::units::MIB;

/// Where the NATS servers are, and how to authenticate with them.
pub struct Address {
    /// One URL, or several separated by commas. Each may hold a user and a password, or a token.
    pub urls: String,
    /// A `.creds` file, or one with an NKey's seed.
    pub credentials: Option<PathBuf>,
    /// The certificate of the authority that signed the servers' certificates.
    pub ca_certificate: Option<PathBuf>,
    /// Our TLS client certificate and its private key.
    pub client_identity: Option<(PathBuf, PathBuf)>,
}

impl Address {
    /// Returns the files that a submission must not be able to read.
    pub fn secret_files(&self) -> impl Iterator<Item = &Path> {
        self.credentials
            .iter()
            .chain(self.client_identity.iter().map(|(_, key)| key))
            .map(PathBuf::as_path)
    }

    /// Whether any server is off loopback, so that other machines may be able to reach it too.
    pub(super) fn is_remote(&self) -> Result<bool> {
        let is_loopback = |host: &str| {
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            host.eq_ignore_ascii_case("localhost")
                || address.is_ok_and(|address| address.to_canonical().is_loopback())
        };
        Ok(!self.parse()?.0.iter().all(|server| is_loopback(server.host())))
    }

    pub(super) fn has_credentials(&self) -> bool {
        self.urls.contains('@') || self.credentials.is_some() || self.client_identity.is_some()
    }

    /// Returns the servers without their credentials, and the client options that hold the
    /// credentials.
    pub(super) fn parse(&self) -> Result<(Vec<ServerAddr>, ConnectOptions)> {
        // The error does not quote the address, since it may hold a password.
        let bad_address = || {
            fault!(
                Call,
                "cannot read the queue's address; write it as in nats://USER:PASSWORD@HOST:4222, and percent-encode characters such as `/` and `,` in the password"
            )
        };
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();

        let (mut servers, mut options) = (Vec::new(), ConnectOptions::new());
        for text in self.urls.split(',') {
            let mut url =
                text.trim().parse::<ServerAddr>().map_err(|_| bad_address())?.into_inner();
            let is_plain =
                url.path().len() <= 1 && url.query().is_none() && url.fragment().is_none();
            if !is_plain || !url.has_host() || !["nats", "tls"].contains(&url.scheme()) {
                return Err(bad_address());
            }

            options = match (url.username(), url.password()) {
                ("", None) => options,
                (token, None) => options.token(decoded(token)),
                (user, Some(password)) => {
                    options.user_and_password(decoded(user), decoded(password))
                }
            };
            url.set_password(None).and(url.set_username("")).map_err(|()| bad_address())?;
            servers.push(ServerAddr::from_url(url).map_err(|_| bad_address())?);
        }
        Ok((servers, self.with_files(options)?))
    }

    fn with_files(&self, mut options: ConnectOptions) -> Result<ConnectOptions> {
        if let Some(path) = &self.credentials {
            let text = files::read_text(path, MIB)?.replace("\r\n", "\n");
            let bad_file =
                |_| fault!(Call, "{} is neither a .creds file nor an NKey's seed", path.display());
            let is_seed = text.trim().starts_with("SU") && !text.trim().contains('\n');
            options = if is_seed {
                options.nkey(text.trim().into())
            } else {
                options.credentials(&text).map_err(bad_file)?
            };
        }

        // Somebody who gives a certificate expects TLS, so we refuse to connect without it.
        if let Some(path) = &self.ca_certificate {
            options = options.add_root_certificates(files::resolve(path)?).require_tls(true);
        }
        if let Some((certificate, key)) = &self.client_identity {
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
            let visible = match (Address { urls, credentials: None, ca_certificate: None, client_identity: None }).parse() {
                Ok((servers, _)) => servers.into_iter().map(|server| server.into_inner().to_string()).collect(),
                Err(error) => error.to_string(),
            };
            prop_assert!(!visible.contains("qq") && !visible.contains("zz"), "{}", visible);
        }
    }
}
