//! Requests to the server. Each may safely be sent again, and so is if its answer does not come.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, bail, ensure};
use course_protocol::Refusal;
use lab_schema::terminal::printable;
use serde::de::DeserializeOwned;
use ureq::http::Uri;
use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Proxy};

use crate::membership::Membership;

/// A server restarts in less.
pub const PATIENCE: Duration = Duration::from_secs(120);
/// After so long without a byte, a connection is taken for lost.
const MOST_SILENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);
const MAX_BYTES: u64 = 256 << 20;
const OWN_CERTIFICATE: &str = "If it has signed its own certificate, name that file in SSL_CERT_FILE. \
                               The certificate must have been made with `basicConstraints=CA:FALSE`";

/// The server's own "no".
#[derive(Debug)]
pub struct Refused {
    pub status: u16,
    message: String,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.message))
    }
}

impl std::error::Error for Refused {}

pub struct Connection<'a> {
    membership: &'a Membership,
    agent: Agent,
    /// How long the server may stay out of reach after a try has failed.
    patience: Duration,
}

impl<'a> Connection<'a> {
    pub fn new(membership: &'a Membership, patience: Duration) -> Result<Self> {
        let address = &membership.address;
        let uri = address.parse::<Uri>().ok();
        let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let uri = uri.with_context(|| format!("{address:?} is no address of a server"))?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_here = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if uri.scheme_str() == Some("http") && !is_here {
            eprintln!("warning: {address} is not encrypted, so the network can read your pincode");
        }
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = Vec::from_iter(roots.iter().map(|der| Certificate::from_der(der).to_owned()));
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and is quick to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let silence = Some(patience.min(MOST_SILENCE));
        let config = Agent::config_builder()
            .tls_config(tls.root_certs(roots.into()).build())
            .proxy(Proxy::try_from_env().filter(|_| !is_here))
            // The pincode goes to the address that the student gave, and to no other.
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_resolve(silence)
            .timeout_connect(silence)
            .timeout_per_write(silence)
            .timeout_per_read(silence);
        Ok(Self { membership, agent: config.build().new_agent(), patience })
    }

    /// With a `body` it posts, and otherwise it gets.
    pub fn json<T: DeserializeOwned>(&self, path: &str, body: Option<&[u8]>) -> Result<T> {
        serde_json::from_slice(&self.bytes(path, body)?).with_context(|| {
            format!("{} does not answer as a class server", self.membership.address)
        })
    }

    pub fn bytes(&self, path: &str, body: Option<&[u8]>) -> Result<Vec<u8>> {
        let mut first_failure = None;
        let address = &self.membership.address;
        loop {
            let trouble = match self.ask(path, body) {
                Ok((200..300, bytes)) => return Ok(bytes),
                // So says a proxy while the server restarts.
                Ok((status @ 502..=504, _)) => format!("its status is {status}"),
                Ok((status, bytes)) => match serde_json::from_slice(&bytes) {
                    Ok(Refusal { error }) => bail!(Refused { status, message: error }),
                    Err(_) => bail!(
                        "{address} answers {status}, and not as a class server; check the address, and whether it starts with https://"
                    ),
                },
                Err(why) => why.to_string(),
            };
            let is_first = first_failure.is_none();
            ensure!(
                !trouble.contains("certificate"),
                "{address} is not trusted: {trouble}. {OWN_CERTIFICATE}"
            );
            let is_worth_it =
                first_failure.get_or_insert_with(Instant::now).elapsed() < self.patience;
            ensure!(is_worth_it, "cannot reach {address}: {trouble}");
            if is_first {
                eprintln!("Cannot reach the server ({trouble}). Trying again.");
            }
            thread::sleep(PAUSE);
        }
    }

    fn ask(&self, path: &str, body: Option<&[u8]>) -> Result<(u16, Vec<u8>), ureq::Error> {
        let Membership { address, pincode, .. } = self.membership;
        let (url, bearer) = (format!("{address}{path}"), format!("Bearer {pincode}"));
        let mut response = match body {
            Some(body) => {
                let request = self.agent.post(url).content_type("application/json");
                request.header("Authorization", bearer).send(body)?
            }
            None => self.agent.get(url).header("Authorization", bearer).call()?,
        };
        let bytes = response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?;
        Ok((response.status().as_u16(), bytes))
    }
}
